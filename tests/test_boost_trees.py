"""The trees are LightGBM's, and the same on every device."""

import os

import numpy as np
import pytest
import scipy.sparse

import smelta as sm
from boost_support import (
    assert_same_trees,
    check,
    labels_for,
    mixed_table,
    ours,
    problem,
    splits_before_a_tie,
    table,
    theirs,
    trees,
)

OBJECTIVES = (
    "regression regression_l1 huber fair quantile mape poisson gamma tweedie binary multiclass multiclassova "
    "cross_entropy lambdarank rank_xendcg"
).split()
CATEGORIES = {"categorical_feature": [6, 7, 8]}


def weights(rows):
    return np.random.default_rng(5).uniform(0.2, 3, rows)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_objectives(device, objective, is_weighted):
    params, x, fields = problem(objective)
    check(params, x, {**fields, "weight": weights(len(x)) if is_weighted else None}, device)


@pytest.mark.parametrize(
    ("objective", "options"),
    [
        ("regression", {"reg_sqrt": True}),
        ("regression", {"boost_from_average": False}),
        ("huber", {"alpha": 2.5}),
        ("fair", {"fair_c": 0.3}),
        ("quantile", {"alpha": 0.25, "bagging_fraction": 0.6, "bagging_freq": 1}),
        ("poisson", {"poisson_max_delta_step": 0.2}),
        ("tweedie", {"tweedie_variance_power": 1.1}),
        ("binary", {"sigmoid": 0.7, "scale_pos_weight": 3}),
        ("binary", {"is_unbalance": True}),
        ("binary", {"pos_bagging_fraction": 0.9, "neg_bagging_fraction": 0.4, "bagging_freq": 2}),
        ("multiclass", {"num_class": 4, "bagging_fraction": 0.5, "bagging_freq": 3}),
        ("multiclass", {"data_sample_strategy": "goss", "learning_rate": 0.2}),
        ("multiclassova", {"is_unbalance": True, "sigmoid": 2}),
        ("lambdarank", {"lambdarank_norm": False, "lambdarank_truncation_level": 5, "label_gain": [0, 2, 3]}),
        ("rank_xendcg", {"objective_seed": 77}),
    ],
    ids=str,
)
def test_options_of_objectives(device, objective, options):
    params, x, fields = problem(objective)
    check({**params, **options}, x, fields, device)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_leaves": 20, "min_data_in_leaf": 70},
        {"lambda_l1": 2, "lambda_l2": 5, "min_gain_to_split": 0.5},
        {"max_delta_step": 0.8},
        {"max_depth": 3},
        {"min_sum_hessian_in_leaf": 25},
        {"path_smooth": 10},
        {"monotone_constraints": [1, -1, 0, 1, 0, 0, 0, 0, 0]},
        {"monotone_constraints": [1, -1, 0, 1, 0, 0, 0, 0, 0], "monotone_penalty": 1.5, "path_smooth": 2},
        {"interaction_constraints": [[0, 1, 7], [1, 2, 3], [6, 8]]},
        {"feature_contri": [0.5, 1, 1, 2, 1, 1, 0, 0.3, 1]},
        {"feature_fraction": 0.6, "bagging_fraction": 0.7, "bagging_freq": 3},
        {"feature_fraction": 0.8, "feature_fraction_bynode": 0.5, "seed": 42},
        {"random_state": -5, "bagging_fraction": 0.9, "bagging_freq": 1, "num_leaves": 6},
        {"feature_fraction_bynode": 0.4, "interaction_constraints": [[0, 1, 7, 2], [1, 2, 3, 6, 8]], "max_depth": 4},
        {"boosting": "goss", "top_rate": 0.3, "other_rate": 0.2, "learning_rate": 0.25},
        {"zero_as_missing": True},
        {"use_missing": False},
        {"max_bin": 15, "min_data_in_bin": 40},
        {"max_bin": 700, "min_data_in_bin": 1},
        {"max_bin_by_feature": [4, 60, 2, 3, 9, 9, 2, 10, 300]},
        {"bin_construct_sample_cnt": 500},
        {"bin_construct_sample_cnt": 100, "data_random_seed": 9},
        {"max_cat_to_onehot": 30},
        {"max_cat_threshold": 3, "cat_l2": 1, "cat_smooth": 3, "min_data_per_group": 10},
    ],
    ids=str,
)
def test_growth_and_bins(device, options):
    x, signal = mixed_table()
    check({"objective": "binary", "num_leaves": 12, **options}, x, {"label": signal > 1, **CATEGORIES}, device)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_thresholds_are_lightgbms_to_the_bit(dtype):
    x, y = table(3000, dtype=dtype)
    x[::50, 1], x[7::40, 2], x[::2, 3] = np.inf, -np.inf, 1.25
    model, oracle = ours({}, x, {"label": y}), theirs({}, x, {"label": y})
    for one, other in zip(trees(model), trees(oracle), strict=True):
        np.testing.assert_array_equal(one["threshold"], other["threshold"])
    unseen = table(3000, seed=9, dtype=dtype)[0]
    np.testing.assert_allclose(model.predict(unseen), oracle.predict(unseen), rtol=0, atol=1e-6)


