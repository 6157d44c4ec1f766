"""Metrics, early stopping, prediction, model files and errors."""

import doctest
import pickle

import lightgbm
import numpy as np
import pytest
import scipy.sparse

import smelta as sm
from boost_support import QUIET, mixed_table, ours, problem, table, theirs
from smelta import boost

REGRESSION = ["l1", "l2", "rmse", "quantile", "mape", "huber", "fair", "r2"]


def history(library, params, is_weighted, **arguments):
    sets = []
    for seed in (0, 1):
        base, x, fields = problem(params["objective"], seed=seed)
        weight = np.random.default_rng(seed).uniform(0.5, 2, len(x)) if is_weighted else None
        sets.append(library.Dataset(x, **fields, weight=weight))
    record = {}
    callbacks = [library.record_evaluation(record), *arguments.pop("callbacks", [])]
    params = {**QUIET, "force_row_wise": True, "num_threads": 1, **base, **params}
    model = library.train(params, sets[0], arguments.pop("rounds", 3), sets, callbacks=callbacks, **arguments)
    return model, {(data, name): values for data, metrics in record.items() for name, values in metrics.items()}


def assert_same_history(record, expected):
    assert list(record) == list(expected)
    for key, values in expected.items():
        np.testing.assert_allclose(record[key], values, 1e-6, err_msg=str(key))


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    "params",
    [
        {"objective": "regression", "metric": REGRESSION, "alpha": 0.7, "fair_c": 2},
        {"objective": "rmse"},
        {"objective": "regression", "reg_sqrt": True},
        {"objective": "gamma", "metric": "gamma,gamma_deviance,poisson,tweedie"},
        {"objective": "binary", "metric": ["auc", "binary", "binary_error", "average_precision", "l2"]},
        {"objective": "cross_entropy", "metric": ["xentropy", "kldiv"]},
        {"objective": "multiclass", "metric": ["multi_logloss", "multi_error", "auc_mu"]},
        {
            "objective": "multiclassova",
            "metric": ["multi_error", "auc_mu"],
            "multi_error_top_k": 2,
            "auc_mu_weights": [0, 1, 2, 3, 0, 4, 5, 6, 0],
        },
        {"objective": "lambdarank", "metric": ["ndcg", "map"], "eval_at": [10, 2]},
        {"objective": "rank_xendcg"},
        {"objective": "regression", "metric": "None"},
    ],
    ids=str,
)
def test_metrics(params, is_weighted):
    assert_same_history(history(boost, params, is_weighted)[1], history(lightgbm, params, is_weighted)[1])


@pytest.mark.parametrize(
    "options",
    [{}, {"first_metric_only": True}, {"early_stopping_min_delta": 0.01}, {"early_stopping_round": 500}],
    ids=str,
)
def test_early_stopping(device, options):
    params = {
        "objective": "binary",
        "metric": ["auc", "binary_logloss"],
        "learning_rate": 0.3,
        "early_stopping_round": 4,
        **options,
    }
    model, record = history(boost, {**params, "device_type": str(device)}, False, rounds=40)
    oracle, expected = history(lightgbm, params, False, rounds=40)
    assert_same_history(record, expected)
    assert 1 < model.best_iteration == oracle.best_iteration == model.num_trees() == oracle.num_trees() < 40
    assert model.best_score["valid_1"] == pytest.approx(oracle.best_score["valid_1"])


def test_a_users_metric_and_the_log(capsys):
    def worst(predictions, data):
        return "worst", predictions[np.arange(data.num_data()), data.get_label().astype(int)].min(), True

    outputs = []
    for library in (boost, lightgbm):
        callbacks = [library.log_evaluation(2)]
        history(
            library,
            {"objective": "multiclass"},
            False,
            rounds=4,
            feval=worst,
            valid_names=["a", "b"],
            callbacks=callbacks,
        )
        outputs.append(capsys.readouterr().out)
    assert "b's worst" in outputs[0]
    assert outputs[0] == outputs[1]


def test_validation_scores_are_predictions(device):
    def mismatch(scores, data):
        return "mismatch", abs(scores - model.predict(data.data)).max(), False

    x, y = mixed_table()
    x[:1900, 1], x[::9, 5] = 0, 0
    data = boost.Dataset(scipy.sparse.csr_array(x), y, categorical_feature=[6, 7, 8], free_raw_data=False)
    model = boost.Booster(
        {**QUIET, "device_type": str(device), "metric": "none", "subsample": 0.5, "bagging_freq": 1}, data
    )
    unseen, y = mixed_table(seed=8)
    model.add_valid(data.create_valid(unseen * 2, y), "dense").add_valid(
        data.create_valid(scipy.sparse.coo_array(unseen), y), "sparse"
    )
    assert [model.update() for _ in range(5)] == [False] * 5
    results = model.eval_train(mismatch) + model.eval_valid(mismatch)
    assert [name for name, *_ in results] == ["training", "dense", "sparse"]
    assert max(value for _, _, value, _ in results) < 1e-14


