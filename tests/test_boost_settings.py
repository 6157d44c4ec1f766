"""Settings that do no harm, metrics that are always called, and the range of the gradients."""

import numpy as np
import pytest

from boost_support import QUIET, check, ours, table
from smelta import boost

X, Y = table(400)
HARMLESS = {
    "speed": {"histogram_pool_size": 1024, "top_k": 5, "num_gpu": 2, "gpu_device_id_list": "0"},
    "DART's": {"drop_rate": 0.2, "max_drop": 7, "skip_drop": 0.1, "uniform_drop": True, "xgboost_dart_mode": True},
    "linear trees'": {"linear_lambda": 0.3, "linear_tree": False},
    "quantising's": {"num_grad_quant_bins": 8, "quant_train_renew_leaf": True, "stochastic_rounding": False},
    "costs'": {"cegb_tradeoff": 0.5, "cegb_penalty_feature_lazy": [0] * 6},
    "other tasks'": {"refit_decay_rate": 0.5, "convert_model": "a.cpp", "pred_early_stop": True},
    "nothing to act on": {"mc_method": "advanced", "bagging_by_query": True, "num_machines": 2},
    "empty": dict.fromkeys(["num_leaves", "objective", "metric", "max_bin", "linear_tree", "seed", "max_depth"], ""),
}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("kind", HARMLESS)
def test_harmless_settings_change_nothing(device, kind):
    params = {key: value for key, value in HARMLESS[kind].items() if "gpu" not in key or device == "cpu"}
    model = check(params, X, {"label": Y}, device, 2)
    assert model.model_to_string() == ours({}, X, {"label": Y}, 2).model_to_string()


@pytest.mark.parametrize("params", [{"gpu_device_id": 99}, {"gpu_platform_id": 99}, {"convert_model_language": "cpp"}])
def test_settings_that_cannot_be_met_and_change_no_tree_are_a_warning(params):
    with pytest.warns(UserWarning, match=next(iter(params))):
        model = ours(params, X, {"label": Y}, 2, "auto")
    assert model.model_to_string() == ours({}, X, {"label": Y}, 2).model_to_string()


def test_empty_settings_leave_the_defaults_everywhere():
    empty = dict.fromkeys(["num_iterations", "snapshot_freq", "num_threads", "early_stopping_round", "encoding"], "")
    expected = ours({}, X, {"label": Y}, 2).predict(X)
    np.testing.assert_array_equal(ours(empty, X, {"label": Y}, 2).predict(X, num_threads=""), expected)
    estimator = boost.LGBMRegressor(n_estimators=2, drop_rate=0.2, max_bin="", **QUIET).fit(X, Y)
    np.testing.assert_array_equal(estimator.predict(X), expected)
    assert boost.cv({**QUIET, **empty}, boost.Dataset(X, Y), 2) == boost.cv(QUIET, boost.Dataset(X, Y), 2)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"bagging_by_query": True, "bagging_freq": 1, "subsample": 0.5}, "bagging_by_query isn't supported"),
        ({"num_machines": 2, "tree_learner": "data"}, "num_machines isn't supported"),
        ({"cegb_penalty_feature_lazy": [0, 0, 0, 1, 0, 0]}, "cegb_penalty_feature_lazy isn't supported"),
        ({"drop_rate": 2}, "drop_rate must be from 0 to 1"),
    ],
)
def test_settings_that_would_matter_are_refused(params, message):
    with pytest.raises(boost.LightGBMError, match=message):
        ours(params, X, {"label": Y}, 1)


def test_feval_is_called_in_every_round(device):
    def metric(predictions, data):
        calls.append(len(predictions))
        return "calls", len(calls), False

    calls, data = [], boost.Dataset(X, Y)
    params = {**QUIET, "device_type": str(device)}
    boost.train(params, data, 10, [data, data.create_valid(X[:50], Y[:50])], feval=metric)
    assert calls == [400, 50] * 10


def with_outliers(size, rows=20_000):
    x, y = table(rows)
    return x, y, np.where(x[:, 5] > 2.5, size, 1.0)


@pytest.mark.parametrize("kind", ["labels", "weights", "initial scores", "own objective"])
def test_gradients_that_would_be_lost_are_an_error(device, kind):
    x, y, factors = with_outliers(1e15)
    params, fields = {"boost_from_average": False}, {"label": y * factors}
    if kind == "weights":
        params, fields = {}, {"label": y, "weight": factors}
    elif kind == "initial scores":
        params, fields["init_score"] = {}, np.zeros(len(y))
    elif kind == "own objective":
        params, fields = {"objective": lambda scores, _: (scores - y * factors, np.ones(len(y)))}, {}
    with pytest.raises(boost.LightGBMError, match=r"too wide a range: beside gradients of up to \d\.\de\+?1[56]"):
        ours(params, x, fields, 1, device)


def test_gradients_that_are_small_for_good_reasons_are_not(device):
    x, y, factors = with_outliers(1e9, 2000)
    is_ordinary, bare = factors == 1, {"boost_from_average": False, "learning_rate": 0.5, "min_data_in_leaf": 1}
    model = ours({**bare, "max_bin": 2000}, np.c_[x, factors], {"label": np.where(is_ordinary, y, 1e9)}, 30, device)
    assert np.std((model.predict(np.c_[x, factors]) - y)[is_ordinary]) < 0.5
    for params, fields in [
        ({}, {"label": y, "weight": 0.5 ** np.arange(2000)}),
        ({}, {"label": np.where(is_ordinary, 0, y), "init_score": np.full(2000, 1e-20)}),
        ({"objective": "binary"}, {"label": y > 0, "init_score": np.where(is_ordinary, np.sign(y) * 50, 0)}),
    ]:
        assert ours(params, x, fields, 1, device).num_trees() == 1
