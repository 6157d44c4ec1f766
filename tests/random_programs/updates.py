"""Steps that write to slices and to picked elements."""

import itertools
import operator

import numpy as np

from .lifetimes import disturb
from .program import along

OPERATORS = ["=", "=", "=", "iadd", "iadd", "isub", "imul", "ixor"]


def augment(p):
    """The old name stays alive, and shows whether the update was in place."""
    pair, name = p.pick(), p.random.choice(["iadd", "isub", "imul", "ixor", "ifloordiv"])
    other = p.partner(pair[0].shape) if p.random.random() < 0.7 else (np.int8(3), np.int8(3))
    if p.is_writable(pair) or np.isscalar(pair[0]):
        p.record(name, lambda xp, x, y: getattr(operator, name)(x, y), pair, other, is_view=True)


def assign(p):
    host, array = pair = p.pick()
    if not p.is_writable(pair):
        return
    index = p.index(host.shape, new_axes=False)
    if p.random.random() < 0.3:
        index = tuple(slice(p.random.randint(0, 1), p.random.choice([-1, None])) for _ in host.shape)
    value = p.partner(np.shape(host[index])) if p.random.random() < 0.8 else (np.array(5), 5)
    in_place = p.random.random() < 0.5
    p.log.append(f"assign {index} of {host.shape} from {value[0].shape}, adding: {in_place}")
    with np.errstate(all="ignore"):
        host[index] = np.array(host[index] + value[0] if in_place else value[0]).astype(host.dtype)
    if in_place:
        array[index] += value[1]
    else:
        array[index] = value[1]


def scatter(p):
    host, array = pair = p.pick()
    if host.ndim and host.size and p.is_writable(pair):
        picks, kind = p.positions(len(host), p.random.randint(1, 5)), p.random.randrange(7)
        p.log.append(f"scatter {kind} at {picks[0]} of {host.shape}")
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


def write(xp, x, key, name, value):
    """`x[key] = value`, or the same with an operator in place."""
    if xp is np:
        # NumPy doesn't notice every overlap, and refuses a scalar where it would wrap an array's element.
        value = np.array(value).astype(x.dtype)
    x[key] = value if name == "=" else getattr(operator, name)(x[key], value)


def pick_writable(p):
    pair, axis = p.pick_with_axis()
    if not p.is_writable(pair):
        p.record("copy", lambda xp, x: x.copy(), pair)
    return (pair if pair[0].flags.writeable else p.variables[-1]), axis


def region(p, shape, lengths):
    """Slices that give these lengths, anywhere in the shape, with any steps."""
    entries = []
    for whole, length in zip(shape, lengths, strict=True):
        step = p.random.choice([step for step in (1, 1, 1, 1, -1, 2, -2, 3) if (length - 1) * abs(step) < whole])
        reach = (length - 1) * abs(step)
        low = p.random.choice([0, whole - 1 - reach, p.random.randrange(whole - reach)])
        entries.append(slice(low, low + reach + 1, step) if step > 0 else slice(low + reach, low - 1 - whole, step))
    return tuple(entries)


