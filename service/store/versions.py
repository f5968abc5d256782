"""Numbering, writing and finding versions, within the caller's transaction."""

import json
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, text, update

from core.problems import InputError
from schemas.base import NAME_RULE, is_name
from schemas.listing import BRIEF, LARGEST_NUMBER
from service.errors import NotFoundError
from service.store.database import timestamp
from service.store.tables import aliases, models, versions

Reference = int | str | None
"""A number, an alias, `latest`, or None for `production` if it is set and else the latest."""


class Draft(NamedTuple):
    """A version that has no number yet."""

    document: bytes
    summary: dict[str, Any]


class Retry(NamedTuple):
    """An Idempotency-Key, and a digest of the request that carried it."""

    key: str
    fingerprint: str

    def check(self, first_fingerprint: str) -> None:
        if first_fingerprint != self.fingerprint:
            raise InputError(
                "This Idempotency-Key was already used for a different request. Send a new key.",
                "Idempotency-Key",
            )


def lock_model(connection: Connection, name: str, *, create: bool = False) -> None:
    """Make other writers of this model wait until the transaction ends."""
    if create:
        if not is_name(name):
            raise InputError(f"A model's name is {NAME_RULE}.", "model")
        connection.execute(
            text("INSERT INTO models VALUES (:name, 0) ON CONFLICT DO NOTHING"), {"name": name}
        )
    if is_name(name):
        connection.execute(select(models).where(models.c.name == name).with_for_update())


def publish(connection: Connection, name: str, draft: Draft, retry: Retry | None) -> dict[str, Any]:
    lock_model(connection, name, create=True)
    if retry and (first := replay(connection, name, retry)):
        return first
    number = connection.scalar(
        update(models)
        .where(models.c.name == name)
        .values(last_version=models.c.last_version + 1)
        .returning(models.c.last_version)
    )
    identity = {"model": name, "version": number}
    summary = identity | draft.summary | identity | {"created_at": timestamp()}
    connection.execute(
        insert(versions),
        {
            **identity,
            "retry_key": retry and retry.key,
            "fingerprint": retry and retry.fingerprint,
            "brief": json.dumps({key: summary[key] for key in BRIEF if key in summary}),
            "summary": json.dumps(summary, allow_nan=False),
            "document": draft.document,
        },
    )
    return summary


def replay(connection: Connection, name: str, retry: Retry) -> dict[str, Any] | None:
    """The summary of the version that this request made the first time."""
    if not is_name(name):
        return None
    earlier = connection.execute(
        select(versions.c.fingerprint, versions.c.summary).where(
            versions.c.model == name, versions.c.retry_key == retry.key
        )
    ).first()
    if earlier is None:
        return None
    retry.check(earlier.fingerprint)
    return dict(json.loads(earlier.summary))


_LATEST = select(func.max(versions.c.version)).where(versions.c.model == bindparam("name"))
_NUMBERED = _LATEST.where(versions.c.version == bindparam("wanted"))
_ALIASED = select(aliases.c.version).where(
    aliases.c.model == bindparam("name"), aliases.c.alias == bindparam("wanted")
)
_DEFAULT = select(func.coalesce(_ALIASED.scalar_subquery(), _LATEST.scalar_subquery()))


def resolve(connection: Connection, name: str, reference: Reference) -> int:
    """The number of the existing version that `reference` means."""
    if not is_name(name):
        raise NotFoundError(f"There is no such model: a name is {NAME_RULE}.")
    if (number := _find(connection, name, reference)) is not None:
        return number
    if (latest := _find(connection, name, "latest")) is None:
        raise NotFoundError(f"There is no model '{name}'. Train it, or list the models.")
    wanted = str(reference)[:100]
    missing = f"version {wanted}" if wanted.isdigit() else f"alias {wanted!r}"
    raise NotFoundError(f"Model '{name}' has no {missing}. Its latest version is {latest}.")


def _find(connection: Connection, name: str, reference: Reference) -> int | None:
    wanted: int | str = str(reference)
    if reference is None:
        query, wanted = _DEFAULT, "production"
    elif not is_name(str(reference)):
        return None
    elif str(reference).isdigit():
        query, wanted = _NUMBERED, int(reference)
        if wanted > LARGEST_NUMBER:
            return None
    else:
        query = _LATEST if reference == "latest" else _ALIASED
    number: int | None = connection.scalar(query, {"name": name, "wanted": wanted})
    return number
