"""LightGBM's kinds of model, their contributions and dumps, and damaged files."""

import functools
import json
import re

import lightgbm
import numpy as np
import pytest
import scipy.sparse

import smelta as sm
from boost_support import QUIET, groups, labels_for, mixed_table, table, theirs
from smelta._smelta import LightGBMError, _Model

BAGS = {"bagging_freq": 1, "bagging_fraction": 0.6}
THREE = {"objective": "multiclass", "num_class": 3}
KINDS = {
    "plain": {},
    "zeros missing": {"zero_as_missing": True, "monotone_constraints": [1] + [0] * 8},
    "classes": THREE,
    "dart": {"boosting": "dart", "objective": "binary", "drop_rate": 0.5, "skip_drop": 0},
    "forest": {"boosting": "rf", "objective": "binary", **BAGS},
    "forest of classes": {"boosting": "rf", **THREE, **BAGS},
    "linear": {"linear_tree": True},
    "linear classes": {"linear_tree": True, **THREE},
    "linear stump": {"linear_tree": True, "min_gain_to_split": 1e9},
    "stump": {"min_gain_to_split": 1e9},
    "softplus": {"objective": "cross_entropy_lambda"},
    "roots": {"objective": "mape", "reg_sqrt": True},
    "one against all": {"objective": "multiclassova", "num_class": 3, "sigmoid": 0.7},
}
X, SIGNAL = mixed_table(600)


@functools.cache
def oracle(kind):
    """Read back from its text, whose gains and inner values have six digits."""
    params = {"num_leaves": 12, "min_data_in_leaf": 5, "min_data_per_group": 5, **KINDS[kind]}
    labels = labels_for(params.get("objective", "").removesuffix("_lambda"), SIGNAL)
    model = theirs(params, X, {"label": labels, "categorical_feature": [6, 7, 8]}, 6)
    return lightgbm.Booster(model_str=model.model_to_string())


def loaded(kind):
    return _Model(oracle(kind).model_to_string())


def assert_close(mine, other, tolerance=1e-12):
    np.testing.assert_allclose(np.ravel(mine), np.ravel(other), tolerance, tolerance)


@pytest.mark.parametrize("kind", KINDS)
def test_predictions_are_lightgbms_and_survive_saving(kind):
    model, other = loaded(kind), oracle(kind)
    again = lightgbm.Booster(model_str=model.text())
    assert _Model(model.text()).text() == model.text()
    outputs = {"value": {}, "raw": {"raw_score": True}, "leaf": {"pred_leaf": True}, "contrib": {"pred_contrib": True}}
    if "linear" in kind:
        del outputs["contrib"]
        with pytest.raises(LightGBMError, match="linear trees"):
            model.predict(X, "contrib")
    for output, arguments in outputs.items():
        for start, count in [(0, 6)] if "stump" in kind else [(0, 6), (2, 3)]:
            wanted = other.predict(X, start, count, **arguments)
            assert_close(model.slice(start, start + count).predict(X, output), wanted)
            np.testing.assert_array_equal(again.predict(X, start, count, **arguments), wanted)


@pytest.mark.parametrize("objective", "l1 huber fair quantile poisson gamma tweedie cross_entropy lambdarank".split())
def test_objective_lines(objective):
    x, signal = table(200)
    fields = {"label": labels_for(objective, signal), "group": groups(200) if "rank" in objective else None}
    other = theirs({"objective": objective, "reg_sqrt": True}, x, fields, 2)
    text = other.model_to_string()
    assert_close(_Model(text).predict(x, "value"), other.predict(x))
    for line in ("", "objective=custom\n"):
        custom = _Model(re.sub(r"objective=.*\n", line, text))
        assert_close(custom.predict(x, "value"), other.predict(x, raw_score=True))


