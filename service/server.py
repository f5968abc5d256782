"""Running under gunicorn. The first process loads the kernels once; its workers inherit them."""

import gc
import logging
import os
import shutil
import socket
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from core.problems import InputError
from service import logs
from service.auth import check_exposure
from service.errors import UnavailableError
from service.settings import Settings
from service.worker import LocalStoreWorker, Worker

if TYPE_CHECKING:
    from service.context import Context

log = logging.getLogger(__name__)


class _Logger(Logger):  # type: ignore[misc]
    """Sends gunicorn's own warnings to the JSON log."""

    def setup(self, cfg: Any) -> None:
        self.loglevel = logging.WARNING
        self.error_log.propagate = True

    def access(self, *_: Any) -> None:
        """Requests have a log of their own."""

    def warning(self, message: str, *details: Any, **options: Any) -> None:
        if message.startswith("Invalid request"):
            # gunicorn would quote the broken header, which may be the one with the key.
            message, details = "A request was not valid HTTP.", ()
        super().warning(message, *details, **options)


class _Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: Any, options: dict[str, Any]) -> None:
        self._app, self._options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self._app


def serve(settings: Settings) -> None:
    check_exposure(settings)
    _check_address(settings)
    logs.configure(settings.log_level)
    # In memory if possible: on a full disk, writing to the metrics' mapped files kills a process.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    owner = os.getpid()
    scratch = Path(tempfile.mkdtemp(prefix=f"treeserve-{owner}-", dir=memory))
    try:
        _run(settings, scratch)
    finally:
        if os.getpid() == owner:  # Workers unwind through here too.
            shutil.rmtree(scratch, ignore_errors=True)


def _check_address(settings: Settings) -> None:
    """Fail now, and plainly: gunicorn would try only after the kernels are compiled."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host.strip("[]"), settings.port), family=family).close()
    except OSError as error:
        raise InputError(f"{error.strerror}. Choose another --port or --host.") from None


def _run(settings: Settings, scratch: Path) -> None:
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(scratch)  # Read when the client is imported.
    from core.warmup import warm_up
    from service.app import create_app
    from service.context import Context

    context = Context(settings, scratch)
    _open_store(context)
    app = create_app(context)
    warm_up()
    gc.freeze()  # Collections in the workers then skip, and leave shared, all that is loaded.
    _Gunicorn(app, _options(context, scratch)).run()


def _open_store(context: "Context") -> None:
    with context.store as store:
        try:
            store.check()
        except UnavailableError as error:
            if not store.database.backend.remote:
                raise
            log.warning(f"{error} The server is not ready until then.")


def _options(context: "Context", scratch: Path) -> dict[str, Any]:
    settings = context.settings
    host = f"[{settings.host.strip('[]')}]" if ":" in settings.host else settings.host

    def announce(arbiter: Any) -> None:
        port = arbiter.LISTENERS[0].getsockname()[1]
        store = context.store.database.backend.label
        log.info(f"Serving on http://{host}:{port}, with the store in {store}")

    def finish(arbiter: Any, worker: Any) -> None:
        if worker.pid == os.getpid():  # The first process calls this for a worker that vanished.
            context.stop()

    return {
        "bind": f"{host}:{settings.port}",
        "workers": settings.workers,
        "worker_class": Worker if context.store.database.backend.remote else LocalStoreWorker,
        # Every training that the line admits can hold a thread, and still leave `threads` free.
        "threads": settings.threads + settings.max_trainings + settings.max_queue,
        "graceful_timeout": settings.shutdown_seconds,
        "timeout": 120,
        "keepalive": 75,  # Longer than load balancers keep an idle connection.
        "limit_request_line": 8190,
        "control_socket_disable": True,
        "worker_tmp_dir": str(scratch),
        "logger_class": _Logger,
        "when_ready": announce,
        "post_worker_init": lambda worker: context.start(),
        "worker_exit": finish,
        "child_exit": lambda arbiter, worker: context.line.forget(worker.pid),
    }
