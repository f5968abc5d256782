import sqlite3

import pytest
from click.testing import CliRunner

from service.cli.backup import backup, restore
from service.jobs.submission import Submission
from service.store import Retry, Store
from service.store.jobs import JobQueue
from tests.service.store.drafts import draft, fill


def run(command, file, store):
    result = CliRunner().invoke(command, [str(file), "--store", str(store)], catch_exceptions=False)
    return result.exit_code, result.output


def contents(store):
    return (
        store.models(),
        [(store.summary("m", v), store.document("m", v)) for v in range(1, 20)],
        store.alias_history("m", "production"),
    )


def test_a_whole_store_moves_there_and_back(location, store, settings, tmp_path):
    retry, submission = Retry("key", "request"), Submission("m", {}, {"data": b"x,y"})
    with Store(str(tmp_path / "first")) as first:
        fill(first, count=20)
        first.delete_version("m", 20)
        first.publish("other", draft(), retry)
        for version in (2, 1):
            first.set_alias("m", "production", version)
        job_id = JobQueue(first.database, settings).submit(submission)
        assert run(backup, tmp_path / "a.db", tmp_path / "first")[0] == 0
        assert run(restore, tmp_path / "a.db", location)[1].startswith("Restored 20 versions")
        run(backup, tmp_path / "b.db", location)
        run(restore, tmp_path / "b.db", tmp_path / "last")
        with Store(str(tmp_path / "last")) as last:
            assert contents(first) == contents(store) == contents(last)
    queue = JobQueue(store.database, settings)
    assert queue.submission(queue.claim(job_id)) == (submission, None)
    assert store.publish("m", draft())["version"] == 21
    assert store.publish("other", draft(), retry)["version"] == 1


def test_nothing_is_overwritten(location, store, tmp_path):
    fill(store)
    run(backup, tmp_path / "a.db", location)
    store.delete_version("m", 3)
    for command, cause in ((backup, "already exists"), (restore, "is not empty")):
        status, output = run(command, tmp_path / "a.db", location)
        assert (status, cause in output) == (1, True)
    assert store.resolve("m") == 2


def test_a_mistyped_folder_is_not_backed_up_as_an_empty_store(tmp_path):
    assert "There is no store in" in run(backup, tmp_path / "a.db", tmp_path / "typo")[1]
    assert "There is no folder" in run(backup, tmp_path / "typo" / "a.db", tmp_path)[1]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("damage", ["text", "another database", "cut short"])
def test_only_a_whole_backup_is_restored(tmp_path, damage):
    file = tmp_path / "a.db"
    if damage == "text":
        file.write_text("a,b\n1,2\n")
    elif damage == "another database":
        sqlite3.connect(file).execute("CREATE TABLE t (x)").connection.close()
    else:
        with Store(str(tmp_path / "first")) as first:
            first.publish("m", draft("x" * 200_000))
        run(backup, file, tmp_path / "first")
        file.write_bytes(file.read_bytes()[:-100])
    status, output = run(restore, file, tmp_path / "new")
    assert (status, "not a whole backup" in output) == (1, True)
    assert not (tmp_path / "new").exists()