@pytest.mark.parametrize("version", [2, 3])
def test_older_versions(version):
    text = oracle("classes").model_to_string().replace("version=v4", f"version=v{version}")
    text = re.sub(r"(tree_sizes|is_linear)=.*\n", "", text)
    if version == 2:
        text = re.sub(r"\w+_weight=.*\n", "", text).split("end of trees")[0] + "feature importances:\nColumn_0=3\n"
    model = _Model(text)
    assert_close(model.predict(X, "contrib"), oracle("classes").predict(X, pred_contrib=True))
    assert_close(lightgbm.Booster(model_str=model.text()).predict(X), oracle("classes").predict(X))


def test_arrays_are_predicted_on_their_device(device):
    x = X.astype(np.float32)
    array = sm.asarray(np.vstack([x[:3], x]), device=device)[3:]
    for kind, output in [
        *[(kind, "value") for kind in ("linear classes", "linear stump", "forest of classes", "softplus")],
        *[("forest", output) for output in ("value", "raw", "contrib")],
    ]:
        result = loaded(kind).predict_array(array, output)
        assert result.device == device
        np.testing.assert_array_equal(np.ravel(result), loaded(kind).predict(x, output).astype(result.dtype))


def test_contributions_of_every_form_of_table():
    model, rows = loaded("classes"), scipy.sparse.csr_array(X)
    wanted = model.predict(X, "contrib")
    sparse = (rows.data, rows.indices.astype(np.uint32), rows.indptr.astype(np.uintp), 9)
    for features in (sparse, np.asfortranarray(X)):
        np.testing.assert_array_equal(model.predict(features, "contrib"), wanted)
    np.testing.assert_array_equal(model.predict(X[:1], "contrib"), wanted[:30])


def chain(depth, columns, count):
    """A tree whose every left child is a leaf."""
    lists = {
        "num_leaves": [depth + 1],
        "num_cat": [0],
        "split_feature": [nth % columns for nth in range(depth)],
        "threshold": range(depth),
        "left_child": range(-1, -depth - 1, -1),
        "right_child": [*range(1, depth), -depth - 1],
        "leaf_value": [nth % 7 for nth in range(depth + 1)],
        "leaf_count": [count] * (depth + 1),
        "internal_count": [count * (depth + 1 - nth) for nth in range(depth)],
    }
    lines = ["tree", "num_class=1", "label_index=0", f"max_feature_idx={columns - 1}"]
    lines += ["feature_names=" + " ".join(f"x{nth}" for nth in range(columns)), "feature_infos=" + "none " * columns]
    lines += ["", "Tree=0", *(f"{key}={' '.join(map(str, values))}" for key, values in lists.items())]
    return "\n".join([*lines, "", "", "end of trees", ""])


def test_contributions_of_a_path_of_many_columns():
    text, x = chain(30, 21, 3), np.random.default_rng(0).uniform(10, 40, (40, 21))
    wanted = lightgbm.Booster(model_str=text).predict(x, pred_contrib=True)
    # LightGBM loses digits on a long path.
    assert_close(_Model(text).predict(x, "contrib"), wanted, 1e-8)


@pytest.mark.parametrize(("depth", "columns", "count"), [(100_000, 3, 1), (600, 600, 2), (50, 4, 0)])
def test_deep_trees_and_empty_leaves(depth, columns, count):
    model = _Model(chain(depth, columns, count))
    x = np.random.default_rng(0).uniform(depth / 2, depth, (5, columns))
    assert_close(model.predict(x, "contrib").reshape(5, -1).sum(1), model.predict(x, "raw"), 1e-10)
    dump = model.dump(False)
    assert dump.count("leaf_index") == depth + 1
    assert dump.count("{") == dump.count("}")


def assert_same_json(mine, other):
    if isinstance(other, dict):
        assert list(mine) == list(other)
        assert_same_json(list(mine.values()), list(other.values()))
    elif isinstance(other, list):
        for pair in zip(mine, other, strict=True):
            assert_same_json(*pair)
    else:
        # LightGBM's parser for ranges and shrinkage isn't correctly rounded.
        assert mine == other or mine == pytest.approx(other, rel=1e-15)


