"""Transactions on an up-to-date schema, and one error for a store that is away."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection, exc, inspect

from core.problems import InputError
from service.errors import UnavailableError
from service.store.engines import backend_for
from service.store.tables import REVISION, REVISION_TABLE

_FULL = "the disk is full"
_ALEMBIC = threading.Lock()  # It keeps its state in module globals.


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


class Database:
    """Connects on first use, so a server can start before its database does."""

    def __init__(self, location: str) -> None:
        self.backend = backend_for(location)
        self._migrated = False

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view of the store."""
        self.migrate()
        return self._transaction(self.backend.begin_reading)

    def writing(self, adding: int = 0) -> AbstractContextManager[Connection]:
        """Changes that are all on disk when the block ends, or else none of them.

        Those `adding` bytes never take the last of the disk, so that it can always be cleared.
        """

        def begin(connection: Connection) -> None:
            if adding and not self.backend.has_room(adding):
                self.backend.shrink()
                if not self.backend.has_room(adding):
                    raise OSError(_FULL)
            self.backend.begin_writing(connection)

        self.migrate()
        return self._transaction(begin)

    def revision(self) -> str | None:
        with self._transaction(self.backend.begin_reading) as connection:
            return _revision(connection)

    def migrate(self) -> None:
        if self._migrated:
            return
        if self.revision() != REVISION:
            with _ALEMBIC, self._transaction(self.backend.begin_writing) as connection:
                self.backend.lock_store(connection)  # Replicas may start together.
                _upgrade(connection)
        self._migrated = True

    @contextmanager
    def _transaction(self, begin: Callable[[Connection], None]) -> Iterator[Connection]:
        try:
            with self.backend.engine.connect() as connection:
                begin(connection)
                yield connection
                connection.commit()
        except (exc.IntegrityError, exc.DataError):
            raise
        except (exc.DBAPIError, exc.TimeoutError, OSError) as error:
            raise UnavailableError(
                f"The store is unavailable: {_cause(error)}. Try again once that is put right."
            ) from error


def _cause(error: Exception) -> str:
    error = getattr(error, "orig", error)
    if getattr(error, "sqlite_errorname", None) == "SQLITE_IOERR_SHMSIZE":
        return _FULL  # On opening a store, SQLite says only "disk I/O error".
    return str(error).partition("\n")[0].rstrip(".")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(REVISION_TABLE):
        return None
    return connection.exec_driver_sql(f"SELECT version_num FROM {REVISION_TABLE}").scalar()


def _upgrade(connection: Connection) -> None:
    # Alembic is slow to import, and rarely needed.
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise InputError(
            f"The store's schema is at revision {_revision(connection)}, which this release does "
            "not know. Upgrade treeserve.",
            "store",
        ) from error
