"""The commands that take a table."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import jiter

from schemas import base
from schemas.requests import EvaluateRequestSchema, PredictRequestSchema, TrainRequestSchema
from service.cli import text
from service.cli.local import Call, local_command, warn

_PREDICT, _EVALUATE = PredictRequestSchema(), EvaluateRequestSchema()


@local_command(TrainRequestSchema(), "data")
def train(call: Call) -> None:
    """Train a tree, and store it as the model's next version."""
    from service.operations import training

    submission = training.submission_of(call.given)
    with _progress_bar() as progress:
        draft = training.train_submission(submission, call.settings, progress)
    call.reply(call.store.publish(submission.model, draft), text.summary)


@local_command(_PREDICT, "data")
def predict(call: Call) -> None:
    """Predict a table's rows, as CSV."""
    from schemas.report import dump_warnings
    from service.operations import prediction
    from service.replies import csv_bytes

    request = base.load(_PREDICT, call.given)
    question = prediction.question_of(request)
    served = call.served(question.model, question.version)
    answer = prediction.predict(
        served, question, request.get("row"), request.get("data"), call.settings
    )
    if call.as_json or question.explain:
        call.write(jiter.to_json(answer.as_json()) + b"\n")
    else:
        call.write(csv_bytes(answer.as_table()))
        warn(dump_warnings(answer.encoded.warnings))


@local_command(_EVALUATE, "data")
def evaluate(call: Call) -> None:
    """Score a version on rows whose answers are known."""
    from service.operations import evaluation

    request = base.load(_EVALUATE, call.given)
    served = call.served(request["model"], request.get("version"))
    call.reply(evaluation.evaluate(served, request, call.settings), text.evaluation)


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    on_terminal = sys.stderr.isatty()
    with Progress(console=Console(stderr=True), transient=True, disable=not on_terminal) as bar:
        task = bar.add_task("Training", total=1)
        yield lambda share: bar.update(task, completed=share)
