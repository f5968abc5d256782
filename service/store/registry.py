"""The store's public face. Each method is one transaction."""

import json
from typing import Any, Self

from sqlalchemy import Column, Connection, delete, func, select

from service.errors import ConflictError
from service.store import aliases, tables, versions
from service.store.aliases import Expected
from service.store.database import Database
from service.store.versions import Draft, Reference, Retry

_version = tables.versions.c


class Store:
    def __init__(self, location: str) -> None:
        self.database = Database(location)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Drop the connections, as a process must before it forks. Later use reconnects."""
        self.database.backend.close()

    def check(self) -> None:
        """Raise unless the store answers."""
        with self.database.reading() as connection:
            connection.execute(select(tables.models).limit(1))

    def publish(self, name: str, draft: Draft, retry: Retry | None = None) -> dict[str, Any]:
        """Give the draft the model's next number, and return its whole summary."""
        with self.database.writing(len(draft.document)) as connection:
            return versions.publish(connection, name, draft, retry)

    def replay(self, name: str, retry: Retry | None) -> dict[str, Any] | None:
        """What `publish` returned for this retry's first attempt, if there was one."""
        if retry is None:
            return None
        with self.database.reading() as connection:
            return versions.replay(connection, name, retry)

    def resolve(self, name: str, version: Reference = None) -> int:
        with self.database.reading() as connection:
            return versions.resolve(connection, name, version)

    def summary(self, name: str, version: Reference = None) -> dict[str, Any]:
        return dict(json.loads(self._read(_version.summary, name, version)))

    def document(self, name: str, version: Reference = None) -> bytes:
        return bytes(self._read(_version.document, name, version))

    def _read(self, column: Column[Any], name: str, version: Reference) -> Any:
        with self.database.reading() as connection:
            number = versions.resolve(connection, name, version)
            return connection.scalar(select(column).filter_by(model=name, version=number))

    def models(self, after: str | None = None, limit: int | None = None) -> list[dict[str, Any]]:
        """The models in order of name, each with its latest version in brief."""
        page = (
            select(
                _version.model,
                func.count().label("versions"),
                func.max(_version.version).label("latest"),
            )
            .where(_version.model > (after or ""))
            .group_by(_version.model)
            .order_by(_version.model)
            .limit(limit)
            .subquery()
        )
        latest = (_version.model == page.c.model) & (_version.version == page.c.latest)
        query = select(page, _version.brief).join(tables.versions, latest).order_by(page.c.model)
        with self.database.reading() as connection:
            rows = connection.execute(query).all()
            pointers = aliases.of_models(connection, [row.model for row in rows])
        return [
            {
                "model": row.model,
                "versions": row.versions,
                "latest": json.loads(row.brief),
                "aliases": pointers[row.model],
            }
            for row in rows
        ]

    def versions(self, name: str, after: int = 0, limit: int | None = None) -> list[dict[str, Any]]:
        """A model's versions in brief, oldest first."""
        query = (
            select(_version.brief)
            .where(_version.model == name, _version.version > after)
            .order_by(_version.version)
            .limit(limit)
        )
        with self.database.reading() as connection:
            versions.resolve(connection, name, "latest")
            return [json.loads(brief) for brief in connection.scalars(query)]

    def delete_version(self, name: str, version: Reference) -> None:
        with self.database.writing() as connection:
            versions.lock_model(connection, name)
            number = versions.resolve(connection, name, version)
            _refuse_if_aliased(connection, name, number)
            connection.execute(delete(tables.versions).filter_by(model=name, version=number))

    def delete_model(self, name: str) -> None:
        with self.database.writing() as connection:
            versions.lock_model(connection, name)
            versions.resolve(connection, name, "latest")
            _refuse_if_aliased(connection, name)
            for table in (tables.versions, tables.alias_moves):
                connection.execute(delete(table).filter_by(model=name))

    def aliases(self, name: str) -> dict[str, int]:
        with self.database.reading() as connection:
            versions.resolve(connection, name, "latest")
            return aliases.of_models(connection, [name])[name]

    def alias(self, name: str, alias: str) -> int:
        with self.database.reading() as connection:
            return aliases.target(connection, name, alias)

    def set_alias(
        self, name: str, alias: str, version: Reference, expected: Expected = ...
    ) -> dict[str, Any]:
        with self.database.writing() as connection:
            return aliases.point(connection, name, alias, version, expected)

    def delete_alias(self, name: str, alias: str) -> None:
        with self.database.writing() as connection:
            aliases.remove(connection, name, alias)

    def alias_history(
        self, name: str, alias: str, after: int = 0, limit: int | None = None
    ) -> list[dict[str, Any]]:
        """An alias's moves, oldest first. A removal is a move to no version."""
        with self.database.reading() as connection:
            return aliases.history(connection, name, alias, after, limit)


def _refuse_if_aliased(connection: Connection, name: str, number: int | None = None) -> None:
    for alias, version in aliases.of_models(connection, [name])[name].items():
        if number in (None, version):
            raise ConflictError(
                f"The alias '{alias}' points at version {version} of '{name}'. "
                "Move or delete the alias first."
            )
