"""Runs tests on every device, or on the comma-separated names in SMELTA_TEST_DEVICES."""

import os

import pytest

import smelta as sm
from smelta._smelta import _device_info

# Otherwise OpenCL on a CPU would leave every factorisation to the host, and its kernels would go untested.
os.environ.setdefault("SMELTA_OFFLOAD", "never")

pytest.register_assert_rewrite("support")


def device_names():
    names = [name.strip() for name in os.environ.get("SMELTA_TEST_DEVICES", "").split(",") if name.strip()]
    return names or [str(device) for device in sm.devices()]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "device" in item.fixturenames:
            item.add_marker("on_device")


def pytest_runtest_setup(item):
    if item.get_closest_marker("lazy") and os.environ.get("SMELTA_EAGER") != "0":
        pytest.skip("small work is done at the call; set SMELTA_EAGER=0 to run it")


@pytest.fixture(params=device_names())
def device(request):
    """Each device in turn. One that was named and is missing is an error, never a skip."""
    device = sm.Device(request.param)
    builds_slowly = device != "cpu" and not _device_info(device)["is_gpu"]
    if builds_slowly and request.node.get_closest_marker("breadth"):
        pytest.skip("OpenCL for a CPU would take minutes to build all of its kernels")
    if builds_slowly and request.node.get_closest_marker("many_kernels") and "SMELTA_TEST_ALL" not in os.environ:
        pytest.skip("OpenCL for a CPU takes seconds for each kernel; set SMELTA_TEST_ALL=1 to run it")
    return device
