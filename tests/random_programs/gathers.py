"""Steps that look elements up by computed indices. Some of those are out of range, which is an error at the call."""

import math

import numpy as np

from .program import MAX_SIZE, along, resized
from .updates import pick_writable, write


def indices(p, length, shape):
    """Mostly within an axis of that length, by way of the operations through which a range can be known."""
    size, k = math.prod(shape), p.random.randint(1, 3)
    sources = {
        "arange": lambda xp, x: xp.arange(size).reshape(shape),
        "falling": lambda xp, x: xp.arange(length - 1, length - 1 - size, -1).reshape(shape),
        "data": lambda xp, x: xp.broadcast_to(x, shape).astype("int64"),
        "argmax": lambda xp, x: (xp.broadcast_to(x, shape)[..., None] * xp.arange(min(length, 3) + 1) % 5).argmax(-1),
    }
    if p.has_primitives:
        sources["argsort"] = lambda xp, x: xp.argsort(xp.broadcast_to(x, shape), axis=-1, stable=True)
        sources["search"] = lambda xp, x: xp.searchsorted(xp.arange(length) * k - 4, xp.broadcast_to(x, shape))
    moves = {
        f"+ {k}": lambda xp, i: i + k,
        f"- {k}": lambda xp, i: i - k,
        f"* {k}": lambda xp, i: i * k,
        f"* -{k}": lambda xp, i: i * -k,
        f"// {k}": lambda xp, i: i // k,
        f"// -{k}": lambda xp, i: i // -k,
        "from the end": lambda xp, i: length - 1 - i,
        "negated": lambda xp, i: -i,
        "inverted": lambda xp, i: ~i,
        "abs": lambda xp, i: abs(i),
        "squared": lambda xp, i: i * i,
        "less its flip": lambda xp, i: i - xp.flip(i),
        "wrapped in int8": lambda xp, i: (i.astype("int8") + 125).astype("int64"),
        "wrapped in uint8": lambda xp, i: (i.astype("uint8") - 2).astype("int64"),
        "wrapped in int64": lambda xp, i: i * 2**62 * 2 // 2**62,
        "rolled": lambda xp, i: xp.roll(i, k, -1),
        "with a new end": lambda xp, i: xp.concat([i[..., 1:], xp.full((*shape[:-1], 1), length - k + 1)], axis=-1),
        "looked up": lambda xp, i: (xp.arange(5) * k - 3)[i % 5],
        "where": lambda xp, i: xp.where(i % 3 == 0, -k, i),
    }
    limits = {
        "%": lambda xp, i: i % length,
        "% negative": lambda xp, i: i % -length,
        "% both signs": lambda xp, i: i % (2 * length) - length,
        "clip": lambda xp, i: xp.clip(i, 0, length - 1),
        "minimum and maximum": lambda xp, i: xp.maximum(xp.minimum(i, length - 1), -length),
        "&": lambda xp, i: i & (length - 1),
        "where within": lambda xp, i: xp.where((i >= 0) & (i < length), i, 0),
    }
    loose = {
        "% one more": lambda xp, i: i % (length + 1),
        "clip one more": lambda xp, i: xp.clip(i, -length - 1, length - 1),
        "minimum": lambda xp, i: xp.minimum(i, length - 1),
        "no limit": lambda xp, i: i,
    }
    source = p.random.choice(list(sources))
    pair = p.evaluate(f"indices: {source}", sources[source], p.partner(shape))
    names = [*p.random.choices(list(moves), k=p.random.randint(0, 2))]
    names += [p.random.choice(list(limits if p.chance(0.8) else loose))]
    names += p.random.choices(list(moves), k=p.chance(0.15))
    for name in names:
        pair = p.evaluate(f"indices: {name}", (moves | limits | loose)[name], pair)
    dtype = p.random.choice(["int64"] * 4 + ["int32", "int32", "int16", "int8", "uint8", "uint32"])
    pair = p.evaluate(f"indices: {dtype}", lambda xp, i: i.astype(dtype), pair)
    if p.chance(0.2):
        p.log.append("indices: read")
        p.compare(pair)
    return pair


def index_shape(p, room):
    """Of at most `room` elements, or else one."""
    shape = p.random.choice([(1,), (3,), (5,), (16,), (70,), (700,), (4100,), (2, 3), (9, 1), (33, 4), (2, 2, 5)])
    return shape if math.prod(shape) <= room else (max(min(room, 8), 1),)


def look_up(p, text, function, *pairs):
    if not p.is_refused(text, IndexError, function, *pairs):
        p.record(*p.in_any_type(text, function), *pairs)