@pytest.mark.parametrize(
    "options",
    [
        {"objective": "binary"},
        {"objective": "multiclass", "num_class": 2},
        {"objective": "poisson", "zero_as_missing": True},
        {"reg_sqrt": True},
    ],
    ids=str,
)
def test_prediction_and_lightgbms_reading_of_the_model(device, options):
    x, signal = mixed_table()
    model = ours(options, x, {"label": signal > 1, "categorical_feature": [6, 7, 8]}, 6)
    oracle = lightgbm.Booster(model_str=model.model_to_string())
    rows = mixed_table(700, seed=3)[0]
    rows[::7, :4], rows[1::9, 6:], rows[2::11], rows[3::13, 0] = np.nan, 1000, 0, -np.inf
    for dtype in [sm.float32, sm.float64] if sm.asarray(0.0, device=device).dtype == sm.float64 else [sm.float32]:
        data = rows.astype(dtype)
        for arguments in ({}, {"raw_score": True, "num_iteration": 2}, {"pred_leaf": True, "start_iteration": 4}):
            expected, on_host = oracle.predict(data, **arguments), model.predict(data, **arguments)
            np.testing.assert_allclose(on_host, expected, 1e-13, strict=True)
            for other in (np.asfortranarray(data), scipy.sparse.csc_array(data)):
                np.testing.assert_array_equal(model.predict(other, **arguments), on_host)
            before = sm.stats(device).launches
            on_device = model.predict(sm.asarray(data, device=device), **arguments)
            assert on_device.device == device and (device == "cpu" or sm.stats(device).launches > before)
            np.testing.assert_array_equal(np.asarray(on_device), on_host.astype(on_device.dtype), strict=True)
    assert (
        model.predict(rows[:0]).shape
        == model.predict(sm.zeros((0, 9), device=device)).shape
        == (0, *oracle.predict(rows).shape[1:])
    )


def test_importance_names_and_files(tmp_path):
    x, y = table()
    fields = {"label": y, "feature_name": ["a", "b c", "d", "e", "f", "g"]}
    model, oracle = ours({}, x, fields, 5), theirs({}, x, fields, 5)
    np.testing.assert_array_equal(model.feature_importance(), oracle.feature_importance(), strict=True)
    np.testing.assert_allclose(model.feature_importance("gain", 2), oracle.feature_importance("gain", 2), 1e-5)
    assert model.feature_name() == oracle.feature_name()
    model.save_model(tmp_path / "model.txt")
    for copy in (boost.Booster(model_file=tmp_path / "model.txt"), pickle.loads(pickle.dumps(model))):
        assert copy.model_to_string() == model.model_to_string()
    assert lightgbm.Booster(model_file=tmp_path / "model.txt").params["num_leaves"] == 31
    np.testing.assert_array_equal(
        boost.Booster(model_str=oracle.model_to_string().replace("\n", "\r\n")).predict(x), oracle.predict(x)
    )
    with pytest.raises(FileNotFoundError):
        model.save_model(tmp_path / "absent" / "model.txt")


def test_names_stay_text():
    x, y = table()
    names = ["a[0]", "x=y", "end of trees", "two\nTree=0", 'é"{:},', "parameters:"]
    model = ours({}, x, {"label": y, "feature_name": names}, 2)
    for library in (boost, lightgbm):
        copy = library.Booster(model_str=model.model_to_string())
        assert copy.feature_name() == [name.replace(" ", "_").replace("\n", "_") for name in names]
        np.testing.assert_array_equal(copy.predict(x), model.predict(x))


