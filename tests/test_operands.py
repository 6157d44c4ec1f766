"""Lists, NumPy's arrays and other objects beside a Smelta array."""

import array
import collections
import fractions
import operator

import numpy as np
import pytest

import smelta as sm
from support import assert_matches

HOSTS = [[1, 5, 3], (1, 5, 3), range(1, 4), np.array([1, 5, 3], "int16"), [[1], [2]]]
FUNCTIONS = [
    *(operator.add, operator.mul, operator.floordiv, operator.and_, operator.eq, operator.ne, operator.lt),
    *(np.maximum, np.fmax, np.isclose, np.kron, np.outer, np.subtract.outer, np.append),
    lambda a, b: np.where(np.greater(a, 1), a, b),
    lambda a, b: np.clip(a, b, 4),
]


@pytest.mark.many_kernels
@pytest.mark.parametrize("host", HOSTS, ids=str)
def test_data_on_the_host_goes_to_the_other_operands_device(device, host):
    a = np.array([1, 2, 3], "int32")
    x = sm.asarray(a, device=device)
    for function in FUNCTIONS:
        for found, expected in [(function(x, host), function(a, host)), (function(host, x), function(host, a))]:
            assert found.device == device
            assert_matches(found, expected, label=str(function))


def test_products_and_updates_take_lists(device):
    x = sm.asarray([1, 2], device=device)
    x += [10, 20]
    x @= [[0, 1], [1, 0]]
    assert x.tolist() == [22, 11] and (np.array([1, 2]) @ x).item() == 44 and (x - [x[1], x[0]]).tolist() == [11, -11]


OBJECTS = [
    range(1, 4),
    collections.deque([1, 5, 3]),
    array.array("i", [1, 5, 3]),
    None,
    "2",
    {1, 2, 3},
    fractions.Fraction(2),
    object(),
]


@pytest.mark.parametrize("other", OBJECTS, ids=lambda other: type(other).__name__)
def test_equality_is_element_by_element_with_any_object(device, other):
    a = np.array([1, 2, 3])
    x = sm.asarray(a, device=device)
    for compare in (operator.eq, operator.ne):
        assert_matches(compare(x, other), compare(a, other))
        assert_matches(compare(other, x), compare(other, a))
        assert_matches(compare(x[1], other), compare(a[1], other))
    assert (other in x) == (other in a)


def test_an_object_that_compares_itself_is_asked(device):
    assert (sm.asarray([0.5], "float32", device=device)[0] == pytest.approx(0.5)) is True


def test_a_mask_is_never_dropped(device):
    x, masked = sm.ones(2, "float32", device=device), np.ma.array([1, 2], mask=[0, 1])
    assert (x + masked).tolist() == (masked + x).tolist() == sm.add(x, masked).tolist() == [2, None]
    assert sm.concatenate([x, masked]).tolist() == np.concatenate([np.ones(2), masked]).tolist()


def test_an_iterator_is_read_once(device):
    assert sm.indices((n for n in (2, 3)), device=device).tolist() == np.indices((2, 3)).tolist()
    rows = [sm.arange(2, device=device)] * 2
    assert sm.vstack(row for row in rows).tolist() == sm.stack(iter(rows)).tolist() == [[0, 1], [0, 1]]


def test_a_lone_integer_that_only_uint64_holds():
    for name in ("fabs", "sqrt", "rint"):
        assert float(getattr(sm, name)(2**63)) == pytest.approx(getattr(np, name)(2**63), rel=1e-6)


@pytest.mark.parametrize("mode", [None, 3, "whole"])
def test_a_wrong_mode_is_told_the_right_ones(mode):
    with pytest.raises(ValueError, match="'full', 'same' or 'valid'"):
        sm.convolve(sm.arange(3), [1, 1], mode)
