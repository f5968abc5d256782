import subprocess
import sys

from tests.servers import ROOT

# In a fresh process, where no other test has loaded a kernel.
SCRIPT = """
import sys
from core.warmup import warm_up
warm_up()
kernels = {
    kernel
    for name, module in sys.modules.items() if name.startswith("core.")
    for kernel in vars(module).values() if hasattr(kernel, "py_func")
    if not kernel.targetoptions.get("no_cpython_wrapper")
}
from tests.core.strategies import smooth_table
from tests.core.tables import train_on
before = {kernel: len(kernel.signatures) for kernel in kernels}
for algorithm in ("cart", "model_tree", "ridge_tree", "auto"):
    train_on(smooth_table(0, 100), algorithm=algorithm)
for pruning in ("reduced_error", "entropy_loss", "error_based"):
    train_on(smooth_table(0, 100, classes=3), algorithm="c45", pruning=pruning)
train_on(smooth_table(0, 50_000), max_leaves=9)
print(len(kernels) > 10, [k.__name__ for k in kernels if len(k.signatures) > before[k]])
"""


def test_after_warming_up_no_training_waits_for_a_kernel():
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=ROOT, text=True)
    assert printed == "True []\n"