@pytest.mark.parametrize("objective", ["regression", "multiclass"])
def test_initial_scores(device, objective):
    params, x, fields = problem(objective)
    scores = x[:, : params.get("num_class", 1)].squeeze() / 2
    model = check(params, x, {**fields, "init_score": scores}, device, 8)
    flat = ours(params, x, {**fields, "init_score": scores.ravel("F")}, 8, device)
    assert flat.model_to_string() == model.model_to_string()


def sparse_table(rows=4000):
    """Two dense columns, two one-hot codes, nearly exclusive columns, and scattered values."""
    rng = np.random.default_rng(3)
    dense, signal = table(rows, 4)
    codes = [np.eye(count)[rng.integers(0, count, rows)] for count in (8, 40)]
    nearly = np.eye(10)[rng.integers(0, 10, rows)] * rng.integers(1, 6, (rows, 1))
    nearly[rng.integers(0, rows, 12), rng.integers(0, 10, 12)] = 3
    scattered = np.where(rng.random((rows, 30)) < 0.06, rng.standard_normal((rows, 30)), 0)
    scattered[rng.random(rows) < 0.03, 0] = np.nan
    x = np.column_stack([dense[:, :2], *codes, nearly, scattered, np.zeros(rows)])
    return x, signal + np.nan_to_num(x[:, 2:], nan=1) @ rng.standard_normal(x.shape[1] - 2)


@pytest.mark.parametrize(
    "options", [{}, {"zero_as_missing": True, "bagging_fraction": 0.7, "bagging_freq": 1}], ids=str
)
def test_no_layout_changes_a_tree(device, options):
    x, y = sparse_table()
    # The sample misses most of the rows where bundled columns meet.
    params, fields = {"bin_construct_sample_cnt": 600, **options}, {"label": y, "categorical_feature": [51]}
    expected = check(params, scipy.sparse.csr_array(x).tocsc().tocsr(), fields, device, 8).model_to_string()
    for data, layout in [
        (x, {}),
        (x, {"is_enable_sparse": False}),
        (scipy.sparse.csc_matrix(x), {"enable_bundle": False}),
    ]:
        assert ours({**params, **layout}, data, fields, 8, device).model_to_string() == expected


def test_only_sparse_columns(device):
    x, y = sparse_table()
    check({}, scipy.sparse.csr_matrix(x[:, 60:]), {"label": y}, device, 5)


@pytest.mark.parametrize(("rows", "max_bin"), [(9000, 8000), (70_000, 70_000)])
def test_thousands_of_bins(device, rows, max_bin):
    x, y = table(rows, 4)
    check({"max_bin": max_bin, "min_data_in_bin": 1, "num_leaves": 5}, x, {"label": y}, device, 2)


@pytest.mark.parametrize("columns", [20, 75])
def test_many_columns(device, columns):
    x, y = table(3000, columns, dtype=np.float32)
    check({"feature_fraction": 0.15}, x[:, ::-1], {"label": y}, device, 10)


def test_many_rows(device):
    """Leaves are shared among threads or groups, and GOSS works in parts."""
    x, signal = table(150_000, 5, dtype=np.float32)
    params = {"objective": "binary", "num_leaves": 40, "boosting": "goss", "learning_rate": 0.5, "num_threads": 2}
    check(params, x, {"label": labels_for("binary", signal)}, device, 4)


def test_threads_change_nothing():
    x, y = table(60_000, 30)
    texts = {
        ours({"num_threads": threads, "num_leaves": 100}, x, {"label": y}, 3).model_to_string() for threads in (1, 2, 0)
    }
    assert len(texts) == 1


def test_every_form_of_a_table_gives_the_same_trees(device):
    x, y = mixed_table()
    x = x.astype(np.float32)
    params, fields = {"bin_construct_sample_cnt": 900}, {"label": y, **CATEGORIES}
    expected = ours(params, x, fields, 4).model_to_string()
    resident = sm.asarray(np.column_stack([x, x]).T, device=device).T[:, 9:]
    for data in (x.astype(np.float64), np.asfortranarray(x), x.astype(">f4"), x.tolist(), resident):
        assert ours(params, data, fields, 4, device).model_to_string() == expected
    assert (
        ours(params, resident, {**fields, "label": sm.asarray(y.astype("f4"), device=device)}, 4).model_to_string()
        == expected
    )


