"""Recursive and smoothing filters, and their design, against SciPy."""

import itertools

import numpy as np
import pytest
import scipy.signal

import smelta as sm
from signal_support import assert_close, check, noise
from smelta.scipy import signal
from support import nearest, random, supports

SOS = scipy.signal.butter(4, 0.1, output="sos")
# With its poles near 1, a state matters for thousands of samples.
SLOW = scipy.signal.butter(4, 0.001, output="sos")


@pytest.mark.kernels
@pytest.mark.parametrize("length", [1, 40, 700, 8300])
def test_sections_by_chunks_and_tiles(device, length):
    check(
        device, "sosfilt", SLOW, noise((2, length), "float32"), zi=noise((2, 2, 2)).astype("float32") * 1e-9, slack=100
    )


@pytest.mark.kernels
def test_complex_coefficients(device):
    x, zi = noise(300, "complex64"), noise(1, "complex64")
    check(device, "lfilter", np.array([1, 0.5j], "complex64"), np.array([2, 1.9j], "complex64"), x, zi=zi)


@pytest.mark.kernels
def test_more_delays_than_a_work_item_holds(device):
    a = np.r_[1, noise(70) / 100].astype("float32")
    check(device, "lfilter", noise(5, "float32"), a, noise((2, 90), "float32"), zi=noise((1, 70), "float32"))


def test_many_delays_go_from_launch_to_launch(device):
    a = np.r_[1, noise(70) / 100].astype("float32")
    check(device, "lfilter", noise(5, "float32"), a, noise(9000, "float32"), zi=noise(70, "float32"))


def test_a_row_of_more_tiles_than_a_group_has(device):
    check(device, "sosfilt", SLOW, noise(4_500_000, "float32"), slack=1000)


def test_a_nan_reaches_only_later_samples(device):
    x = noise((3, 60_000), "float32")
    x[0, 0], x[1, 33_333] = np.nan, np.nan
    check(device, "sosfilt", SOS, x)


def test_unstable_and_marginal_filters(device):
    x = np.zeros(100_000, "float32")
    x[-3000:] = 1
    check(device, "lfilter", [1.0], [1.0, -1.01], x)
    check(device, "lfilter", [1.0], [1.0, -1.0], noise(100_000, "float32"))


@pytest.mark.parametrize("cutoff", [0.2, 0.02, 0.004])
def test_clustered_poles_cost_no_more_digits_than_in_a_serial_loop(device, cutoff):
    if np.finfo(np.longdouble).eps > 1e-18:
        pytest.skip("the reference needs extended precision")
    (b, a), x = scipy.signal.butter(6, cutoff), noise(70_000, "float32")
    exact = scipy.signal.lfilter(b.astype(np.longdouble), a.astype(np.longdouble), x)
    serial = np.abs(scipy.signal.lfilter(b, a, x) - exact).max()
    error = np.abs(np.asarray(signal.lfilter(b, a, sm.asarray(x, device=device))) - exact).max()
    assert error <= (8 * serial if supports(device, "float64") else 2000 * serial + 1e-7)


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64", "complex64", "complex128"])
def test_lengths_axes_and_orders(dtype):
    rng = np.random.default_rng(1)
    sizes = [(1, 1), (1, 2), (4, 1), (3, 3), (2, 6), (40, 3), (40, 1), (18, 18), (36, 36)]
    for (taps, poles), shape in itertools.product(sizes, [(1,), (5,), (257,), (9, 3, 2), (9001,), (2, 20_000)]):
        b, a = noise(taps), np.r_[2, noise(poles - 1, seed=1) / poles]
        x, axis = (noise(shape, "c16" if "complex" in dtype else "f8") * 9).astype(dtype), rng.integers(len(shape))
        zi = noise([max(taps, poles) - 1 if nth == axis else length for nth, length in enumerate(shape)])
        check("cpu", "lfilter", b, a, x, axis, zi if zi.size else None)


@pytest.mark.parametrize("order", [1, 4, 7, 20])
def test_any_number_of_sections(order):
    sos = scipy.signal.butter(order, 0.3, output="sos")
    for shape, axis in [((300,), 0), ((4, 50, 3), 1), ((17, 300), -1), ((200_000,), 0)]:
        zi = noise([len(sos), *np.where(np.arange(len(shape)) == axis % len(shape), 2, shape)])
        check("cpu", "sosfilt", sos, noise(shape), axis, zi)
        check("cpu", "sosfilt", sos.astype("float32"), noise(shape, "complex64"), axis)


def test_operands_may_be_anywhere_and_pending(device):
    x = noise((700, 2), "float32")
    pending = (sm.asarray(x, device=device) * 2)[::-1]
    for sos in (
        SOS.tolist(),
        sm.asarray(SOS, device="cpu"),
        sm.asarray(SOS, nearest(device, "float64"), device=device),
    ):
        assert_close(signal.sosfilt(sos, pending, 0), scipy.signal.sosfilt(SOS, 2 * x[::-1], 0), device)
    assert signal.sosfilt(SOS, pending[:0], 0).shape == (0, 2)


def test_both_ways(device):
    check(device, "sosfiltfilt", SOS, noise((2, 700), "float32").round() + 5)


