"""All that differs between SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Double, create_engine, event, literal_column, make_url
from sqlalchemy.exc import ArgumentError

from core.problems import InputError

FILE_NAME = "treeserve.db"
BUSY_SECONDS = 30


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
            self._file, BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        # The first switch to WAL does not wait for another process's lock.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                    connection.executescript("PRAGMA auto_vacuum=FULL; PRAGMA journal_mode=WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        connection.executescript(
            "PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA journal_size_limit=16777216"
        )
        return connection

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def begin_writing(self, connection: Connection) -> None:
        # A transaction that takes the write lock later fails at once, instead of waiting.
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def lock_store(self, connection: Connection) -> None:
        """A writer already has the whole file."""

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
