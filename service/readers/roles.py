"""Which column plays which part in training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from core.problems import InputError
from schemas.reading import Role
from service.readers.cells import Cells
from service.readers.errors import quoted
from service.readers.names import Names


@dataclass(frozen=True)
class Roles:
    """Column names, as the user gave them."""

    target: str
    features: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    weight: str | None = None
    group: str | None = None
    time: str | None = None


class Cast(NamedTuple):
    """The same, as positions of columns."""

    special: dict[Role, int]
    features: list[int]
    """In the table's order. Unless the user named them, some may yet be left out."""
    ignored: set[int]
    categorical: set[int]


def cast_columns(cells: Cells, roles: Roles) -> Cast:
    names = Names(cells)
    given: dict[Role, str | None] = {
        "target": roles.target,
        "weight": roles.weight,
        "group": roles.group,
        "time": roles.time,
    }
    special = {role: names.find(name, role) for role, name in given.items() if name is not None}
    features = {names.find(name, "features") for name in roles.features}
    ignored = {at for name in roles.ignore for at in names.find_all(name, "ignore")}
    categorical = {names.find(name, "categorical") for name in roles.categorical}

    parts: dict[str, set[int]] = {role: {position} for role, position in special.items()}
    parts |= {"features": features, "ignore": ignored, "categorical": categorical}
    for one, others in _EXCLUSIVE.items():
        for other in others:
            if both := parts.get(one, set()) & parts.get(other, set()):
                name = quoted(cells.name(min(both)))
                raise InputError(
                    f"Column {name} is named in both `{one}` and `{other}`. Choose one.", other
                )
    if not features:
        taken = {position for role, position in special.items() if role != "time"}
        features = set(range(len(cells.names))) - taken - ignored
        for position in features:
            names.find(cells.name(position), "data")  # Refuses a name that is used twice.
    return Cast(special, sorted(features), ignored, categorical)


_EXCLUSIVE = {
    "target": ("weight", "group", "time", "features", "ignore"),
    "weight": ("group", "time", "features", "categorical"),
    "group": ("features",),
    "time": ("categorical",),
    "features": ("ignore",),
}


def with_resolved_markers(cells: Cells, model_names: Sequence[str] = ()) -> Cells:
    """Spell the columns in `missing_values` as the model or the table does."""
    markers = cells.options.missing_values
    if not isinstance(markers, Mapping) or not cells.names:
        return cells
    names, resolved = Names(cells), {}
    by_case = {name.casefold(): name for name in model_names}
    for name, values in markers.items():
        if name not in model_names:
            name = cells.name(names.find(name, "missing_values"))
        resolved[name if name in model_names else by_case.get(name.casefold(), name)] = values
    return replace(cells, options=replace(cells.options, missing_values=resolved))
