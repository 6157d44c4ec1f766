"""NumPy's older generator."""

from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from .._smelta import Array, Device
from ._bits import ALGORITHM, BitGenerator, Seed, Size, key_of
from ._generator import Generator, Values


class RandomState(Generator):
    """A generator that also has the names of NumPy's older one."""

    def __init__(self, seed: "BitGenerator | Seed" = None, *, device: Device | str | None = None) -> None:
        super().__init__(seed, device=device)

    def seed(self, seed: Seed = None) -> None:
        """Starts again from a seed."""
        self._draws.state = key_of(seed), 0

    def get_state(self, legacy: bool = True) -> Any:
        """What `set_state` takes to give the same numbers again: a tuple in NumPy's form, or else a dictionary."""
        if not legacy:
            return self.bit_generator.state
        return ALGORITHM, np.array(self._draws.state, "<u8").view("<u4"), 0, 0, 0.0

    def set_state(self, state: Any) -> None:
        """Returns to a state that `get_state` gave."""
        if isinstance(state, tuple | list):
            key, calls = np.array(state[1], "<u4").view("<u8")[:2].tolist()
            state = {"bit_generator": state[0], "state": {"key": key, "calls": calls}}
        self.bit_generator.state = state

    def random_sample(self, size: Size = None) -> Array:
        """`random`."""
        return self._draws.random(size, None)

    def rand(self, *args: SupportsIndex) -> Array:
        """`random`, with each length as an argument."""
        return self._draws.random(args, None)

    def randn(self, *args: SupportsIndex) -> Array:
        """`standard_normal`, with each length as an argument."""
        return self._draws.standard_normal(args, None)

    def uniform(
        self, low: Values = 0.0, high: Values = 1.0, size: Size = None, *, dtype: DTypeLike | None = None
    ) -> Array:
        """`low + (high - low) * random()`, which may round to `high`. That may be the lesser."""
        return self._draws.uniform(low, high, size, dtype, False)

    def randint(self, low: Values, high: Values | None = None, size: Size = None, dtype: DTypeLike = int) -> Array:
        """`integers`, from `low` up to but not including `high`."""
        return self.integers(low, high, size, dtype)

    def random_integers(self, low: Values, high: Values | None = None, size: Size = None) -> Array:
        """`integers`, with both bounds among them. One bound is `high`, from 1."""
        low, high = (1, low) if high is None else (low, high)
        return self.integers(low, high, size, endpoint=True)

    def tomaxint(self, size: Size = None) -> Array:
        """Any int64 numbers that aren't negative."""
        return self.integers(2**63, size=size)
