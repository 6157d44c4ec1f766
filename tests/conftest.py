"""Runs tests on every device, or on the comma-separated names in SMELTA_TEST_DEVICES."""

import os

import pytest

import smelta as sm

pytest.register_assert_rewrite("support")


def device_names():
    names = [name.strip() for name in os.environ.get("SMELTA_TEST_DEVICES", "").split(",") if name.strip()]
    return names or [str(device) for device in sm.devices()]


@pytest.fixture(params=device_names())
def device(request):
    """Each device in turn. One that was named and is missing is an error, never a skip."""
    return sm.Device(request.param)
