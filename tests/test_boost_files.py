"""Data files as people save them: an ordinary one gives the clean one's result, and an ambiguous one a message."""

import gzip
import io
import random
import re
import warnings

import lightgbm
import numpy as np
import pytest

from smelta import boost

QUIET = {"verbosity": -1, "device_type": "cpu", "min_data_in_leaf": 5, "min_data_per_group": 5, "cat_smooth": 1}
TINY = {
    **QUIET,
    **{"learning_rate": 1, "num_leaves": 2, "min_data_in_leaf": 1, "min_data_in_bin": 1},
    **{"min_sum_hessian_in_leaf": 0, "boost_from_average": False},
}
NAMES = ["price", "slope", "rooms", "town"]
TOWNS = ["Bay side", "Hill", "Inland", "Köln", "Zoo"]


def houses(rows=120):
    rng = np.random.default_rng(0)
    slope, rooms = rng.normal(0, 2, rows).round(2), rng.integers(1, 5000, rows).astype(float)
    town = rng.integers(0, len(TOWNS), rows)
    price = (20_000 + 900 * slope + rooms + 4000 * (town % 2)).round()
    rooms[7::17] = np.nan
    return np.column_stack([slope, rooms, town]), price


X, Y = houses()


def cells(number=lambda value: f"{value:g}", missing=""):
    def spell(value):
        return missing if np.isnan(value) else number(value)

    return [[spell(y), spell(a), spell(b), TOWNS[int(town)]] for y, (a, b, town) in zip(Y, X, strict=True)]


def table(rows=None, separator=",", names=NAMES, end="\n"):
    return "".join(separator.join(row) + end for row in ([names] if names else []) + (rows or cells()))


def with_cell(row, column, text):
    rows = cells()
    rows[row][column] = text
    return rows


def with_line(number, text):
    lines = table().splitlines(keepends=True)
    return "".join([*lines[: number - 1], text + "\n", *lines[number - 1 :]])


