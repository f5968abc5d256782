"""From a table to a new version, and a look at a table beforehand."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jiter

from core.dataset import prepare
from core.defaults import check_agreement
from core.learners import LEARNERS
from core.options import Task
from core.training import train
from schemas import base
from schemas.document import Document
from schemas.document.digests import data_digest
from schemas.options import column_roles, learner_options
from schemas.reading import ColumnReportSchema, ReadingSchema, take_reading_options
from schemas.report import dump_warnings
from schemas.requests import TABLES, TrainRequestSchema
from service.jobs.submission import Submission
from service.operations.loading import draft
from service.operations.samples import check_room, validation_sample
from service.readers import Limits, Roles, preview, read_cells, training_table
from service.store import Draft

_REQUEST = TrainRequestSchema()
_ONLY_TASK: dict[str | None, Task] = {
    name: learner.tasks[0] for name, learner in LEARNERS.items() if len(learner.tasks) == 1
}


def submission_of(given: dict[str, Any]) -> Submission:
    """Checks the options, so that a slip is refused at once and never becomes a job."""
    request = base.load(_REQUEST, given)
    check_agreement(learner_options(request), "validation" in request)
    tables = {name: request[name] for name in TABLES if name in request}
    return Submission(
        request["model"],
        {name: value for name, value in given.items() if name not in TABLES},
        {name: t if isinstance(t, bytes) else jiter.to_json(t) for name, t in tables.items()},
    )


def train_submission(
    submission: Submission, limits: Limits, progress: Callable[[float], None]
) -> Draft:
    request = base.load(_REQUEST, submission.options | submission.parts)
    options, reading_options = learner_options(request), take_reading_options(request)
    named = {role: names for role, names in column_roles(request).items() if names is not None}
    table, reading, columns, warnings = training_table(
        read_cells(request["data"], reading_options, limits),
        Roles(request["target"], **named),
        limits,
        options.task or _ONLY_TASK.get(options.algorithm),
    )
    dataset, digest = prepare(table, options), data_digest(table)
    del table  # The dataset has its own copy, and training needs the room.
    check_room(dataset.rows, len(dataset.target.classes), limits)
    roles = column_roles(request)
    roles |= {column.role: column.name for column in columns if column.role in roles}
    validation = None
    if "validation" in request:
        cells = read_cells(request["validation"], reading_options, limits, reading, "validation")
        validation, more = validation_sample(
            cells, dataset.features, dataset.target, reading, roles["weight"], limits
        )
        warnings += more
    model, report = train(dataset, options, validation, progress)
    report = replace(report, warnings=warnings + report.warnings)
    return draft(Document(model, report, digest, reading, columns, roles), request)


def inspect(request: dict[str, Any], limits: Limits) -> dict[str, Any]:
    """How training would read each column."""
    seen = preview(read_cells(request["data"], take_reading_options(request), limits))
    return {
        "rows": seen.rows,
        "reading": ReadingSchema().dump(seen.reading),
        "columns": ColumnReportSchema(many=True).dump(seen.columns),
        "warnings": dump_warnings(seen.warnings),
    }
