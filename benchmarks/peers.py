"""Peers run in environments of their own, made on first use, so that each has what it pins."""

import json
import subprocess
import venv
from pathlib import Path
from typing import Any

import platformdirs

_ENVIRONMENTS = platformdirs.user_cache_path("treeserve") / "peers"


def environment(name: str, *requirements: str) -> Path:
    """The Python of an environment that has these requirements."""
    folder, wanted = _ENVIRONMENTS / name, "\n".join(requirements)
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted:
        venv.create(folder, clear=True, with_pip=True, symlinks=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        installed.write_text(wanted)
    return python


def ask(*command: object) -> Any:
    """Run a peer's script, and read the JSON on the last line that it prints."""
    done = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(done.stdout.splitlines()[-1])
