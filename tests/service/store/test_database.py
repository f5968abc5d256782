import subprocess
import sys
from types import SimpleNamespace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event

from core.problems import InputError
from service.errors import UnavailableError
from service.jobs.submission import Submission
from service.store import Draft, Store
from service.store.jobs import JobQueue
from service.store.tables import REVISION, REVISION_TABLE, metadata
from tests.servers import ROOT
from tests.service.store.drafts import draft, fill

STARTER = """
import sys, alembic.command
from service.store import Draft, Store
store = Store(sys.argv[1])
print(flush=True)
sys.stdin.read()
store.publish("m", Draft(b"", {}))
"""


def test_the_migrations_give_the_declared_tables(store):
    with store.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": REVISION_TABLE})
        assert compare_metadata(context, metadata) == []
    assert store.database.revision() == REVISION


def test_replicas_may_start_together_on_an_empty_store(location, store):
    command, pipe = [sys.executable, "-c", STARTER, location], subprocess.PIPE
    starters = [subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe) for _ in range(3)]
    for starter in starters:
        with starter.stdout:
            starter.stdout.readline()
    for starter in starters:
        starter.stdin.close()
    assert [starter.wait() for starter in starters] == [0, 0, 0]
    assert store.resolve("m") == 3


def test_a_newer_store_is_refused(store, replica):
    with store.database.writing() as connection:
        connection.exec_driver_sql(f"UPDATE {REVISION_TABLE} SET version_num = '9999'")
    with pytest.raises(InputError, match="revision 9999"):
        replica.check()


def test_a_full_disk_fails_the_write_and_damages_nothing(tmp_path):
    def cap(connection, _):
        connection.execute("PRAGMA max_page_count = 100")

    with Store(str(tmp_path)) as store:
        event.listen(store.database.backend.engine, "connect", cap)
        fill(store, count=1)
        with pytest.raises(UnavailableError, match="disk is full"):
            store.publish("m", Draft(bytes(10**6), {}))
        assert store.publish("m", draft())["version"] == 2


def test_a_place_that_cannot_be_a_store_is_named_as_such(tmp_path):
    (tmp_path / "treeserve.db").write_text("not a database, but long enough to be taken for one")
    for location, cause in ((tmp_path, "not a database"), (tmp_path / "treeserve.db", "exists")):
        with pytest.raises(UnavailableError, match=cause):
            Store(str(location)).check()
    with pytest.raises(InputError, match="folder, or a postgresql"):
        Store("mysql://host/database")


def test_the_password_is_in_no_label():
    store = Store("postgresql://user:secret@127.0.0.1/models?password=secret")
    assert store.database.backend.label == "postgresql://user:***@127.0.0.1/models"


def test_deleting_needs_next_to_no_room_and_a_sweep_gives_the_space_back(tmp_path, settings):
    """Or else a full disk could not be cleared."""
    file, journal = tmp_path / "treeserve.db", tmp_path / "treeserve.db-wal"
    with Store(str(tmp_path)) as store:
        for name in ("early", "late"):
            store.publish(name, Draft(b"x" * 8_000_000, {}))
        store.close()
        store.delete_model("early")
        assert journal.stat().st_size < 200_000
        JobQueue(store.database, settings).sweep()
        assert file.stat().st_size < 9_500_000
        assert store.document("late") == b"x" * 8_000_000


def test_a_disk_too_full_to_open_the_store_is_named_as_such(tmp_path):
    with Store(str(tmp_path)) as store:
        fill(store, count=1)
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    check = f"import sys, service.store as s; {limited}; s.Store(sys.argv[1]).check()"
    run = subprocess.run([sys.executable, "-c", check, tmp_path], cwd=ROOT, capture_output=True)
    assert b"unavailable: the disk is full" in run.stderr


def test_the_store_never_takes_the_last_of_its_disk(tmp_path, settings, monkeypatch):
    def usage(_=None):
        used = sum(file.stat().st_size for file in tmp_path.iterdir())
        return SimpleNamespace(total=50_000_000, free=50_000_000 - used)

    monkeypatch.setattr("shutil.disk_usage", usage)
    large = Draft(bytes(3_000_000), {})
    with Store(str(tmp_path)) as store:
        with pytest.raises(UnavailableError, match="disk is full"):
            JobQueue(store.database, settings).submit(Submission("m", {}, {"data": bytes(10**8)}))
        with pytest.raises(UnavailableError, match="disk is full"):
            for _ in range(20):
                store.publish("m", large)
        assert (store.resolve("m") > 5, usage().free > 10_000_000) == (True, True)
        store.delete_model("m")
        assert store.publish("other", large)["version"] == 1
