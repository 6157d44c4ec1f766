"""Each of the trainer's kernels, on data that is small enough for a simulator, against the CPU."""

import numpy as np
import pytest
import scipy.sparse

import smelta as sm
from boost_support import groups, labels_for, mixed_table, ours, table
from support import marked

pytestmark = pytest.mark.kernels


def assert_same_model(params, x, fields, device, rounds=2):
    params = {"num_leaves": 4, "min_data_in_leaf": 5, **params}
    model = ours(params, x, fields, rounds, device)
    assert model.feature_importance().sum() >= rounds
    assert model.model_to_string() == ours(params, x, fields, rounds).model_to_string()
    return model


def test_categories_missing_values_and_prediction(device):
    x, signal = mixed_table(300)
    params = {
        "objective": "multiclass",
        "num_class": 3,
        "max_bin": 15,
        "min_data_per_group": 5,
        "cat_smooth": 2,
        "path_smooth": 1,
    }
    fields = {"label": labels_for("multiclass", signal), "categorical_feature": [6, 7, 8]}
    model = assert_same_model(params, x, fields, device, 1)
    predictions = model.predict(sm.asarray(x.astype("f4"), device=device))
    np.testing.assert_array_equal(np.asarray(predictions), model.predict(x.astype("f4")).astype(predictions.dtype))


def test_leaves_that_several_groups_share(device):
    x, y = table(4300, 4)
    assert_same_model({"num_leaves": 2, "max_bin": 300}, x, {"label": y}, device, 1)


def test_loose_entries_and_bagging(device):
    x, y = table(1100, 4)
    x[:, 1:] *= np.random.default_rng(1).random((1100, 3)) < 0.1
    params = {"max_bin": 15, "bagging_fraction": 0.3, "bagging_freq": 1, "feature_fraction_bynode": 0.7}
    assert_same_model(params, scipy.sparse.csr_array(x), {"label": y + 9 * x[:, 1]}, device)


@pytest.mark.parametrize("objective", ["lambdarank", "quantile", *marked("slow_to_simulate", "rank_xendcg")])
def test_objectives_with_kernels_of_their_own(device, objective):
    x, signal = table(150, 4)
    fields = {"label": labels_for(objective, signal), "group": groups(150), "weight": 0.5 + abs(x[:, 3])}
    goss = {"boosting": "goss", "learning_rate": 1, "top_rate": 0.4} if objective == "quantile" else {}
    assert_same_model({"objective": objective, "max_bin": 15, **goss}, x, fields, device)
