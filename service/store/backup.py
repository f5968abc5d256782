"""Moving a whole store. A backup is one SQLite file with the store's own schema."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import func, insert, select

from core.problems import InputError
from service.errors import ConflictError
from service.store.engines import FILE_NAME
from service.store.registry import Store
from service.store.tables import REVISION_TABLE, metadata, versions


def back_up(store: Store, file: Path) -> int:
    """Write the store as it is at one moment, and count its versions. Servers may keep running."""
    if file.exists():
        raise ConflictError(f"{file} already exists. Choose another name.")
    if not file.parent.is_dir():
        raise InputError(f"There is no folder {file.parent}. Make it first.", "file")
    if not store.database.backend.exists():
        raise InputError(f"There is no store in {store.database.backend.label}.", "store")
    with TemporaryDirectory(dir=file.parent) as folder:
        with Store(folder) as copy:
            count = _copy(store, copy)
        (Path(folder) / FILE_NAME).chmod(0o600)
        (Path(folder) / FILE_NAME).rename(file)
    return count


def restore(file: Path, store: Store) -> int:
    """Fill an empty store from a backup, all or nothing, and count its versions."""
    # Opening an older backup migrates it, which must not touch the original.
    with TemporaryDirectory() as folder:
        copy = Path(shutil.copyfile(file, Path(folder) / FILE_NAME))
        if not _is_whole(copy):
            raise InputError(f"{file} is not a whole backup written by `treeserve backup`.", "file")
        with Store(folder) as backup:
            return _copy(backup, store)


def _is_whole(file: Path) -> bool:
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(file)) as database:
        database.execute(f"SELECT * FROM {REVISION_TABLE}")
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        uncut = database.execute(size).fetchone() == (file.stat().st_size,)
        return bool(uncut and database.execute("PRAGMA integrity_check").fetchone() == ("ok",))
    return False


def _copy(source: Store, target: Store) -> int:
    with source.database.reading() as reader, target.database.writing() as writer:
        for table in metadata.sorted_tables:
            if writer.scalar(select(func.count()).select_from(table)):
                raise ConflictError(
                    f"The store in {target.database.backend.label} is not empty. "
                    "Restore into a new folder or database."
                )
            rows = reader.execute(select(table).execution_options(yield_per=8))
            for batch in rows.mappings().partitions():
                writer.execute(insert(table), [dict(row) for row in batch])
        return writer.scalar(select(func.count()).select_from(versions)) or 0