@pytest.mark.parametrize("kind", KINDS)
def test_dump_and_importance(kind):
    for by_gain, measure in enumerate(["split", "gain"]):
        wanted = oracle(kind).dump_model(importance_type=measure)
        del wanted["pandas_categorical"]
        assert_same_json(json.loads(loaded(kind).dump(bool(by_gain))), wanted)
        texts = loaded(kind).text(bool(by_gain)), oracle(kind).model_to_string(importance_type=measure)
        mine, other = (text.split("feature_importances:")[1].split("parameters:")[0] for text in texts)
        assert mine == other


def test_dump_escapes_names():
    text = oracle("plain").model_to_string().replace("Column_0", 'a"\\{\x01é')
    dump = json.loads(_Model(text).dump(False))
    assert all('a"\\{\x01é' in dump[key] for key in ("feature_names", "feature_infos", "feature_importances"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    text = loaded("linear").text().replace("Column_0", "größe𝜋")
    (tmp_path / "model").write_text("\ufeff" * (encoding == "utf-16-be") + text, encoding, newline=newline)
    assert _Model.load(tmp_path / "model").text() == text


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("num_class", "2000000000"),
        ("num_tree_per_iteration", "2"),
        ("objective", "multiclass num_class:2"),
        ("objective", "binary sigmoid:nan"),
        ("leaf_value", "nan"),
        ("leaf_value", ""),
        ("leaf_const", "inf"),
        ("leaf_coeff", "x"),
        ("leaf_features", "9"),
        ("is_linear", "2"),
        ("left_child", "0"),
    ],
)
def test_damage_is_an_error_with_its_line(key, value):
    text = oracle("linear").model_to_string()
    first = re.search(rf"^{key}= *([^\s]+)", text, re.MULTILINE)
    with pytest.raises(LightGBMError, match=f"line {text.count(chr(10), 0, first.start()) + 1} of the model: {key} "):
        _Model(text[: first.start(1)] + value + text[first.end(1) :])


def test_a_parser_block_is_kept():
    block = 'parser:\n{"className": "Own"}\n\nend of parser\n'
    text = oracle("plain").model_to_string().replace("end of parameters\n", f"end of parameters\n\n{block}")
    assert block in _Model(text).text()


def test_other_damage(tmp_path):
    text = oracle("plain").model_to_string()
    with pytest.raises(LightGBMError, match="line 3 of the model: num_class is 2000000000"):
        _Model(loaded("plain").slice(0, 0).text().replace("=1\n", "=2000000000\n"))
    for end in ("end of tr", "feature_imp", "feature_importances:\nCol", "\nparam", "[num_leaves", "pandas_cat", ":nu"):
        cut = text[: text.rindex(end) + len(end)]
        with pytest.raises(LightGBMError, match=f"line {cut.count(chr(10)) + 1} of the model"):
            _Model(cut)
    assert _Model(text.split("parameters:")[0]).rounds() == 6
    (tmp_path / "model").write_text(text.replace("Column_0", "größe"), "cp1252")
    with pytest.raises(LightGBMError, match=r"line 8 of the model: .*UTF-8"):
        _Model.load(tmp_path / "model")
    assert issubclass(LightGBMError, ValueError)
    assert LightGBMError.__module__ == "smelta.boost"


@pytest.mark.parametrize("kind", ["linear", "forest", "dart"])
def test_continuing(kind):
    x, signal = table(600, 9)
    params = {**QUIET, "objective": KINDS[kind].get("objective", "l2"), "num_leaves": 4}
    labels = labels_for(params["objective"], signal)
    if kind == "forest":
        with pytest.raises(LightGBMError, match="random forest"):
            sm.boost.train(
                params, sm.boost.Dataset(x, labels), 2, init_model=sm.boost.Booster(model_str=loaded(kind).text())
            )
        return
    first = sm.boost.Booster(model_str=loaded(kind).text())
    model = sm.boost.train(params, sm.boost.Dataset(x, labels), 2, init_model=first)
    wanted = theirs(params, x, {"label": labels}, 2, init_model=oracle(kind)).predict(x)
    assert_close(model.predict(x), wanted, 1e-9)
    assert_close(lightgbm.Booster(model_str=model.model_to_string()).predict(x), wanted, 1e-9)
