import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from service.cli import main
from tests.service.routes.calls import as_csv, churn, homes, predict, train


@pytest.fixture
def treeserve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("homes.csv").write_bytes(as_csv(homes()))

    def run(line, *more, status=0, **details):
        runner = CliRunner(env={"TREESERVE_STORE": "local"}, catch_exceptions=False)
        result = runner.invoke(main, [*line.split(), *more], **details)
        assert result.exit_code == status, result.output
        return result

    return run


def test_the_commands_give_what_the_api_gives(treeserve, client):
    flags = (
        "--model m --target y --max-depth 3 --min_samples_leaf 2 --features area --features zone"
    )
    summary = json.loads(treeserve(f"train homes.csv {flags} --json").stdout)
    assert summary["digest"] == train(client, homes(), max_depth=3, min_samples_leaf=2)["digest"]
    assert json.loads(treeserve("show m --json").stdout) == summary
    expected = predict(client, data=homes())
    assert json.loads(treeserve("predict --data homes.csv --model m --json").stdout) == expected
    treeserve("predict - --model m -o out.csv", input=as_csv(homes()))
    lines = Path("out.csv").read_text().splitlines()[1:]
    assert [float(line.split(",")[0]) for line in lines] == expected["predictions"]
    scored = json.loads(treeserve("evaluate homes.csv --model m --json").stdout)
    assert scored["metrics"]["rmse"] == pytest.approx(summary["metrics"]["training"]["rmse"])
    served = client.get("/models/m/versions/1/export?format=sql&table=t").text
    assert treeserve("export m --format sql --table t").stdout == served


def test_text_is_for_people_and_warnings_go_to_stderr(treeserve):
    assert "No models yet" in treeserve("models").stdout
    Path("odd.csv").write_bytes(
        as_csv(churn()).replace(b"months", b"mon\x9bths".decode("latin-1").encode())
    )
    trained = treeserve("train odd.csv --model odd --target y --class-weight balanced").stdout
    assert "odd version 1: cart for y" in trained
    assert "\x9b" not in trained + treeserve("show odd").stdout
    treeserve("train homes.csv --model m --target y")
    assert "baseline" in treeserve("evaluate homes.csv --model m").stdout
    assert [line.split()[0] for line in treeserve("models").stdout.splitlines()] == [
        "model",
        "m",
        "odd",
    ]
    result = treeserve("predict --model m --row", '{"area": 900, "zone": "north"}')
    assert (len(result.stdout.splitlines()), "Warning" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("line", "status", "says"),
    [
        ("train homes.csv --model m --target y --max-depth 2.7", 1, "max_depth"),
        ("train homes.csv --model m --target y --max-dept 2", 2, "--max-depth"),
        ("train absent.csv --model m --target y", 1, "absent.csv"),
        ("train homes.csv --model m", 1, "target"),
        ("predict homes.csv --model nothing --json", 1, "nothing"),
    ],
)
def test_errors_go_to_stderr(treeserve, line, status, says):
    result = treeserve(line, status=status)
    assert (result.stdout, says in result.stderr) == ("", True)


def test_help_loads_no_heavy_library():
    code = "import sys, service.cli; print(*sys.modules)"
    root = Path(__file__).parents[3]
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, cwd=root)
    assert not {"numpy", "numba", "pyarrow", "flask", "sqlalchemy"} & set(
        loaded.stdout.decode().split()
    )
