"""The stores and documents of every release still open, and predict the same."""

import json
import shutil
from typing import get_args

import pytest

from core.options import Algorithm
from service.store.backup import restore
from service.store.engines import FILE_NAME
from service.version import __version__
from tests.service.releases.make import FOLDER, ask

RELEASES = sorted(file.parent.name for file in FOLDER.glob("*/expected.json"))


def models_of(release):
    return json.loads((FOLDER / release / "expected.json").read_text())


def check(client, release):
    for name, model in models_of(release).items():
        answers, expected = ask(client, name, model["rows"], model["classes"]), model["answers"]
        assert client.get(f"/models/{name}/versions/1").json["digest"] == model["digest"]
        # A formula's last bit depends on the machine's exp.
        values = expected["predictions"]
        close = values if model["classes"] else pytest.approx(values, rel=1e-12)
        assert answers["predictions"] == close, name
        shares = [pytest.approx(row, rel=1e-12) for row in expected["probabilities"] or ()]
        assert (answers["probabilities"] or []) == shares, name


def test_this_release_has_a_fixture_of_every_learner():
    assert {name.split("-")[1] for name in models_of(__version__)} == set(get_args(Algorithm))


@pytest.mark.parametrize("release", RELEASES)
def test_a_store_opens(release, make_client, tmp_path):
    shutil.copy(FOLDER / release / FILE_NAME, tmp_path)
    client = make_client(store=str(tmp_path))
    check(client, release)
    assert {model["aliases"]["production"] for model in client.get("/models").json["models"]} == {1}


@pytest.mark.parametrize("release", RELEASES)
def test_a_backup_is_restored(release, client, store):
    restore(FOLDER / release / FILE_NAME, store)
    check(client, release)


@pytest.mark.parametrize("release", RELEASES)
def test_documents_are_imported(release, client):
    for name in models_of(release):
        document = (FOLDER / release / f"{name}.json").read_bytes()
        assert client.post(f"/models/{name}/versions", data=document).status_code == 201
    check(client, release)
