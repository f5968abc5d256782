"""The seconds that other tree learners take on a table."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.peers import ask, environment
from benchmarks.shapes import Shape

_SCRIPTS = Path(__file__).with_name("rivals")
_WEKA = Path("/usr/share/java/weka.jar")
_PACKAGES = (
    "scikit-learn==1.9.1",
    "lightgbm",
    "xgboost-cpu",
    "ydf",
    "pandas",
    "skl2onnx",
    "onnxruntime",
)
_OWN_PACKAGES = {
    "linear_tree": ("linear-tree==0.3.5", "scikit-learn==1.5.2"),
    "cubist": ("cubist==1.2.2",),
    "pilot": ("fast-model-trees",),
}


def python_peer(job: str, shape: Shape, depth: int | None = None) -> float:
    own = _OWN_PACKAGES.get(job)
    python = environment(job, *own) if own else environment("trees", *_PACKAGES)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.npz")
        np.savez(file, inputs=shape.inputs, targets=shape.targets, classes=shape.classes)
        return float(ask(python, _SCRIPTS / "python_trees.py", file, job, depth or 0))


def rpart(shape: Shape) -> float | None:
    if not shutil.which("Rscript"):
        print("Left out rpart: install Debian's r-cran-rpart.", file=sys.stderr)
        return None
    header = ",".join([*(f"x{index}" for index in range(len(shape.inputs))), "y"])
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        np.savetxt(file.name, _rows(shape), "%.17g", ",", header=header, comments="")
        return float(ask("Rscript", _SCRIPTS / "rpart.R", file.name))


def j48(shape: Shape) -> float | None:
    """The build time that Weka itself reports, without subtree raising, which we do not do."""
    if not _WEKA.exists():
        print("Left out J48: install Debian's weka.", file=sys.stderr)
        return None
    counts = [0] * (len(shape.inputs) - len(shape.levels)) + [*shape.levels, shape.classes]
    kinds = (
        "{" + ",".join(map(str, range(count))) + "}" if count else "numeric" for count in counts
    )
    attributes = (f"@attribute x{index} {kind}" for index, kind in enumerate(kinds))
    header = "\n".join(["@relation table", *attributes, "@data"])
    with tempfile.NamedTemporaryFile(suffix=".arff") as file:
        np.savetxt(file.name, _rows(shape), "%.17g", ",", header=header, comments="")
        command = [
            "java",
            "-cp",
            _WEKA,
            "weka.classifiers.trees.J48",
            "-S",
            "-no-cv",
            "-t",
            file.name,
        ]
        printed = subprocess.check_output(command, text=True)
    return float(re.findall(r"build model: ([\d.]+) seconds", printed)[0])


def _rows(shape: Shape) -> np.ndarray:
    return np.vstack((shape.inputs, shape.targets)).T
