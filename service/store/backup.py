"""Moving a whole store. A backup is one SQLite file with the store's own schema."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import func, insert, select

from core.problems import InputError
from service.errors import ConflictError
from service.store.engines import FILE_NAME
from service.store.registry import Store
from service.store.tables import metadata, versions

_SQLITE_HEADER = b"SQLite format 3\0"


def back_up(store: Store, file: Path) -> int:
    """Write the store as it is at one moment, and count its versions. Servers may keep running."""
    if file.exists():
        raise ConflictError(f"{file} already exists. Choose another name.")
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
    with file.open("rb") as stream:
        if stream.read(len(_SQLITE_HEADER)) != _SQLITE_HEADER:
            raise InputError(f"{file} was not written by `treeserve backup`.", "file")
    # Opening an older backup migrates it, which must not touch the original.
    with TemporaryDirectory() as folder:
        shutil.copyfile(file, Path(folder) / FILE_NAME)
        with Store(folder) as backup:
            if backup.database.revision() is None:
                raise InputError(f"{file} was not written by `treeserve backup`.", "file")
            return _copy(backup, store)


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
