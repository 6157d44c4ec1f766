"""Tables for the boosting tests, and comparisons with LightGBM."""

import lightgbm
import numpy as np

from smelta import boost

QUIET = {"verbosity": -1}


def table(rows=1500, columns=6, seed=0, dtype=np.float64):
    """Features, and a noisy signal that depends on the first few."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns)).astype(dtype)
    return x, x[:, 0] + np.sin(2 * x[:, 1]) * x[:, 2] + 0.5 * (x[:, 3] > 0.5) + 0.5 * rng.standard_normal(rows)


def mixed_table(rows=2000, seed=1):
    """With NaN, many zeros, few values, a constant, and categories in columns 6 to 8."""
    rng = np.random.default_rng(seed)
    x, y = table(rows, 6, seed)
    x[rng.random(rows) < 0.2, 0] = np.nan
    x[:, 1] = np.where(rng.random(rows) < 0.1, np.nan, np.abs(x[:, 1]))
    x[rng.random(rows) < 0.5, 2] = 0
    x[:, 3] = np.round(x[:, 3])
    x[:, 4] = np.where(rng.random(rows) < 0.4, np.nan, 0)
    x[:, 5] = 7
    categories = np.column_stack([rng.integers(0, 3, rows), rng.integers(-1, 25, rows), rng.geometric(0.08, rows) * 3])
    y = y + np.isnan(x[:, 4]) + (categories[:, 0] == 1) + np.sin(categories[:, 1] * 2.1) + np.cos(categories[:, 2])
    x = np.column_stack([x, categories])
    x[rng.random(rows) < 0.05, 8] = np.nan
    return x, y


def labels_for(objective, signal):
    if objective in ("poisson", "tweedie"):
        return np.floor(np.exp(signal / 2))
    if objective == "gamma":
        return np.exp(signal / 2)
    if objective == "binary":
        return signal > 0.4
    if objective == "cross_entropy":
        return 1 / (1 + np.exp(-signal))
    if objective in ("multiclass", "multiclassova", "lambdarank", "rank_xendcg"):
        return np.digitize(signal, [-0.5, 0.8])
    return 3 * signal


def groups(rows, seed=0):
    cuts = np.unique(np.random.default_rng(seed).integers(1, rows, rows // 25))
    return np.diff([0, *cuts, rows])


def problem(objective, rows=1500, seed=0):
    """Parameters, features, and the other arguments of a Dataset."""
    x, signal = table(rows, seed=seed)
    params = {"objective": objective, "num_leaves": 8, **({"num_class": 3} if objective.startswith("multi") else {})}
    return params, x, {"label": labels_for(objective, signal), "group": groups(rows) if "rank" in objective else None}


def ours(params, x, fields, rounds=20, device="cpu", **arguments):
    return boost.train({**QUIET, "device_type": str(device), **params}, boost.Dataset(x, **fields), rounds, **arguments)


def theirs(params, x, fields, rounds=20, **arguments):
    # By columns, LightGBM gives every row the first one's weight as its hessian under MAPE.
    params = {**QUIET, "num_threads": 1, "force_row_wise": True, "enable_bundle": False, **params}
    return lightgbm.train(params, lightgbm.Dataset(x, **fields), rounds, **arguments)


def trees(model):
    """Each tree's lists of numbers, by key."""
    text = model.model_to_string().split("end of trees")[0]
    blocks = [dict(line.split("=") for line in block.split("\n")[1:] if line) for block in text.split("Tree=")[1:]]
    return [{key: np.array(value.split(), float) for key, value in block.items()} for block in blocks]


def assert_same_trees(model, oracle, x):
    """The default side is left out: where a leaf has no missing value, it is a tie that rounding settles."""
    mine, others = trees(model), trees(oracle)
    assert len(mine) == len(others)
    for nth, (one, other) in enumerate(zip(mine, others, strict=True)):
        assert one.keys() == other.keys()
        for key in ("split_feature", "left_child", "right_child", "leaf_count", "internal_count"):
            np.testing.assert_array_equal(one[key], other[key], f"{key} of tree {nth}")
        np.testing.assert_array_equal(one["decision_type"].astype(int) & ~2, other["decision_type"].astype(int) & ~2)
        for key in ("split_gain", "internal_value", "internal_weight", "leaf_weight", "shrinkage"):
            np.testing.assert_allclose(one[key], other[key], 3e-5, 1e-7, err_msg=f"{key} of tree {nth}")
    np.testing.assert_array_equal(model.predict(x, pred_leaf=True), oracle.predict(x, pred_leaf=True))
    np.testing.assert_allclose(model.predict(x), oracle.predict(x), rtol=0, atol=1e-6)


def splits_before_a_tie(model, oracle):
    """Counts the splits up to the first that differs, which must gain as much as LightGBM's."""
    count = 0
    for one, other in zip(trees(model), trees(oracle), strict=False):
        for nth in range(max(len(one["threshold"]), len(other["threshold"]))):
            gain, their_gain = (np.append(tree["split_gain"], 0)[nth] for tree in (one, other))
            np.testing.assert_allclose(gain, their_gain, 3e-5, 1e-9, err_msg=f"after {count} splits")
            mine, others = (describe_split(tree, nth) for tree in (one, other))
            if mine != others:
                return count
            count += 1
    return count


def describe_split(tree, nth):
    if nth == len(tree["threshold"]):
        return None
    kind, test = tree["decision_type"][nth], tree["threshold"][nth]
    if kind % 2:
        test = tree["cat_threshold"][slice(*tree["cat_boundaries"][int(test) : int(test) + 2].astype(int))].tolist()
    parent = [np.flatnonzero(tree[side] == nth).tolist() for side in ("left_child", "right_child")]
    return tree["split_feature"][nth], kind, test, parent


def check(params, x, fields, device, rounds=20):
    """The CPU's model must be LightGBM's, and any other device's the CPU's to the byte."""
    model = ours(params, x, fields, rounds, device)
    assert model.device == device
    if device == "cpu":
        assert_same_trees(model, theirs(params, x, fields, rounds), x)
    else:
        assert model.model_to_string() == ours(params, x, fields, rounds).model_to_string()
    return model
