"""pandas, Polars and Arrow frames, and the other forms of data."""

import subprocess
import sys

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import smelta as sm
from boost_support import QUIET, ours, table, theirs
from smelta import boost

PARAMS = {"num_leaves": 6, "min_data_per_group": 10}
TOWNS = ["Oslo", "Köln", "Lima", "New York", "Agra", "Bern"]


def frame(rows=600, seed=0):
    """Every kind of column that LightGBM takes, and a label that depends on each."""
    rng = np.random.default_rng(seed)
    town, size, code = rng.integers(-1, 6, rows), rng.integers(0, 5, rows), rng.integers(0, 3, rows)
    is_null, count, x = rng.random(rows) < 0.1, rng.integers(0, 9, rows), rng.standard_normal((2, rows))
    data = {
        "unit price": x[0],
        "town": pd.Categorical.from_codes(town, TOWNS),
        "size": pd.Categorical.from_codes(size, ["XS", "S", "M", "L", "XL"], ordered=True),
        "count": pd.array(np.where(is_null, None, count), "Int64"),
        "ratio": pd.array(np.where(is_null[::-1], None, x[1]), "Float32"),
        "is_new": pd.array(np.where(is_null, None, x[1] > x[0]), "boolean"),
        "code": pd.Categorical.from_codes(code, [30, 10, 20]),
    }
    label = x[0] + x[1] + np.sin(3 * town) * 2 + size / 2 + count / 3 + 2 * (x[1] > x[0]) + 2 * (code == 1)
    return pd.DataFrame(data), pd.Series(label)


def fit(data, label, **fields):
    return ours(PARAMS, data, {"label": label, **fields}, 8)


def assert_close(values, expected):
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("params", "fields"),
    [
        ({}, {}),
        ({}, {"categorical_feature": ["size", 3]}),
        ({}, {"categorical_feature": []}),
        ({}, {"feature_name": list("abcdefg"), "categorical_feature": ["b"]}),
    ],
    ids=str,
)
def test_pandas_is_read_as_lightgbm_reads_it(params, fields):
    data, label = frame()
    fields = {"label": label.to_frame(), "weight": (label.abs() + 1).astype("Float64"), **fields}
    model, oracle = (train({**PARAMS, **params}, data, fields, 8) for train in (ours, theirs))
    assert model.pandas_categorical == oracle.pandas_categorical
    assert model.feature_name() == oracle.feature_name()
    np.testing.assert_array_equal(model.feature_importance(), oracle.feature_importance())
    assert_close(model.predict(data), oracle.predict(data))
    pd.testing.assert_frame_equal(data, frame()[0])


def recoded(seed=1):
    """With categories in another order, one that is gone and one that is new."""
    data, label = frame(300, seed)
    data["town"] = data["town"].cat.rename_categories({"Lima": "Pisa"}).astype(object).astype("category")
    data["size"] = data["size"].cat.reorder_categories(["L", "M", "S", "XL", "XS"])
    return data, label


@pytest.mark.filterwarnings("ignore:.*Pisa")
def test_categories_are_matched_by_value_in_both_libraries_models():
    (data, label), (other, other_label) = frame(), recoded()
    valid = boost.Dataset(other, other_label)
    model, oracle = (
        ours(PARAMS, data, {"label": label}, 8, valid_sets=[valid]),
        theirs(PARAMS, data, {"label": label}, 8),
    )
    expected = lightgbm.Booster(model_str=model.model_to_string()).predict(other)
    assert_close(model.predict(other), expected)
    assert model.best_score["valid_0"]["l2"] == pytest.approx(np.mean((expected - other_label) ** 2))
    assert valid.pandas_categorical == oracle.pandas_categorical
    loaded = boost.Booster(model_str=oracle.model_to_string())
    for same in (other, other.iloc[:, ::-1], other.astype({"town": object}), other.astype({"code": int})):
        assert_close(loaded.predict(same), oracle.predict(other))
    with pytest.raises(boost.LightGBMError, match="3 columns of categories, and the frame has 'town', 'code'"):
        loaded.predict(other.assign(size=other["size"].cat.codes))


def as_polars(data):
    """Polars has no categories of numbers, and no ordered ones."""
    columns = {name: column.astype(object).where(column.notna(), None).tolist() for name, column in data.items()}
    return pl.DataFrame(columns, schema_overrides={"town": pl.Enum(TOWNS), "ratio": pl.Float32, "count": pl.UInt8})


