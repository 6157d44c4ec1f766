"""Categories match by value, keep their order, and mean the same to LightGBM or are refused by it."""

import datetime
import pickle
from decimal import Decimal

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import smelta as sm
from boost_support import QUIET, check, ours, theirs
from smelta import boost

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PARAMS = {"num_leaves": 4, "min_data_per_group": 5, "cat_smooth": 1, "learning_rate": 0.5}
CODES = np.arange(300) % 3
Y = np.array([4.0, 0.0, 9.0])[CODES]
DAYS = pd.date_range("2024-02-28", periods=3)


def frame(categories, codes=CODES, ordered=False):
    return pd.DataFrame({"kind": pd.Categorical.from_codes(codes, categories, ordered)})


@pytest.fixture
def fit(device):
    return lambda data, label=Y, params=(), **more: ours(
        {**PARAMS, **dict(params)}, data, {"label": label}, 6, device, **more
    )


def intervals(*edges, closed="right"):
    return pd.IntervalIndex.from_breaks(list(edges), closed)


SAME = {
    "intervals": (intervals(0, 3, 6, 10), intervals(0.0, 3.0, 6.0, 10.0)),
    "open intervals": (intervals(-np.inf, 0.1, 6, np.inf), intervals(-np.inf, 0.1, 6, np.inf).astype(str)),
    "intervals of dates": (intervals(*DAYS, pd.Timestamp("2025")), intervals(*DAYS.as_unit("s"), pd.Timestamp("2025"))),
    "integers and floats": ([30, 10, 20], [30.0, 10.0, 20.0]),
    "large integers": ([2**53, 2**53 + 1, 2**70], [Decimal(2**53), Decimal(2**53 + 1), Decimal(2**70)]),
    "float32": (np.float32([0.1, 0.2, np.inf]), [0.1, 0.2, np.inf]),
    "decimals": ([Decimal("1.50"), Decimal("2"), Decimal("3.0")], [Decimal("1.5"), Decimal("2.00"), 3]),
    "truths": ([False, True, "maybe"], [0, 1, "maybe"]),
    "dates": (DAYS, [day.date() for day in DAYS]),
    "time zones": (DAYS.tz_localize("UTC"), DAYS.tz_localize("UTC").tz_convert("+09:00")),
    "durations": (
        pd.to_timedelta([1, 24, 50], "h"),
        pd.Index([datetime.timedelta(hours=n) for n in (1, 24, 50)], object),
    ),
    "months": (pd.period_range("2024-01", periods=3, freq="M"), ["2024-01", "2024-02", "2024-03"]),
}


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("kind", SAME)
def test_categories_match_by_value(fit, kind, ordered):
    for trained, given in (SAME[kind], SAME[kind][::-1]):
        data, other = frame(trained, ordered=ordered), frame(given[::-1], 2 - CODES)
        model = fit(data, valid_sets=[boost.Dataset(other, Y)])
        assert model.best_score["valid_0"]["l2"] < 0.1
        for each in (model, pickle.loads(pickle.dumps(model))):
            np.testing.assert_array_equal(each.predict(other), model.predict(data))
        assert fit(other, init_model=model).pandas_categorical == model.pandas_categorical


def test_intervals_match_in_other_frames_and_in_a_file(fit, tmp_path):
    values = np.array([1, 4, 8])[CODES]
    model = fit(data := pd.DataFrame({"kind": pd.cut(values, [0, 3, 6, 10])}))
    other = pd.DataFrame({"kind": pd.cut(values, [0.0, 3.0, 6.0, 10.0])})
    other.to_csv(tmp_path / "data.csv", index=False)
    for same in (other, pa.table(other), tmp_path / "data.csv", pl.read_csv(tmp_path / "data.csv")):
        np.testing.assert_array_equal(model.predict(same), model.predict(data))
    with pytest.warns(UserWarning, match=r"column 'kind': 300 cells, such as .\[0, 3\)"):
        model.predict(frame(intervals(0, 3, 6, 10, closed="left")))


def test_plain_numbers_are_values_unless_they_could_be_codes(fit):
    model = fit(data := frame([3, 1, 2]))
    for dtype in (int, float, "Int8"):
        np.testing.assert_array_equal(model.predict(data.astype(dtype)), model.predict(data))
    with pytest.raises(boost.LightGBMError, match="'kind' has numbers, and had categories"):
        model.predict(pd.DataFrame({"kind": CODES}))


def test_strings_that_only_look_alike_stay_apart(fit):
    for categories in (["a", "A", "a "], ["1.1", "1.10", 1.1]):
        np.testing.assert_allclose(fit(frame(categories)).predict(frame(categories)), Y, atol=0.2)
    with pytest.warns(UserWarning, match='100 cells, such as "1.10"'):
        fit(frame(["1.1", "2", "3"])).predict(frame(["1.10", "2", "3"]))


@pytest.mark.parametrize("kind", ["intervals", "dates", "durations", "months", "decimals"])
def test_lightgbm_refuses_the_categories_that_it_could_not_match(fit, kind):
    model = fit(data := frame(SAME[kind][0]))
    other = lightgbm.Booster(model_str=model.model_to_string())
    with pytest.raises(TypeError, match="column kind has categories such as .* which LightGBM can't match"):
        other.predict(data)
    np.testing.assert_allclose(other.predict(CODES[:, None]), model.predict(data))
    assert boost.Booster(model_str=model.model_to_string()).model_to_string() == model.model_to_string()


