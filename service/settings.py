"""Every setting, declared once. Each is an environment variable and a flag of `treeserve serve`."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import click
import platformdirs

from service.readers.limits import Limits

MIB = 2**20


def _cores() -> int:
    """The cores that this process may use, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores or 1, -(-quota // period))
    return cores or 1


def _memory() -> int:
    """The bytes that this process may use, within a container's limit."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        return min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory


def _setting(default: Any, help: str, kind: Any = None, *, secret: bool = False) -> Any:
    return field(default=default, repr=not secret, metadata={"help": help, "kind": kind})


@dataclass(frozen=True)
class Settings(Limits):
    host: str = _setting("127.0.0.1", "The address to listen on. Any but loopback needs a key.")
    port: int = _setting(8000, "The port to listen on.", click.IntRange(0, 65535))
    store: str = _setting(
        platformdirs.user_data_dir("treeserve"),
        "Where models are kept: a folder, or a postgresql:// URL.",
        secret=True,
    )
    api_key: str = _setting("", "The key that may do everything.", secret=True)
    predict_key: str = _setting("", "A key that may only predict and read metrics.", secret=True)
    workers: int = _setting(min(_cores(), 8), "Processes that answer requests.")
    threads: int = _setting(8, "Threads of each worker that trainings can never take.")
    cache_bytes: int = _setting(256 * MIB, "Memory for loaded models, in each worker.")
    max_trainings: int = _setting(2, "Trainings that run at once on this server.")
    training_bytes: int = _setting(
        _memory() // 2, "Memory that running trainings share. A larger one runs alone."
    )
    max_queue: int = _setting(
        32, "Trainings that may wait their turn; more get a 429.", click.IntRange(0)
    )
    job_attempts: int = _setting(3, "Times that a job is started before crashes fail it.")
    job_lease_seconds: int = _setting(15, "Silence after which a running job is taken over.")
    job_keep_seconds: int = _setting(7 * 86400, "How long a finished job can still be read.")
    shutdown_seconds: int = _setting(30, "Time that requests get to finish after SIGTERM.")
    log_level: str = _setting(
        "info",
        "At `info` every request is logged; at `warning`, only the server's own failures.",
        click.Choice(["info", "warning", "error"], case_sensitive=False),
    )

    @classmethod
    def from_environment(cls, **overrides: Any) -> Self:
        found = {
            name: option.type.convert(text, option, None)
            for name, option in OPTIONS.items()
            if (text := os.environ.get(str(option.envvar)))
        }
        return cls(**found | overrides)


def _option(name: str, default: Any, help: str, kind: Any = None) -> click.Option:
    return click.Option(
        [f"--{name.replace('_', '-')}"],
        type=kind or (click.IntRange(1) if isinstance(default, int) else str),
        default=default,
        envvar=f"TREESERVE_{name.upper()}",
        help=help,
        metavar="N" if isinstance(default, int) else None,
        show_default=default != "",
        show_envvar=True,
    )


OPTIONS = {
    setting.name: _option(setting.name, setting.default, **setting.metadata)
    for setting in sorted(fields(Settings), key=lambda setting: hasattr(Limits, setting.name))
}
