"""A program's variables, and the means by which its steps make, change and check them."""

import math
import random

import numpy as np
import pytest

import smelta as sm
from support import supports

LENGTHS = [1, 2, 3, 3, 4, 4, 5, 8, 8, 12, 16, 33, 64, 130, 300]
LONG = [1024, 2501, 20_000]
MAX_SIZE = 60_000
MAX_RANK = 6
# The variables must fit in what the test that is short of memory leaves.
MAX_BYTES = 5 << 19


class Program:
    """Holds each live variable twice: as NumPy's array or scalar, and as Smelta's.

    A step is a function of the program. It does nothing if the variable that it picks doesn't suit it.
    """

    def __init__(self, seed, device, has_primitives):
        self.random = random.Random(seed)
        self.device, self.has_primitives = device, has_primitives
        self.variables, self.snapshots, self.log = [], [], []
        self.is_nesting = False

    def run(self, steps):
        self.fresh()
        for step in self.random.choices(list(steps), list(steps.values()), k=self.random.randint(3, 30)):
            step(self)
            while len(self.variables) > 1 and sum(host.nbytes for host, _ in self.variables) > MAX_BYTES:
                del self.variables[0]
        count = len(self.variables) if self.chance(0.3) else min(3, len(self.variables))
        results, self.variables = self.random.sample(self.variables, count), []
        if self.chance(0.7):
            sm.eval(*(array for _, array in results))
        for pair in results:
            self.compare(pair)
        for expected, snapshot in self.snapshots:
            np.testing.assert_array_equal(snapshot, expected, err_msg="a later write reached a snapshot")

    def chance(self, probability):
        return self.random.random() < probability

    def compare(self, pair):
        np.testing.assert_array_equal(np.asarray(pair[1]), pair[0], strict=True)
        assert np.isscalar(pair[1]) == np.isscalar(pair[0])

    def pick(self):
        return self.variables[-1] if self.is_nesting or self.chance(0.6) else self.random.choice(self.variables)

    def pick_with_axis(self):
        """A variable that has elements, and one of its axes. Arrays shrink as steps go on, so it may be a new one."""
        pair = self.pick()
        while not (pair[0].ndim and pair[0].size) or pair[0].size < 16 and self.chance(0.5):
            self.fresh()
            pair = self.variables[-1]
        return pair, self.random.randrange(pair[0].ndim)

    def make(self, shape):
        if self.random.random() < 0.15:
            size = math.prod(shape)
            return np.arange(size).reshape(shape), sm.reshape(sm.arange(size, device=self.device), shape)
        dtype = self.random.choice(["int32", "int32", "int64", "int8"])
        values = np.array(np.random.default_rng(self.random.getrandbits(32)).integers(-9, 10, shape), dtype)
        return values, sm.asarray(values, device=self.device)

    def partner(self, shape):
        """A variable that broadcasts to `shape`."""
        fitting = [pair for pair in self.variables if fits(pair[0].shape, shape)]
        if fitting and self.random.random() < 0.7:
            return self.random.choice(fitting)
        kept = shape[self.random.randint(0, len(shape)) // 2 :]
        return self.make(tuple(1 if self.random.random() < 0.25 else length for length in kept))

    def fresh(self):
        shape = self.random.choices(LENGTHS, k=self.random.randint(1, 4))
        if self.chance(0.08):
            shape[self.random.randrange(len(shape))] = self.random.choice(LONG)
        while math.prod(shape) > MAX_SIZE:
            del shape[0]
        self.variables.append(self.make(tuple(shape)))

    def index(self, shape, new_axes):
        entries = []
        for length in shape:
            start, stop = sorted(self.random.choices(range(length + 1), k=2))
            choices = [slice(None)] * 4 + [slice(start, stop + 1), slice(None, None, -1), slice(start // 2, None, 2)]
            entries.append(self.random.choice(choices + [length // 2] * (length > 0)))
            if new_axes and len(shape) < 5 and self.random.random() < 0.1:
                entries.append(None)
        return tuple(entries)

    def positions(self, length, count):
        host = np.array([self.random.randrange(-length, length) for _ in range(count)])
        return host, sm.asarray(host, device=self.device)

    def reduction(self, pair, keepdims):
        rank = pair[0].ndim
        axes = tuple(sorted(self.random.sample(range(rank), min(rank, self.random.choice([1, 1, 1, 2, 9])))))
        names = ["sum", "sum"] + ["min", "max", "prod"] * (pair[0].size > 0)
        name = self.random.choice(names + ["argmin", "argmax"] * (len(axes) == 1 and pair[0].size > 0))
        axis = axes[0] if name.startswith("arg") else axes
        return f"{name} {axes}", lambda xp, x: getattr(xp, name)(x, axis=axis, keepdims=keepdims)

    def is_writable(self, pair):
        """If it isn't, Smelta must refuse a write too."""
        if not np.isscalar(pair[0]) and pair[0].flags.writeable:
            return True
        with pytest.raises((TypeError, ValueError), match="read-only|never changes"):
            pair[1][...] = 0
        return False

    def evaluate(self, text, function, *pairs, is_view=False):
        """The result of `function(xp, *operands)` with each library, unless it would be too large."""
        self.log.append(f"{text} on {describe(pairs)}")
        expected = function(np, *(pair[0] for pair in pairs))
        if expected.size > 2 * MAX_SIZE or expected.ndim > MAX_RANK:
            return None
        # Whether a later reshape is a view depends on the order in memory, which NumPy's results inherit.
        if not is_view and expected.ndim:
            expected = np.ascontiguousarray(expected)
        actual = function(sm, *(pair[1] for pair in pairs))
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), (actual.shape, actual.dtype)
        return expected, actual

    def record(self, text, function, *pairs, is_view=False):
        """Keeps that result as a variable."""
        if result := self.evaluate(text, function, *pairs, is_view=is_view):
            self.variables.append(result)

    def change(self, text, function, *pairs):
        """Calls a function that writes to its operands, with each library."""
        self.log.append(f"{text} on {describe(pairs)}")
        function(np, *(pair[0] for pair in pairs))
        function(sm, *(pair[1] for pair in pairs))

    def is_refused(self, text, error, function, *pairs):
        """Whether NumPy raises the error. If so, Smelta must raise it too, at the call."""
        try:
            function(np, *(pair[0] for pair in pairs))
        except error:
            self.log.append(f"refused: {text} on {describe(pairs)}")
            with pytest.raises(error):
                function(sm, *(pair[1] for pair in pairs))
            return True
        return False

    def in_any_type(self, text, function):
        """Now and then, has a function that only moves its first operand's elements move those of another type."""
        if self.chance(0.8):
            return text, function
        names = ["bool", "int16", "uint8", "float16", "float32", "float64", "complex64", "complex128"]
        dtype = self.random.choice([name for name in names if supports(self.device, name)])

        def converted(xp, x, *others):
            moved = function(xp, (x % 5).astype(dtype) * (1 + 2j if "complex" in dtype else True), *others)
            return (moved.real + 7 * moved.imag if "complex" in dtype else moved).astype("int32")

        return f"{text} in {dtype}", converted


def describe(pairs):
    return ", ".join(f"{host.dtype}{list(host.shape)}" for host, _ in pairs)


def along(axis, entry):
    return (*(slice(None),) * axis, entry)


def resized(shape, axis, length):
    return (*shape[:axis], length, *shape[axis + 1 :])


def fits(shape, target):
    return len(shape) <= len(target) and all(a in (1, b) for a, b in zip(shape[::-1], target[::-1], strict=False))