def take(p):
    pair, axis = p.pick_with_axis()
    length = pair[0].shape[axis]
    fits = pair[0].size <= MAX_SIZE and p.chance(0.3)
    at = indices(p, length, (length,) if fits else index_shape(p, MAX_SIZE * length // pair[0].size))
    formulas = {
        "index": lambda xp, x, i: x[along(axis, i)],
        "take": lambda xp, x, i: xp.take(x, i, axis=axis),
        "take wrap": lambda xp, x, i: np.take(x, i.astype("int64") % 1000, axis=axis, mode="wrap"),
        "take clip": lambda xp, x, i: np.take(x, i, axis=axis, mode="clip"),
        "index twice": lambda xp, x, i: x[along(axis, i)] + xp.flip(x, axis)[along(axis, xp.flip(i))],
    }
    name = p.random.choice([*formulas, "index", "take"])
    look_up(p, f"{name} {axis}", formulas[name], pair, at)


def index_several_axes(p):
    """Arrays that broadcast together, side by side or apart, among slices and integers."""
    pair, _ = p.pick_with_axis()
    shape = pair[0].shape
    axes = p.random.sample(range(len(shape)), p.random.randint(1, min(len(shape), 3)))
    common = index_shape(p, MAX_SIZE * math.prod(shape[axis] for axis in axes) // pair[0].size)
    arrays = [indices(p, shape[axis], tuple(p.random.choice([n, n, 1]) for n in common)) for axis in axes]
    others = [p.random.choice([slice(None), slice(None), slice(None, None, -2), length // 2]) for length in shape]

    def formula(xp, x, *arrays):
        return x[tuple((dict(enumerate(others)) | dict(zip(axes, arrays, strict=True))).values())]

    look_up(p, f"index axes {axes} among {others}", formula, pair, *arrays)


def take_along_axis(p):
    pair, axis = p.pick_with_axis()
    length = pair[0].shape[axis]
    shape = tuple(p.random.choice([n, n, n, 1]) for n in pair[0].shape)
    shape = resized(shape, axis, p.random.choice([1, length, min(length, 3)]))
    if pair[0].size <= MAX_SIZE:
        at = indices(p, length, shape)
        look_up(p, f"take_along_axis {axis}", lambda xp, x, i: xp.take_along_axis(x, i, axis=axis), pair, at)


def changed_indices(p):
    """What was learned of an array's range at one look-up mustn't outlast a write, nor the write reach that look-up."""
    pair, axis = p.pick_with_axis()
    length = pair[0].shape[axis]
    at = p.positions(length, p.random.randint(1, min(length, 9)))
    for value in (p.random.choice([-1, 0, length - 1, length, -length - 1]), 0):
        look_up(p, f"index {axis}", lambda xp, x, i: x[along(axis, i)], pair, at)
        p.change(f"last index = {value}", lambda xp, i, value=value: i.__setitem__(slice(-1, None), value), at)


def repeat(p):
    pair, axis = p.pick_with_axis()
    count = p.random.choice([1, 2, 3, 4])
    if not p.has_primitives or p.chance(0.5):
        p.record(*p.in_any_type(f"repeat {count} {axis}", lambda xp, x: xp.repeat(x, count, axis=axis)), pair)
    else:
        counts = p.partner((pair[0].shape[axis],))
        p.record(f"repeat % {count} {axis}", lambda xp, x, n: xp.repeat(x, n % count, axis=axis), pair, counts)


def write_at_indices(p):
    """Of repeated indices, the last is written."""
    pair, axis = pick_writable(p)
    length, name = pair[0].shape[axis], p.random.choice(["=", "iadd", "ixor"])
    at = indices(p, length, (p.random.choice([1, min(length, 5), min(length, MAX_SIZE)]),))
    if not p.is_refused(f"index {axis}", IndexError, lambda xp, x, i: x[along(axis, i)], pair, at):

        def update(xp, x, i):
            write(xp, x, along(axis, i), name, x[along(axis, xp.flip(i))] + 1)

        p.change(f"at indices {name} {axis}", update, pair, at)


def search(p):
    pair, side = p.pick(), p.random.choice(["left", "right"])
    count = p.random.choice([1, 2, 5, 17, 64, 300, 3000])
    dtype = p.random.choice(["int64", "int32", "float32"])
    formulas = {
        "searchsorted": lambda xp, x, table: xp.searchsorted(table, x, side=side),
        "searchsorted in a view": lambda xp, x, table: xp.searchsorted(-table[::-2], x, side=side),
        "nearest": lambda xp, x, table: table[xp.minimum(xp.searchsorted(table, x, side=side), count - 1)],
        "below": lambda xp, x, table: table[xp.searchsorted(table, x, side=side) - 1],
        "above": lambda xp, x, table: table[xp.searchsorted(table, x, side=side)],
        "isin": lambda xp, x, table: xp.isin(x, table[::-1]),
    }
    name, is_computed = p.random.choice(list(formulas)), p.chance(0.5)

    def formula(xp, x, values):
        table = xp.arange(count) * 2 // 3 - count // 4 if is_computed else xp.sort(values * 3)
        return formulas[name](xp, (x % 100 - 50).astype(dtype), table.astype(dtype)).astype("int64")

    text, values = f"{name} {side} in {count} {dtype}, computed: {is_computed}", p.make((count,))
    if not p.is_refused(text, IndexError, formula, pair, values):
        p.record(text, formula, pair, values)


def reduceat(p):
    """Segments that are even, that are of very different lengths, or that overlap."""
    pair, axis = p.pick_with_axis()
    length = pair[0].shape[axis]
    name = p.random.choice(["add", "add", "multiply", "maximum", "minimum", "logical_and", "logical_or"])
    count = min(p.random.choice([1, 2, 5, 40, 900]), 2 * length, max(MAX_SIZE * length // pair[0].size, 1))
    at = indices(p, length, (count,))
    starts = {
        "as they come": lambda xp, i: i,
        "in range": lambda xp, i: i.astype("int64") % length,
        "sorted": lambda xp, i: xp.sort(i.astype("int64") % length),
        "crowded": lambda xp, i: xp.sort(i.astype("int64") % (length // 8 + 1)),
        "even": lambda xp, i: xp.arange(0, length, -(-length // count)),
    }
    kind = p.random.choice(list(starts))

    def formula(xp, x, i):
        return getattr(xp, name).reduceat(x | 1 if name == "multiply" else x, starts[kind](xp, i), axis).astype("int64")

    if not p.is_refused(f"{name}.reduceat {kind} {axis}", IndexError, formula, pair, at):
        p.record(f"{name}.reduceat {kind} {axis}", formula, pair, at)
