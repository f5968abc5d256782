"""From cells to the table that a tree is trained on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.options import Task
from core.problems import InputError, Notice
from core.table import Column, Table
from schemas.reading import ColumnReport, Reading, Role
from service.readers.cells import Cells
from service.readers.errors import quoted
from service.readers.footers import (
    ends_in_sum,
    refuse_second_header,
    without_last_row,
    without_total,
)
from service.readers.identifiers import FEWEST_ROWS, identifier_reason
from service.readers.inference import ColumnTyper, Typed
from service.readers.limits import Limits
from service.readers.reports import reading_of, report
from service.readers.roles import Cast, Roles, cast_columns, with_resolved_markers

EMPTY = "It has no values."


class TrainingTable(NamedTuple):
    table: Table
    reading: Reading
    columns: tuple[ColumnReport, ...]
    warnings: tuple[Notice, ...]


def training_table(
    cells: Cells, roles: Roles, limits: Limits, task: Task | None = None
) -> TrainingTable:
    if not cells.rows:
        raise cells.error("The table has no rows. Send at least one to train on.")
    cells = with_resolved_markers(without_total(cells))
    cast = cast_columns(cells, roles)
    refuse_second_header(cells, cast.special["target"])
    special = {
        role: _special(ColumnTyper(cells, at), role, task, at in cast.categorical)
        for role, at in cast.special.items()
    }
    _check_classes(special["target"].column, task, limits)
    features, reasons = _features(cells, cast, named=bool(roles.features))
    columns = (each.column.values for each in features.values())
    target = special["target"].column
    if target.kind == "numeric" and ends_in_sum(cells, target.values, columns):
        return training_table(without_last_row(cells), roles, limits, task)

    typed = _without_blank_rows({cast.special[role]: special[role] for role in special} | features)
    role_at = {at: role for role, at in cast.special.items()}
    reports, warnings = [], list(cells.notices)
    for at, header in enumerate(cells.names):
        name = cells.name(at)
        if at in typed:
            reports.append(report(typed[at], role_at.get(at, "feature")))
            warnings += filter(None, [typed[at].notice])
        elif at not in reasons:
            why = "It is named in `ignore`." if at in cast.ignored else "It is not in `features`."
            reports.append(ColumnReport(name, None, "left_out", reason=why))
        elif header or reasons[at] != EMPTY:
            reports.append(ColumnReport(name, None, "left_out", reason=reasons[at]))
            warnings.append(left_out(name, reasons[at]))

    by_role = {str(role): typed[at].column for role, at in cast.special.items()}
    table = Table(tuple(typed[at].column for at in features), **by_role)
    return TrainingTable(table, reading_of(cells, typed), tuple(reports), tuple(warnings))


def left_out(name: str, reason: str) -> Notice:
    way_out = "" if reason == EMPTY else " To use it, name it in `features`."
    message = f"Column {quoted(name)} was left out. {reason}{way_out}"
    return Notice("empty_column" if reason == EMPTY else "identifier", message, name)


def feature_or_reason(cells: Cells, position: int, categorical: bool = False) -> Typed | str:
    """A column as a feature, or why it should be none."""
    typer = ColumnTyper(cells, position)
    figures = typer.figures
    if figures and figures.strays is None and np.isnan(figures.values).all():
        return EMPTY
    if cells.rows >= FEWEST_ROWS and (reason := identifier_reason(typer, cells.names[position])):
        return reason
    return typer.as_categories() if categorical else typer.infer()


def _features(cells: Cells, cast: Cast, named: bool) -> tuple[dict[int, Typed], dict[int, str]]:
    """The features by position, and the reasons for which the other candidates are left out."""

    def as_named(position: int) -> Typed:
        typer = ColumnTyper(cells, position)
        return typer.as_categories() if position in cast.categorical else typer.infer()

    def read(position: int) -> Typed | str:
        if named:
            return as_named(position)
        return feature_or_reason(cells, position, position in cast.categorical)

    outcomes = dict(zip(cast.features, cells.each(read, cast.features), strict=True))
    features = {at: typed for at, typed in outcomes.items() if isinstance(typed, Typed)}
    reasons = {at: reason for at, reason in outcomes.items() if isinstance(reason, str)}
    if not features:
        usable = [at for at, reason in reasons.items() if reason != EMPTY]
        if not usable:
            raise cells.error(
                "There is no column with values to predict the target from. "
                "Add one, or check `ignore` and `delimiter`."
            )
        features[usable[-1]] = as_named(usable[-1])
        del reasons[usable[-1]]
    return features, reasons


def _special(typer: ColumnTyper, role: Role, task: Task | None, categorical: bool) -> Typed:
    if role == "target":
        return typer.as_classes() if categorical else typer.as_target(task)
    if role == "weight":
        return typer.as_numbers()
    if role == "group":
        return typer.as_categories()
    if typer.figures is None:
        raise InputError(
            f"Column {quoted(typer.name)} holds neither dates nor numbers, so it cannot order the "
            "rows. If it holds dates, set `date_format`.",
            "time",
        )
    return typer.infer()


def _check_classes(target: Column, task: Task | None, limits: Limits) -> None:
    count = len(target.levels)
    if task == "classification" and not count:
        count = len(np.unique(target.values[~np.isnan(target.values)]))
    what = f"classes in {quoted(target.name)} ({count:,})"
    limits.check("max_classes", count, what, "Choose another target or `task`")


def _without_blank_rows(typed: dict[int, Typed]) -> dict[int, Typed]:
    first, *others = (each.column.values for each in typed.values())
    blank = np.flatnonzero(np.isnan(first))
    for values in others:
        blank = blank[np.isnan(values[blank])]
    if not len(blank):
        return typed
    return {
        at: each._replace(column=replace(each.column, values=np.delete(each.column.values, blank)))
        for at, each in typed.items()
    }
