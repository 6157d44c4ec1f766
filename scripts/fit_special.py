"""Writes the Chebyshev series that `smelta::special` evaluates. It needs mpmath.

python scripts/fit_special.py > crates/smelta/src/special/coefficients.rs
"""

from collections.abc import Callable
from typing import Any

import mpmath as mp  # type: ignore[import-untyped, import-not-found, unused-ignore]

Function = Callable[..., Any]

mp.mp.dps = 120
NODES = 64
DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)
FITS: list[str] = []


def fit(name: str, low: float, high: float, meaning: str, function: Function, tolerance: float = 2.0**-56) -> None:
    """Interpolates at Chebyshev's nodes, and drops the last terms that are below a part of the least value."""
    angles = [mp.pi * (2 * nth + 1) / (2 * NODES) for nth in range(NODES)]
    values = [function(mp.mpf(low) + (mp.mpf(high) - low) * (mp.cos(angle) + 1) / 2) for angle in angles]
    terms = [mp.fdot(values, [mp.cos(k * angle) for angle in angles]) * (2 if k else 1) / NODES for k in range(NODES)]
    while abs(terms[-1]) < tolerance * abs(terms[0]):
        terms.pop()
    assert len(terms) < NODES - 16, name
    numbers = [f"{float(term):.{max(2, 17 + int(mp.log10(abs(term / terms[0]))))}e}" for term in terms]
    numbers = [f"{float(number)!r}," for number in numbers]
    lines = [" ".join(numbers[start : start + 4]) for start in range(0, len(numbers), 4)]
    body = "".join(f"    {line}\n" for line in lines)
    interval = [float(low), float(high)]
    FITS.append(f"/// {meaning}\npub const {name}: Fit = Fit {{ interval: {interval}, terms: &[\n{body}] }};")


def of_square(function: Function) -> Function:
    return lambda square: function(mp.sqrt(square))


def of_inverse_square(function: Function) -> Function:
    return lambda square: function(1 / mp.sqrt(square))


def stirling(x: Any) -> Any:
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def scaled_erfc(t: Any) -> Any:
    x = 3.75 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)


def inverse_erfc(v: Any) -> Any:
    """`erfcinv(exp(-v))`."""
    return mp.findroot(lambda x: mp.log(mp.erfc(x)) + v, 0.9 * mp.sqrt(v))


def inverse_erf_ratio(w: Any) -> Any:
    """`erfinv(y) / y`, where `1 - y² = exp(-w)`."""
    y = mp.sqrt(-mp.expm1(-w))
    return inverse_erfc(w + mp.log1p(y)) / y


def temme(order: int) -> Function:
    def term(eta: Any) -> Any:
        m = -mp.lambertw(-mp.exp(-1 - eta**2 / 2), 0 if eta < 0 else -1).real - 1
        return [
            1 / m - 1 / eta,
            1 / eta**3 - 1 / m**3 - 1 / m**2 - 1 / (12 * m),
            -3 / eta**5 + 3 / m**5 + 5 / m**4 + 25 / (12 * m**3) + 1 / (12 * m**2) + 1 / (288 * m),
        ][order]

    return term


def hankel(order: int) -> Function:
    """`P + iQ`, the slowly varying factor of Hankel's function."""
    phase = mp.pi * (2 * order + 1) / 4
    return lambda x: mp.hankel1(order, x) * mp.sqrt(mp.pi * x / 2) * mp.expj(phase - x)


