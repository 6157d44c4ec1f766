"""The numerical functions with all of NumPy's arguments, and with data on the host."""

import inspect

import numpy as np
import pytest

import smelta as sm
from support import Checks, assert_matches, calls, counting, nearest, require, whole
from test_numpy_functions import check

# They are written as in `test_numpy_functions`, and use its arrays.
CASES = {
    "host data": """
        xp.nanmean([1, np.nan, 4]); xp.nansum(range(4)); xp.nanmax(2.5); xp.nanargmax((1, 3)); xp.median([3, 1])
        xp.percentile([1, 2, 4], (10, 60)); xp.ptp(np.arange(4)); xp.average([1, 2], weights=w[:2]); xp.cov([1, 2, 4])
        xp.cov([[1, 2, 4]], v[:3]); xp.corrcoef([1, 2, 4], [2, 1, 0]); xp.gradient([1, 4, 9], w[:3].cumsum())
        xp.trapezoid([1, 2], v[:2]); xp.unwrap([0, 7.0]); xp.pad([[1]], 1); xp.diff([1, 4], append=v); xp.diag([1, 2])
        xp.histogram([1, 2, 2], weights=v[:3]); xp.bincount([]); xp.bincount([1, 1], w[:2]); xp.vander([1, 2])
        xp.trace([[1, 2], [3, 4]]); xp.einsum("i,i", [1, 2], v[:2]); xp.kron([1, 2], 3); xp.i0(2); xp.ediff1d([1, 5])
        xp.histogramdd([1, 2, 4], 2); xp.histogramdd([[1, 2, 4], v[:3]], 2); xp.cross([1, 0, 0], [0, 1, 0])
    """,
    "nan": """
        xp.nansum(n, 1, int); xp.nansum(n, 0, None, None, 1, 5, n > 0); xp.nansum(k, where=b); xp.nansum(b, where=b[0])
        xp.nanprod(n, initial=2, where=n < 1); (xp.nansum(m, 0, out=v), v); (xp.nancumsum(n[0], out=v[:6]), v)
        xp.nancumprod(n, 0, "f4"); xp.nanmin(n, 1, initial=9, where=n > 0); xp.nanmax(k, 0, initial=0, where=b)
        xp.nanmax(none, 0, initial=3); xp.nanmax(n, 1, initial=np.nan); (xp.nanargmax(m, 0, i), i); xp.nanargmin(k, 1)
        xp.nanargmax(n.T, 1, keepdims=True); xp.nanargmin(n[3]); xp.nanargmin(n * 2); xp.nanmean(n, 0, where=n[1] > 0)
        (xp.nanmean(m, 0, out=v), v); xp.nanvar(n, 1, correction=1); xp.nanvar(m, 0, mean=v[None]); xp.nanstd(k, 1)
        xp.nanstd(k, 1, "f4", where=f > -1); xp.nansum(n, keepdims=np._NoValue, where=np._NoValue); xp.nanvar(h)
        !xp.nanmin(n, where=n > 0); !xp.nanargmax(n[2]); !xp.nanargmax(n * 2, 1); !xp.nansum(n, where=n)
        !xp.nanvar(n, ddof=1, correction=1); !xp.nanmean(n, where=b)
    """,
    "quantiles": """
        (xp.median(m, 0, v, True), v); xp.nanmedian(n[[0, 0]], 1); xp.nanmedian(n[2]); xp.nanmedian(n.astype("f2"), 0)
        (xp.quantile(m, 0.3, 0, v), v); xp.percentile(m, 40, 1, None, True, "nearest", True); xp.quantile(i, [0, 1])
        xp.percentile(f, np.float32(30)); xp.percentile(f, [30]); xp.nanquantile(n[[0, 0]], [[0.2], [0.9]], 1)
        xp.nanpercentile(n.astype("f4"), 70, 0); xp.nanquantile(n, 1, 1); xp.nanquantile(none, 0.5, 0)
        xp.quantile(v, [0, 0.3, 1], method="inverted_cdf", weights=w); xp.quantile(m, [], 1)
        xp.percentile(k, [[0, 55]], 1, method="inverted_cdf", weights=[0, 1, 2, 0, 3, 1, 0], keepdims=True)
        xp.quantile(t, 0.5, (2, 1), method="inverted_cdf", weights=t[0].T ** 2)
        xp.quantile(n, 0.4, 1, method="inverted_cdf", weights=abs(m[:, :6]))
        xp.nanquantile(n, [0, 0.4, 1], 0, method="inverted_cdf", weights=abs(m[:, :6]))
        !xp.quantile(v, 0.5, weights=w); !xp.quantile(v, 0.5, method="inverted_cdf", weights=v)
        !xp.quantile(v, 0.5, method="inverted_cdf", weights=v * 0); !xp.nanpercentile(n, -1)
    """,
    "statistics": """
        (xp.ptp(m, 0, v), v); xp.average(z, 0, w[:4], True); xp.average(k, 1, range(7), keepdims=True)
        xp.average(m, (), returned=True); xp.cov(m, fweights=abs(i), ddof=0); xp.cov(z, aweights=w, bias=1)
        xp.cov(m.T, m[:1], False); xp.cov(f, dtype="f4"); xp.cov(one, ddof=0); xp.corrcoef(k, dtype="f4")
        xp.histogram_bin_edges(f, 3); xp.histogram_bin_edges(i, [1, 2]); xp.histogram_bin_edges(v, range=(0, 2))
        xp.histogram2d(f[0], f[1], 2, [(0, 1), (0, 1)]); xp.histogramdd(k.T, (2, [-90, 0, 90], 1, 2), density=True)
        !xp.cov(m, aweights=v); !xp.cov(m, ddof=0.5); !xp.histogram(v, 2.5); !xp.histogram(v, 2, (0, 1, 2))
    """,
    "calculus": """
        xp.ediff1d(m); xp.ediff1d(i, [7, 8], 0); xp.ediff1d(f, to_begin=v); xp.ediff1d(none, 1); xp.diff(a=v, n=2)
        xp.gradient(t, axis=(2, 0)); xp.gradient(z, w[0], axis=0); xp.gradient(f * 1e-25, 1e-25, edge_order=2)
        xp.gradient(v[:2]); xp.gradient(v[:2], w[:2]); xp.gradient(h); xp.trapezoid(m, dx=w[1:])
        xp.trapezoid(none, axis=0)
        xp.trapezoid(t, v[:4], axis=1); xp.unwrap(k, period=7, axis=0); xp.unwrap(i, period=4.0); xp.unwrap(f * 9, 5)
        xp.unwrap(none, axis=0); xp.interp(x=v, xp=[0, 1], fp=[1, 3], right=w[0]); xp.convolve(a=v, v=w, mode=1)
        !xp.ediff1d(i, 0.5); !xp.ediff1d(u, -1); !xp.ediff1d(b); !xp.gradient(m, axis=(0, -2))
        !xp.gradient(v, edge_order=3); !xp.trapezoid(m, v[:4])
    """,
    "polynomials": """
        xp.polyval(m, v); xp.polyval([], v); xp.polyval(z[0], 2); xp.polyfit(v, w, 2, full=True)
        xp.polyfit(v[:2], w[:2], 1, full=True); xp.polyfit(v, m.T, 1, None, True, w); xp.polyfit(v, w, 1, cov=True)
        xp.polyfit(v, m.T, 2, w=w, cov="unscaled"); xp.polyfit(v, m.T, 1, cov=True); xp.polyfit(v, z[0], 1.0)
        xp.polyfit(v, w, 1, cov="unscaled"); xp.vander(z[0], 6); xp.vander(b[0], 2); xp.vander(v[:0], 3)
        !xp.polyfit(v[:2], w[:2], 1, cov=True); !xp.polyfit(v, w, -1); !xp.polyfit(v, w, 1, w=m); !xp.vander(m)
    """,
    "matrices": """
        xp.diag_indices_from(s); xp.diag_indices(2, 3); xp.tril_indices_from(m, 1); xp.triu_indices_from(m.T, -2)
        xp.tril_indices(0); xp.triu_indices(3, 5); xp.tril_indices(3, 9, 2); xp.mask_indices(3, xp.triu, 1)
        xp.tri(2, dtype=bool); xp.tri(-1); xp.diag(v[:0], 2); xp.diagflat(2, -1); (xp.trace(t, 0, 1, 2, out=v[:3]), v)
        xp.kron(t, m); xp.kron(one, one); xp.kron(none, v); xp.cross(t[:, :, :3], m[:3, :4], 2, 0, 1)
        (xp.fill_diagonal(m.T, range(5), True), m); (xp.fill_diagonal(m.T[:, :2], v, wrap=True), m)
        (xp.fill_diagonal(m.T[:, :1], 2, True), m); (xp.fill_diagonal(s, []), s); (xp.fill_diagonal(s, s[::-1]), s)
        xp.einsum("ij,j", k, k[0], dtype="i4"); xp.einsum("i->", v, dtype="f4", casting="same_kind")
        (xp.einsum("ii->i", s, out=v[:4]), v); xp.einsum("", one); xp.einsum("i,i,i,i", v, w, v, i)
        !xp.einsum("i", v, casting="rough")
        !xp.diag_indices_from(m); !xp.tril_indices_from(v); !xp.einsum("i->", v, dtype="f4"); !xp.trace(v)
        !xp.einsum("i...j...", t); !xp.einsum(v, [-1])
    """,
    "padding": """
        xp.pad(array=v, pad_width=i[:1]); xp.pad(u, 1, constant_values=np.int64(-1))
        xp.pad(m, 1, constant_values=v[:2])
        xp.pad(z, 1, constant_values=1j); xp.pad(b, 1, constant_values=2)
        xp.pad(f, (0, 3), "linear_ramp", end_values=2)
        xp.pad(k, 7, "linear_ramp", end_values=((1, -9), (50, 3))); xp.pad(z, 2, "linear_ramp"); xp.pad(z, 1, "mean")
        xp.pad(i, 2, "median", stat_length=2.6); xp.pad(u, 9, "reflect", reflect_type="odd"); xp.pad(b, 1, "maximum")
        xp.pad(v, 1, "mean", stat_length=None)
        !xp.pad(v, 1, "maximum", stat_length=0); !xp.pad(none, 1, "mean"); !xp.pad(v, 1, constant_values=(1, 2, 3))
    """,
    "windows": """
        xp.kaiser(6, 4); xp.kaiser(7, -30); xp.kaiser(1, 2); xp.kaiser(0, 2); xp.kaiser(M=2, beta=0); xp.hanning(4.0)
        xp.i0(m); xp.i0(i); xp.i0(h); xp.i0(odd)
        !xp.i0(z)
    """,
}