def test_a_damaged_model_is_an_error_or_can_predict():
    x, y = mixed_table()
    text = ours({"num_leaves": 9}, x, {"label": y, "categorical_feature": [6, 7, 8]}, 2).model_to_string()
    words = text[: text.index("end of trees") + 12].replace("=", "= ").replace("\n", " \n ").split(" ")
    rng, refused = np.random.default_rng(0), 0
    for _ in range(2000):
        changed = list(words)
        changed[rng.integers(len(words))] = rng.choice(
            ["", "0", "1", "-1", "7", "-12", "2147483647", "4294967295", "nan", "x"]
        )
        try:
            model = boost.Booster(model_str=" ".join(changed).replace(" \n ", "\n").replace("= ", "="))
        except ValueError as error:
            assert str(error).startswith("line ")
            refused += 1
        else:
            assert len(model.predict(x[:50])) == 50
    assert 500 < refused < 1900
    with pytest.raises(ValueError, match="cut short"):
        boost.Booster(model_str=text[: len(text) // 3])


def with_one(value, rest=1.0):
    values = np.full(100, rest)
    values[37] = value
    return values


@pytest.mark.parametrize(
    ("params", "fields", "message"),
    [
        ({}, {"label": with_one(np.nan)}, "label of row 37 is NaN"),
        ({}, {"label": with_one(1e300)}, "label of row 37 is inf"),
        ({}, {"label": None}, "needs labels"),
        ({}, {"label": np.ones(99)}, "99 labels for 100 rows"),
        ({}, {"label": np.ones((50, 2))}, "one axis"),
        ({}, {"weight": with_one(-1)}, "weight of row 37 is -1"),
        ({}, {"weight": np.zeros(100)}, "every weight is zero"),
        ({}, {"weight": np.ones(3)}, "3 weights for 100 rows"),
        ({}, {"init_score": with_one(np.inf)}, "initial score of row 37"),
        ({}, {"init_score": np.ones(200)}, "2 initial scores, and num_class is 1"),
        ({}, {"group": [50, 49]}, "99 rows in all"),
        ({}, {"group": [101, -1]}, "group 1 is -1"),
        ({}, {"feature_name": ["a"] * 6}, "both named"),
        ({}, {"categorical_feature": [6]}, "categorical_feature has column 6"),
        ({}, {"categorical_feature": ["z"]}, "no column is named 'z'"),
        ({"objective": "binary"}, {"label": with_one(2)}, "label of row 37 is 2"),
        ({"objective": "poisson"}, {"label": with_one(-1)}, "label of row 37"),
        ({"objective": "gamma"}, {"label": np.zeros(100)}, "every label is 0"),
        ({"objective": "xentropy"}, {"label": with_one(1.5)}, "label of row 37"),
        ({"objective": "softmax", "num_class": 3}, {"label": with_one(3)}, "label of row 37"),
        ({"objective": "ova", "num_class": 3}, {"label": with_one(0.5)}, "label of row 37"),
        ({"objective": "lambdarank"}, {"label": with_one(31), "group": [100]}, "label of row 37"),
        ({"objective": "lambdarank"}, {}, "group sizes"),
        ({"objective": "multiclass"}, {}, "num_class"),
        ({"objective": "xentlambda"}, {}, "xentlambda.* isn't supported"),
        ({"objective": "quantile", "alpha": 1}, {}, "alpha"),
        ({"objective": "custom"}, {}, "needs each round's gradients"),
        ({"objective": lambda scores, _: (scores[1:], scores)}, {}, "99 gradients"),
        ({"objective": lambda scores, _: (scores, with_one(np.nan))}, {}, "hessian of row 37"),
        ({"metric": "acu"}, {}, "acu"),
        ({"metric": "multi_error"}, {}, "multi_error"),
        ({"max_leaves": 1}, {}, "max_leaves must be from 2 to 131072"),
        ({"num_leaves": 2.5}, {}, "num_leaves must be a 32-bit integer"),
        ({"eta": float("nan")}, {}, "eta must be a number"),
        ({"subsample": 0}, {}, "subsample must be above 0"),
        ({"num_iterations": -1}, {}, "num_iterations"),
        ({"mc": [1]}, {}, "monotone_constraints has 1 entries"),
        ({"mc": [1] * 6}, {"categorical_feature": [2]}, "column 2, which is categorical"),
        ({"interaction_constraints": [[0, 9]]}, {}, "interaction_constraints has column 9"),
        ({"boosting": "dart"}, {}, "boosting=dart isn't supported"),
        ({"boosting": "goss", "subsample": 0.5, "bagging_freq": 1}, {}, "GOSS"),
        ({"linear_trees": True}, {}, r"linear_trees \(linear_tree\) isn't supported"),
        ({"mc_method": "advanced", "mc": [1] * 6}, {}, "mc_method"),
        ({"tree_learner": "banana"}, {}, "tree_learner"),
        ({"gpu_use_dp": "x"}, {}, "gpu_use_dp"),
        ({"device_type": "tpu"}, {}, "device_type.*tpu"),
        ({"early_stopping_round": 3}, {}, "needs a validation set"),
    ],
)
def test_bad_input_is_named(params, fields, message):
    with pytest.raises(ValueError, match=message):
        ours(params, table(100)[0], {"label": np.arange(100) % 2, **fields}, 2)


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (np.ones(5), ValueError, "axis of rows"),
        (np.ones((0, 3)), ValueError, "no rows"),
        (np.ones((3, 0)), ValueError, "columns"),
        (np.ones((3, 3), complex), TypeError, "complex"),
        ([["a"]], TypeError, "real numbers"),
        (np.full((3, 1), 2.0**31), ValueError, "column 0 has category 2147483648"),
    ],
)
def test_bad_tables_are_named(data, error, message):
    with pytest.raises(error, match=message):
        boost.Dataset(data, categorical_feature=[0]).construct()


