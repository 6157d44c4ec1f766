"""A byte-order mark decides a file's encoding, or else the key does. Nothing is guessed."""

import gzip
import subprocess
import sys

import numpy as np
import pytest

from boost_support import QUIET
from smelta import boost

# The second byte of 表 and of ポ in Shift-JIS is a backslash and a bar.
WORDS = {
    "shift_jis": ["表", "ポート", "東京"],
    "cp932": ["①", "ポート", "東京"],
    "windows-1251": ["Москва", "Омск", "Тула"],
    "cp1252": ["Köln", "Málaga", "€"],
    "latin-1": ["Köln", "Málaga", "Tromsø"],
    "euc_kr": ["부산", "서울", "인천"],
    "utf-16-le": ["Köln", "\ufffd", "𝜋"],
    "utf-16-be": ["Köln", "\ufffd", "𝜋"],
}


def text(words, rows=90):
    return "y,town\n0,plain\n" + "".join(f"{row % 3},{words[row % 3]}\n" for row in range(rows))


@pytest.fixture
def train(device, tmp_path):
    def train(content, **params):
        (tmp_path / "data.csv").write_bytes(content)
        params = {**QUIET, "device_type": str(device), "header": True, "min_data_per_group": 5, **params}
        return boost.train(params, boost.Dataset(tmp_path / "data.csv"), 2)

    return train


@pytest.mark.parametrize("encoding", WORDS)
def test_the_key_names_the_encoding(train, tmp_path, encoding):
    content = text(WORDS[encoding])
    expected = train(content.encode())
    predictions = expected.predict(tmp_path / "data.csv")
    assert expected.pandas_categorical == [sorted(["plain", *WORDS[encoding]])]
    for saved in (content.encode("utf-8-sig"), content.encode("utf-16"), gzip.compress(content.encode(encoding))):
        assert train(saved, encoding=encoding).model_to_string() == expected.model_to_string()
    np.testing.assert_array_equal(expected.predict(tmp_path / "data.csv", encoding=encoding), predictions)
    message = f"data.csv: line {1 if '16' in encoding else 3}: this isn't text in UTF-8: set encoding"
    for read in (lambda: train(content.encode(encoding)), lambda: expected.predict(tmp_path / "data.csv")):
        with pytest.raises(boost.LightGBMError, match=message):
            read()


@pytest.mark.parametrize(
    ("encoding", "misfit"),
    [("utf-8", b"\xe9,"), ("utf-8", b"\xe2\x82"), ("shift_jis", b"\x81"), ("utf-16-le", b"\0\xd8")],
)
def test_bytes_that_do_not_fit_are_named_by_their_line(train, encoding, misfit):
    for rows in (30, 300_000):
        with pytest.raises(boost.LightGBMError, match=f"line {rows + 3}: this isn't text in .*: set encoding"):
            train((text(WORDS["shift_jis"], rows) + "1,").encode(encoding) + misfit, encoding=encoding)


def test_other_files(train, tmp_path):
    with pytest.raises(boost.LightGBMError, match="encoding must be a name such as"):
        train(b"1,2\n", encoding="klingon")
    with pytest.raises(boost.LightGBMError, match="line 2: this isn't text in UTF-8: set encoding"):
        train(b"1 1:2\n0 1:3 # K\xf6ln\n", header=False)
    (tmp_path / "data.csv.weight").write_bytes(b"1\r2\xa0\r" + b"1\r" * 89)
    with pytest.raises(boost.LightGBMError, match="data.csv.weight: line 2: this isn't text in UTF-8: set encoding"):
        train(text("abc").encode())
    assert train(text("abc").encode(), encoding="cp1252").num_trees() == 2

    folds = boost.cv(QUIET, boost.Dataset(np.eye(9), np.ones(9)), 1, return_cvbooster=True)["cvbooster"]
    (tmp_path / "folds").write_text(folds.model_to_string(), "utf-16")
    assert boost.CVBooster(tmp_path / "folds").model_to_string() == folds.model_to_string()


def test_the_command(device, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "smelta", *arguments, "config=run.conf"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    (tmp_path / "data.csv").write_text(text(WORDS["windows-1251"]).replace("y,town", "цена,город"), "cp1251")
    settings = f"data = data.csv\nlabel = name:цена\ndevice = {device}\nnum_trees = 2\nhistogram_pool_size = 1024\n"
    (tmp_path / "run.conf").write_text(settings, "cp1251")
    assert "run.conf: line 2: this isn't text in UTF-8: set encoding" in run("train").stderr
    for task in ("train", "predict"):
        assert run(task, "encoding=windows-1251", "num_leaves=").returncode == 0
    assert boost.Booster(model_file=tmp_path / "LightGBM_model.txt").feature_name() == ["город"]
    assert len(np.loadtxt(tmp_path / "LightGBM_predict_result.txt")) == 91