NAMES = """average bartlett bincount blackman convolve corrcoef correlate cov cross diag diag_indices diag_indices_from
    diagflat diff ediff1d fill_diagonal gradient hamming hanning histogram histogram2d histogram_bin_edges histogramdd
    i0 identity interp kaiser kron mask_indices median nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian
    nanmin nanpercentile nanprod nanquantile nanstd nansum nanvar pad percentile polyfit polyval ptp quantile trace
    trapezoid tri tril_indices tril_indices_from triu_indices triu_indices_from unwrap vander""".split()


@pytest.mark.parametrize("group", CASES)
def test_agrees_with_numpy(device, group):
    """The functions are the same compositions everywhere, so OpenCL for a CPU, which builds slowly, runs only a few."""
    require(device, "float64")
    check(calls(CASES[group])[:: 1 if device == "cpu" or device.is_gpu else 45], device)


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="older signatures differ")
def test_the_signatures_are_numpys():
    for name in NAMES:
        ours = {**inspect.signature(getattr(sm, name)).parameters}
        ours.pop("device", None)
        theirs = inspect.signature(getattr(np, name)).parameters
        assert [(key, one.kind) for key, one in ours.items()] == [(key, one.kind) for key, one in theirs.items()]
        for key, one in theirs.items():
            assert one.default in (np._NoValue, float) or ours[key].default == one.default, (name, key)


