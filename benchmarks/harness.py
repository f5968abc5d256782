"""What every benchmark shares: timing, memory, and one line of the table."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Result:
    """One line of the table. `ours` and `theirs` are in `unit`."""

    job: str
    peer: str
    ours: float
    theirs: float
    unit: str = "s"
    at_least: float | None = None
    """A target for how many times better we are: theirs / ours, or ours / theirs for a rate."""
    at_most: float | None = None
    """Or a target for ours / theirs, where `peer` is a yardstick such as the table's size."""
    peak_mb: float | None = None

    @property
    def ratio(self) -> float:
        if self.at_most is not None or self.unit.endswith("/s"):
            return self.ours / self.theirs
        return self.theirs / self.ours

    @property
    def met(self) -> bool:
        if self.at_most is not None:
            return self.ratio <= self.at_most
        return self.at_least is None or self.ratio >= self.at_least


def best_time(work: Callable[[], object], repeats: int = 5, budget: float = 2.0) -> float:
    """The least seconds of several runs, stopping early once they have taken `budget`."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_mb(work: Callable[[], object], pid: int | None = None) -> float:
    """How far a process's resident memory rises during `work`, sampled every millisecond.

    Memory freed earlier hides a rise, so measure in a fresh process.
    """
    process, done = psutil.Process(pid), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.001):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return (max(*sizes, process.memory_info().rss) - sizes[0]) / 1e6


def _line(result: Result) -> str:
    if result.at_most is not None:
        target = f"at most {result.at_most:g}x"
    else:
        target = f"{result.at_least:g}x" if result.at_least else ""
    cells = (
        result.job,
        result.peer,
        f"{float(f'{result.ours:.3g}'):,g} {result.unit}",
        f"{float(f'{result.theirs:.3g}'):,g} {result.unit}",
        f"{float(f'{result.ratio:.3g}'):,g}x",
        target if result.met else f"{target}, **missed**",
        "" if result.peak_mb is None else f"{result.peak_mb:,.0f}",
    )
    return f"| {' | '.join(cells)} |"


def report(benchmark: Callable[[], Iterable[Result]]) -> None:
    for result in benchmark():
        print(_line(result), flush=True)
