"""Published data sets that belong to others, and so lie outside the project."""

import json
import os
from pathlib import Path

import pytest

_BESIDE_CHECKOUT = Path(__file__).resolve().parents[2] / "shared" / "data"
FOLDER = Path(os.environ.get("REFERENCE_DATA", _BESIDE_CHECKOUT))


def reference_path(name):
    if not (FOLDER / name).exists():
        pytest.skip(f"{name} is absent: set REFERENCE_DATA to the folder of reference data")
    return FOLDER / name


def reference_json(name):
    return json.loads(reference_path(name).read_text(encoding="utf-8"))
