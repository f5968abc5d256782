"""Print the table: `python -m benchmarks [suite[.benchmark] ...]`.

A suite is a module of `benchmarks.suites`, and a benchmark is a `bench_*` function in it that
yields results. Each runs in a fresh process, so that none inherits another's memory.
"""

import importlib
import multiprocessing
import pkgutil
import sys

from benchmarks import suites
from benchmarks.harness import report


def main(wanted: list[str]) -> int:
    benchmarks = {
        (suite.name, f"{suite.name}.{name.removeprefix('bench_')}"): function
        for suite in pkgutil.iter_modules(suites.__path__)
        if not wanted or suite.name in {choice.split(".")[0] for choice in wanted}
        for name, function in vars(
            importlib.import_module(f"{suites.__name__}.{suite.name}")
        ).items()
        if name.startswith("bench_")
    }
    if unknown := set(wanted).difference(*benchmarks):
        sys.exit(f"No such benchmark: {', '.join(sorted(unknown))}. See benchmarks/suites/.")
    print("| job | beside | ours | theirs | ratio | target | peak MB |")
    print("| --- " * 7 + "|", flush=True)
    failed = False
    for names, function in benchmarks.items():
        if not wanted or set(names) & set(wanted):
            process = multiprocessing.get_context("spawn").Process(target=report, args=(function,))
            process.start()
            process.join()
            failed |= process.exitcode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