@pytest.mark.parametrize("classes", [1, 3])
def test_a_users_objective(device, classes):
    def objective(scores, data):
        errors = scores - (data.get_label() if classes == 1 else data.get_label()[:, None] * np.arange(1, 4))
        return np.tanh(errors), 1 / np.cosh(errors) ** 2 + 0.1

    x, y = table()
    check({"objective": objective, "num_class": classes, "num_leaves": 8}, x, {"label": y}, device, 8)


def test_continued_training(device, tmp_path):
    params, x, fields = problem("multiclass")
    first, oracle = ours(params, x, fields, 4, device), theirs(params, x, fields, 4)
    _, later, fields = problem("multiclass", seed=4)
    model = ours(params, later, fields, 5, device, init_model=first)
    assert_same_trees(model, theirs(params, later, fields, 5, init_model=oracle), later)
    assert (first.current_iteration(), model.current_iteration()) == (4, 9)
    first.save_model(tmp_path / "first.txt")
    assert (
        ours(params, later, fields, 5, device, init_model=tmp_path / "first.txt").model_to_string()
        == model.model_to_string()
    )


@pytest.mark.parametrize("seed", range(12))
def test_random_settings_agree_between_devices(device, seed):
    """Tiny leaves and repeated values make ties, which every device must settle alike."""
    rng = np.random.default_rng(seed)
    x, signal = mixed_table(int(rng.integers(30, 900)), seed)
    x[:, :3] = np.round(x[:, :3], int(rng.integers(0, 3)))
    params = {
        "objective": "binary",
        "num_leaves": int(rng.integers(2, 200)),
        "min_data_in_leaf": int(rng.integers(0, 4)),
        "min_data_per_group": 3,
        "cat_smooth": int(rng.integers(0, 3)),
        "lambda_l1": rng.choice([0, 0.1]),
        "zero_as_missing": rng.random() < 0.3,
        "learning_rate": 0.7,
    }
    fields = {"label": signal > 1, "weight": rng.integers(0, 3, len(x)), **CATEGORIES}
    model = ours(params, x, fields, 6, device)
    assert model.model_to_string() == ours({**params, "num_threads": 1}, x, fields, 6).model_to_string()
    leaves = model.predict(x, pred_leaf=True)
    for tree, reached in zip(trees(model), leaves.T, strict=True):
        np.testing.assert_array_equal(np.bincount(reached), tree["leaf_count"])


def test_random_settings_differ_from_lightgbm_only_at_ties():
    alike = 0
    for seed in range(int(os.environ.get("SMELTA_TEST_PROGRAMS", 40))):
        rng = np.random.default_rng(seed)
        x, signal = mixed_table(int(rng.integers(100, 3000)), seed)
        x[:, :3] = np.round(x[:, :3], int(rng.integers(0, 5)))
        choices = {
            "objective": ["regression", "binary", "poisson", "l1", "quantile"],
            "num_leaves": [3, 31, 90],
            "min_data_in_leaf": [2, 20],
            "max_bin": [2, 3, 10, 255, 600],
            "min_data_in_bin": [1, 3, 30],
            "min_data_per_group": [5, 100],
            "max_depth": [-1, 5],
            "lambda_l1": [0, 1],
            "lambda_l2": [0, 3],
            "path_smooth": [0, 0, 4],
            "zero_as_missing": [False, False, True],
            "feature_fraction_bynode": [1, 0.7],
            "bagging_freq": [0, 2],
            "bin_construct_sample_cnt": [300, 10_000],
        }
        params = {
            "bagging_fraction": 0.7,
            "seed": seed,
            **{name: rng.choice(values) for name, values in choices.items()},
        }
        fields = {"label": labels_for(params["objective"], signal), **CATEGORIES}
        alike += splits_before_a_tie(ours(params, x, fields, 5), theirs(params, x, fields, 5))
    assert alike > 1000


def test_equal_gradients_dont_end_training(device):
    x, y = table()
    model = ours(
        {"objective": "huber", "learning_rate": 1, "num_leaves": 8},
        x,
        {"label": y + 10, "init_score": 0 * y},
        25,
        device,
    )
    assert np.std(model.predict(x) - y) < 0.6


def test_a_round_with_no_split_draws_as_lightgbms_does(device):
    def counts(train, **arguments):
        factors = iter([1, 0, 1, 0, 1, 1, 1])
        params = {
            "objective": lambda scores, _: ((scores - y) * next(factors), np.ones(len(y))),
            "subsample": 0.5,
            "bagging_freq": 2,
        }
        return [tree["internal_count"][0] for tree in trees(train(params, x, {"label": y}, 7, **arguments))]

    x, y = table()
    assert counts(ours, device=device) == counts(theirs)


def test_thousands_of_categories(device):
    rng = np.random.default_rng(2)
    x = rng.integers(0, 3000, (60_000, 1)).astype(float)
    fields = {"label": np.sin(x[:, 0]) + rng.standard_normal(len(x)), "categorical_feature": [0]}
    check({"num_leaves": 4, "max_cat_threshold": 70}, x, fields, device, 2)
