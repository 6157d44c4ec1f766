"""A frame's cells are read as a file's are, and a file's model takes the same file's frame."""

import warnings

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

from boost_support import QUIET, trees
from smelta import boost

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RNG = np.random.default_rng(0)
INCOME, OTHER = RNG.uniform(1000, 90_000, 400).round(2), RNG.standard_normal(400).round(3)
Y = (INCOME / 10_000 + OTHER).round(2)
MAKERS = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}


@pytest.fixture
def fit(device):
    def fit(data, label=None, init_model=None, **params):
        params = {**QUIET, "device_type": str(device), "num_leaves": 6, "min_data_per_group": 5, **params}
        return boost.train(params, boost.Dataset(data, label), 4, init_model=init_model)

    return fit


def outcome(train):
    """The trees and the warnings, or the error, without the column's name and the remedies."""

    def gist(message):
        return str(message).replace("2 (income)", "'income'").partition("'income'")[2].partition(". Correct")[0]

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            found = str(trees(train()))
        except boost.LightGBMError as error:
            found = gist(error)
    return found, [gist(each.message).replace(" on line 2", "") for each in caught]


def among(word, every):
    return [word if row % every == 0 else str(value) for row, value in enumerate(INCOME)]


CELLS = {
    "dollars": ([f"${value:,.0f}" for value in INCOME], "isn't a plain number"),
    "euros": ([f"{value:.0f} €" for value in INCOME], "isn't a plain number"),
    "percentages": ([f"{value / 1000:.2f}%" for value in INCOME], "isn't a plain number"),
    "brackets": ([f"({value})" if row % 2 else str(value) for row, value in enumerate(INCOME)], "plain number"),
    "decimal commas": ([str(value).replace(".", ",") for value in INCOME], "split_feature"),
    "thousands": ([f"{value:,.2f}" for value in INCOME], "split_feature"),
    "thousands or decimals": ([f"{value:,.0f}" for value in INCOME], "set decimal_mark"),
    "truths": (["TRUE" if value > 30_000 else "false" for value in INCOME], "split_feature"),
    "marks of no value": (among("#N/A", 7), "split_feature"),
    "None": (among("None", 7), "split_feature"),
    "a stray word": (among("unknown", 90), "isn't a number"),
    "dates": (
        [str(np.datetime64("2020-01-01") + np.timedelta64(int(value // 9000), "D")) for value in INCOME],
        "has dates",
    ),
    "units": ([f"{value // 1000:.0f} kg" for value in INCOME], "make numbers of them"),
    "another currency": ([f"R$ {value // 1000 / 10}" for value in INCOME], "make numbers of them"),
    "times": ([f"{value // 3600:.0f}:{value // 60 % 60:02.0f}:00" for value in INCOME], "make numbers of them"),
    "padded words": ([f"{' ' * (row % 2)}w{value // 9000:.0f}" for row, value in enumerate(INCOME)], "cat_threshold"),
    "letter case": ([f"{'wW'[row % 2]}{value // 9000:.0f}" for row, value in enumerate(INCOME)], "more than one way"),
    "a few numbers": ([f"w{value // 9000:.0f}" if row != 9 else "5" for row, value in enumerate(INCOME)], "mostly"),
}


@pytest.mark.parametrize("kind", CELLS)
def test_text_in_a_frame_is_read_as_in_a_file(fit, tmp_path, kind):
    cells, sign = CELLS[kind]
    labels, columns = Y.round(), {"income": cells, "other": (OTHER * 1000).astype(int)}
    pd.DataFrame({"y": labels.astype(int), **columns}).to_csv(tmp_path / "data.csv", index=False)
    expected = outcome(lambda: fit(tmp_path / "data.csv", header=True))
    assert sign in " ".join([expected[0], *expected[1]])
    for make in MAKERS.values():
        assert outcome(lambda make=make: fit(make(columns), labels)) == expected


def test_numbers_as_text_give_the_model_of_the_numbers(fit):
    plain = pd.DataFrame({"income": INCOME, "other": OTHER})
    model, german = fit(plain, Y), plain.astype(str).map(lambda text: text.replace(".", ","))
    assert fit(german, Y).model_to_string() == model.model_to_string()
    np.testing.assert_array_equal(model.predict(german), model.predict(plain))
    with pytest.raises(boost.LightGBMError, match=r"column 'income': .\$.* isn't a plain number"):
        model.predict(plain.assign(income=CELLS["dollars"][0]))
    with pytest.raises(boost.LightGBMError, match="column 'income'.*isn't a plain number"):
        boost.LGBMRegressor().fit(plain.assign(income=CELLS["percentages"][0]), Y)


def test_the_keys_for_cells_apply_to_a_frame_and_a_model_keeps_its_missing_values(fit, tmp_path):
    gaps = np.arange(400) % 5 == 0
    plain = pd.DataFrame(
        {"income": np.where(gaps, np.nan, INCOME.round()), "other": np.where(gaps[::-1], np.nan, OTHER)}
    )
    marked = plain.fillna(-999).assign(income=np.where(gaps, "-", CELLS["thousands or decimals"][0]))
    label, keys = Y + 9 * gaps[::-1], {"decimal_mark": "point", "missing_values": "-,-999"}
    expected = fit(plain, label).predict(plain)
    marked.assign(y=label)[["y", *marked]].to_csv(path := tmp_path / "data.csv", index=False)
    for model in (fit(marked, label, **keys), fit(path, **keys)):
        for data in (marked, path):
            found = boost.Booster(model_str=model.model_to_string()).predict(data, decimal_mark="point")
            np.testing.assert_array_equal(found, expected)
    estimator = boost.LGBMRegressor(n_estimators=4, num_leaves=6, **QUIET, **keys)
    estimator.fit(marked, label, eval_set=[(marked.copy(), label)])
    np.testing.assert_array_equal(estimator.predict(marked), expected)
    assert estimator.best_score_["valid_0"]["l2"] == pytest.approx(np.mean((expected - label) ** 2))


READERS = {"pandas": pd.read_csv, "polars": pl.read_csv, "arrow": pyarrow.csv.read_csv}


@pytest.mark.parametrize("reader", READERS)
def test_a_files_model_takes_the_files_frame(fit, tmp_path, reader):
    rooms = np.array(["1", "2", "3+"])[np.digitize(OTHER, [-0.5, 0.5])]
    columns = {"id": [f"house {row}" for row in range(400)], "income": INCOME, "y": Y, "rooms": rooms}
    columns |= {"sold": pd.date_range("2020-01-01", periods=400), "agent": np.repeat(list("abcd"), 100), "w": 2.0}
    whole, path = pd.DataFrame(columns), tmp_path / "data.csv"
    whole.to_csv(path)
    roles = {"label_column": "name:y", "ignore_column": "name:id,sold", "group": "name:agent", "weight": "name:w"}
    model = fit(path, header=True, categorical_feature="name:rooms", **roles)
    expected, has_numbers = model.predict(path), rooms != "3+"
    assert model.feature_importance()[[1, 2]].all()
    np.testing.assert_array_equal(model.predict(READERS[reader](path)), expected)
    np.testing.assert_array_equal(model.predict(whole[["rooms", "income"]]), expected)
    # Without "3+", a frame's reader makes numbers of the column.
    whole[has_numbers].to_csv(path, index=False)
    np.testing.assert_array_equal(model.predict(READERS[reader](path)), expected[has_numbers])
    with pytest.warns(UserWarning, match="'id' is left out"):
        longer = fit(whole[["id", "rooms", "income"]], Y, model)
    np.testing.assert_array_equal(longer.predict(whole, num_iteration=4), expected)


def test_a_files_dates_match_those_that_a_frames_reader_parsed(fit, tmp_path):
    pd.DataFrame({"y": Y, "day": CELLS["dates"][0]}).to_csv(path := tmp_path / "data.csv", index=False)
    with pytest.warns(UserWarning, match="has dates"):
        model = fit(path)
    frames = pd.read_csv(path, parse_dates=["day"]), pl.read_csv(path, try_parse_dates=True), pyarrow.csv.read_csv(path)
    for data in frames:
        np.testing.assert_array_equal(model.predict(data), model.predict(path))


def test_a_files_numbers_are_not_taken_for_a_frames_codes(fit, tmp_path):
    frame = pd.DataFrame({"y": Y, "zip": 1000 + INCOME // 20_000})
    frame.to_csv(tmp_path / "data.csv", index=False)
    with pytest.raises(boost.LightGBMError, match="'zip' has categories that are numbers"):
        fit(tmp_path / "data.csv", categorical_feature="name:zip").predict(frame.astype({"zip": "category"}))


@pytest.mark.parametrize(("header", "ignored"), [("y,score,score", 0), ("y,score,score", 1), ("y,a b,a_b", 0)])
def test_a_name_may_come_twice_if_one_is_ignored(fit, tmp_path, header, ignored):
    x, path = np.column_stack([INCOME, OTHER]), tmp_path / "data.csv"
    np.savetxt(path, np.column_stack([Y, x]), "%.3f", ",", header=header, comments="")
    model, kept = fit(path, header=True, ignore_column=ignored), x[:, [1 - ignored]]
    expected = fit(kept, Y).predict(kept)
    np.testing.assert_array_equal(model.predict(path), expected)
    np.testing.assert_allclose(lightgbm.Booster(model_str=model.model_to_string()).predict(x), expected)
    if "score" in header:
        np.testing.assert_array_equal(model.predict(pd.read_csv(path)), expected)
        with pytest.raises(boost.LightGBMError, match="the header has twice: give a number, or name:score.1"):
            fit(path, header=True, ignore_column="name:score")


def test_a_feature_may_have_the_labels_name(fit, tmp_path):
    np.savetxt(path := tmp_path / "data.csv", np.column_stack([Y, INCOME]), "%.2f", ",", header="x,x", comments="")
    model, expected = fit(path, header=True), fit(INCOME[:, None], Y).predict(INCOME[:, None])
    for data in (path, pd.read_csv(path)):
        np.testing.assert_array_equal(model.predict(data), expected)
