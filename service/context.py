"""The long-lived parts of one server, and how a view reaches them."""

from pathlib import Path

from flask import current_app, request

from service.jobs.line import Line
from service.jobs.runner import JobRunner
from service.jobs.trainer import Trainer
from service.logs import RequestLog
from service.middleware import MODEL
from service.operations.loading import StoredModel, load_model
from service.operations.training import train_submission
from service.settings import Settings
from service.store import Loaded, ModelCache, Store
from service.store.jobs import JobQueue
from service.store.versions import Reference


class Context:
    """`scratch` is a folder that the server's workers share, and that ends with it."""

    def __init__(self, settings: Settings, scratch: Path) -> None:
        self.settings = settings
        self.store = Store(settings.store)
        self.models = ModelCache(self.store, load_model, settings.cache_bytes)
        self.line = Line(scratch / "line", settings)
        self.trainer = Trainer(train_submission, self.line, settings)
        self.jobs = JobQueue(self.store.database, settings)
        self.runner = JobRunner(self.jobs, self.trainer)
        self.request_log = RequestLog() if settings.log_level == "info" else None

    def start(self) -> None:
        """Start the background threads, which a fork would not carry over."""
        self.runner.start()
        if self.request_log:
            self.request_log.start()

    def stop(self) -> None:
        self.runner.stop()
        if self.request_log:
            self.request_log.flush()
        self.store.close()


def current() -> Context:
    context: Context = current_app.extensions["treeserve"]
    return context


def served(name: str, version: Reference = None) -> Loaded[StoredModel]:
    """The model that answers this request, which is then counted and logged under its name."""
    loaded = current().models.get(name, version)
    request.environ[MODEL] = name
    return loaded
