"""The API's replies as text for a person."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from service.cli.local import printable

Reply: TypeAlias = dict[str, Any]

_MOST_FEATURES = 15


def summary(version: Reply) -> str:
    title = (
        "{model} version {version}: {algorithm} for {target}; "
        "rows {rows:,}, leaves {leaves:,}, depth {depth}"
    )
    features = sorted(version["features"], key=lambda feature: -feature["importance"])
    rows = [(f["name"], f["type"], f"{f['importance']:.1%}") for f in features[:_MOST_FEATURES]]
    left_out = [
        printable(f"Left out {column['name']}: {column['reason']}")
        for column in version["columns"]
        if column.get("reason")
    ]
    blocks = [
        printable(title.format_map(version)),
        _figures(version["metrics"]),
        _table(("feature", "type", "importance"), rows),
        f"{len(features) - len(rows):,} more features" if len(features) > len(rows) else "",
        "\n".join(left_out),
    ]
    return "\n\n".join(filter(None, blocks))


def evaluation(reply: Reply) -> str:
    title = "{model} version {version} on {rows:,} rows".format_map(reply)
    return f"{title}\n\n{_figures({'model': reply['metrics'], 'baseline': reply['baseline']})}"


def models(reply: Reply) -> str:
    rows = [
        (
            model["model"],
            *(model["latest"][key] for key in ("version", "algorithm", "target", "leaves")),
            ", ".join(f"{alias}={number}" for alias, number in model["aliases"].items()),
        )
        for model in reply["models"]
    ]
    header = ("model", "latest", "algorithm", "target", "leaves", "aliases")
    return _table(header, rows) or "No models yet. Make one with `treeserve train`."


def _figures(metrics: dict[str, Reply | None]) -> str:
    """A column for each set of metrics, and a row for each plain figure."""
    columns = {title: figures for title, figures in metrics.items() if figures}
    names = dict.fromkeys(
        name
        for figures in columns.values()
        for name, value in figures.items()
        if isinstance(value, int | float)
    )
    rows = [(name, *(figures.get(name) for figures in columns.values())) for name in names]
    return _table(("metric", *columns), rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    cells = [header, *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return "\n".join(lines) if lines[1:] else ""


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    return f"{value:.6g}" if isinstance(value, float) else printable(value)