def lengths_within(p, shape):
    return [p.random.choice([n, n, max(n - 1, 1), max(n - 2, 1), -(-n // 2), p.random.randint(1, n)]) for n in shape]


def write_region(p, pair, key):
    """Writes a value that may be read from the same array: at the same place, beside it, or anywhere."""
    shape, lengths = pair[0].shape, pair[0][key].shape
    one, two = region(p, shape, lengths), region(p, shape, lengths)
    axis, shift, name = p.random.randrange(len(shape)), p.random.randint(-3, 3), p.random.choice(OPERATORS)
    order = sorted(range(len(shape)), key=lambda each: (lengths[each], -each))
    swapped = [order[sorted(order, key=lambda each: (lengths[each], each)).index(each)] for each in range(len(shape))]
    values = {
        "a number": lambda xp, x, y: shift,
        "another": lambda xp, x, y: y,
        "a formula of another": lambda xp, x, y: y * 3 - 1,
        "the same place": lambda xp, x, y: x[key] * 3 + y,
        f"the place {one}": lambda xp, x, y: x[one],
        f"the places {one} and {two}": lambda xp, x, y: x[one] - x[two] + x[key],
        "itself reversed": lambda xp, x, y: xp.flip(x[key], axis),
        "itself transposed": lambda xp, x, y: xp.permute_dims(x[key], swapped) + 1,
        f"itself rolled by {shift}": lambda xp, x, y: xp.roll(x[key], shift, axis),
        "itself gathered": lambda xp, x, y: xp.take(x[key], xp.arange(lengths[axis]) * 7 % lengths[axis], axis),
        "its first line": lambda xp, x, y: x[key][along(axis, slice(1))],
        "its sums": lambda xp, x, y: x[key].sum(axis, keepdims=True),
        "the greatest of all": lambda xp, x, y: x.max() - x[key],
        "an element": lambda xp, x, y: x[(-1,) * x.ndim],
    }
    text = p.random.choice(list(values))

    def update(xp, x, y):
        write(xp, x, key, name, values[text](xp, x, y))

    p.change(f"{key} {name} {text}, axis {axis}", update, pair, p.partner(lengths))
    disturb(p, pair)


def overlapping_writes(p):
    pair, _ = pick_writable(p)
    shape, key = pair[0].shape, None
    for _ in range(p.random.randint(1, 4)):
        key = key if key and p.chance(0.25) else region(p, shape, lengths_within(p, shape))
        write_region(p, pair, key)


def disjoint_writes(p):
    """Blocks or interleaved lines, which may cover the whole."""
    pair, axis = pick_writable(p)
    length = pair[0].shape[axis]
    if p.chance(0.3):
        step = min(length, p.random.randint(2, 3))
        parts = [slice(start, None, step) for start in range(step)]
    else:
        seams = sorted({0, length, *p.random.choices(range(length), k=p.random.choice([1, 2, 3, 9]))})
        parts = list(itertools.starmap(slice, itertools.pairwise(seams)))
    for part in p.random.sample(parts, max(len(parts) - p.random.randint(0, 1), 1)):
        write_region(p, pair, along(axis, part))


def write_through_view(p):
    """The view is a variable too, so later steps read and write both it and its base."""
    base, _ = pick_writable(p)
    key = region(p, base[0].shape, lengths_within(p, base[0].shape))
    order = p.random.sample(range(base[0].ndim), base[0].ndim)
    view = p.evaluate(f"view {key} {order}", lambda xp, x: xp.permute_dims(x[key], order), base, is_view=True)
    if view:
        for pair in (view, p.random.choice([base, view])):
            write_region(p, pair, region(p, pair[0].shape, lengths_within(p, pair[0].shape)))
        p.variables.append(p.random.choice([base, view]))


def time_steps(p):
    """A stencil into the interior, of the same array or of a second one, and then the boundaries."""
    pair, _ = pick_writable(p)
    axes = [axis for axis, length in enumerate(pair[0].shape) if length > 2][-p.random.randint(1, 3) :]
    other = pair if p.chance(0.5) else p.evaluate("copy", lambda xp, x: x.copy(), pair)
    name, source = p.random.choice(OPERATORS), p.random.choice([1, -2, None])

    def shifted(moved=None, by=0):
        inner = {axis: slice(1 + by * (axis == moved), by * (axis == moved) - 1 or None) for axis in axes}
        return tuple(inner.get(axis, slice(None)) for axis in range(pair[0].ndim))

    def step(xp, new, old):
        write(xp, new, shifted(), name, sum(old[shifted(axis, 1)] - 2 * old[shifted(axis, -1)] for axis in axes))
        for axis in axes:
            new[along(axis, 0)] = 1 if source is None else new[along(axis, source)]
            new[along(axis, -1)] = 2 if source is None else new[along(axis, -1 - source)]

    for _ in range(p.random.randint(1, 4) if other else 0):
        p.change(f"time step {name} along {axes}, boundaries from {source}", step, pair, other)
        disturb(p, pair)
        pair, other = other, pair


def sweep(p):
    """Each line depends on the one that was written before it, or the two change places."""
    pair, axis = pick_writable(p)
    name, direction = p.random.choice([*OPERATORS, "swap", "swap"]), p.random.choice([1, -1])
    lines = [along(axis, at) for at in range(pair[0].shape[axis])[::direction][: p.random.choice([2, 4, 12])]]

    def update(xp, x):
        for last, line in itertools.pairwise(lines):
            if name == "swap":
                x[line], x[last] = x[last].copy(), x[line].copy()
            else:
                write(xp, x, line, name, x[last] + 1)

    p.change(f"sweep {name} over {len(lines)} lines of axis {axis}, by {direction}", update, pair)
