"""Matrix Market and `.npz` files, against SciPy's readers and writers, and sparse data for the trainer."""

import bz2
import gzip
import io
import os
import random
import re

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from smelta.scipy import sparse
from smelta.scipy.io import mminfo, mmread, mmwrite

PLAIN = "%%MatrixMarket matrix coordinate real general\n% a comment\n2 3 3\n1 1 150\n2 3 -.5\n1 2 1e-3\n"
SAMPLES = [
    PLAIN,
    "%%MatrixMarket matrix coordinate complex Hermitian\n3 3 3\n1 1 2 0\n3 1 1 -2\n1 2 4 5\n",
    "%%MatrixMarket matrix coordinate real hermitian\n2 2 3\n2 1 0\n2 2 inf\n2 2 1\n",
    "%%MatrixMarket matrix coordinate integer skew-symmetric\n3 3 2\n2 1 -9007199254740993\n3 2 4\n",
    "%%MatrixMarket matrix coordinate unsigned-integer general\n1 1 1\n1 1 18446744073709551615\n",
    "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n1 1\n3 2\n",
    "%%MatrixMarket matrix coordinate real general\n0 4 0\n",
    "%%MatrixMarket matrix array real general\n2 3\n1\n2\n3\nnan\n5\n6\n",
    "%%MatrixMarket matrix array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n",
    "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n",
    "%%MatrixMarket matrix array complex hermitian\n2 2\n1 0\n2 3\n4 0\n",
]


def dense(a):
    return np.asarray(a.toarray() if sparse.issparse(a) else a)


def read(text, **options):
    return mmread(io.BytesIO(text.encode() if isinstance(text, str) else text), **{"device": "cpu", **options})


@pytest.mark.parametrize("text", SAMPLES)
def test_each_format_field_and_symmetry(text):
    own, theirs = read(text), scipy.io.mmread(io.StringIO(text))
    assert (sparse.issparse(own), own.size) == (sparse.issparse(theirs), theirs.size)
    np.testing.assert_array_equal(dense(own), dense(theirs), strict=True)
    assert mminfo(io.StringIO(text)) == scipy.io.mminfo(io.StringIO(text))
    mmwrite(file := io.BytesIO(), own)
    np.testing.assert_array_equal(dense(scipy.io.mmread(io.BytesIO(file.getvalue()))), dense(theirs), strict=True)


def test_each_device(device):
    a = read(SAMPLES[5].replace("pattern", "real").replace("1 1\n3 2", "1 1 2\n3 2 .5"), device=device, spmatrix=False)
    assert (type(a), a.device) == (sparse.coo_array, device)
    mmwrite(file := io.BytesIO(), a, symmetry="symmetric", comment="one\ntwo")
    assert file.getvalue().decode().splitlines()[1:] == ["%one", "%two", "3 3 2", "1 1 2.0", "3 2 0.5"]


@pytest.mark.parametrize(
    "variant",
    [
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "  \n\n \t").replace(" 1 ", "\t1   "),
        PLAIN.upper().rstrip(),
        PLAIN[1:].replace("coordinate real", "coord double"),
        PLAIN.replace("150", "+1.5D+02 % Fortran's\n% and a comment"),
        PLAIN.replace("1 1 150", "1.0e+00 1.0 150."),
        PLAIN.replace("a comment", "café").encode("latin-1"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        gzip.compress(PLAIN.encode(), mtime=0),
    ],
    ids=lambda _: "",
)
def test_files_as_people_save_them(variant):
    assert dense(read(variant)).tolist() == [[150, 1e-3, 0], [0, 0, -0.5]]


def test_a_vector_is_a_column():
    assert dense(read("%%MatrixMarket vector coordinate real general\n3 1\n2 5\n")).tolist() == [[0], [5], [0]]
    assert dense(read("%%MatrixMarket vector array integer general\n2\n7\n8\n")).tolist() == [[7], [8]]