def in_chunks(data):
    """Each chunk has a dictionary of its own."""
    whole = pa.table(data)
    late = whole[200:].set_column(
        1, "town", whole["town"][200:].cast(pa.string()).dictionary_encode().cast(whole["town"].type)
    )
    return pa.concat_tables([whole[:200], late])


FORMS = {
    "polars": as_polars,
    "arrow": in_chunks,
    "batch": pa.record_batch,
    "pandas on arrow": lambda data: in_chunks(data).to_pandas(types_mapper=pd.ArrowDtype),
    "objects": lambda data: data.astype({"count": object, "ratio": object, "is_new": object}),
}


@pytest.mark.parametrize("form", FORMS)
def test_other_frames_give_the_model_of_pandas(form):
    data, label = frame()
    data = data.drop(columns=["size", "code"] if form == "polars" else [])
    column = {"polars": pl.Series, "arrow": lambda values: pa.chunked_array([values[:9], values[9:]])}.get(form, list)
    other, weight = FORMS[form](data), np.arange(600) % 3 + 1
    model, expected = fit(other, column(label.to_numpy()), weight=column(weight)), fit(data, label, weight=weight)
    assert model.model_to_string() == expected.model_to_string()
    np.testing.assert_array_equal(expected.predict(other), expected.predict(data))
    assert expected.predict(other[:0]).shape == (0,)
    part = boost.Dataset(other, free_raw_data=False).subset([7, 3]).get_data()
    np.testing.assert_array_equal(model.predict(part), model.predict(data)[[3, 7]])


def test_text_is_categories_in_sorted_order():
    data, label = frame()
    data = data[["unit price", "town"]]
    expected = fit(data.assign(town=data["town"].cat.reorder_categories(sorted(TOWNS))), label)
    towns = data["town"].astype(object).where(data["town"].notna(), None).tolist()
    columns = {"unit price": data["unit price"].to_numpy(), "town": towns}
    for other in (
        *(data.astype({"town": dtype}) for dtype in (object, "string[python]", "string[pyarrow]")),
        pl.DataFrame(columns),
        pl.DataFrame(columns, schema_overrides={"town": pl.Categorical}),
        pa.table(columns),
    ):
        assert fit(other, label).model_to_string() == expected.model_to_string()
        np.testing.assert_array_equal(expected.predict(other[5:8]), expected.predict(data)[5:8])
    blank = expected.predict(data.assign(town=np.nan))
    with pytest.warns(UserWarning, match="column 'town': 600 cells, such as .Atlantis."):
        np.testing.assert_array_equal(expected.predict(data.assign(town="Atlantis")), blank)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_stray_word_among_numbers_is_named(make):
    values = np.arange(100) / 4
    words = [str(value) for value in values]
    clean = fit(make({"x": [np.nan, *values[1:]]}), values)
    assert fit(make({"x": ["N/A", *words[1:]]}), values).model_to_string() == clean.model_to_string()
    stray = make({"x": [*words[1:], "oops"]})
    with pytest.raises(boost.LightGBMError, match="'x': .oops. isn't a number.*categorical_feature"):
        fit(stray, values)
    with pytest.raises(boost.LightGBMError, match="'x': .oops. isn't a number"):
        clean.predict(stray)
    assert "oops" in fit(stray, values, categorical_feature=["x"]).pandas_categorical[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"x": [1.5, "a", 2]}), "'x': .a. isn't a number"),
        (pd.DataFrame({"x": [[1], [2], [3]]}), "'x' has the type object"),
        (pd.DataFrame({"x": [b"a", "b", "c"]}), "'x' has b'a'"),
        (pd.DataFrame({"x": pd.date_range("2020-01-01", periods=3)}), "'x' has the type datetime"),
        (pd.DataFrame({"x": [1j, 2, 3]}), "'x' has the type complex"),
        (pl.DataFrame({"x": [[1], [2], [3]]}), "'x' has the type List"),
        (pa.table({"x": pa.array([1, 2, 3], pa.date32())}), "'x' has the type date32"),
        (pd.DataFrame(np.ones((3, 2)), columns=["a b", "a_b"]), "both named"),
        ([np.ones((2, 2)), np.ones((1, 3))], r"as many columns, and have \[2, 3\]"),
    ],
)
def test_bad_frames_are_named(data, message):
    with pytest.raises(ValueError, match=message):
        boost.Dataset(data).construct()