def test_overflow_is_an_error(device):
    x, y = table()
    with pytest.raises(OverflowError, match="gradient of round"):
        ours({"learning_rate": 1e30}, x, {"label": y}, 5, device)


def test_every_parameter_of_lightgbm_is_known():
    for name, keys in lightgbm.basic._ConfigAliases._get_all_param_aliases().items():
        assert {sm._smelta._main_name(key) for key in keys} == {name}
    x, y = table(100)
    defaults = lightgbm.Booster(model_str=theirs({}, x, {"label": y}, 1).model_to_string()).params
    del defaults["seed"]
    assert (
        ours(defaults, x, {"label": y}).model_to_string()
        == ours({"n_estimators": 1, "metric": "l2"}, x, {"label": y}).model_to_string()
    )
    with pytest.warns(UserWarning, match="did you mean num_leaves"):
        ours({"num_leafes": 3}, x, {"label": y}, 1)
    with pytest.warns(UserWarning, match="output_model belongs to the command line"):
        ours({"output_model": "m.txt"}, x, {"label": y}, 1)


def test_a_dataset_is_used_again(device):
    x, y = table()
    data = boost.Dataset(x, y, params={"max_bin": 31, "device_type": str(device), **QUIET}).construct()
    assert (data.num_data(), data.num_feature(), data.feature_num_bin("Column_2")) == (1500, 6, 31)
    expected = ours({"max_bin": 31}, x, {"label": y}, 2).model_to_string()
    assert [boost.train(params, data, 2).model_to_string() for params in ({}, {"device": "cpu"})] == [expected] * 2
    with pytest.raises(ValueError, match="max_bin is 63"):
        boost.train({"max_bin": 63}, data)
    with pytest.raises(ValueError, match="free_raw_data=False"):
        boost.train({}, data, init_model=boost.Booster(model_str=expected))
    with pytest.raises(ValueError, match="5 columns"):
        boost.train({}, data, valid_sets=[boost.Dataset(x[:, :5], y)])
    kept = boost.Dataset(x, y, free_raw_data=False).construct()
    assert boost.train({"max_bin": 31, **QUIET}, kept, 2).model_to_string() == expected


def test_the_example():
    assert doctest.testmod(boost) == (0, 5)


def test_a_search_over_parameters_keeps_its_datasets():
    x, y = table()
    data = boost.Dataset(x, y, params={"objective": "l1", "learning_rate": 1}, free_raw_data=False)
    valid = boost.Dataset(*table(seed=1), reference=data)
    for options in ({"max_bin": 15}, {"min_data_in_leaf": 50}, {"seed": 2**32 - 1, "max_bins": 15}, {"extra_seed": 1}):
        model = boost.train({**QUIET, **options}, data, 2, [valid])
        np.testing.assert_array_equal(model.predict(x), ours({"max_bin": 15, **options}, x, {"label": y}, 2).predict(x))


def test_a_loop_of_ones_own():
    x, y = table()
    models = [library.Booster(QUIET, library.Dataset(x, y)) for library in (boost, lightgbm)]
    for model in models * 3:
        model.update(fobj=lambda scores, data: (scores - data.get_label(), np.ones(len(scores))))
    (result,), (expected,) = (model.eval_train() for model in models)
    assert (result.metric_name, result.metric_value) == (expected.metric_name, pytest.approx(expected.metric_value))
    data = boost.Dataset(x, y)
    model = boost.Booster(QUIET, data)
    data.set_label(-y)
    with pytest.raises(ValueError, match="has changed"):
        model.update()


def test_prediction_in_pieces_and_of_integers(device, monkeypatch):
    x, y = table(20_000)
    x = (x * 3).astype(np.int32)
    model = ours({}, x, {"label": y}, 2)
    expected = model.predict(x, num_threads=1, pred_contrib=False)
    np.testing.assert_allclose(np.asarray(model.predict(sm.asarray(x[:99], device=device))), expected[:99], 1e-7)
    monkeypatch.setattr(boost._prediction, "_WALKS", 1)
    for data in (x, np.asfortranarray(x), scipy.sparse.csr_array(x)):
        np.testing.assert_array_equal(model.predict(data), expected)
    with pytest.raises(ValueError, match="pred_early_stop"):
        model.predict(x, pred_early_stop=True)


def test_columns_that_are_empty_cost_nothing():
    def wide(columns):
        return scipy.sparse.csr_array((np.arange(100.0), np.full(100, 5), np.arange(101)), (100, columns))

    model = ours({}, wide(2**26), {"label": np.arange(100)}, 2)
    np.testing.assert_array_equal(
        model.predict(wide(2**26)), ours({}, wide(6), {"label": np.arange(100)}, 2).predict(wide(6))
    )
    with pytest.raises(ValueError, match=r"2\^26 columns"):
        ours({}, wide(2**26 + 1), {"label": np.arange(100)})