@pytest.mark.parametrize(
    "old, new, words",
    [
        (PLAIN, "", "line 1: the file is empty"),
        ("%%MatrixMarket", "rows", "line 1: a Matrix Market file starts with"),
        ("real", "rational", 'line 1: the field is "rational"'),
        (" general", "", "line 1: .* four words"),
        ("general", "symmetric", "line 3: a symmetric matrix must be square"),
        ("2 3 3", "2 3", "line 3: expected the numbers of rows, columns, entries"),
        ("2 3 3", "2 3 2", "line 6: there are more entries than the 2"),
        ("2 3 3", f"2 3 {2**60}", f"line 6: the file ends after 3 of its {2**60}"),
        ("2 3 -", "3 3 -", "line 5: the row is 3, and must be from 1 to 2"),
        ("2 3 -", "2 0 -", "line 5: the column is 0"),
        ("-.5", "", "line 5: the value is missing"),
        ("-.5", "0,5", 'line 5: the value is "0,5"'),
        ("-.5", "1 2", 'line 5: "2" is more than'),
        ("2 3 -", "1.99999999999999999999 3 -", "line 5: the row is .* isn't an integer"),
        ("real", "integer", 'line 5: the value is "-.5", which isn\'t an integer'),
        (
            PLAIN,
            "%%MatrixMarket matrix array real symmetric\n2000000000 2000000000\n1\n",
            "line 3: the file ends after 1",
        ),
        (PLAIN, "%%MatrixMarket matrix array pattern general\n1 1\n", "line 2: a pattern needs"),
    ],
    ids=lambda text: text[:20],
)
def test_a_damaged_file_is_an_error_with_its_line(old, new, words):
    with pytest.raises(ValueError, match=f"^mmread: the file: {words}"):
        read(PLAIN.replace(old, new))


def test_a_huge_shape_takes_no_memory():
    a = read(PLAIN.replace("2 3 3", f"{10**15} {10**15} 3"))
    assert (a.shape, a.row.tolist(), a.col.dtype) == ((10**15, 10**15), [0, 1, 0], np.int64)


@pytest.mark.parametrize("name", ["a.mtx", "a.mtx.gz"])
def test_floats_of_any_size_come_back_from_many_blocks(tmp_path, name):
    rng = np.random.default_rng(0)
    values = rng.integers(0, 2**64, 50_000, np.uint64).view(np.float64)
    a = sparse.coo_array((values[np.isfinite(values)][:49_000], rng.integers(0, 999, (2, 49_000))), device="cpu")
    mmwrite(tmp_path / name, a)
    for back in (mmread(tmp_path / name, device="cpu"), scipy.io.mmread(tmp_path / name)):
        for part in ("data", "row", "col"):
            np.testing.assert_array_equal(getattr(back, part), getattr(a, part))
    lines = (gzip.open if name.endswith("gz") else open)(tmp_path / name, "rb").read().split(b"\n")
    lines[40_000] += b"x"
    with pytest.raises(ValueError, match="line 40001: the value"):
        read(b"\r\n".join(lines))


def test_names_and_options(tmp_path):
    mmwrite(tmp_path / "a", [[1 / 3, 2]], precision=3)
    assert (tmp_path / "a.mtx").read_text().split()[-2:] == ["3.33e-1", "2.00e0"]
    with pytest.raises(ValueError, match="must be square"):
        mmwrite(tmp_path / "a", [[1, 2]], symmetry="symmetric")
    assert mminfo(tmp_path / "a.mtx") == (1, 2, 2, "array", "real", "general")
    mmwrite(tmp_path / "b.mtx", scipy.sparse.eye(2), field="pattern")
    (tmp_path / "b.bz2").write_bytes(bz2.compress((tmp_path / "b.mtx").read_bytes()))
    assert mminfo(tmp_path / "b.bz2") == (2, 2, 2, "coordinate", "pattern", "symmetric")
    with pytest.raises(FileNotFoundError, match="c.mtx"):
        mmread(tmp_path / "c.mtx")