def test_an_out_of_wider_floats_is_what_adds_up():
    x, out = sm.asarray([[2**24, 0], [0, 1]], "float32", device="cpu"), sm.zeros((), "float64", device="cpu")
    for total in (sm.nansum, sm.trace, lambda x, out: sm.einsum("ij->", x, out=out)):
        assert total(x, out=out).item() == 2**24 + 1


def test_einsum_casts_to_its_out_if_told():
    x = sm.asarray([1.5, 2.0], device="cpu")
    assert sm.einsum("i,i->i", x, x, out=sm.zeros(2, int, device="cpu"), casting="unsafe").tolist() == [2, 4]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_i0_over_its_whole_range(dtype):
    host = np.linspace(-1, 1, 4001, dtype=dtype) ** 3 * (88 if dtype == "float32" else 700)
    assert_matches(sm.i0(sm.asarray(host, device="cpu")), np.i0(host.astype(float)).astype(dtype), ulps=16)


def test_what_a_gpu_does_in_its_own_way(device):
    host = whole((4, 5), "float32")
    host[[0, 0, 1], [0, 3, 2]] = np.nan
    x, real = sm.asarray(host, device=device), nearest(device, "float64")
    with Checks() as compare:
        compare(sm.vander(x[3], 11), np.vander(host[3], 11).astype(real))
        compare(sm.nanquantile(x, 0.3, 1), np.nanquantile(host, 0.3, 1), ulps=8, floor=1)
        compare(sm.nanmedian(x, 1), np.nanmedian(host, 1))
        compare(sm.nanargmax(x, 1), np.nanargmax(host, 1))
        for name, arguments in [("tril_indices", (5, -2, 4)), ("triu_indices", (5, 1, 3))]:
            compare(sm.stack(getattr(sm, name)(*arguments, device=device)), getattr(np, name)(*arguments))


@pytest.mark.lazy
def test_vander_is_one_formula(device):
    if device == "cpu":
        pytest.skip("it takes running products, as NumPy does")
    x = sm.asarray(np.linspace(-1, 1, 300, dtype="float32"), device=device)
    with counting(device) as counts:
        sm.eval(sm.vander(x))
    assert counts.launches == 1


@pytest.mark.lazy
def test_the_indices_of_a_triangle_need_no_count_or_check(device):
    x = sm.asarray(whole((200, 200), "int32"), device=device)
    with counting(device) as counts:
        upper = x[sm.triu_indices_from(x, 1)]
    assert counts.launches == 0
    assert upper.shape == (19900,)
