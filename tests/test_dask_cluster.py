"""One cluster of two processes: a worker on `cpu`, and one on the last device under test.

It is one test, so that it starts once however the tests are shared out.
"""

import os
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_worker, wait

import smelta as sm
from conftest import device_names
from dask_cases import CHUNKS, MAIN, check, sample
from smelta import boost

HOST = np.arange(4000, dtype="float32")


@pytest.mark.cluster
@pytest.mark.parametrize("device", device_names()[-1:], indirect=True)
def test_a_cluster(device, tmp_path):
    devices = {"first": "cpu", "second": str(device)}
    limits = {"first": "256M", "second": "48M"}
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "local_directory": tmp_path}
    with LocalCluster(n_workers=0, **options) as cluster, Client(cluster) as client:
        for name, own in devices.items():
            options = cluster.new_spec["options"] | {"env": {"SMELTA_DEVICE": own, "SMELTA_MEMORY_LIMIT": limits[name]}}
            cluster.worker_spec[name] = cluster.new_spec | {"options": options}
        cluster.scale(2)
        client.wait_for_workers(2, timeout=120)
        chunks_land_on_the_workers_device(client, devices)
        both_workers_compute(client, device)
        tasks_fuse_and_hold_no_inputs(client)
        chunks_return_from_disk(client, devices)
        a_chunk_that_doesnt_fit_fails_its_task(client)
        models_predict(client)
        # Otherwise its nanny would start another.
        cluster.workers["first"].close_gracefully()
        a_worker_is_killed(client, tmp_path / "killed")


def chunks_land_on_the_workers_device(client, devices):
    def describe(x):
        return str(x.device), x.tolist()

    for name, other in [("first", "second"), ("second", "first")]:
        x = sm.asarray(HOST[:3], device=devices[other])
        made_there = client.submit(sm.asarray, HOST[:3], workers=other, pure=False)
        scattered = client.scatter(x, workers=name, hash=False)
        for source in (x, made_there, scattered):
            assert client.submit(describe, source, workers=name, pure=False).result() == (devices[name], [0, 1, 2])


def both_workers_compute(client, device):
    host = sample("float32")
    x = da.from_array(sm.asarray(host, device="cpu"), CHUNKS)
    halves = [client.persist(x.blocks[nth], workers=name) for nth, name in enumerate(["first", "second"])]
    wait(halves)
    assert all(client.has_what().values())
    # OpenCL for a CPU would take half a minute to build all their kernels, so that worker mostly just supplies chunks.
    builds_quickly = device == "cpu" or device.is_gpu
    for name, case in MAIN.items():
        workers = None if builds_quickly or name == "element-wise" else "first"
        check(case, da.concatenate(halves), workers=workers)
    # Small pieces are sent in one pickle, and large ones in frames.
    for side in (4, 400):
        host = np.arange(side * side, dtype="float32").reshape(side, side)
        rows = da.from_array(host, (side // 2, side)).map_blocks(sm.asarray)
        columns = rows.rechunk((side, side // 2), method="p2p").compute()
        assert type(columns) is sm.Array and np.array_equal(np.asarray(columns), host)


def total(client, statistic):
    return sum(client.run(lambda: getattr(sm.stats(), statistic)).values())


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def tasks_fuse_and_hold_no_inputs(client):
    x = da.ones(4 * 10**6, dtype="float32", chunks=10**6).map_blocks(sm.asarray).persist()
    wait(x)
    assert total(client, "bytes_in_use") >= x.nbytes
    before = total(client, "launches")
    y = (abs(x * 2 + 1) * x - 1).persist()
    wait(y)
    assert total(client, "launches") - before == 4
    assert sum(client.nbytes([future.key for future in client.futures_of(y)], summary=False).values()) == y.nbytes
    few = y[::100_000].persist()
    del x, y
    wait(few)
    until(lambda: total(client, "bytes_in_use") < 10**6)
    assert few.compute().tolist() == [2] * 40


def chunks_return_from_disk(client, devices):
    def spill(dask_worker):
        while dask_worker.data.fast:
            dask_worker.data.evict()
        return list(dask_worker.data.slow)

    chunk = client.submit(sm.asarray, HOST, workers="second")
    wait(chunk)
    assert any(chunk.key in keys for keys in client.run(spill).values())
    found = client.submit(lambda x: (str(x.device), np.asarray(x)), chunk, workers="second").result()
    assert found[0] == devices["second"] and np.array_equal(found[1], HOST)


def a_chunk_that_doesnt_fit_fails_its_task(client):
    chunk = client.submit(sm.zeros, 50 << 20, "int8", workers="first")
    with pytest.raises(MemoryError, match="out of memory"):
        client.submit(len, chunk, workers="second").result(timeout=60)
    whole = da.from_array(sm.zeros(50 << 20, "int8", device="cpu"), 1 << 20, name=False, inline_array=True)
    with pytest.raises(MemoryError, match="out of memory"):
        client.compute(whole.rechunk(-1), workers="second").result(timeout=60)


def models_predict(client):
    frame = pd.DataFrame({"number": HOST[:300], "kind": pd.Categorical(list("abc") * 100)})
    labels = HOST[:300] / 100 + np.arange(300) % 3
    model = boost.train({"verbose": -1, "device_type": "cpu"}, boost.Dataset(frame, labels), 3)
    np.testing.assert_array_equal(model.predict(dd.from_pandas(frame, 4)).compute(), model.predict(frame))
    rows = np.column_stack([frame.number, frame.kind.cat.codes]).astype("float32")
    leaves = model.predict(da.from_array(rows, 75).map_blocks(sm.asarray), pred_leaf=True).compute()
    assert type(leaves) is sm.Array and leaves.tolist() == model.predict(rows, pred_leaf=True).tolist()


def a_worker_is_killed(client, mark):
    def die_once(chunk):
        worker = get_worker()
        if worker.name == "first" and len(worker.data) > 1 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), 9)
        return chunk

    with dask.annotate(workers="first", allow_other_workers=True):
        x = (da.from_array(sm.asarray(HOST, device="cpu"), 500) * 2).persist(optimize_graph=False)
        wait(x)
        y = x.map_blocks(die_once, meta=x._meta)
    found = (y + x[::-1]).compute(optimize_graph=False)
    assert mark.exists()
    np.testing.assert_array_equal(np.asarray(found), 2 * (HOST + HOST[::-1]))
