"""Seeds, and NumPy's bit generators, all of which give Smelta's one stream."""

import functools
import operator
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

import numpy as np

from .._smelta import Array, _Draws

if TYPE_CHECKING:
    from typing_extensions import Self

Seed: TypeAlias = "SupportsIndex | Sequence[SupportsIndex] | np.random.SeedSequence | np.random.BitGenerator | None"
Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None

ALGORITHM = "Philox4x32-10"
# The calls that a jump skips.
_JUMP = 2**40


def key_of(seed: Any) -> int:
    """The key of Philox for a seed. NumPy's own sources of randomness give one of their words."""
    if seed is None:
        return int.from_bytes(os.urandom(8), "little")
    if hasattr(seed, "generate_state"):
        return int(seed.generate_state(1, np.uint64)[0])
    if hasattr(bits := getattr(seed, "bit_generator", seed), "random_raw"):
        return int(bits.random_raw())
    is_sequence = isinstance(seed, Sequence) or np.ndim(seed) > 0
    parts = [operator.index(part) for part in (seed if is_sequence else [seed])]
    if any(part < 0 for part in parts):
        raise ValueError("default_rng: a seed can't be negative")
    if len(parts) == 1 and parts[0] < 2**64:
        return parts[0]
    # It loads OpenSSL, which is too slow for every `import smelta`.
    import hashlib

    digest = hashlib.sha256(",".join(f"{part:x}" for part in parts).encode()).digest()
    return int.from_bytes(digest[:8], "little")


class BitGenerator:
    """The state of a stream: its key, and the number of calls so far. Generators that are made from one share it."""

    def __init__(self, seed: Seed = None) -> None:
        self._draws = _Draws(key_of(seed), 0, None)
        if hasattr(seed, "generate_state"):
            vars(self)["seed_seq"] = seed

    @classmethod
    def _of(cls, draws: _Draws) -> "Self":
        bits = object.__new__(cls)
        bits._draws = draws
        return bits

    @functools.cached_property
    def seed_seq(self) -> "np.random.SeedSequence":
        """The `SeedSequence` that it was made from, or else one of its key."""
        return np.random.SeedSequence(self._draws.state[0])

    @property
    def state(self) -> dict[str, Any]:
        """A dictionary that, when it is assigned, makes the same numbers come again."""
        key, calls = self._draws.state
        return {"bit_generator": ALGORITHM, "state": {"key": key, "calls": calls}}

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        if not isinstance(state, dict):
            raise TypeError(f"a generator's state must be a dict, not {type(state).__name__}")
        if (algorithm := state.get("bit_generator")) != ALGORITHM:
            raise ValueError(f"the state must be one of Smelta's {ALGORITHM}, not of {algorithm}")
        self._draws.state = state["state"]["key"], state["state"]["calls"]

    def advance(self, delta: int) -> "Self":
        """Skips `delta` calls, whatever their sizes, and returns itself."""
        key, calls = self._draws.state
        self._draws.state = key, (calls + operator.index(delta)) % 2**64
        return self

    def jumped(self, jumps: int = 1) -> "Self":
        """A copy that has skipped 2**40 calls for each jump."""
        return self._of(_Draws(*self._draws.state, None)).advance(operator.index(jumps) * _JUMP)

    def random_raw(self, size: Size = None, output: bool = True) -> Array | None:
        """Random uint64 words, or without `output`, nothing."""
        words = self._draws.integers(0, 2**64, size, np.uint64, False)
        return words if output else None

    def spawn(self, n_children: int) -> list["Self"]:
        """Bit generators that are independent of this one and of each other. It counts as one call."""
        return [type(self)(key) for key in self._draws.spawn(n_children)]


class Philox(BitGenerator):
    """Smelta's Philox4x32-10, where NumPy's is Philox4x64-10. `key` stands for a seed, and `counter` for calls."""

    def __init__(self, seed: Seed = None, counter: Seed = None, key: Seed = None) -> None:
        if seed is not None and key is not None:
            raise ValueError("Philox: give only one of seed and key")
        super().__init__(seed if key is None else key)
        if counter is not None:
            self.advance(key_of(counter))


class MT19937(BitGenerator):
    """NumPy's name, for Smelta's stream."""


class PCG64(BitGenerator):
    """NumPy's name, for Smelta's stream."""


class PCG64DXSM(BitGenerator):
    """NumPy's name, for Smelta's stream."""


class SFC64(BitGenerator):
    """NumPy's name, for Smelta's stream."""