@pytest.mark.parametrize("categories", [[0.1, np.inf, -np.inf], [False, True, 7], [" a", " b", " c"], [2**62, 1, 2]])
def test_lightgbm_matches_the_others(fit, categories):
    data = frame(categories)
    for model in (fit(data), fit(data.astype(object)) if isinstance(categories[0], str) else fit(data[::-1], Y[::-1])):
        other = lightgbm.Booster(model_str=model.model_to_string())
        np.testing.assert_allclose(other.predict(frame(categories[::-1], 2 - CODES)), model.predict(data))


@pytest.mark.parametrize("categories", [["1", "2", "3+"], ["1", "2", "3"], ["NA", "None", "x"], [0.5, 1, np.inf]])
def test_lightgbms_model_takes_its_own_categories(tmp_path, categories):
    data = frame(categories).assign(x=CODES[::-1] % 2, note=frame(list("abc"))["kind"].sample(frac=1).array)
    oracle = theirs(PARAMS, data, {"label": Y}, 4)
    model, expected = boost.Booster(model_str=oracle.model_to_string()), oracle.predict(data)
    data.to_csv(tmp_path / "data.csv", index=False)
    text = data.astype({"kind": object})
    for same in (data, text, text.astype({"note": object}), pa.table(text), tmp_path / "data.csv"):
        np.testing.assert_allclose(model.predict(same), expected)
    np.testing.assert_allclose(model.predict(text[CODES < 2]), expected[CODES < 2])


SIZES = ["S", "M", "L", "XL"]


def sized(sizes, among=None):
    column = pd.Categorical(np.resize(sizes, 240), among or sizes, ordered=True)
    return pd.DataFrame({"size": column}), np.resize([float(SIZES.index(size)) for size in sizes], 240)


@pytest.mark.parametrize("new", SIZES)
@pytest.mark.parametrize("library", [ours, theirs])
def test_a_new_ordered_category_takes_its_place(fit, tmp_path, library, new):
    (old, old_label), (data, label) = sized([size for size in SIZES if size != new]), sized(SIZES)
    first = library(PARAMS, old, {"label": old_label}, 6)
    data.assign(y=label)[["y", "size"]].to_csv(tmp_path / "valid.csv", index=False)
    valid = [boost.Dataset(data, label), boost.Dataset(tmp_path / "valid.csv")]
    model = fit(data, label, init_model=first, valid_sets=valid)
    assert model.pandas_categorical == [SIZES]
    np.testing.assert_allclose(model.predict(old, num_iteration=6), first.predict(old), atol=1e-12)
    np.testing.assert_allclose(model.predict(data), label, atol=0.1)
    np.testing.assert_allclose(lightgbm.Booster(model_str=model.model_to_string()).predict(data), model.predict(data))
    for score in model.best_score.values():
        assert score["l2"] == pytest.approx(np.mean((model.predict(data) - label) ** 2))


def test_sets_of_ordered_categories_move_too(device):
    (old, old_label), (data, label) = sized(SIZES[1:]), sized(SIZES)
    first = ours(PARAMS, old, {"label": old_label, "categorical_feature": [0]}, 3, device)
    model = ours(PARAMS, data, {"label": label, "categorical_feature": [0]}, 3, device, init_model=first)
    np.testing.assert_array_equal(model.predict(old, num_iteration=3), first.predict(old))


def test_a_place_that_is_not_clear_follows_from_the_values_or_is_an_error(fit):
    first = fit(frame([10, 20, 30], ordered=True))
    assert fit(frame([5, 25, 40], ordered=True), init_model=first).pandas_categorical == [[5, 10, 20, 25, 30, 40]]
    with pytest.raises(boost.LightGBMError, match='new category "XL", whose place'):
        fit(*sized(["S", "XL"]), init_model=fit(*sized(SIZES[:3])))


@pytest.mark.parametrize("largest", [32_768, 32_800, 20_310_501, 99_991_231])
def test_large_categories(device, largest):
    x = np.array([largest, 3, largest - 1.0])[CODES, None]
    model = check({**PARAMS, "num_leaves": 2}, x, {"label": Y, "categorical_feature": [0]}, device, 2)
    probes = np.array([[largest], [largest - 1], [largest - 32], [largest + 1], [3], [35], [2**31], [-1]])
    expected = lightgbm.Booster(model_str=model.model_to_string()).predict(probes.astype(float))
    np.testing.assert_allclose(boost.Booster(model_str=model.model_to_string()).predict(probes), expected)
    if sm.float64 in sm.__array_namespace_info__().dtypes(device=device).values():
        np.testing.assert_allclose(np.asarray(model.predict(sm.asarray(probes, device=device))), expected)


def test_categories_that_would_fill_a_disk_are_refused(device):
    data = boost.Dataset(np.array([2e9, 2.1e9, 1.9e9])[CODES, None], Y, categorical_feature=[0], free_raw_data=False)
    params = {**QUIET, "device_type": str(device)}
    assert len(set(boost.train(params, data, 3).predict(data.data))) == 3
    with pytest.raises(boost.LightGBMError, match="column 0 has category 2.*over 4 GB"):
        boost.train(params, data, 100)


def test_large_integers_with_nulls_match_exactly(fit):
    ids = [2**60 + k for k in range(3)]
    model, codes = fit(frame(ids)), np.append(CODES, -1)
    values = [None if code < 0 else ids[code] for code in codes]
    frames = [pd.DataFrame({"kind": pd.Series(values, dtype=dtype)}) for dtype in ("Int64", object)]
    for data in (*frames, pl.DataFrame({"kind": values}), pa.table({"kind": values})):
        np.testing.assert_array_equal(model.predict(data), model.predict(frame(ids, codes)))
