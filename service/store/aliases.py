"""Names that point at a version, and the record of their moves."""

from types import EllipsisType
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select

from core.problems import InputError
from schemas.base import NAME_RULE, is_name
from service.errors import ConflictError, NotFoundError
from service.store.database import timestamp
from service.store.tables import alias_moves, aliases
from service.store.versions import Reference, lock_model, resolve

Expected = int | EllipsisType | None
"""Where an alias must point for a move to go ahead: a number, nowhere (None), or anywhere."""


def of_models(connection: Connection, names: list[str]) -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = {name: {} for name in names}
    for row in connection.execute(
        select(aliases).where(aliases.c.model.in_(names)).order_by(aliases.c.alias)
    ):
        found[row.model][row.alias] = row.version
    return found


def point(
    connection: Connection, name: str, alias: str, version: Reference, expected: Expected
) -> dict[str, Any]:
    if not is_name(alias) or alias == "latest" or alias.isdigit():
        raise InputError(f"An alias is {NAME_RULE}, and is not 'latest' or all digits.", "alias")
    lock_model(connection, name)
    number = resolve(connection, name, version)
    previous = of_models(connection, [name])[name].get(alias)
    if expected is not ... and expected != previous:
        place = "is not set" if previous is None else f"points at version {previous}"
        raise ConflictError(
            f"The alias '{alias}' {place}, which is not what expected_version says. "
            "Check who moved it, then send the request again."
        )
    if number != previous:
        _move(connection, name, alias, number, previous)
    return {"model": name, "alias": alias, "version": number, "previous_version": previous}


def target(connection: Connection, name: str, alias: str) -> int:
    resolve(connection, name, "latest")
    if (number := of_models(connection, [name])[name].get(alias)) is None:
        raise _unknown(name, alias)
    return number


def remove(connection: Connection, name: str, alias: str) -> None:
    lock_model(connection, name)
    _move(connection, name, alias, None, target(connection, name, alias))


def history(
    connection: Connection, name: str, alias: str, after: int, limit: int | None
) -> list[dict[str, Any]]:
    resolve(connection, name, "latest")
    if not is_name(alias) or not _count_moves(connection, name, alias):
        raise _unknown(name, alias)
    moves = alias_moves.c
    rows = connection.execute(
        select(moves.move, moves.version, moves.previous_version, moves.moved_at)
        .where(moves.model == name, moves.alias == alias, moves.move > after)
        .order_by(moves.move)
        .limit(limit)
    )
    return [dict(row) for row in rows.mappings()]


def _move(
    connection: Connection, name: str, alias: str, version: int | None, previous: int | None
) -> None:
    connection.execute(delete(aliases).filter_by(model=name, alias=alias))
    if version is not None:
        connection.execute(insert(aliases).values(model=name, alias=alias, version=version))
    connection.execute(
        insert(alias_moves).values(
            model=name,
            alias=alias,
            move=_count_moves(connection, name, alias) + 1,
            version=version,
            previous_version=previous,
            moved_at=timestamp(),
        )
    )


def _count_moves(connection: Connection, name: str, alias: str) -> int:
    last = select(func.max(alias_moves.c.move)).filter_by(model=name, alias=alias)
    return connection.scalar(last) or 0


def _unknown(name: str, alias: str) -> NotFoundError:
    return NotFoundError(f"Model '{name}' has no alias {alias[:100]!r}.")
