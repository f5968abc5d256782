"""Columns that only name their rows, and so can teach a tree nothing."""

import re

import numpy as np

from service.readers.inference import ColumnTyper

FEWEST_ROWS = 20
_NEARLY_ALL = 0.95
_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.1")
_ID = re.compile(r"(?i:(.*[ _.-])?(id|uuid|guid)|id[ _.-].*|rowid|编号)|.*[a-z](Id|ID)")
_COUNTER = re.compile(
    r"(?i)#|№|index|idx|key|n[or°]\.?|num(ber)?|obs|record|seq|serial|s[lr]?[ ._/]*no\.?|序号|番号"
    r"|row[ _.]?(names?|num(ber)?|no|index)?"
)


def identifier_reason(typer: ColumnTyper, header: str) -> str | None:
    """Why the column under `header` is an identifier, if it is."""
    if _UNNAMED.fullmatch(header):
        return "It has no name, like an index."
    figures = typer.figures
    if figures is None or (figures.strays is not None and _ID.fullmatch(header)):
        distinct = typer.spelled
        counts = distinct.counts[distinct.present(typer.missing.among_numbers)]
        if len(counts) >= max(FEWEST_ROWS, _NEARLY_ALL * counts.sum()):
            return "Nearly every row has a text of its own."
    elif figures.kind == "numeric" and (_ID.fullmatch(header) or _COUNTER.fullmatch(header)):
        values = np.sort(figures.values[~np.isnan(figures.values)])
        if len(values) < FEWEST_ROWS or not np.isfinite(values).all() or (values % 1).any():
            return None
        steps = np.diff(values)
        if (steps == 1).all() or (steps.all() and _ID.fullmatch(header)):
            return "It numbers the rows."
    return None
