"""All that differs between SQLite and PostgreSQL."""

import shutil
import sqlite3
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Double, create_engine, event, literal_column, make_url
from sqlalchemy.exc import ArgumentError

from core.problems import InputError

FILE_NAME = "treeserve.db"
BUSY_SECONDS = 30
SHRINK_PAGES = 256
SPARE_BYTES = 16 * 2**20


class SQLite:
    remote = False
    now = literal_column("((julianday('now') - 2440587.5) * 86400)", Double)

    def __init__(self, folder: Path) -> None:
        self._file = folder / FILE_NAME
        self._watcher = threading.local()
        self.label = str(folder)
        self.engine = create_engine(
            URL.create("sqlite", database=str(self._file)), creator=self._connect, max_overflow=-1
        )

    def exists(self) -> bool:
        return self._file.exists()

    def _connect(self) -> sqlite3.Connection:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        connection = sqlite3.connect(
            self._file, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        # The first switch to WAL does not wait for another process's lock.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                    connection.execute("PRAGMA auto_vacuum=INCREMENTAL")
                    connection.executescript("PRAGMA journal_mode=WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        connection.executescript(
            "PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA journal_size_limit=16777216;"
            # Some builds overwrite what is deleted, so that making room needs as much room again.
            "PRAGMA secure_delete=FAST"
        )
        return connection

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def begin_writing(self, connection: Connection) -> None:
        # A transaction that takes the write lock later fails at once, instead of waiting.
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def lock_store(self, connection: Connection) -> None:
        """A writer already has the whole file."""

    def shrink(self) -> None:
        """Give deleted space back, in steps that need little room and keep no writer waiting."""
        with suppress(sqlite3.OperationalError), closing(self._connect()) as connection:
            (free_pages,) = connection.execute("PRAGMA freelist_count").fetchone()
            for _ in range(0, free_pages, SHRINK_PAGES):
                connection.executescript(
                    f"PRAGMA incremental_vacuum({SHRINK_PAGES}); PRAGMA wal_checkpoint"
                )
            if free_pages:
                connection.executescript("PRAGMA busy_timeout=0; PRAGMA wal_checkpoint(TRUNCATE)")

    def has_room(self, size: int) -> bool:
        """Data is written twice, first to the journal. Even a deletion needs a little room."""
        disk = shutil.disk_usage(self._file.parent)
        return disk.free >= 2 * size + min(SPARE_BYTES, disk.total // 2)

    def may_have_changed(self) -> bool:
        """Whether anything was committed since this thread last asked."""
        watcher = self._watcher
        try:
            if not hasattr(watcher, "cursor"):
                watcher.cursor, watcher.seen = self._connect().cursor(), None
            before, watcher.seen = watcher.seen, watcher.cursor.execute(_VERSION).fetchone()
        except (sqlite3.Error, OSError):
            return True
        return bool(before != watcher.seen)

    def close(self) -> None:
        self._watcher = threading.local()
        self.engine.dispose()


_VERSION = "PRAGMA data_version"


class PostgreSQL:
    remote = True
    now = literal_column("extract(epoch from clock_timestamp())::float8", Double)

    # Without these a silent network holds a request for a quarter of an hour.
    _PATIENCE = (
        ("connect_timeout", "3"),
        ("tcp_user_timeout", "10000"),
        ("keepalives_idle", "5"),
        ("keepalives_interval", "2"),
    )

    def __init__(self, location: str) -> None:
        try:
            url = make_url(location).set(drivername="postgresql+psycopg")
            self.engine = create_engine(
                url.set(query={**dict(self._PATIENCE), **url.query}),
                pool_pre_ping=True,
                max_overflow=5,
                pool_timeout=10,
            )
        except (ArgumentError, ValueError):
            raise InputError(
                "Write the store as postgresql://user:password@host:port/database.", "store"
            ) from None
        except ImportError:
            raise InputError(
                "PostgreSQL needs the `postgres` extra: pip install '.[postgres]'.", "store"
            ) from None
        self.label = url.set(drivername="postgresql", query={}).render_as_string()
        event.listen(self.engine, "connect", self._limit_idling)

    def exists(self) -> bool:
        """A missing database is never created: connecting to it fails."""
        return True

    @staticmethod
    def _limit_idling(connection: Any, _: object) -> None:
        # A frozen replica must not keep a model's lock from the others.
        connection.execute("SET idle_in_transaction_session_timeout = '60s'")
        connection.commit()

    def begin_reading(self, connection: Connection) -> None:
        connection.execution_options(isolation_level="REPEATABLE READ")

    def begin_writing(self, connection: Connection) -> None:
        """Writers lock the rows that they need."""

    def lock_store(self, connection: Connection) -> None:
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('treeserve'))")

    def shrink(self) -> None:
        """The database reclaims space by itself."""

    def has_room(self, size: int) -> bool:
        return True

    def may_have_changed(self) -> bool:
        return True

    def close(self) -> None:
        self.engine.dispose()


def backend_for(location: str) -> SQLite | PostgreSQL:
    if location.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        return PostgreSQL(location)
    if "://" in location:
        raise InputError("The store is a folder, or a postgresql:// URL.", "store")
    return SQLite(Path(location).expanduser().absolute())