@pytest.mark.parametrize("padtype", ["odd", "even", "constant", None])
def test_both_ways_with_any_padding(padtype):
    for padlen, dtype in itertools.product([None, 0, 29], ["float64", "complex128"]):
        x = noise((30, 3), dtype)
        check("cpu", "filtfilt", *scipy.signal.butter(3, 0.3), x, 0, padtype, padlen)
        check("cpu", "filtfilt", [1.0, 2.0, 1.0], 4, x, 0, padtype, padlen)
        check("cpu", "sosfiltfilt", scipy.signal.butter(3, 0.3, output="sos"), x, 0, padtype, padlen)


def test_steady_states():
    for b, a in [scipy.signal.butter(4, 0.3), ([1, 2, 3], [2]), ([1j], [0, 2, 1])]:
        assert_close(signal.lfilter_zi(b, a), scipy.signal.lfilter_zi(b, a))
    assert_close(signal.sosfilt_zi(SOS), scipy.signal.sosfilt_zi(SOS))
    with pytest.raises(np.linalg.LinAlgError, match="no steady state"):
        signal.lfilter_zi([1], [1, -1])


@pytest.mark.parametrize("output", ["ba", "zpk", "sos"])
def test_butter(output):
    bands = [(0.2, "low"), (0.7, "low"), (0.3, "high"), ((0.1, 0.3), "band"), ((0.05, 0.8), "bp"), ((0.2, 0.5), "stop")]
    for order, (edges, kind), analog in itertools.product([1, 2, 3, 6, 9], bands, [False, True]):
        arguments = order, edges, kind, analog, output
        assert_close(signal.butter(*arguments), scipy.signal.butter(*arguments))
    sos = signal.butter(2, 100, fs=1000, output="sos")
    assert_close(scipy.signal.sosfilt(sos, noise(9)), scipy.signal.lfilter(*scipy.signal.butter(2, 0.2), noise(9)))


def test_firwin():
    for taps, cutoff, options in [
        (1, 0.5, {}),
        (10, 0.3, {"window": ("kaiser", 6)}),
        (11, 0.3, {"pass_zero": "highpass", "scale": False}),
        (40, [100, 200], {"pass_zero": False, "fs": 1000, "width": 50}),
        (41, [0.1, 0.2, 0.5, 0.6], {"window": ("chebwin", 60)}),
    ]:
        assert_close(signal.firwin(taps, cutoff, **options), scipy.signal.firwin(taps, cutoff, **options))


def test_smoothing(device):
    check(device, "savgol_filter", noise((3, 50), "float32"), 7, 2)
    check(device, "medfilt", random(50, "int16"), 5)
    check(device, "detrend", noise((3, 50), "float32"))
    check(device, "hilbert", noise((3, 50), "float32"))


@pytest.mark.parametrize("mode", ["interp", "mirror", "nearest", "wrap", "constant"])
def test_savgol(mode):
    for (width, degree), deriv in itertools.product([(1, 0), (4, 2), (5, 4), (11, 3)], [0, 1, 2, 5]):
        length = 11 if mode == "interp" else 4
        check("cpu", "savgol_filter", noise((length, 2)), width, degree, deriv, 0.5, 0, mode, 3.0, slack=100)
        for options in ({}, {"pos": 0, "use": "dot"}):
            arguments = width, degree, deriv, 0.5
            assert_close(signal.savgol_coeffs(*arguments, **options), scipy.signal.savgol_coeffs(*arguments, **options))


def test_medians_trends_and_analytic_signals():
    for dtype in ("uint8", "int32", "float32"):
        check("cpu", "medfilt", random((5, 6, 7), dtype), (3, 1, 5))
        check("cpu", "medfilt2d", random((9, 8), dtype))
        check("cpu", "detrend", random((20, 3), dtype), 0, bp=[12, 1, 5])
        check("cpu", "detrend", random((20, 3), dtype), type="constant")
    check("cpu", "detrend", random(20, "float16"))
    with pytest.warns(UserWarning, match="zero-padded"):
        check("cpu", "medfilt", noise(1), 3)
    for length, points in itertools.product([1, 2, 7, 8], [None, 5, 12]):
        check("cpu", "hilbert", noise((length, 2)), points, 0)


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: signal.lfilter([1], [0, 1], [1.0]), "must not be 0"),
        (lambda: signal.lfilter([], [1], [1.0]), "non-zero length"),
        (lambda: signal.lfilter([1], [1, 2], 1.0), "at least 1-D"),
        (lambda: signal.lfilter([1], [1, 2], [1.0], zi=[0, 0]), "shape for zi"),
        (lambda: signal.sosfilt(np.ones((2, 5)), [1.0]), "n_sections, 6"),
        (lambda: signal.sosfilt(2 * SOS, [1.0]), "all ones"),
        (lambda: signal.sosfilt(SOS, [1.0], zi=np.zeros((2, 4))), "zi shape"),
        (lambda: signal.sosfiltfilt(SOS, np.ones(15)), "padlen, which is 15"),
        (lambda: signal.butter(2, 1.0), "Nyquist"),
        (lambda: signal.butter(2, [0.3, 0.2], "band"), "less than its second"),
        (lambda: signal.butter(10**9, 0.5), "limit"),
        (lambda: signal.firwin(10**12, 0.5), "limit"),
        (lambda: signal.firwin(4, 0.5, pass_zero=False), "even number"),
        (lambda: signal.savgol_coeffs(10**12, 2), "limit"),
        (lambda: signal.savgol_filter(np.ones(3), 5, 2), "interp"),
        (lambda: signal.medfilt(np.ones(5), 2), "odd"),
    ],
)
def test_bad_arguments(call, text):
    with pytest.raises(ValueError, match=text):
        call()
