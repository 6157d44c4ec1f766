"""Bad input gets the right exception, at the call, and never a panic."""

import itertools
import operator

import numpy as np
import pytest
from numpy.exceptions import AxisError

import smelta as sm

MISTAKES = [
    (ValueError, r"add: the shapes \(2, 3\) and \(3, 2\)", lambda x: x + x.T),
    (ValueError, "reshape", lambda x: x.reshape(4, -1)),
    (ValueError, "without a copy", lambda x: x.T.reshape(6, copy=False)),
    (ValueError, "negative length", lambda x: sm.zeros((2, -1))),
    (ValueError, "limit of 32", lambda x: sm.zeros((1,) * 33)),
    (ValueError, "limit of 32", lambda x: sm.zeros(range(10**12))),
    (ValueError, "limit", lambda x: sm.zeros((2**40, 2**40))),
    (ValueError, "repeated", lambda x: x.sum((0, -2))),
    (ValueError, "only one", lambda x: sm.var(x, correction=1, ddof=1)),
    (ValueError, "at least 2 axes", lambda x: x[0].mT),
    (ValueError, "length 1", lambda x: x.squeeze(0)),
    (ValueError, "at least one", lambda x: sm.concat([])),
    (ValueError, "negative power", lambda x: x**-1),
    (ValueError, "zero", lambda x: x[::0]),
    (ValueError, "no range", lambda x: sm.arange(0, 1, 0)),
    (ValueError, "negative", lambda x: sm.linspace(0, 1, -1)),
    (ValueError, "negative", lambda x: sm.tile(x, -1)),
    (ValueError, "don't match", lambda x: sm.roll(x, (1, 2, 3), axis=(0, 1))),
    (ValueError, "doesn't broadcast", lambda x: x.__setitem__(0, [1, 2])),
    (ValueError, "deleted", lambda x: x.__delitem__(0)),
    (ValueError, "unknown device", lambda x: x.to_device("abacus")),
    (ValueError, "no device cuda:99", lambda x: sm.ones(1, device="cuda:99")),
    (ValueError, "1999.12", lambda x: x.__array_namespace__(api_version="1999.12")),
    (AxisError, "sum: axis 2", lambda x: x.sum(2)),
    (AxisError, "axis -3", lambda x: sm.unstack(x, axis=-3)),
    (IndexError, "index 3 .* axis 1", lambda x: x[0, 3]),
    (IndexError, "out of bounds", lambda x: x[10**30]),
    (IndexError, "too many", lambda x: x[0, 0, 0]),
    (IndexError, "ellipsis", lambda x: x[..., ...]),
    (IndexError, "not float", lambda x: x[1.0]),
    (TypeError, "bitwise_and", lambda x: x.astype(sm.float32) & 1),
    (TypeError, "not int", lambda x: x.to_device(0)),
    (TypeError, "not list", lambda x: sm.eval([x])),
    (TypeError, "modulus", lambda x: pow(x, 2, 3)),
    (TypeError, "unsupported operand", lambda x: x - "1"),
    (ValueError, "can't be stored", lambda x: x.sum(out=x)),
    (TypeError, "complex", lambda x: x.__setitem__(0, 1j)),
    (OverflowError, "int32", lambda x: x.__setitem__(0, 2**31)),
    (MemoryError, "memory", lambda x: sm.eval(sm.ones(2**50, dtype=sm.int8, device=x.device))),
]


@pytest.mark.parametrize(("error", "message", "mistake"), MISTAKES, ids=[row[1] for row in MISTAKES])
def test_mistakes(device, error, message, mistake):
    x = sm.asarray([[1, 2, 3], [4, 5, 6]], dtype=sm.int32, device=device)
    with pytest.raises(error, match=message):
        mistake(x)
    assert x.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_devices_never_mix(device):
    if device == "cpu":
        pytest.skip("needs a second device")
    here, there = sm.asarray([1, 2], device="cpu"), sm.asarray([3, 4], device=device)
    for mix in (operator.add, operator.iadd, lambda a, b: sm.stack([a, b]), lambda a, b: a.__setitem__(..., b)):
        with pytest.raises(ValueError, match=f"cpu and {device}"):
            mix(here, there)
    assert (here.to_device(device) + there).tolist() == (here + sm.asarray(there, device="cpu")).tolist() == [4, 6]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_no_argument_causes_a_panic(monkeypatch):
    """A panic arrives as a BaseException, which this doesn't catch."""
    # What NumPy does with such arguments, which may take for ever, isn't at issue.
    monkeypatch.setattr("smelta._numpy.host._Trip", None)
    x = sm.ones((2, 3), dtype=sm.int8, device="cpu")
    arrays = [x, x[0, 0], x[:0], x > 0, x * 1j, x.astype(sm.float16), sm.ones((1,) * 32, device="cpu")]
    awkward = [
        *arrays,
        0,
        -1,
        2**63 - 1,
        -(2**63),
        2**127 - 1,
        -(2**127),
        10**60,
        np.nan,
        np.inf,
        1j,
        None,
        (),
        (0, -1),
    ]
    functions = [value for name, value in vars(sm).items() if callable(value) and not name.startswith("_")]
    functions += [getattr(module, name) for module in (sm.linalg, sm.fft) for name in module.__all__]
    # On a GPU it would really tune, for two minutes each time.
    functions.remove(sm.tune)
    functions = [function for function in functions if function not in (np.dtype, sm.loadtxt, sm.nditer)]
    methods = [value for name, value in vars(sm.Array).items() if callable(value) and name not in ("dump", "tofile")]
    calls = [(), *itertools.product(awkward), *itertools.product(awkward, repeat=2)]
    triples = list(itertools.product(awkward, repeat=3))
    wide = (sm.arange, sm.linspace, sm.where, sm.clip, sm.moveaxis, sm.Array.__setitem__)
    outcomes = set()
    for function in functions + methods:
        for arguments in calls + (triples if function in wide else []):
            try:
                function(*(value.copy() if isinstance(value, sm.Array) else value for value in arguments))
                outcomes.add(None)
            except Exception as error:
                outcomes.add(type(error))
    # The standard has from_dlpack raise an AttributeError.
    assert outcomes - {sm.linalg.LinAlgError, AttributeError, sm._smelta._HostOnly} <= {
        None,
        TypeError,
        ValueError,
        AxisError,
        IndexError,
        OverflowError,
        MemoryError,
    }