def test_fuzzed_files_are_refused_or_read_as_scipy_reads_them():
    rng, accepted = random.Random(0), 0
    pieces = [b"", b"\n", b"\r", b" ", b"%", b"-", b".", b"e", b"0", b"1", b"2", b"9" * 10, b"9" * 19, b"\0", b"\xff"]
    for _ in range(int(os.environ.get("SMELTA_TEST_FUZZ", 3000))):
        text = bytearray(rng.choice(SAMPLES).encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(rng.choice([0, 40, 40]), len(text) + 1) if len(text) > 40 else 0
            text[at : at + rng.choice([0, 1, 1, 4])] = rng.choice(pieces)
        try:
            own = read(bytes(text))
        except ValueError as error:
            assert re.search(r"line \d+: |too large", str(error)), text
            continue
        # SciPy cuts an integer such as 1e3 short.
        if own.dtype.kind in "iu" and re.search(rb"[0-9.]e", text):
            continue
        if 0 < min(own.shape) and max(own.shape) < 100 and re.fullmatch(rb"[ -~\n]*\n", text):
            try:
                theirs = scipy.io.mmread(io.BytesIO(text))
            except ValueError:
                continue
            accepted += 1
            np.testing.assert_array_equal(dense(own), dense(theirs), str(text))
    assert accepted > 50


@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix", "coo_array", "coo_matrix", "dia_matrix", "bsr_array"])
def test_npz_files_pass_between_the_libraries(tmp_path, kind):
    table = np.arange(24).reshape(4, 6) % 5 * 1j
    scipy.sparse.save_npz(
        tmp_path / "a", getattr(scipy.sparse, kind)(table, **{"blocksize": (2, 3)} if "bsr" in kind else {})
    )
    own = sparse.load_npz(tmp_path / "a.npz", device="cpu")
    sparse.save_npz(tmp_path / "b", own)
    for a in (own, scipy.sparse.load_npz(tmp_path / "b.npz")):
        assert type(a).__name__ == kind
        np.testing.assert_array_equal(dense(a), table, strict=True)


@pytest.mark.parametrize(
    "change, words",
    [({"indices": [5]}, "column index 5"), ({"format": "lil"}, "format is 'lil'"), ({"data": [None]}, "allow_pickle")],
)
def test_a_damaged_npz_file_is_refused(change, words):
    members = {"format": "csr", "shape": (1, 1), "data": [1.0], "indices": [0], "indptr": [0, 1]}
    np.savez(file := io.BytesIO(), **members | change)
    with pytest.raises(ValueError, match=words):
        sparse.load_npz(file, device="cpu")


@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix", "coo_array"])
def test_the_trainer_takes_them_as_it_takes_scipys(kind):
    from smelta import boost

    theirs = getattr(scipy.sparse, kind)(scipy.sparse.random(300, 6, 0.5, rng=0))
    labels, results = theirs @ np.arange(6.0), []
    params = {"verbose": -1, "device": "cpu"}
    for table in (theirs, getattr(sparse, kind)(theirs, device="cpu")):
        data = boost.Dataset(table, labels, free_raw_data=False)
        model = boost.train(params, data, 3)
        regressor = boost.LGBMRegressor(n_estimators=2, **params).fit(table, labels, eval_set=[(table, labels)])
        results.append(
            [
                model.predict(table),
                model.predict(table, predict_disable_shape_check=True),
                dense(model.predict(table, pred_contrib=True)),
                dense(data.subset([1, 5, 7]).construct().get_data()),
                boost.cv(params, data, 2, nfold=2, stratified=False)["valid l2-mean"],
                regressor.predict(table),
            ]
        )
    for pair in zip(*results, strict=True):
        np.testing.assert_array_equal(*pair)
