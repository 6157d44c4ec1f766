"""Array code as a NumPy user would write it, for any library `xp` that has NumPy's names."""

from collections.abc import Callable
from typing import Any

RATE, VOLATILITY = 0.02, 0.3
# Abramowitz and Stegun's 26.2.17, from the highest power down.
COEFFICIENTS = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153]


def normal_cdf(xp: Any, d: Any) -> Any:
    t = 1 / (1 + 0.2316419 * abs(d))
    series = COEFFICIENTS[0] * t
    for coefficient in COEFFICIENTS[1:]:
        series = (series + coefficient) * t
    tail = 0.3989422804 * xp.exp(-0.5 * d * d) * series
    return xp.where(d > 0, 1 - tail, tail)


def black_scholes(xp: Any, spot: Any, strike: Any, years: Any) -> tuple[Any, Any]:
    """The prices of calls and puts."""
    deviation = VOLATILITY * xp.sqrt(years)
    d = (xp.log(spot / strike) + (RATE + VOLATILITY**2 / 2) * years) / deviation
    delta, exercised = normal_cdf(xp, d), normal_cdf(xp, d - deviation)
    present = strike * xp.exp(-RATE * years)
    return spot * delta - present * exercised, present * (1 - exercised) - spot * (1 - delta)


def softmax(axis: int) -> Callable[[Any, Any], Any]:
    def along(xp: Any, x: Any) -> Any:
        weights = xp.exp(x - xp.max(x, axis=axis, keepdims=True))
        return weights / xp.sum(weights, axis=axis, keepdims=True)

    return along


def standardize(axis: int) -> Callable[[Any, Any], Any]:
    def along(xp: Any, x: Any) -> Any:
        deviations = x - xp.mean(x, axis=axis, keepdims=True)
        variance = xp.mean(deviations * deviations, axis=axis, keepdims=True)
        return deviations / xp.sqrt(variance)

    return along


def stencil(xp: Any, grid: Any) -> Any:
    """The mean of each inner point and its four neighbours."""
    inner, before, after = slice(1, -1), slice(-2), slice(2, None)
    places = [(before, inner), (after, inner), (inner, before), (inner, after)]
    return sum((grid[place] for place in places), grid[inner, inner]) * 0.2


def periodic_stencil(xp: Any, grid: Any) -> Any:
    """The same where the grid wraps around."""
    return sum((xp.roll(grid, shift, axis) for axis in (0, 1) for shift in (-1, 1)), grid) * 0.2


def distances(xp: Any, points: Any, others: Any) -> Any:
    offsets = points[:, None] - others
    return xp.sqrt(xp.sum(offsets * offsets, axis=-1))


def nearest_centre(xp: Any, points: Any, centres: Any) -> Any:
    offsets = points[:, None] - centres
    return xp.argmin(xp.sum(offsets * offsets, axis=-1), axis=-1)


def small_chain(xp: Any, x: Any, y: Any) -> Any:
    """A hundred operations, whose cost on small arrays is all overhead."""
    for _ in range(25):
        x = 0.5 * xp.sin(x) + y - 0.25
    return x


def added_at(bins: int) -> Callable[..., Any]:
    def totals(xp: Any, at: Any, x: Any) -> Any:
        result = xp.zeros_like(x[:1], shape=bins)
        xp.add.at(result, at, x)
        return result

    return totals