fit("RECIPROCAL_GAMMA", 0, 1, "`(1 / Γ(1 + x) − 1) / x`.", lambda x: (mp.rgamma(1 + x) - 1) / x)
fit(
    "STIRLING",
    0,
    0.01,
    "`x` times what Stirling's formula lacks of `ln Γ(x)`, in `1 / x²`.",
    of_inverse_square(stirling),
)
fit("DIGAMMA_NEAR", 1, 2, "`ψ(x)` over the distance from its root.", lambda x: mp.digamma(x) / (x - DIGAMMA_ROOT))
fit(
    "DIGAMMA_FAR",
    0,
    0.01,
    "`x² (ln x − 1 / 2x − ψ(x))`, in `1 / x²`.",
    of_inverse_square(lambda x: x * x * (mp.log(x) - 0.5 / x - mp.digamma(x))),
)
for k in range(3):
    fit(
        f"TEMME_{k}",
        -0.4,
        0.4,
        f"The coefficient of `1 / a^{k}` in Temme's expansion, in `η`.",
        temme(k),
        2.0**-56 * 1e5**k,
    )
fit("ERFCX", -1, 1, "`(1 + 2x) erfcx(x)`, in `(x − 3.75) / (x + 3.75)`.", scaled_erfc)
fit("ERFINV_NEAR", 0, 6, "`erfinv(y) / y`, in `w = −ln(1 − y²)`.", inverse_erf_ratio)
fit(
    "ERFINV_FAR",
    0.1875,
    0.625,
    "`erfcinv(y) / √v`, in `1 / ∜v`, where `v = −ln y`.",
    lambda u: inverse_erfc(u**-4) * u**2,
)
fit("J0_NEAR", 0, 25, "`(J₀(x) − 1) / x²`, in `x²`.", of_square(lambda x: (mp.j0(x) - 1) / x**2))
fit("J1_NEAR", 0, 25, "`J₁(x) / x`, in `x²`.", of_square(lambda x: mp.j1(x) / x))
fit(
    "Y0_NEAR",
    0,
    25,
    "`Y₀(x) − (2 / π) J₀(x) ln x`, in `x²`.",
    of_square(lambda x: mp.bessely(0, x) - 2 / mp.pi * mp.j0(x) * mp.log(x)),
)
fit(
    "Y1_NEAR",
    0,
    25,
    "`(Y₁(x) − (2 / π) (J₁(x) ln x − 1 / x)) / x`, in `x²`.",
    of_square(lambda x: (mp.bessely(1, x) - 2 / mp.pi * (mp.j1(x) * mp.log(x) - 1 / x)) / x),
)
fit(
    "K0_NEAR",
    0,
    1,
    "`K₀(x) + I₀(x) ln x`, in `x²`.",
    of_square(lambda x: mp.besselk(0, x) + mp.besseli(0, x) * mp.log(x)),
)
fit(
    "K1_NEAR",
    0,
    1,
    "`(K₁(x) − I₁(x) ln x − 1 / x) / x`, in `x²`.",
    of_square(lambda x: (mp.besselk(1, x) - mp.besseli(1, x) * mp.log(x) - 1 / x) / x),
)
for n in range(2):
    fit(
        f"P{n}",
        0,
        0.04,
        f"Hankel's `P(x)` of order {n}, in `1 / x²`.",
        of_inverse_square(lambda x, n=n: hankel(n)(x).real),
    )
    fit(
        f"Q{n}",
        0,
        0.04,
        f"Hankel's `x Q(x)` of order {n}, in `1 / x²`.",
        of_inverse_square(lambda x, n=n: x * hankel(n)(x).imag),
        2.0**-52,
    )
    fit(
        f"K{n}_FAR",
        0,
        1,
        f"`K(x) eˣ √x` of order {n}, in `1 / √x`.",
        lambda u, n=n: mp.besselk(n, u**-2) * mp.exp(u**-2) / u,
    )

print("//! Chebyshev series, which `scripts/fit_special.py` writes.\n\nuse super::fit::Fit;\n")
print("/// The positive root of `ψ`, and what float32 and float64 each lack of it.")
with mp.workprec(24):
    single = +DIGAMMA_ROOT
parts = [float(DIGAMMA_ROOT), float(DIGAMMA_ROOT - single), float(DIGAMMA_ROOT - float(DIGAMMA_ROOT))]
print(f"pub const DIGAMMA_ROOT: [f64; 3] = {parts};\n")
print("\n\n".join(FITS))
