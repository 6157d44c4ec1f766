"""Seeded random programs, run step by step on NumPy and on Smelta.

They keep wrapping integers, and use floats only where those are exact or correctly rounded, so any order of evaluation
gives the same bits. SMELTA_TEST_PROGRAMS sets how many are run. As a script, this file runs the seeds from its second
argument to its third.
"""

import math
import operator
import os
import random
import subprocess
import sys

import numpy as np
import pytest

import smelta as sm
from support import calls, device_info, run_python, supports

LENGTHS = [1, 2, 3, 3, 4, 4, 5, 8, 8, 12, 16, 33, 64, 130, 300]
MAX_SIZE = 60_000

# Each function that gives a view in NumPy, under the least rank that it takes. `a` and `b` are different axes.
VIEWS = {
    0: calls("""
        x.T; x.real; x.imag; xp.real(x); x.conj(); x[...]; x[None]; x.squeeze(); x.ravel(); x.reshape(-1)
        xp.ravel(x, order="F"); xp.expand_dims(x, 0); xp.atleast_2d(x); xp.atleast_3d(x); xp.asarray(x); xp.transpose(x)
        x.astype(x.dtype, copy=False); xp.ascontiguousarray(x); xp.broadcast_to(x, (2, *x.shape)); xp.einsum("...", x)
    """),
    1: calls("""
        xp.flip(x, a); xp.flipud(x); xp.array_split(x, 2, a)[0]; xp.split(x, [1], a)[1]; xp.unstack(x, axis=a)[-1]
        next(iter(x)); xp.reshape(x, x.shape[::-1], order="F"); xp.broadcast_arrays(x, x[:1])[0]; xp.diff(x, 0)
    """),
    2: calls("""
        x.mT; x.swapaxes(a, b); xp.moveaxis(x, a, b); xp.fliplr(x); xp.rot90(x, 3, (a, b)); xp.hsplit(x, [1])[0]
        x.diagonal(1, a, b); xp.linalg.diagonal(x); xp.einsum("ij...->...ji", x); xp.diag(x[(0,) * (x.ndim - 2)])
        xp.einsum("ii...->i...", x[: min(x.shape[:2]), : min(x.shape[:2])])
    """),
}