def quoted(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


def german(value):
    return f"{value:,g}".translate(str.maketrans(",.", ".,"))


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def train(path, base=QUIET, rounds=3, **params):
    return boost.train({**base, **params}, boost.Dataset(path), rounds)


def trees(model):
    return model.model_to_string().partition("Tree=0")[2].partition("end of trees")[0]


@pytest.fixture(scope="module")
def clean():
    return boost.train(QUIET, boost.Dataset(X, Y, categorical_feature=[2], feature_name=NAMES[1:]), 3)


ORDINARY = {
    "as it is": table(),
    "a byte-order mark": table().encode("utf-8-sig"),
    "UTF-16": table(separator="\t").encode("utf-16"),
    "gzip": gzip.compress(table().encode()),
    "gzip in two parts": gzip.compress(table()[:999].encode()) + gzip.compress(table()[999:].encode()),
    "gzip of UTF-16": gzip.compress(table().encode("utf-16")),
    "CRLF": table(end="\r\n"),
    "CR": table(end="\r"),
    "no last line end": table()[:-1],
    "a DOS end of file": table() + "\x1a",
    "quotes": table(quoted(cells()), names=quoted([NAMES])[0]),
    "padding": table(quoted(cells()), " , "),
    "bars": table(separator="|"),
    "spaces": table([[*row[:3], f'"{row[3]}"'] for row in cells(missing="nan")], "  "),
    "decimal commas": table(cells(lambda value: f"{value:g}".replace(".", ",")), ";"),
    "quoted decimal commas": table(quoted(cells(lambda value: f"{value:g}".replace(".", ",")))),
    "thousands points": table(cells(german), ";"),
    "thousands commas": table(quoted(cells(lambda value: f"{value:,g}"))),
    "thousands spaces": table(cells(lambda value: german(value).replace(".", "\u202f")), ";"),
    "exponents": table(cells(lambda value: f"{value:+.18E}")),
    "a typographer's minus": table().replace("-", "\u2212"),
    "no-break spaces": table().replace("Bay side", "Bay\u00a0side", 3),
    "blank rows": with_line(5, "\n  \n,,,") + ",,,\n\n",
    "a title": "House prices, 1990\n\n" + table(),
    "a padded title": "House prices,,,\nRows,120,,\n,,,\n" + table(),
    "comments": "# made by a script\n# in 1990\n# " + table(),
    "Excel's separator line": "sep=;\n" + table(separator=";"),
    "trailing separators": table(end=",\n"),
    "pandas' index": table([[str(nth), *row] for nth, row in enumerate(cells())], names=["", *NAMES]),
    "R's row names": table([[f'"{nth}"', *row] for nth, row in enumerate(cells())]),
    **{word: table(cells(missing=word)) for word in ["NA", "n/a", "?", "NaN", "Null", "#N/A", "None", '""', "\\N"]},
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_an_ordinary_file_gives_the_clean_result(write, clean, kind):
    path, reference = write(ORDINARY[kind]), train(write(table(), "clean.csv"), header=True)
    for model in (train(path, header=True), train(path)):
        assert trees(model) == trees(clean)
        assert (model.feature_name(), model.pandas_categorical) == (NAMES[1:], [TOWNS])
    np.testing.assert_array_equal(reference.predict(path), clean.predict(X))


AMBIGUOUS = {
    "a stray word": (table(with_cell(3, 1, "about 2")), {},
                     r"line 5, column 2 \(slope\).*categorical_feature=name:slope"),
    "a stray label": (table(with_cell(3, 0, "sold")), {}, r'line 5, column 1 \(price\): "sold"'),
    "no label": (table(with_cell(3, 0, "")), {}, r"line 5, column 1 \(price\): the label"),
    "mostly a mark": (table([[*row[:2], row[2] if nth % 5 == 0 else "-", row[3]] for nth, row in enumerate(cells())]),
                      {}, "line 3, column 3.*missing_values"),
    "money": (table(cells(lambda value: f"${value:g}")), {"header": True}, r"line 2, column 1.*plain number"),
    "percentages": (table([[row[0], row[1] + "%", *row[2:]] for row in cells()]), {}, "line 2, column 2"),
    "two decimal marks": (table(with_cell(3, 1, "1,5"), ";"), {}, "line 5, column 2.*decimal_mark"),
    "thousands or decimals": ("y;x\n1;1.234\n2;2.500\n", {}, "line 2, column 2.*decimal_mark=point"),
    "the same in quotes": ('y,x\n1,"1,234"\n2,"2,500"\n', {}, "line 2, column 2.*decimal_mark=point"),
    "a short row": (with_line(9, "1,2"), {}, "line 9: the row has 2 cells"),
    "a short first row": ("1,2\n" + table(names=None), {}, "line 1: the row has 2 cells"),
    "a long row": (with_line(9, "1,2,3,Hill,4"), {}, "line 9: the row has 5 cells"),
    "a total": (table() + "Total,1,2,\n", {}, 'line 122, column 1.*"Total"'),
    "a second header": (with_line(60, ",".join(NAMES)), {}, "line 60"),
    "a row of units": (with_line(2, "EUR,deg,count,name"), {}, "lines 1 and 2.*skip_lines=1"),
    "a denied header": (table(), {"header": False}, "line 1, column 1.*header=true"),
    "only text": ("a,b\nc,d\nc,e\n", {}, "line 1.*header=true or header=false"),
    "an open quote": (table(with_cell(3, 3, '"Hill')), {}, "line 5, column 4: the quote is never closed"),
    "a quote that a later row closes": (table(with_cell(3, 3, '"Hill')) + '1,2,3,"Zoo"\n', {}, "line 5, column 4"),
    "a name twice": (table(names=["y", "a", "a", "b"]), {}, 'both named "a"'),
    "an unknown name": (table(), {"label_column": "name:cost"}, 'label_column names "cost".*"price"'),
    "a name without a header": (table(names=None), {"ignore_column": "name:town"}, "header=true"),
    "a number past the end": (table(), {"weight_column": 3}, "weight_column has 3"),
    "text for regression": (table(), {"label_column": 3, "objective": "l2"}, "5 different texts"),
    "nothing": ("", {}, "empty"),
    "only a header": ("y,x\n", {"header": True}, "no rows"),
    "only a header that wasn't declared": ("y,x\n", {}, "line 1 may be a header or data"),
    "one column": ("1\n2\n", {}, "one column"),
    "gzip cut short": (gzip.compress(table().encode())[:-30], {}, "cut short"),
    "a workbook": (b"PK\x03\x04" + bytes(99), {}, "xlsx"),
    "noise": (random.Random(0).randbytes(5000), {}, "isn't text"),
    "a broken pair": ("1 1:2 2:3\n" * 3 + "0 1:2 x\n", {}, 'line 4: "x"'),
    "an index twice": ("1 1:2 2:3\n0 1:2 1:3\n", {}, "line 2: index 1 comes twice"),
    "a huge index": ("1 1:2\n0 99999999999:3\n", {}, r"line 2.*2\^26"),
    "some qids": ("1 qid:1 1:2\n0 1:3\n", {}, "1 of the 2 rows have a qid"),
}  # fmt: skip


@pytest.mark.parametrize("kind", AMBIGUOUS)
def test_an_ambiguous_file_gives_a_message(write, kind):
    content, params, message = AMBIGUOUS[kind]
    with pytest.raises(boost.LightGBMError, match=message):
        train(write(content), **params)


def test_the_options_settle_what_is_ambiguous(write, clean):
    assert trees(train(write(table(cells(missing="-"))), missing_values="-")) == trees(clean)
    assert trees(train(write(table(cells(missing="-999.0"))), missing_values="x,-999")) == trees(clean)
    assert trees(train(write("a,b,c,d\n" + table()), skip_lines=1)) == trees(clean)
    for mark, value in [("point", "1.234"), ("comma", "1234")]:
        model = train(write("0;1.234\n0;2.000\n9;3.000\n9;4.000\n"), TINY, decimal_mark=mark)
        assert f"feature_infos=[{value}:" in model.model_to_string()
    model = train(write("0,1\n0,2\n9,3+\n9,3+\n"), TINY, categorical_feature=[0])
    assert model.pandas_categorical == [["1", "2", "3+"]]


def test_what_may_be_a_mistake_is_a_warning(write):
    for rows, message in [
        (with_cell(3, 3, "500"), "mostly text"),
        (with_cell(3, 3, "HILL"), 'spells "hill" in more than one way'),
    ]:
        with pytest.warns(UserWarning, match=message):
            train(write(table(rows)))
    with pytest.warns(UserWarning, match=r"column 2 \(day\) has dates.*ignore_column"):
        train(write("y,day\n" + "".join(f"{nth},2024-02-{nth:02}\n" for nth in range(1, 29))))
    with pytest.warns(UserWarning, match="line 1 looks like data"):
        train(write("5,3\n1,2\n4,8\n"), header=True)
    with pytest.warns(UserWarning, match='column 4 .town.: 1 cells, such as "Moon"'):
        train(write(table())).predict(write(table(with_cell(3, 3, "Moon"))))
    with pytest.warns(UserWarning, match="weight_column is for files"):
        boost.Dataset(X, Y, params={"weight_column": 0}).construct()


def test_prediction_takes_the_keys_of_a_file(write):
    model = train(write("y,a,b\n" + "".join(f"{nth % 2},{nth % 2}.5,{nth}\n" for nth in range(60))))
    odd = write("by hand\na|b\n0,5|absent\n1,5|3\n")
    found = model.predict(odd, delimiter="bar", decimal_mark=",", missing_values="absent", skip_lines=1)
    assert np.array_equal(found, model.predict([[0.5, np.nan], [1.5, 3]])) and found[0] < found[1]


def test_columns_that_pandas_numbered_are_a_header(write):
    rows = [f"{nth % 2},{nth % 2}.5,{nth * 7 % 11}\n" for nth in range(60)]
    numbered = train(write(",0,1,2\n" + "".join(f"{nth},{row}" for nth, row in enumerate(rows))))
    probes = [[0.5, 3], [1.5, 3]]
    assert np.array_equal(numbered.predict(probes), train(write("".join(rows))).predict(probes))


def test_a_colon_does_not_make_csv_look_like_libsvm(write):
    for separator in ",\t":
        path = write("0,1,05:25\n0,2,15:30\n10,3,06:00\n10,4,23:59\n".replace(",", separator))
        model = train(path, TINY, 1, ignore_column=1)
        assert "threshold=2.5000000000000004\n" in trees(model)
        np.testing.assert_allclose(model.predict(path), [0, 0, 10, 10], atol=1e-12)


def test_a_header_that_was_not_declared(write):
    model = train(write("0,1\n0,2\n10,3\n10,4\n"), TINY, 1)
    np.testing.assert_allclose(model.predict(write("y,x\n0,1\n10,4\n")), [0, 10], atol=1e-12)


def test_punctuation_in_a_name(write):
    model = train(write('y,"a[0]: ""b"", {c}"\n0,1\n0,2\n10,3\n10,4\n'), TINY, 1, header=True)
    theirs = lightgbm.Booster(model_str=model.model_to_string())
    assert theirs.feature_name() == model.feature_name() == ['a[0]:_"b",_{c}']
    np.testing.assert_allclose(theirs.predict([[1], [4]]), [0, 10], atol=1e-12)


def test_libsvm_with_a_byte_order_mark_and_qid(write):
    rng = np.random.default_rng(1)
    x, y = rng.random((90, 6)).round(2) * (rng.random((90, 6)) < 0.6), rng.integers(0, 4, 90)
    pairs = [" ".join(f"{nth}:{row[nth]}" for nth in rng.permutation(np.flatnonzero(row))) for row in x]
    lines = [f"{y[nth]} qid:{nth // 10} {pairs[nth]} # doc: {nth}" for nth in range(90)]
    expected = boost.train({**QUIET, "objective": "lambdarank"}, boost.Dataset(x, y, group=[10] * 9), 3)
    text = "\ufeff# a comment\r\n" + "\r\n".join(lines)
    for path in (write(text), write(gzip.compress(text.encode()), "data.gz")):
        assert trees(train(path, objective="lambdarank")) == trees(expected)
    np.testing.assert_array_equal(
        expected.predict(write("\n".join(f"{each} 99:1" for each in pairs))), expected.predict(x)
    )


@pytest.mark.parametrize("dtype, order", [("<f8", "C"), (">f4", "F"), ("<i2", "F"), ("<f2", "C")])
def test_npy(write, dtype, order):
    values = np.asarray(np.random.default_rng(2).normal(0, 50, (40_000, 9)), dtype, order)
    saved, features = io.BytesIO(), io.BytesIO()
    np.save(saved, values), np.save(features, values[:, 1:])
    expected = boost.train(QUIET, boost.Dataset(values[:, 1:], values[:, 0]), 2)
    for content in (saved.getvalue(), gzip.compress(saved.getvalue(), 0)):
        assert trees(train(write(content), rounds=2)) == trees(expected)
    path = write(features.getvalue(), "x.npy")
    assert trees(boost.train(QUIET, boost.Dataset(path, values[:, 0]), 2)) == trees(expected)
    np.testing.assert_array_equal(expected.predict(path), expected.predict(values[:, 1:]))


def test_columns_and_side_files_are_lightgbms(write):
    rng = np.random.default_rng(3)
    values = rng.integers(1, 40, (200, 7))
    values[:, 2], values[:, 4] = values[:, 2] % 3, np.arange(200) // 20
    body = "".join("\t".join(map(str, row)) + "\n" for row in values)
    path = write("\t".join("abcdefg") + "\n" + body)
    write("".join(f"{score:.3f}\n" for score in rng.normal(size=200)), "data.csv.init")
    common = {**QUIET, "header": True, "objective": "lambdarank"}
    by_number = {"label": 2, "weight": 0, "query": 3, "ignore_column": 4, "categorical_feature": 2}
    by_name = {
        "label": "name:c",
        "weight": "name:a",
        "query": "name:e",
        "ignore_column": "name:f",
        "cat_feature": "name:d",
    }
    for options in (by_number, by_name, {"label": 2}):
        if len(options) == 1:
            write("".join(f"{weight}\n" for weight in values[:, 0]), "data.csv.weight")
            write("50\n150\n", "data.csv.query")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            theirs = lightgbm.train(common, lightgbm.Dataset(path, params={**common, **options}), 3)
        ours = train(path, common, **options)
        assert ours.feature_name() == theirs.feature_name()
        np.testing.assert_allclose(ours.predict(path), theirs.predict(path, data_has_header=True), atol=1e-6)
        again = lightgbm.Booster(model_str=ours.model_to_string())
        np.testing.assert_allclose(again.predict(write(body, "bare")), ours.predict(write(body, "bare")), atol=1e-12)
    write("1\n2\n", "data.csv.weight")
    with pytest.raises(ValueError, match="data.csv.weight has weights for 2 rows, and the table has 200"):
        train(path, common, label=2)


def test_many_blocks_give_the_arrays_model(write):
    """Quoted line ends lie across the cuts between blocks, and the bins come from a sample."""
    rng, rows = np.random.default_rng(4), 60_000
    texts = ['a "b"', "c,\r\nd\n", "e\n\n,f", 'g 5" h']
    x = np.column_stack([rng.normal(size=rows), rng.random(rows) * (rng.random(rows) < 0.02), rng.integers(0, 4, rows)])
    y = (x[:, 0] + 5 * x[:, 1] + x[:, 2] % 2).astype(np.float32)
    spelt = ['"' + text.replace('"', '""') + '"' for text in texts[:3]] + texts[3:]
    lines = [
        f"{label!r},{a!r},{b!r},{spelt[int(c)]}\n" + "\n" * (a > 2)
        for label, (a, b, c) in zip(y.tolist(), x.tolist(), strict=True)
    ]
    path, params = write("".join(lines)), {**QUIET, "bin_construct_sample_cnt": 5000}
    expected, model = boost.train(params, boost.Dataset(x, y, categorical_feature=[2]), 3), train(path, params)
    assert trees(model) == trees(expected)
    np.testing.assert_array_equal(model.predict(path), expected.predict(x))
    before = "".join(lines[:-9])
    with pytest.raises(ValueError, match=f"line {before.count(chr(10)) + 1}, column 2"):
        train(write(before + "1,oops,2,x\n" + "".join(lines[-9:])))


def test_a_sample_in_strips_gives_the_arrays_model(write):
    digits = np.random.default_rng(5).integers(0, 10, (17_000, 1001), np.uint8)
    text = np.full((17_000, 2002), ord(","), np.uint8)
    text[:, ::2], text[:, -1], digits[:, 0] = digits + ord("0"), ord("\n"), digits[:, -1]
    text[:, 0] = text[:, -2]
    expected = boost.train(QUIET, boost.Dataset(digits[:, 1:], digits[:, 0], categorical_feature=[999]), 1)
    assert (
        train(write(text.tobytes()), rounds=1, categorical_feature=[999]).model_to_string()
        == expected.model_to_string()
    )


def test_prediction_matches_columns_by_name(write, clean):
    model, expected = train(write(table())), clean.predict(X)
    reordered = [[row[3].upper(), "x", row[2], row[1]] for row in cells()]
    for content in [
        table(reordered, names=["TOWN ", "note", "Rooms", "slope"]),
        table([row[1:] for row in cells()], names=None),
        table(names=None),
        table([[*row[:3], str(TOWNS.index(row[3]))] for row in cells()]),
    ]:
        np.testing.assert_array_equal(model.predict(write(content)), expected)
    assert len(model.predict(write("slope,rooms,town\n1,2,Zoo\n,,\n3,4,Zoo\n"))) == 3
    for content, message in [
        (table([row[:3] for row in cells()], names=NAMES[:3]), 'no column named "town"'),
        (table([[*row, row[1]] for row in cells()], names=[*NAMES, "slope"]), 'more than one column named "slope"'),
        (table([row[:2] for row in cells()], names=None), "2 columns, and the model has 3 features"),
        (table([row[1:] for row in cells()], names=None, end=",\n"), "label_column=none"),
        (table(with_cell(3, 1, "steep")), r'line 5, column 2 \(slope\): "steep"'),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(write(content))


def test_a_validation_file_takes_the_training_files_codes(write):
    data = boost.Dataset(write(table()))
    backwards = write(table([row[::-1] for row in cells() if row[3] != TOWNS[0]], names=NAMES[::-1]), "valid.csv")
    model, kept = boost.train(QUIET, data, 3, valid_sets=[boost.Dataset(backwards, reference=data)]), X[:, 2] != 0
    assert model.best_score["valid_0"]["l2"] == pytest.approx(np.mean((model.predict(X[kept]) - Y[kept]) ** 2))


def test_text_is_kept_in_a_model_that_lightgbm_loads(write):
    pandas = pytest.importorskip("pandas")
    rows = [[["no", "yes", "ask\u2028later"][int(y) % 3], *row[1:]] for y, row in zip(Y, cells(), strict=True)]
    path = write(table(rows))
    model = train(path)
    expected = boost.train(
        {**QUIET, "objective": "multiclass", "num_class": 3}, boost.Dataset(X, (Y + 1) % 3, categorical_feature=[2]), 3
    )
    assert trees(model) == trees(expected)
    frame = pandas.read_csv(path).drop(columns="price").astype({"town": "category"})
    theirs = lightgbm.Booster(model_file=write(model.model_to_string(), "model.txt"))
    np.testing.assert_allclose(theirs.predict(frame), model.predict(path), atol=1e-12)
    # And the other way: LightGBM's model of a frame predicts for the frame's file.
    theirs = lightgbm.train(QUIET, lightgbm.Dataset(frame, Y), 3)
    np.testing.assert_allclose(
        boost.Booster(model_str=theirs.model_to_string()).predict(path), theirs.predict(frame), atol=1e-12
    )


def test_training_on_keeps_the_earlier_codes(write):
    first = train(write(table([row for row in cells() if row[3] != "Hill"])))
    path = write(table())
    model = boost.train(QUIET, boost.Dataset(path), 2, init_model=first)
    assert model.pandas_categorical == [[town for town in TOWNS if town != "Hill"] + ["Hill"]]
    with pytest.warns(UserWarning, match="Hill"):
        np.testing.assert_array_equal(model.predict(path, num_iteration=3), first.predict(path))


def test_no_damage_causes_a_panic(write):
    rng, saved = random.Random(6), io.BytesIO()
    np.save(saved, np.arange(24.0).reshape(6, 4))
    small = table(cells()[:6])
    seeds = [small.encode(), small.encode("utf-16"), small.replace(",", " ").encode(), gzip.compress(small.encode())]
    seeds += [b"1 qid:1 0:2 2:3.5\n0 qid:1 1:-1e3 # c\n2 qid:2 0:7\n", saved.getvalue(), b'sep=;\nT\n"";y\n"1";1,5\n']
    pieces = [b"", b'"', b",", b";", b"\n", b"\r", b" ", b"#", b":", b"\t", b"\0", b"\xff", b"e99", b"-", b".", b"\n\n"]
    options = [{}, {"header": True}, {"header": False}, {"weight": 0, "group": 1}, {"label": 2, "skip_lines": 1}]
    model, outcomes = train(write(table())), set()
    for _ in range(1500):
        content = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(content) + 1)
            content[at : at + rng.choice([0, 0, 1, 1, 5, 40, 999])] = rng.choice(pieces)
        path, params = write(bytes(content)), {**QUIET, **rng.choice(options)}
        for read in (boost.Dataset(path, params=params).construct, lambda path=path: model.predict(path)):
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    read()
                outcomes.add("read")
            except boost.LightGBMError as error:
                outcomes.add(re.sub(r'".*|\d+', "", str(error).partition("data.csv")[2])[:40])
    assert "read" in outcomes and len(outcomes) > 20
