"""Smelta's arrays as Dask's chunks, on threads. They need the package's entry points, so it must be installed."""

import os
import subprocess
import sys
from types import SimpleNamespace

import cloudpickle
import dask
import dask.array as da
import numpy as np
import pytest
from dask.sizeof import sizeof
from dask.tokenize import tokenize
from distributed.protocol import deserialize, serialize

import smelta as sm
from dask_cases import CHUNKS, MAIN, OTHERS, check, sample
from smelta._dask.imports import import_after
from smelta._dask.wrapping import wraps_in
from support import DTYPES, device_info, random, run_python


@pytest.mark.parametrize("name", MAIN | OTHERS)
def test_numpys_chunks_give_the_same(name):
    check((MAIN | OTHERS)[name], da.from_array(sm.asarray(sample("float64"), device="cpu"), CHUNKS))


def test_chunks_stay_on_their_device(device):
    tables = [da.from_array(sm.asarray(np.arange(8, dtype="float32"), device=own), 4) for own in ("cpu", device)]
    with sm.Device("cpu"):
        means = dask.compute(*(x.mean() for x in tables))
    assert [(mean.device, mean.item()) for mean in means] == [("cpu", 3.5), (device, 3.5)]


@pytest.mark.parametrize("dtype", ["float64", "bool"])
def test_percentiles_are_merged_on_the_host(device, dtype):
    if not device_info(device)["float64"]:
        pytest.skip(f"{device} has no float64")
    host = random(40, "float64") if dtype == "float64" else np.arange(40) % 2 == 0
    found, expected = (da.percentile(da.from_array(x, 10), [30, 50]) for x in (sm.asarray(host, device=device), host))
    np.testing.assert_allclose(found.compute(), expected.compute())


def test_a_task_is_one_kernel_and_leaves_nothing_pending(device):
    host = random(40_000, "float32")
    x = da.from_array(sm.asarray(host, device=device), 10_000).persist()
    lazy = abs(x * 2 + 1) * x - 3
    before = sm.stats(device).launches
    y = lazy.persist()
    assert sm.stats(device).launches - before == 4
    chunks = [np.asarray(y.dask[key]) for key in y.__dask_keys__()]
    assert sm.stats(device).launches - before == 4
    np.testing.assert_array_equal(np.concatenate(chunks), abs(host * 2 + 1) * host - 3)


@pytest.mark.parametrize("dtype", ["float32", "bool"])
@pytest.mark.parametrize("shrink", [lambda x: x[::1000], lambda x: (x + x)[:10], lambda x: x.reshape(-1, 1000).any(1)])
def test_a_result_holds_no_input(shrink, dtype):
    x = da.ones(10**6, dtype=dtype, chunks=250_000).map_blocks(sm.asarray, device="cpu").persist()
    before, size = sm.stats("cpu").bytes_in_use, x.nbytes
    y = shrink(x).persist()
    del x
    assert before - sm.stats("cpu").bytes_in_use > 0.9 * size
    assert y.all().compute()


def test_other_results_are_untouched():
    value = {"list": [1, 2], "array": np.ones(2)}
    assert dask.delayed(lambda: value)().compute(scheduler="sync") is value


def test_tokens_and_sizes():
    x = sm.arange(6, dtype=sm.int32, device="cpu")
    assert tokenize(x) == tokenize(sm.asarray(np.arange(6, dtype="int32"), device="cpu"), ensure_deterministic=True)
    assert tokenize(x.reshape(2, 3).T) == tokenize(sm.asarray([[0, 3], [1, 4], [2, 5]], sm.int32, device="cpu"))
    others = [x + 1, x.reshape(2, 3), x.astype(sm.uint32), np.asarray(x), x[::-1]]
    assert len({tokenize(each) for each in [x, *others]}) == 6
    assert sizeof(x[:4]) == 16
    before, lazy = tokenize(x), da.from_array(x, 3)
    x[::-1][0] = 9
    assert tokenize(x) != before and lazy.compute().tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_elements_travel_as_one_frame(dtype):
    for shape in [(), (0, 3), (3, 5)]:
        host = random(shape, dtype)
        header, frames = serialize(sm.asarray(host, device="cpu").T)
        assert (header["serializer"], [bytes(frame) for frame in frames]) == ("dask", [host.T.tobytes()])
        np.testing.assert_array_equal(np.asarray(deserialize(header, frames)), host.T, strict=True)