class Program:
    """Holds each live variable twice: as NumPy's array or scalar, and as Smelta's."""

    def __init__(self, seed, device):
        self.random = random.Random(seed)
        self.device = device
        self.variables = []
        self.log = []

    def run(self):
        with sm.Device(self.device):
            self.run_steps()

    def run_steps(self):
        steps = {
            self.unary: 3,
            self.binary: 6,
            self.view: 6,
            self.reduce: 3,
            self.broadcast_back: 2,
            self.outer: 1,
            self.join: 1,
            self.assign: 2,
            self.forget: 4,
            self.read: 0.5,
            self.fresh: 0.5,
            self.through_floats: 2,
            self.any_view: 3,
            self.element: 1.5,
            self.augment: 3,
            self.index_by_result: 1.5,
            self.small_product: 1,
            self.through_parts: 0.5,
        }
        # OpenCL for a CPU takes seconds to build each of these, so it gets them only on request.
        if self.device == "cpu" or device_info(self.device)["is_gpu"] or "SMELTA_TEST_PROGRAMS" in os.environ:
            steps |= {self.primitive: 3, self.product: 1, self.scatter: 1}
        self.fresh()
        for step in self.random.choices(list(steps), list(steps.values()), k=self.random.randint(3, 30)):
            step()
        results = self.random.sample(self.variables, min(3, len(self.variables)))
        self.variables = []
        sm.eval(*(array for _, array in results))
        for pair in results:
            self.compare(pair)

    def compare(self, pair):
        np.testing.assert_array_equal(np.asarray(pair[1]), pair[0], strict=True, err_msg="\n".join(self.log))
        assert np.isscalar(pair[1]) == np.isscalar(pair[0]), "\n".join(self.log)

    def pick(self):
        recent = self.random.random() < 0.6
        return self.variables[-1] if recent else self.random.choice(self.variables)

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

    def record(self, text, function, *pairs, is_view=False):
        self.log.append(f"{text} on {[pair[0].shape for pair in pairs]}")
        with np.errstate(all="ignore"):
            expected = function(np, *(pair[0] for pair in pairs))
        # Whether a later reshape is a view depends on the order in memory, which NumPy's results inherit.
        if not is_view and expected.ndim:
            expected = np.ascontiguousarray(expected)
        self.variables.append((expected, function(sm, *(pair[1] for pair in pairs))))

    def fresh(self):
        shape = tuple(self.random.choices(LENGTHS, k=self.random.randint(1, 4)))
        while math.prod(shape) > MAX_SIZE:
            shape = shape[1:]
        self.variables.append(self.make(shape))

    def unary(self):
        k = self.random.randint(1, 9)
        formulas = [
            lambda xp, x: x * k + 1,
            lambda xp, x: xp.abs(x - k),
            lambda xp, x: x // k % 7 // 2,
            lambda xp, x: xp.astype(xp.asarray(x > k), xp.int32),
        ]
        nth = self.random.randrange(len(formulas))
        self.record(f"unary {nth}", formulas[nth], self.pick())

    def binary(self):
        first = self.pick()
        name = self.random.choice(["add", "subtract", "multiply", "maximum", "bitwise_xor", "where"])
        formula = (lambda xp, x, y: xp.where(x > y, y, x + 1)) if name == "where" else call(name)
        self.record(name, formula, first, self.partner(first[0].shape))

    def index(self, shape, new_axes):
        entries = []
        for length in shape:
            start, stop = sorted(self.random.choices(range(length + 1), k=2))
            choices = [slice(None)] * 4 + [slice(start, stop + 1), slice(None, None, -1), slice(start // 2, None, 2)]
            entries.append(self.random.choice(choices + [length // 2] * (length > 0)))
            if new_axes and len(shape) < 5 and self.random.random() < 0.1:
                entries.append(None)
        return tuple(entries)

    def view(self):
        pair = self.pick()
        shape, kind = pair[0].shape, self.random.random()
        if kind < 0.45:
            index = self.index(shape, new_axes=True)
            self.record(f"index {index}", lambda xp, x: x[index], pair, is_view=True)
        elif kind < 0.7:
            order = tuple(self.random.sample(range(len(shape)), len(shape)))
            self.record(f"permute {order}", lambda xp, x: xp.permute_dims(x, order), pair, is_view=True)
        elif pair[0].size:
            size = pair[0].size
            new = (self.random.choice([n for n in range(1, min(size, 300) + 1) if size % n == 0]), -1)
            new = self.random.choice([new, new[::-1], (-1,)])
            self.record(f"reshape {new}", lambda xp, x: xp.reshape(x, new), pair, is_view=True)

    def any_view(self):
        pair = self.pick()
        rank = pair[0].ndim
        if 0 < pair[0].size <= MAX_SIZE and rank < 5:
            text = self.random.choice(VIEWS[self.random.randint(0, min(rank, 2))])
            axes = dict(zip("ab", self.random.sample(range(rank), rank), strict=False))
            self.record(f"{text} {axes}", lambda xp, x: eval(text, {"xp": xp, "x": x, **axes}), pair, is_view=True)

    def element(self):
        pair = self.pick()
        if pair[0].size:
            index = tuple(self.random.randrange(-length, length) for length in pair[0].shape)
            self.record(f"element {index}", lambda xp, x: x[index], pair)
            # Once it is read, it takes part as a constant.
            if self.random.random() < 0.5:
                self.compare(self.variables[-1])

    def augment(self):
        """The old name stays alive, and shows whether the update was in place."""
        pair, name = self.pick(), self.random.choice(["iadd", "isub", "imul", "ixor", "ifloordiv"])
        other = self.partner(pair[0].shape) if self.random.random() < 0.7 else (np.int8(3), np.int8(3))
        if self.is_writable(pair) or np.isscalar(pair[0]):
            self.record(name, lambda xp, x, y: getattr(operator, name)(x, y), pair, other, is_view=True)

    def index_by_result(self):
        pair, source = self.pick(), self.pick()
        if not (pair[0].ndim and pair[0].size and source[0].size):
            return
        axis = self.random.randrange(pair[0].ndim)
        before, length = (slice(None),) * axis, pair[0].shape[axis]
        formulas = [
            lambda xp, x, y: x[(*before, y.argmax() % length)],
            lambda xp, x, y: x[(*before, slice(y.sum() % length, None))],
            lambda xp, x, y: [x[(*before, i)] for i in xp.argmin(y) % length - xp.arange(2)][-1],
        ]
        nth = self.random.randrange(len(formulas))
        self.record(f"index by result {nth} {axis}", formulas[nth], pair, source, is_view=True)

    def is_writable(self, pair):
        """If it isn't, Smelta must refuse a write too."""
        if not np.isscalar(pair[0]) and pair[0].flags.writeable:
            return True
        with pytest.raises((TypeError, ValueError), match="read-only|never changes"):
            pair[1][...] = 0
        return False

    def reduction(self, pair, keepdims):
        rank = pair[0].ndim
        axes = tuple(sorted(self.random.sample(range(rank), min(rank, self.random.choice([1, 1, 1, 2, 9])))))
        names = ["sum", "sum"] + ["min", "max", "prod"] * (pair[0].size > 0)
        name = self.random.choice(names + ["argmin", "argmax"] * (len(axes) == 1 and pair[0].size > 0))
        axis = axes[0] if name.startswith("arg") else axes
        return f"{name} {axes}", lambda xp, x: getattr(xp, name)(x, axis=axis, keepdims=keepdims)

    def reduce(self):
        pair = self.pick()
        self.record(*self.reduction(pair, self.random.random() < 0.5), pair)

    def broadcast_back(self):
        pair = self.pick()
        text, fold = self.reduction(pair, keepdims=True)
        self.record(f"minus {text}", lambda xp, x: x - (fold(xp, x) + 1), pair)

    def outer(self):
        pair = self.pick()
        count = self.random.choice([3, 4, 9])
        if pair[0].ndim in (1, 2, 3) and pair[0].size * count <= MAX_SIZE:
            other = self.make((count, pair[0].shape[-1]))
            self.record("distances", lambda xp, x, y: xp.sum(xp.square(x[..., None, :] - y), axis=-1), pair, other)

    def join(self):
        pair = self.pick()
        if 0 < pair[0].ndim < 5 and pair[0].size <= MAX_SIZE // 2:
            axis, shift = self.random.randrange(pair[0].ndim), self.random.randint(-5, 5)
            formulas = [
                lambda xp, x: xp.concat([x, x + 1], axis=axis),
                lambda xp, x: xp.stack([x * 2, xp.flip(x, axis=axis)], axis=axis),
                lambda xp, x: xp.roll(x, shift, axis=axis),
            ]
            nth = self.random.randrange(len(formulas))
            self.record(f"join {nth} {axis} {shift}", formulas[nth], pair)

    def assign(self):
        host, array = pair = self.pick()
        if not self.is_writable(pair):
            return
        index = self.index(host.shape, new_axes=False)
        if self.random.random() < 0.3:
            index = tuple(slice(self.random.randint(0, 1), self.random.choice([-1, None])) for _ in host.shape)
        value = self.partner(np.shape(host[index])) if self.random.random() < 0.8 else (np.array(5), 5)
        in_place = self.random.random() < 0.5
        self.log.append(f"assign {index} of {host.shape} from {value[0].shape}, adding: {in_place}")
        with np.errstate(all="ignore"):
            host[index] = np.array(host[index] + value[0] if in_place else value[0]).astype(host.dtype)
        if in_place:
            array[index] += value[1]
        else:
            array[index] = value[1]

    def through_floats(self):
        pair = self.pick()
        dtype = self.random.choice([name for name in ("float16", "float32", "float64") if supports(self.device, name)])
        formulas = [
            lambda xp, x, y: x * 0.37 + y * 1.9 - x * y * 0.01,
            lambda xp, x, y: xp.where(x > y, xp.floor(x * 0.3), xp.maximum(y, -x) * 1.5),
        ]
        if device_info(self.device)["exact_division"]:
            formulas.append(lambda xp, x, y: xp.sqrt(xp.abs(x * y) + 0.5) / (xp.abs(y) + 0.7))
        if dtype != "float16":
            formulas.append(lambda xp, x, y: x - xp.sum(x * y, axis=-1 if x.ndim else None, keepdims=True))
        nth = self.random.randrange(len(formulas))

        def formula(xp, *operands):
            result = formulas[nth](xp, *(xp.asarray(x % 32 - 16, dtype=dtype) for x in operands))
            return xp.asarray(result * 64, dtype="int64")

        self.record(f"{dtype} {nth}", formula, pair, self.partner(pair[0].shape))

    def through_parts(self):
        pair, dtype = (
            self.pick(),
            self.random.choice(["complex64", "complex128"][: 1 + supports(self.device, "float64")]),
        )
        index = self.index(pair[0].shape, new_axes=False)

        def formula(xp, x):
            z = xp.array(x % 9, dtype)
            real = z.real
            z.imag[index] = real[index] * 2
            real += z.imag
            z[index] *= 1j
            return xp.asarray(real * 100 + xp.imag(z), dtype="int64")

        self.record(f"parts of {dtype} {index}", formula, pair)

    def small_product(self):
        rows, depth, columns = self.random.choices([1, 2, 3, 4, 7, 10, 12, 12, 16], k=3)
        dtype = self.random.choice([name for name in ("int32", "float32", "float64") if supports(self.device, name)])

        def formula(xp, x, y):
            return xp.asarray(xp.asarray(x % 8, dtype=dtype) @ xp.asarray(y % 8, dtype=dtype) + 1, dtype="int32")

        self.record(f"small {dtype} product", formula, self.make((rows, depth)), self.make((depth, columns)))

    def positions(self, length, count):
        host = np.array([self.random.randrange(-length, length) for _ in range(count)])
        return host, sm.asarray(host, device=self.device)

    def primitive(self):
        pair = self.pick()
        if not pair[0].ndim or not pair[0].size:
            return
        axis = self.random.randrange(pair[0].ndim)
        picks = self.positions(pair[0].shape[axis], self.random.randint(1, min(9, pair[0].shape[axis])))
        formulas = {
            "sort": lambda xp, x, _: xp.sort(x, axis=axis),
            "argsort": lambda xp, x, _: xp.argsort(x, axis=axis, stable=True),
            "cumulative_sum": lambda xp, x, _: xp.cumsum(x, axis=axis),
            "take": lambda xp, x, picks: xp.take(x, picks, axis=axis),
            "mask": lambda xp, x, _: x[x % 3 == 0],
            "unique": lambda xp, x, _: xp.sort(xp.unique_values(x)),
            "searchsorted": lambda xp, x, picks: xp.searchsorted(xp.sort(picks), x),
            "bincount": lambda xp, x, _: xp.bincount(xp.reshape(x, (-1,)) % 11),
        }
        name = self.random.choice(list(formulas))
        self.record(f"{name} {axis}", formulas[name], pair, picks)

    def product(self):
        pair, columns = self.pick(), self.random.choice(LENGTHS)
        if pair[0].ndim and 0 < pair[0].size * columns <= MAX_SIZE * pair[0].shape[-1]:
            dtype = self.random.choice(["int32", "float32"])

            def formula(xp, x, y):
                x, y = (xp.asarray(factor % 8, dtype=dtype) for factor in (x, y))
                return xp.asarray(x @ y.T, dtype="int32")

            self.record(f"{dtype} product", formula, pair, self.make((columns, pair[0].shape[-1])))

    def scatter(self):
        host, array = pair = self.pick()
        if host.ndim and host.size and self.is_writable(pair):
            picks, kind = self.positions(len(host), self.random.randint(1, 5)), self.random.randrange(7)
            self.log.append(f"scatter {kind} at {picks[0]} of {host.shape}")
            for x, at in zip((host, array), picks, strict=True):
                if kind == 0:
                    x[at] = x[-1] + 1
                elif kind == 1:
                    x[x % 3 == 0] = 4
                elif kind == 2:
                    np.add.at(x, at, 3)
                elif kind == 3:
                    np.maximum.at(x, (at, *(0,) * (x.ndim - 1)), at * 100)
                elif kind == 4:
                    np.put(x, at, at % 7)
                elif kind == 5:
                    np.copyto(x, x[0] // 2, where=x > 1)
                else:
                    np.subtract(1, x, out=x, where=x[-1] % 2 == 0)

    def forget(self):
        if len(self.variables) > 1:
            del self.variables[self.random.randrange(len(self.variables) - 1)]

    def read(self):
        self.log.append("read")
        self.compare(self.pick())


def call(name):
    return lambda xp, *operands: getattr(xp, name)(*operands)


def fits(shape, target):
    return len(shape) <= len(target) and all(a in (1, b) for a, b in zip(shape[::-1], target[::-1], strict=False))


def run_programs(device, seeds):
    for seed in seeds:
        try:
            Program(seed, device).run()
        except BaseException:
            print(f"the program with seed {seed} failed", file=sys.stderr)
            raise


def program_count(device):
    """A device that compiles each program gets fewer."""
    return int(os.environ.get("SMELTA_TEST_PROGRAMS", 2400 if device == "cpu" else 200 if device.is_gpu else 32))


@pytest.mark.parametrize("share", range(4))
def test_fused(device, share):
    run_programs(device, range(share, program_count(device), 4))


def test_under_memory_pressure(device):
    """Most of the limit is taken before the programs start."""
    code = f"""
        import sys; sys.path.insert(0, {os.path.dirname(__file__)!r})
        from test_random_programs import run_programs
        ballast = sm.asarray(np.zeros(9 << 20, "uint8"), device="{device}")
        run_programs("{device}", range({program_count(device) // 5}))
    """
    run_python(code, SMELTA_MEMORY_LIMIT="16M")


def test_unfused(device):
    command = [sys.executable, __file__, str(device), "0", str(program_count(device) // 5)]
    subprocess.run(command, env={**os.environ, "SMELTA_FUSE": "0"}, check=True)


if __name__ == "__main__":
    run_programs(sys.argv[1], range(int(sys.argv[2]), int(sys.argv[3])))
