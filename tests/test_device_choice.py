"""Naming a device, and making one the default for a block."""

import asyncio
import io
import threading

import numpy as np
import pytest

import smelta as sm
from support import nearest, run_python


@pytest.fixture
def other(device):
    """A second device."""
    return next((other for other in sm.devices() if other != device), None) or pytest.skip("needs a second device")


def test_a_product_name_selects_its_device(device):
    backend = str(device).split(":")[0]
    twins = [one for one in sm.devices() if str(one).startswith(backend) and one.name == device.name]
    if len(twins) == 1:
        assert sm.ones(1, device=f"{backend}:{device.name.swapcase()}").device == device
    else:
        with pytest.raises(ValueError, match=f"ambiguous.*{twins[0]}.*{twins[1]}"):
            sm.Device(f"{backend}:{device.name}")


def test_a_kind_selects_a_device_of_that_kind():
    assert not sm.Device("CPU").is_gpu
    if any(device.is_gpu for device in sm.devices()):
        assert sm.Device("gpu").is_gpu and sm.Device("gpu") == sm.Device("gpu:0")
    else:
        with pytest.raises(ValueError, match="no device gpu among cpu"):
            sm.Device("gpu")


@pytest.mark.parametrize("name", ["abacus", "gpu:99", "", "0"])
def test_a_name_that_fits_nothing_lists_the_devices(name):
    with pytest.raises(ValueError) as error:
        sm.Device(name)
    assert all(f"{device} ({device.name})" in str(error.value) for device in sm.devices())


def test_new_arrays_go_to_the_device_of_the_block(device, other, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(3))
    info = sm.__array_namespace_info__()
    with other, device as entered:
        arrays = [
            *(make(2) for make in (sm.zeros, sm.ones, sm.empty, sm.arange, sm.eye, sm.asarray)),
            sm.full(2, 7),
            sm.linspace(0, 1, 3),
            sm.asarray(np.arange(3)),
            sm.random.default_rng(0).random(2),
            sm.load(tmp_path / "x.npy"),
            sm.load(io.BytesIO((tmp_path / "x.npy").read_bytes())),
        ]
        assert {x.device for x in arrays} == {entered, sm.Device(), info.default_device()} == {device}
        assert info.default_dtypes()["real floating"] == sm.asarray(0.5).dtype == nearest(device, "float64")
        assert info.dtypes() == info.dtypes(device=device)
        assert sm.stats() == sm.stats(device)


def test_a_block_moves_nothing(device, other):
    x, rng = sm.arange(3, device=other), sm.random.default_rng(0, device=other)
    with device:
        arrays = [x + 1, x[[0]], sm.asarray(x), sm.zeros_like(x), sm.ones(1, device=other), rng.choice([1, 2])]
        arrays += [sm.quantile(x, [0.5]), sm.histogram(x, bins=[0, 1])[0], sm.tril(x[None]), sm.where(x > 0, 1, 2)]
    assert {x.device for x in arrays} == {other}


def test_blocks_nest_and_end_on_an_exception(device, other):
    before = sm.Device()
    with device:
        with pytest.raises(KeyError), other:
            with device:
                assert sm.Device() == device
            assert sm.Device() == other
            raise KeyError
        assert sm.Device() == device
    assert sm.Device() == before


def test_a_block_overrides_the_variable(device):
    code = f"""
        with sm.Device("{device}"):
            print(sm.ones(1).device)
    """
    assert run_python(code, SMELTA_DEVICE="abacus") == device


def test_each_thread_has_its_own_blocks(device, other):
    all_inside, seen = threading.Barrier(4, timeout=60), {}

    def work(nth, outer, inner):
        with outer:
            with inner:
                all_inside.wait()
                within = sm.Device()
                all_inside.wait()
            seen[nth] = (sm.Device(), within)

    pairs = dict(enumerate([(device, other), (other, device), (device, device), (other, other)]))
    threads = [threading.Thread(target=work, args=(nth, *pair)) for nth, pair in pairs.items()]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == pairs


def test_each_task_has_its_own_blocks(device, other):
    async def work(chosen, turns):
        with chosen:
            for _ in range(turns):
                await asyncio.sleep(0)
            within = sm.Device()
        return within, sm.Device()

    async def main():
        with other:
            return await asyncio.gather(work(device, 1), work(other, 2), work(device, 3))

    assert asyncio.run(main()) == [(device, other), (other, other), (device, other)]