def test_columns_are_matched_by_name():
    data, label = frame()
    shuffled = data.iloc[:, ::-1].assign(label=label, note="text")
    model = ours(PARAMS, data, {"label": label}, 8, valid_sets=[boost.Dataset(shuffled, label)])
    expected = model.predict(data, validate_features=True)
    assert model.best_score["valid_0"]["l2"] == pytest.approx(np.mean((expected - label) ** 2))
    for other in (shuffled, pa.table(shuffled), data.set_axis(list("abcdefg"), axis=1)):
        np.testing.assert_array_equal(model.predict(other), expected)
    with pytest.warns(UserWarning, match="no column 'count'.*'unit_price' has moved"):
        model.predict(data.rename(columns={"unit price": "x", "count": "unit price"}))
    for other, options, message in [
        (data.iloc[:, ::-1], {"validate_features": True}, "column 0 is named 'code', and was 'unit_price'"),
        (shuffled.drop(columns="size"), {}, "none named 'size'"),
        (pd.concat([data, data["ratio"]], axis=1), {}, "two columns named 'ratio'"),
        (data.assign(code=data["code"].cat.codes), {}, "'code' has numbers, and had categories"),
        (data.astype({"count": "category"}), {}, "'count' has categories, and had numbers"),
    ]:
        with pytest.raises(boost.LightGBMError, match=message):
            model.predict(other, **options)


@pytest.mark.filterwarnings("ignore:.*Pisa")
def test_a_continued_model_keeps_its_codes():
    first, (data, label) = fit(*frame()), recoded()
    model = ours(PARAMS, data.iloc[:, ::-1], {"label": label}, 3, init_model=first, keep_training_booster=True)
    assert model.pandas_categorical[0] == [*TOWNS, "Pisa"]
    np.testing.assert_array_equal(model.predict(data, num_iteration=8), first.predict(data))
    assert model.eval_train()[0].metric_value == pytest.approx(np.mean((model.predict(data) - label) ** 2))


def test_categories_that_json_lacks():
    x, y = table(300)
    data = pd.DataFrame({"band": pd.cut(x[:, 0], 5)})
    model = boost.Booster(model_str=fit(data, y).model_to_string())
    codes = data["band"].cat.codes.to_numpy()[:, None]
    np.testing.assert_array_equal(model.predict(data), fit(codes, y).predict(codes))


def test_a_frame_in_one_piece_is_not_copied():
    x, y = table(100, dtype=np.float32)
    data = pd.DataFrame(x, copy=False)
    assert np.shares_memory(boost._inputs.features(boost._frames.Reading(data, {}, None, None, True).table()), x)
    assert np.shares_memory(boost._frames.like(data, {}, None, fit(data, y)._model), x)


def test_lists_sparse_matrices_and_smelta_arrays():
    x, y = table(300)
    expected = fit(x, y)
    for other in (x.tolist(), [x[:100], x[100:]], scipy.sparse.csc_matrix(x), scipy.sparse.dok_array(x), sm.asarray(x)):
        assert fit(other, sm.asarray(y)).model_to_string() == expected.model_to_string()
        np.testing.assert_array_equal(np.asarray(expected.predict(other)), expected.predict(x))
        part = boost.Dataset(other, free_raw_data=False).subset(range(5, 9)).get_data()
        np.testing.assert_array_equal(np.asarray(expected.predict(part)), expected.predict(x[5:9]))


def test_files_give_lightgbms_model(tmp_path):
    x, y = table(400)
    x[:, 4] = np.arange(400) % 7
    for name, rows in (("train.csv", slice(300)), ("valid.csv", slice(300, 400))):
        pd.DataFrame(x[rows], columns=list("abcdef")).assign(y=(y + x[:, 4] % 2)[rows]).to_csv(
            tmp_path / name, index=False
        )
    np.savetxt(tmp_path / "train.csv.weight", np.arange(300) % 3 + 1)
    reading = {"header": True, "label_column": "name:y", "categorical_feature": "name:e", "precise_float_parser": True}
    outcomes = []
    for library in (boost, lightgbm):
        data = library.Dataset(tmp_path / "train.csv", params={**QUIET, **reading}, free_raw_data=False)
        valid = library.Dataset(str(tmp_path / "valid.csv"), reference=data, params=data.params)
        model = library.train({**QUIET, **PARAMS}, data, 4, [valid])
        outcomes.append([model.predict(x), model.best_score["valid_0"]["l2"], data.get_label(), data.get_weight()])
        outcomes[-1].append(model.predict(tmp_path / "valid.csv", data_has_header=True))
    for values, expected in zip(*outcomes, strict=True):
        assert_close(values, expected)


