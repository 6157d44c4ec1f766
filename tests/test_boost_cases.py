"""Faults that trainers of boosted trees are known for, and what a device may cost."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse

import smelta as sm
from boost_support import ours, table, trees
from smelta import boost

BARE = {
    "learning_rate": 1,
    "num_leaves": 2,
    "min_data_in_leaf": 1,
    "min_data_in_bin": 1,
    "min_sum_hessian_in_leaf": 0,
    "boost_from_average": False,
}
TINY = [1, 2, 3, 4], [0, 0, 10, 10]


def column(values):
    return np.array(values, float).reshape(len(values), -1)


def fit(device, x, y, rounds=1, fields=None, **params):
    return ours({**BARE, **params}, column(x), {"label": y, **(fields or {})}, rounds, device)


def test_tiny(device):
    model = fit(device, *TINY)
    (tree,) = trees(model)
    assert (tree["threshold"].tolist(), tree["split_gain"].tolist()) == ([2.5000000000000004], [100])
    np.testing.assert_allclose(model.predict(column(TINY[0])), TINY[1], 1e-14)


def test_over_256_bins(device):
    x = np.arange(1, 301)
    assert trees(fit(device, x, 10 * (x > 280), max_bin=511))[0]["threshold"].tolist() == [280.50000000000006]


def test_over_256_categories(device):
    x = np.arange(3000) % 300
    model = fit(device, x, 10 * (x == 280), fields={"categorical_feature": [0]}, max_cat_to_onehot=1000, max_bin=400)
    np.testing.assert_allclose(model.predict(column([280, 24, 0])), [10, 0, 0], 1e-14)


def test_few_bins(device):
    x = np.arange(1, 701)
    thresholds = np.sort(trees(fit(device, x, x, max_bin=7, num_leaves=31))[0]["threshold"])
    np.testing.assert_allclose(thresholds, [117.5, 234.5, 351.5, 468.5, 584.5], 1e-15)


@pytest.mark.parametrize("values", [2, 3, 7])
def test_no_split_on_rounding_residue(device, values):
    rows = np.arange(1000)
    model = fit(device, np.column_stack([rows % 2, rows // 2 % values]), 0.1 + 0.6 * (rows % 2), num_leaves=31)
    assert trees(model)[0]["leaf_count"].tolist() == [500, 500]


def test_runs_dont_differ(device):
    x = np.arange(1000) % 2
    y = np.where(x, 5.0, 1.0)
    y[[0, 998]] = 2**24, -(2**24)
    models = [fit(device, x, y) for _ in range(10)]
    assert len({model.model_to_string() for model in models}) == 1
    np.testing.assert_allclose(models[0].predict(column([0, 1])), [0.996, 5], 1e-14)


def test_tiny_hessians(device):
    predictions = fit(device, *TINY, fields={"weight": [1e-12] * 4}).predict(column(TINY[0]))
    np.testing.assert_allclose(predictions, TINY[1], 1e-3)


@pytest.mark.parametrize("weights", [[1e6, 1e6, 1e-12, 1e-12], [1e30, 1e-44, 1e-44, 1e-44], [1e-40] * 4])
def test_extreme_weights(device, weights):
    model = fit(device, *TINY, fields={"weight": weights})
    assert np.isfinite(model.predict(column(TINY[0]))).all()


def test_the_depth_limit_holds(device):
    x = np.arange(1, 17)
    leaves = np.sort(trees(fit(device, x, x, num_leaves=16, max_depth=2))[0]["leaf_value"])
    np.testing.assert_allclose(leaves, [2.5, 6.5, 10.5, 14.5], 1e-14)


def test_nan_is_no_category(device):
    model = fit(device, np.repeat([1, 2, 0], 30), np.repeat([5, 5, 10], 30), fields={"categorical_feature": [0]})
    rows = column([0, 1, np.nan, -1, 99, 0.7, -0.5, np.inf, 2**32])
    for data in (rows, sm.asarray(rows.astype("f4"), device=device)):
        np.testing.assert_allclose(np.asarray(model.predict(data)), [10, 5, 5, 5, 5, 10, 10, 5, 5], 1e-14)


@pytest.mark.parametrize(("x", "y"), [([5], [3]), ([5, 5, 5], [1, 2, 6]), ([1, 2], [3, 3]), ([np.nan] * 2, [2, 4])])
def test_nothing_to_split_gives_one_constant(device, x, y):
    model = fit(device, x, y, rounds=5)
    assert model.num_trees() == 1
    assert model.predict(column([7])).tolist() == [3]


def test_more_leaves_than_a_wave(device):
    x = np.random.default_rng(0).permutation(1500)
    model = fit(device, x, x**1.5, num_leaves=131_072, max_bin=2000)
    np.testing.assert_allclose(model.predict(column(x)), x**1.5, 1e-6)


def run(program, device, **variables):
    start = "import numpy as np, smelta as sm, sys\nfrom smelta import boost\ndevice = sys.argv[1]\n"
    command = [sys.executable, "-c", start + program, str(device)]
    result = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


def test_only_the_kernels_in_use_are_built(device, tmp_path):
    program = f"""
