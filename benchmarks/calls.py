"""A call of each public function, and the everyday uses of an array, for `breadth.py` to time.

They are Python source, in which `np` is the library and `rng` one of its generators. The other names are those of
`inputs`. A statement, as against an expression, writes to `w` or `c`.
"""

import math
from typing import Any

import numpy as np


def inputs(n: int) -> dict[str, Any]:
    """Arrays of about `n` elements, and some lengths."""
    rng, side = np.random.default_rng(0), math.isqrt(n)
    x, y = rng.uniform(0.1, 0.9, (2, n))
    a, b = rng.uniform(0.1, 0.9, (2, side, side))
    return {
        "n": n, "side": side, "x": x, "y": y, "w": x.copy(), "a": a, "b": b, "c": a.copy(),
        "z": x + 1j * y, "m": x > 0.5, "i": rng.integers(0, n, n), "k": rng.integers(1, 10, n),
        "v": x[:side].copy(), "few": np.sort(y[:7]), "rising": np.sort(x), "triples": rng.random((n // 3, 3)),
        "ranks": a.argsort(), "definite": a @ a.T + side * np.eye(side), "cube": rng.random((2, side // 2, side)),
    }  # fmt: skip


def each(template: str, names: str) -> list[str]:
    return [template.format(name) for name in names.split()]


def lines(text: str) -> list[str]:
    return [call.strip() for line in text.splitlines() for call in line.split(";") if call.strip()]


SYNTAX = lines("""
    x[3]; a[2, 3]; x[3] * y[4] + 1; float(x[3]); bool(x[3] < y[3]); i[3] >> 1 & 7; np.sqrt(x[3]); z[3] * z[4]
    x[1:-1]; a[2]; a[:, 2]; a.T; x.shape; len(x); x.copy(); x.astype("float32"); x.tolist(); x.reshape(-1, 2)
    x[i]; x[m]; a[ranks[0]]; a[ranks[0], ranks[1]]; w[3] = 1.5; c[2, 3] += 1; w[1:] = y[1:]; w[:] = 0.5; c[:, 2] = v
    w[m] = 0.5; w[i] = y; w *= 1.0; w[1:] += 0 * y[1:]; x + y; 2 * x + 1; x[1:] - x[:-1]; a + v; a + b.T; x < 0.5
    x ** 2; x ** 1.5; k + 1; k // 7; k % 7; k * x; z * z; z / z; z ** 2; z ** 1.5; abs(z); x @ y; a @ v; v @ a; a @ b
    x.sum(); a.sum(0); a.sum(1); triples.sum(1); triples.max(1); triples.argmax(1); (x * y).sum(); m.sum()
""")

ELEMENT_WISE = [
    *each("np.{}(x)", """
        abs absolute acos arccos arcsin arcsinh arctan arctanh asin asinh atan atanh cbrt ceil cos cosh deg2rad degrees
        exp exp2 expm1 fabs fix floor isfinite isinf isnan isneginf isposinf log log10 log1p log2 modf nan_to_num
        negative positive rad2deg radians reciprocal rint round around sign signbit sin sinc sinh sqrt square tan tanh
        trunc"""),
    *each("np.{}(x, y)", """
        add allclose arctan2 array_equal atan2 copysign divide divmod equal float_power floor_divide fmax fmin fmod
        greater greater_equal heaviside hypot isclose less less_equal logaddexp logaddexp2 maximum minimum mod multiply
        nextafter not_equal pow power remainder subtract true_divide"""),
    *each("np.{}(x + 1)", "acosh arccosh"),
    *each("np.{}(z)", "angle conj conjugate imag iscomplex iscomplexobj isreal isrealobj real"),
    *each("np.{}(i)", "bitwise_invert bitwise_not invert"),
    *each("np.{}(i, k)", """
        bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor left_shift right_shift"""),
    *each("np.{}(m, m)", "logical_and logical_or logical_xor"),
    *lines("""
        np.logical_not(m); np.where(m, x, y); np.clip(x, 0.3, 0.6); np.select([m], [x], 0.0); np.astype(k, np.float64)
        np.polyval(few, x); np.interp(x, few, few); np.i0(x)
    """),
    *lines("""
        np.gcd(i, k); np.lcm(i, k); np.frexp(x); np.ldexp(x, k); np.spacing(x); np.bitwise_count(i); np.packbits(m)
        np.unpackbits(i.astype("uint8")); np.choose(m, [x, y]); np.piecewise(x, [m], [np.sqrt, 0]); np.round(x, 2)
        np.real_if_close(z); np.array_equiv(x, y); z < z[::-1]; np.maximum(z, z[::-1])
    """),
]  # fmt: skip

REDUCTIONS = [
    *each("np.{}(x)", """
        amax amin argmax argmin average cumsum cumulative_sum diff gradient max mean median min nanargmax nanargmin
        nancumsum nanmax nanmean nanmedian nanmin nanstd nansum nanvar ptp std sum trapezoid unwrap var"""),
    *each("np.{}(k)", "bincount cumprod cumulative_prod nancumprod nanprod prod"),
    *each("np.{}(m)", "all any count_nonzero"),
    *each("np.{}(x, 0.3)", "nanpercentile nanquantile percentile quantile"),
    *each("np.{}(x, few)", "convolve correlate"),
    *lines("""
        np.histogram(x, 20); np.histogram2d(x, y); np.histogramdd(triples); np.cov(x, y); np.corrcoef(x, y)
        np.polyfit(x, y, 2); np.ediff1d(x); np.histogram_bin_edges(x); np.average(x, weights=y)
        np.quantile(x, 0.3, method="inverted_cdf", weights=y)
    """),
]  # fmt: skip

SORTING = [
    *each("np.{}(x)", "argsort sort"),
    *each("np.{}(i)", "unique unique_all unique_counts unique_inverse unique_values"),
    *each("np.{}(m)", "argwhere flatnonzero nonzero"),
    *each("np.{}(i, k)", "intersect1d isin setdiff1d union1d"),
    *lines("""
        np.partition(x, 9); np.argpartition(x, 9); np.lexsort((x, k)); np.searchsorted(rising, x); np.digitize(x, few)
        np.take(x, i); np.take_along_axis(a, ranks, 1); np.compress(m, x); np.extract(m, x); np.trim_zeros(x)
        np.put(w, i, y); np.put_along_axis(c, ranks, b, 1); np.copyto(w, y); np.fill_diagonal(c, 1.0)
        np.unravel_index(i, (n, 2)); np.ravel_multi_index((i, k), (n, 10))
    """),
    *lines("""
        np.setxor1d(i, k); np.intersect1d(i, k, return_indices=True); np.sort_complex(z); np.max(z)
        np.place(w, m, y); np.putmask(w, m, y); np.delete(x, i[:9]); np.insert(x, i[:9], 1.0)
    """),
]

SHAPES = [
    *each("np.{}(a)", """
        asanyarray asfortranarray
        array asarray ascontiguousarray atleast_1d atleast_2d atleast_3d copy diag diagonal empty_like flip fliplr
        flipud from_dlpack isscalar matrix_transpose ndim ones_like ravel rot90 shape size squeeze trace transpose tril
        triu unstack zeros_like"""),
    *each("np.{}([x, y])", "block column_stack concat concatenate dstack hstack stack vstack"),
    *each("np.{}(cube, 2)", "array_split dsplit expand_dims repeat roll split tile vsplit"),
    *each("np.{}(n)", "arange bartlett blackman empty hamming hanning ones zeros"),
    *each("np.{}(side)", "diag_indices eye identity tri tril_indices triu_indices"),
    *each("np.{}(a)", "diag_indices_from tril_indices_from triu_indices_from"),
    *lines("np.kaiser(n, 8.6); np.mask_indices(side, np.triu)"),
    *each("np.{}(1, 2, n)", "geomspace linspace logspace"),
    *each("np.{}(a, 0, 1)", "moveaxis swapaxes"),
    *lines("""
        np.append(x, y); np.delete(x, 3); np.insert(x, 3, 1.0); np.pad(a, 1); np.hsplit(x, 2); np.reshape(x, (-1, 2))
        np.permute_dims(a, (1, 0)); np.broadcast_to(v, a.shape); np.broadcast_arrays(a, v); np.full(n, 1.5)
        np.full_like(x, 1.5); np.indices((side, side)); np.meshgrid(v, v); np.ix_(i, k); np.diagflat(v)
        np.vander(v); np.array([1.0, 2.0, 3.0]); np.result_type(x, k)
    """),
    *lines("""
        np.resize(v, n); np.rollaxis(cube, 2); np.fromfunction(np.add, a.shape); np.mask_indices(side, np.triu)
        np.apply_along_axis(np.sum, 1, a); np.apply_over_axes(np.sum, cube, [0, 2]); np.linspace(v, 2, side)
        np.row_stack([x, y])
    """),
]  # fmt: skip

PRODUCTS = [
    *each("np.{}(x, y)", "dot inner vdot vecdot linalg.vecdot"),
    *each("np.{}(a, b)", "matmul tensordot linalg.matmul linalg.tensordot"),
    *each("np.{}(v, v)", "kron outer linalg.outer"),
    *each("np.{}(triples, triples)", "cross linalg.cross"),
    *each("np.linalg.{}(a)", "diagonal matrix_norm matrix_transpose norm trace vector_norm"),
    *lines("""
        np.matvec(a, v); np.vecmat(v, a); np.einsum("ij,j->i", a, v); np.linalg.multi_dot([a, b, v])
        np.linalg.matrix_power(a, 3)
    """),
]

FACTORISATIONS = [
    *each("np.linalg.{}(definite)", """
        cholesky cond det eig eigh eigvals eigvalsh inv matrix_rank pinv qr slogdet svd svdvals"""),
    *each("np.linalg.{}(definite, v)", "lstsq solve tensorsolve"),
    "np.linalg.tensorinv(definite, 1)",
]  # fmt: skip

TRANSFORMS = [
    *each("np.fft.{}(x)", "fftshift ifftshift ihfft rfft"),
    *each("np.fft.{}(z)", "fft ifft"),
    *each("np.fft.{}(z[: n // 2 + 1])", "hfft irfft"),
    *each("np.fft.{}(a)", "fft2 fftn ifft2 ifftn rfft2 rfftn"),
    *each("np.fft.{}(a[:, : side // 2 + 1])", "irfft2 irfftn"),
    *each("np.fft.{}(n)", "fftfreq rfftfreq"),
]

RANDOM = [
    *each("rng.{}(size=n)", """
        exponential laplace lognormal normal poisson random standard_exponential standard_normal uniform"""),
    *each("rng.{}(5, size=n)", "chisquare choice gamma integers standard_gamma standard_t"),
    *each("rng.{}(size=n)", "gumbel logistic rayleigh standard_cauchy"),
    *each("rng.{}(2.5, n)", "pareto power weibull zipf"),
    *each("rng.{}(0.3, n)", "geometric logseries standard_gamma"),
    *each("rng.{}(3, 4, n)", "f noncentral_chisquare vonmises wald"),
    *lines("""
        rng.poisson(50, n); rng.binomial(500, 0.3, n); rng.negative_binomial(3, 0.3, n); rng.noncentral_f(3, 4, 2, n)
        rng.triangular(0, 1, 3, n); rng.hypergeometric(30, 50, 20, n); rng.multinomial(50, [0.25] * 4, n // 4)
        rng.multivariate_hypergeometric([30, 20, 10, 40], 50, n // 4); rng.permuted(a, axis=1); rng.bytes(8 * n)
        rng.spawn(4)
    """),
    *lines("""
        rng.random(); rng.normal(); rng.integers(10); rng.beta(2, 3, n); rng.binomial(20, 0.3, n); rng.permutation(n)
        rng.shuffle(w); rng.dirichlet([1, 2], n // 2); rng.multivariate_normal([0, 1], [[2, 1], [1, 2]], n // 2)
    """),
]  # fmt: skip

GROUPS = {
    "syntax": SYNTAX,
    "element-wise": ELEMENT_WISE,
    "reductions": REDUCTIONS,
    "sorting": SORTING,
    "shapes": SHAPES,
    "products": PRODUCTS,
    "factorisations": FACTORISATIONS,
    "transforms": TRANSFORMS,
    "random": RANDOM,
}
