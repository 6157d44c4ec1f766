"""The names of SciPy's modules that Smelta lacks, and the arguments that no device can take, go to SciPy."""

import pickle

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
import scipy.special

import smelta as sm
from smelta.scipy import ndimage, signal, special
from support import run_python

IMAGE = np.arange(20, dtype=np.float32).reshape(4, 5) % 7


def test_results_come_back_to_the_device(device):
    peaks, properties = signal.find_peaks(sm.asarray(IMAGE.ravel(), device=device), height=1)
    assert peaks.device == properties["peak_heights"].device == device
    assert (peaks.tolist(), properties["peak_heights"].tolist()) == ([6, 13], [6, 6])


def test_what_scipy_makes_of_host_data_stays_there():
    sos = signal.ellip(4, 1, 40, 0.2, output="sos")
    assert type(sos) is np.ndarray and np.array_equal(sos, scipy.signal.ellip(4, 1, 40, 0.2, output="sos"))
    assert np.array_equal(signal.windows.dpss(8, 2), scipy.signal.windows.dpss(8, 2))


def test_outputs_are_written_back(device):
    x, expected = sm.asarray(IMAGE, device=device), scipy.ndimage.generic_filter(IMAGE, np.ptp, 3).tolist()
    by_name, by_place = sm.zeros_like(x), sm.zeros_like(x)
    assert ndimage.generic_filter(x, np.ptp, 3, output=by_name) is by_name
    ndimage.generic_filter(x, np.ptp, 3, None, by_place)
    assert by_name.tolist() == by_place.tolist() == expected

    distances, indices = sm.zeros_like(x, dtype=sm.uint32), sm.asarray(np.indices((4, 5), "int32"), device=device)
    ndimage.distance_transform_bf(x, "taxicab", None, True, True, distances, indices=indices)
    expected = scipy.ndimage.distance_transform_bf(IMAGE, "taxicab", None, True, True)
    assert [distances.tolist(), indices.tolist()] == [each.tolist() for each in expected]

    special.struve(x, x, out=by_name)
    special.struve(x, x, by_place)
    assert by_name.tolist() == by_place.tolist() == scipy.special.struve(IMAGE, IMAGE).tolist()


def test_arguments_that_no_device_can_hold(device):
    sos, x = signal.butter(2, 0.2, output="sos"), IMAGE.astype(np.longdouble)
    filtered = signal.sosfilt(sos, x)
    assert filtered.dtype == np.longdouble and np.array_equal(filtered, scipy.signal.sosfilt(sos, x))
    result = signal.filtfilt([1, 1], [2, 1], sm.asarray(IMAGE, device=device), method="gust")
    assert result.device == device
    np.testing.assert_allclose(result, scipy.signal.filtfilt([1, 1], [2, 1], IMAGE, method="gust"), atol=1e-5)


@pytest.mark.parametrize("function", [special.cosm1, scipy.special.exp10, signal.square])
def test_the_warning_names_scipy(function):
    with pytest.warns(RuntimeWarning, match="so SciPy ran it"):
        function(sm.zeros(1 << 20, device="cpu"))


def test_names_are_listed_and_imported():
    namespace = {}
    exec("from smelta.scipy.signal import *\nfrom smelta.scipy.signal.windows import dpss", namespace)
    assert set(scipy.signal.__all__) <= namespace.keys() and namespace["windows"] is signal.windows
    for ours, theirs in [(ndimage, scipy.ndimage), (signal, scipy.signal), (special, scipy.special)]:
        assert set(theirs.__all__) <= set(dir(ours)) and not hasattr(ours, "nothing")
    assert pickle.loads(pickle.dumps(signal.find_peaks)) is signal.find_peaks
    with pytest.raises(ImportError):
        exec("import smelta.scipy.stats")


def test_scipy_is_neither_imported_nor_needed():
    code = """
import sys
from smelta.scipy import ndimage, signal, special
assert "scipy" not in sys.modules
sys.modules["scipy"] = None
from smelta.scipy.signal import *
assert "windows" in dir(signal) and "ellip" not in dir(signal)
try:
    signal.ellip
except AttributeError as error:
    print(error)
"""
    assert "SciPy, which has those it lacks, isn't installed" in run_python(code)