for _ in range(2):
    boost.train(dict({BARE}, device_type=device), boost.Dataset(np.c_[{TINY[0]}], {TINY[1]}), 1)
    print(sm.stats(device).compiles)"""
    first, second = map(int, run(program, device, SMELTA_CACHE_DIR=str(tmp_path)).stdout.split())
    assert first == second == 0 if device == "cpu" else 0 < first == second <= 9


def test_rounds_dont_get_costlier(device):
    def objective(scores, _):
        return np.array([1, 1, -1, -1]), np.ones(4)

    def note(_):
        stats = sm.stats(device)
        history.append((stats.launches, stats.bytes_in_use))

    history = []
    params = {**BARE, "objective": objective}
    assert ours(params, column(TINY[0]), {}, 2000, device, callbacks=[note]).num_trees() == 2000
    launches, held = np.array(history).T
    assert len(set(np.diff(launches))) == 1
    assert held.max() <= held[0]


def test_a_tree_takes_fewer_launches_than_it_has_leaves(device):
    x, y = table(20_000)
    before = sm.stats(device)
    model = ours({"num_leaves": 255}, x, {"label": y}, 1, device)
    launches = sm.stats(device).launches - before.launches
    assert len(trees(model)[0]["leaf_value"]) == 255
    assert device == "cpu" or 0 < launches < 150
    assert sm.stats(device).offloads == before.offloads


def test_sparse_data_costs_by_its_entries(device):
    rng, rows, columns = np.random.default_rng(0), 50_000, 200_000
    indices = np.column_stack(
        [rng.integers(0, 40, rows), rng.integers(40, 1000, rows), rng.integers(1000, columns, rows)]
    )
    x = scipy.sparse.csr_array((np.ones(3 * rows), indices.ravel(), np.arange(rows + 1) * 3), (rows, columns))
    before = sm.stats(device).bytes_in_use
    model = ours({}, x, {"label": indices[:, 0] < 9}, 2, device, keep_training_booster=True)
    assert sm.stats(device).bytes_in_use - before < 200 * rows
    assert set(trees(model)[0]["split_feature"]) == set(range(9))


def test_auto_takes_the_cpu_for_small_data_and_says_so(device, capsys):
    with device:
        assert boost.train({}, boost.Dataset(*table()), 1).device == "cpu"
        assert "takes the CPU, since the data is small" in capsys.readouterr().out
        assert boost.train({"num_leaves": 2}, boost.Dataset(*table(100_000, 20)), 1).device == device
        assert f"takes {device}" in capsys.readouterr().out


def test_data_that_is_too_large(device):
    program = """
x = np.random.default_rng(0).standard_normal((100_000, 20), dtype="f4")
params = dict(num_leaves=2000, max_depth=16, min_data_in_leaf=20_000, verbosity=-1)
held = sm.zeros(41 << 20, dtype=sm.uint8, device=device) + 1
sm.eval(held)
try:
    boost.train(dict(params, device_type=device), boost.Dataset(x, x[:, 0]), 1)
except MemoryError as error:
    print(error)
if device != "cpu":
    print(boost.train(params, boost.Dataset(x, x[:, 0]), 1).device)"""
    result = run(program, device, SMELTA_MEMORY_LIMIT="44M", SMELTA_DEVICE=str(device))
    assert " bytes " in result.stdout
    if device != "cpu":
        assert result.stdout.endswith("\ncpu\n")
        assert "takes the CPU, since" in result.stderr


def test_ids_pick_a_device(device):
    kind, _, number = str(device).partition(":")
    data = boost.Dataset(column(TINY[0]), TINY[1], free_raw_data=False)
    params = {**BARE, "gpu_use_dp": True, "verbosity": -1}
    assert boost.train({**params, "device": kind, "gpu_device_id": number or 5}, data, 1).device == device
    with pytest.raises(ValueError, match="99"):
        boost.train({**params, "device": "opencl", "gpu_platform_id": 99}, data, 1)
    if kind == "opencl" and sm._smelta._device_info(device)["is_gpu"]:
        assert sm._smelta._device_info(boost.train({**params, "device": "opencl"}, data, 1).device)["is_gpu"]
    if device == "opencl:0":
        assert (
            boost.train({**params, "device": "gpu", "gpu_platform_id": 0, "gpu_device_id": 0}, data, 1).device == device
        )
