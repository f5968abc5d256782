"""Write this release's fixtures: `python -m tests.service.releases.make`.

Run it once per release. The files of a published release are never written again.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from service.app import create_app
from service.context import Context
from service.settings import Settings
from service.store.backup import back_up
from service.store.engines import FILE_NAME
from service.version import __version__
from tests.servers import ROOT

FOLDER = Path(__file__).parent
TARGETS = {"homes": "price", "churn": "churned"}
LEARNERS = {
    "homes": ("cart", "model_tree", "ridge_tree", "auto"),
    "churn": ("cart", "id3", "c45", "ridge_tree", "auto"),
}


def ask(client, name, rows, classes):
    """A model's answers to the rows of a CSV."""
    reply = client.post(f"/predict?model={name}&probabilities={classes}", data=rows).json
    return {key: reply.get(key) for key in ("version", "predictions", "probabilities")}


def _questions(table):
    """Some new rows, and one with nothing but gaps and unseen categories."""
    header, *rows = (ROOT / f"examples/{table}_new.csv").read_text().splitlines()[:16]
    strange = ["unseen" if name in ("district", "plan") else "" for name in header.split(",")]
    return "\n".join([header, *rows, ",".join(strange)]) + "\n"


def _add_model(client, folder, table, algorithm):
    name, rows = f"{table}-{algorithm}", _questions(table)
    options = f"model={name}&target={TARGETS[table]}&algorithm={algorithm}"
    small = "" if algorithm == "auto" else "&max_depth=3"
    trained = client.post(
        f"/train?{options}{small}", data=(ROOT / f"examples/{table}.csv").read_bytes()
    )
    assert trained.status_code == 201, trained.text
    client.put(f"/models/{name}/aliases/production", json={"version": 1})
    (folder / f"{name}.json").write_bytes(client.get(f"{trained.location}/document").data)
    classes = trained.json["task"] == "classification"
    answers = ask(client, name, rows, classes)
    return name, {
        "digest": trained.json["digest"],
        "rows": rows,
        "classes": classes,
        "answers": answers,
    }


def main():
    folder = FOLDER / __version__
    folder.mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch:
        context = Context(Settings(store=scratch), Path(scratch))
        client = create_app(context).test_client()
        expected = dict(
            _add_model(client, folder, table, algorithm)
            for table, algorithms in LEARNERS.items()
            for algorithm in algorithms
        )
        # A backup is a store in one file, so it serves as a fixture of both.
        (folder / FILE_NAME).unlink(missing_ok=True)
        back_up(context.store, folder / FILE_NAME)
        context.stop()
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
