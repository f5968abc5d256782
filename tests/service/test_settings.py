import click
import pytest
from click.testing import CliRunner

from service.cli.serve import serve
from service.settings import OPTIONS, Settings
from tests.servers import ROOT


def test_a_flag_beats_the_environment_which_beats_the_default(monkeypatch):
    started = []
    monkeypatch.setattr("service.server.serve", started.append)
    variables = {"TREESERVE_PORT": "1", "TREESERVE_MAX_CELLS": "5", "TREESERVE_API_KEY": "secret"}
    CliRunner().invoke(serve, ["--port", "2"], env=variables)
    assert started == [Settings(port=2, max_cells=5, api_key="secret")]
    assert "secret" not in repr(started) + CliRunner().invoke(serve, "--help", env=variables).output


def test_a_wrong_value_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("TREESERVE_WORKERS", "0")
    with pytest.raises(click.BadParameter) as refusal:
        Settings.from_environment()
    assert "TREESERVE_WORKERS" in refusal.value.format_message()


def test_the_manual_lists_every_setting():
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("operations", "tables"))
    assert [option.envvar for option in OPTIONS.values() if option.envvar not in manual] == []