def test_the_back_end(device):
    with dask.config.set({"array.backend": "smelta"}):
        with sm.Device("cpu"):
            made = [da.ones(3), da.zeros(3), da.full(3, 7), da.arange(3, chunks=2), da.empty(3)]
            assert type(made[0].to_backend("numpy").compute()) is np.ndarray
        made = dask.compute(*made)
        with device:
            others = [da.ones(1, dtype="int8"), da.arange(1, 2, dtype="int8"), da.random.randint(1, 2, 1, dtype="int8")]
            others += dask.persist(da.from_array(np.ones(1)).to_backend(dtype="int8"))
    assert {type(x) for x in made} == {sm.Array}
    assert [x.tolist() for x in made[:4]] == [[1, 1, 1], [0, 0, 0], [7, 7, 7], [0, 1, 2]]
    with sm.Device("cpu"):
        assert [(x.device, x.dtype, x.tolist()) for x in dask.compute(*others)] == [(device, "int8", [1])] * 4


def test_the_back_ends_share_no_tasks():
    def make():
        return [da.arange(3), da.ones(3), da.random.RandomState(0).normal(size=3), da.random.default_rng(0).random(3)]

    with dask.config.set({"array.backend": "smelta"}), sm.Device("cpu"):
        own = make()
        assert type(da.random.zipf(2, size=3).compute()) is sm.Array
    assert [type(x) for x in dask.compute(*make(), *own)] == [np.ndarray] * 4 + [sm.Array] * 4


def test_random_chunks_differ_and_follow_the_seed():
    def draws(seed):
        rng, state, options = da.random.default_rng(seed), da.random.RandomState(seed), {"size": 4000, "chunks": 2000}
        uniform = [rng.random(**options), rng.uniform(0, 1, **options), state.random_sample(**options)]
        uniform += [rng.integers(0, 2**40, **options) / 2**40, state.randint(0, 2**40, **options) / 2**40]
        normal = [rng.normal(0.5, 12**-0.5, **options), state.standard_normal(**options) * 12**-0.5 + 0.5]
        return da.stack(uniform + normal).compute()

    with dask.config.set({"array.backend": "smelta"}), sm.Device("cpu"):
        x, again, other = draws(1), draws(1), draws(2)
        counts = da.random.default_rng(0).poisson(3, size=4000, chunks=2000).compute()
    assert counts.dtype == sm.int64 and abs(counts.mean() - 3) < 0.1 and not sm.array_equal(*counts.reshape(2, -1))
    assert type(x) is sm.Array and sm.array_equal(x, again) and not sm.any(x == other)
    assert len(np.unique(np.asarray(x))) == x.size
    np.testing.assert_allclose(np.asarray([x.mean(axis=1), x.std(axis=1)]).T, [[0.5, 12**-0.5]] * 7, atol=0.02)


def test_smelta_alone_imports_no_dask():
    run_python("import sys; assert 'dask' not in sys.modules")


def test_dask_may_be_imported_first():
    """The other tests import Smelta first. With query planning, much of `dask.array` raises when it is called."""
    script = """
import sys, dask, smelta as sm
from dask.tokenize import tokenize
ones = sm.ones(4, device='cpu')
token = tokenize(ones)
import dask.array as da
assert 'distributed' not in sys.modules and tokenize(ones) == token
assert da.arange(4, chunks=2).mean().compute() == 1.5
assert (da.from_array(ones, 2) * 2).mean().compute().item() == 2
"""
    variables = os.environ | {"DASK_ARRAY__QUERY_PLANNING": "True"}
    ended = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0 and "Smelta" not in ended.stderr, ended.stderr


def test_a_version_that_doesnt_fit_can_still_be_imported(tmp_path, monkeypatch, caplog, recwarn):
    (tmp_path / "old_library.py").write_text("version = 1")
    (tmp_path / "its_adapter.py").write_text("raise NotImplementedError('novelty')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("sys.meta_path", list(sys.meta_path))
    import_after("old_library", "its_adapter")
    assert __import__("old_library").version == 1
    assert "this version of old_library: NotImplementedError('novelty')" in caplog.text and not recwarn


def test_only_functions_that_fit_are_wrapped(monkeypatch):
    library = SimpleNamespace(same=lambda x: x, changed=lambda x, y=0: x)
    monkeypatch.setitem(sys.modules, "library", library)
    for name in ("same", "changed", "gone"):
        wraps_in("library", name)(lambda own, x: -own(x))
    assert (library.same(x=1), library.changed(1), hasattr(library, "gone")) == (-1, 1, False)


def test_a_graph_of_numpys_chunks_loads_without_smelta():
    x = da.ones((4, 4), chunks=2)
    x[0] = 2
    for lazy in (da.argtopk(x, 1), da.nanquantile(x, 0.5, axis=1)):
        assert b"smelta" not in cloudpickle.dumps(dict(lazy.dask))
