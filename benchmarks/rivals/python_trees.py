"""Times one Python peer, in the peers' environment: python_trees.py TABLE.npz JOB DEPTH.

Each gets the layout and precision that it likes best, ready made, and all cores.
"""

import json
import os
import sys
import time
from functools import partial

import numpy as np

CORES = os.cpu_count()
table = np.load(sys.argv[1])
X, Y = table["inputs"].T.astype(np.float32), table["targets"]
DEPTH = int(sys.argv[3]) or None


def scikit_learn_tree(**options):
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    kind = DecisionTreeClassifier if table["classes"] else DecisionTreeRegressor
    return kind(max_depth=DEPTH, random_state=0, **options)


def scikit_learn():
    return partial(scikit_learn_tree().fit, X, Y)


def grid_search():
    from sklearn.model_selection import GridSearchCV

    tree = scikit_learn_tree(min_samples_leaf=5)
    alphas = tree.cost_complexity_pruning_path(X, Y).ccp_alphas
    grid = {"ccp_alpha": alphas[-np.geomspace(1, len(alphas) - 1, 20).astype(int)]}
    return partial(GridSearchCV(tree, grid, cv=10, n_jobs=CORES).fit, X, Y)


def ydf():
    import ydf

    columns = {f"x{index}": values for index, values in enumerate(X.T)} | {"y": Y}
    learner = ydf.CartLearner(
        label="y",
        task=ydf.Task.REGRESSION,
        max_depth=DEPTH + 1 if DEPTH else -1,
        min_examples=1,
        validation_ratio=0.0,
        sorting_strategy="PRESORT",
        num_threads=CORES,
    )
    return partial(learner.train, columns, verbose=0)


def xgboost():
    import xgboost

    options = {"tree_method": "exact", "max_depth": DEPTH, "eta": 1, "lambda": 0, "nthread": CORES}
    rows = np.ascontiguousarray(X)
    return lambda: xgboost.train(options, xgboost.DMatrix(rows, Y, nthread=CORES), 1)


def lightgbm():
    import lightgbm

    options = {
        "max_depth": DEPTH,
        "num_leaves": 2**DEPTH,
        "min_data_in_leaf": 1,
        "learning_rate": 1,
        "force_col_wise": True,
        "num_threads": CORES,
        "verbose": -1,
    }
    return lambda: lightgbm.train(options, lightgbm.Dataset(X, Y), 1)


def linear_tree():
    from lineartree import LinearTreeRegressor
    from sklearn.linear_model import LinearRegression

    return partial(LinearTreeRegressor(LinearRegression(), max_depth=DEPTH, n_jobs=CORES).fit, X, Y)


def cubist():
    from cubist import Cubist

    return partial(Cubist().fit, X, Y)


def pilot():
    from pilot import PILOT

    return partial(PILOT().train, X.astype(np.float64), Y, np.zeros(X.shape[1], np.uint32))


def forest():
    from sklearn.ensemble import RandomForestRegressor

    return partial(RandomForestRegressor(100, n_jobs=CORES, random_state=0).fit, X, Y)


def grown_on_a_tenth():
    return scikit_learn_tree().fit(X[: len(X) // 10], Y[: len(X) // 10])


def scikit_learn_predict():
    return partial(grown_on_a_tenth().predict, np.ascontiguousarray(X))


def onnxruntime_predict():
    import onnxruntime
    import skl2onnx

    graph = skl2onnx.to_onnx(grown_on_a_tenth(), X[:1]).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    session = onnxruntime.InferenceSession(graph, options)
    return partial(session.run, None, {"X": np.ascontiguousarray(X)})


work, times = globals()[sys.argv[2]](), []
while len(times) < 9 and sum(times) < 2:
    start = time.perf_counter()
    work()
    times.append(time.perf_counter() - start)
print(json.dumps(min(times)))