def test_a_file_with_text_gives_the_model_of_its_frame(tmp_path):
    data, label = frame()
    data = data[["unit price", "town", "count"]].astype({"town": object})
    data.assign(y=label)[["y", *data]].to_csv(path := tmp_path / "data.csv", index=False)
    params = {**QUIET, **PARAMS, "header": True}
    dataset = boost.Dataset(path)
    model = boost.train(params, dataset, 8, [boost.Dataset(path)])
    expected = fit(data, label).predict(data)
    for other in (pd.read_csv(path, float_precision="round_trip"), pl.read_csv(path)):
        np.testing.assert_array_equal(model.predict(other), expected)
    np.testing.assert_array_equal(model.predict(path, data_has_header=True), expected)
    longer = boost.train(params, dataset, 2, init_model=model)
    assert_close(longer.predict(data), ours(PARAMS, data, {"label": label}, 10).predict(data))
    np.testing.assert_array_equal(boost.train(params, dataset, 8).predict(data), expected)
    assert boost.cv(params, dataset, 2, nfold=2) == boost.cv(
        {**QUIET, **PARAMS}, boost.Dataset(data, label), 2, nfold=2
    )


def test_only_numpy_is_needed():
    script = """
import sys
sys.modules.update(dict.fromkeys(["pandas", "polars", "pyarrow", "scipy", "sklearn", "matplotlib"]))
from smelta.boost import *
import smelta.boost as lgb
data = Dataset([[row] for row in range(60)], [row / 2 for row in range(60)])
model = train({"verbosity": -1}, data, 1)
print(len(cv({"verbosity": -1}, data, 1)))
for attempt in (lambda: lgb.LGBMRegressor, lambda: plot_importance(model)):
    try:
        attempt()
    except ImportError as error:
        print(error)
"""
    lines = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, check=True, text=True
    ).stdout.splitlines()
    assert lines[0] == "2" and "need scikit-learn" in lines[1] and "needs Matplotlib" in lines[2]


def small(data, label, params=None, **fields):
    return boost.train({**QUIET, **PARAMS, **(params or {})}, boost.Dataset(data, label, **fields), 5)


def test_a_mask_is_no_list_of_categorical_columns():
    data, label = frame()
    for mask in (data.dtypes == "category", [False, True] + [False] * 5):
        with pytest.raises(TypeError, match="not a mask"):
            small(data, label, categorical_feature=mask)


def test_a_categorical_parameter_that_loses_is_a_warning(recwarn):
    data, label = frame()
    small(data, label, {"categorical_feature": "name:town,code"})
    small(data, label, {"categorical_feature": "auto"})
    small(data[["count"]], label, {"categorical_feature": [0]})
    assert not recwarn
    with pytest.warns(UserWarning, match="column 3 isn't categorical"):
        small(data, label, {"categorical_feature": [3]})


@pytest.mark.parametrize("step", [1, -1])
def test_categories_that_change_between_numbers_and_their_text_still_match(step):
    data, label = frame()
    first, second = [data, data.assign(code=data["code"].cat.rename_categories(str))][::step]
    model = small(first, label)
    np.testing.assert_array_equal(model.predict(second), model.predict(first))


def test_lightgbms_names_match_whatever_space_they_hold():
    data, label = frame()
    data = data.rename(columns={"ratio": "net\xa0ratio"})
    other = lightgbm.train({**QUIET, **PARAMS}, lightgbm.Dataset(data, label), 5)
    model = boost.Booster(model_str=other.model_to_string())
    np.testing.assert_allclose(model.predict(data, validate_features=True), other.predict(data))
    np.testing.assert_allclose(model.predict(data.iloc[:, ::-1]), other.predict(data))


def test_default_column_numbers_that_reorder_are_a_warning():
    x, signal = table(200)
    data = pd.DataFrame(x).iloc[:, ::-1]
    with pytest.warns(UserWarning, match="matched by name"):
        small(data, signal).predict(pd.DataFrame(data.to_numpy()))


def test_fields_may_be_assigned():
    data, label = frame()
    weight = pd.Series(np.arange(600) % 3 + 1, index=np.arange(600)[::-1])
    assigned = boost.Dataset(data)
    assigned.label, assigned.weight, assigned.init_score = label, weight, list(label / 2)
    given = boost.Dataset(data, label, weight=weight, init_score=label / 2)
    assert boost.cv(QUIET, assigned, 2, nfold=2) == boost.cv(QUIET, given, 2, nfold=2)
