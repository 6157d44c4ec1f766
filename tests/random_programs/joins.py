"""Steps whose results are their operands' elements at places that the shapes decide."""

import numpy as np

from .program import MAX_SIZE, along, resized


def join(p):
    """Pieces of any length and type, which are stored, pending, constant or parts of one array."""
    pair, axis = p.pick_with_axis()
    shape, pieces = pair[0].shape, [pair]
    for _ in range(p.random.choice([1, 1, 2, 2, 3, 6, 19]) if pair[0].size < 5000 else 1):
        wanted = resized(shape, axis, p.random.choice([0, 1, 1, 2, 7]))
        pieces.append(p.evaluate("piece", *piece(p, pair, axis, wanted), is_view=True) or pair)
    p.random.shuffle(pieces)
    p.record(f"concat {axis}", lambda xp, *arrays: xp.concat(arrays, axis=axis), *pieces)


def piece(p, pair, axis, shape):
    start = p.random.randrange(pair[0].shape[axis])
    formulas = [
        lambda xp, x, y: x[along(axis, slice(start, start + shape[axis]))],
        lambda xp, x, y: x[along(axis, slice(start, None, -2))] * 3,
        lambda xp, x, y: x + 1,
        lambda xp, x, y: x.max(axis, keepdims=True),
        lambda xp, x, y: xp.full(shape, 7, x.dtype),
        lambda xp, x, y: xp.broadcast_to(y, shape),
        lambda xp, x, y: xp.broadcast_to(y, shape) - 1,
    ]
    return p.random.choice(formulas), pair, p.partner(shape)


def stack(p):
    pair = p.pick()
    axis, count = p.random.choice([-1, p.random.randint(0, pair[0].ndim)]), p.random.choice([1, 2, 2, 3, 3, 4, 9])

    def formula(xp, x, y):
        layers = [x + y, x, xp.broadcast_to(y, x.shape), xp.flip(x), x * y]
        return xp.stack([layers[nth % 5] for nth in range(count)], axis=axis)

    p.record(f"stack {count} on {axis}", formula, pair, p.partner(pair[0].shape))


def roll(p):
    pair, axis = p.pick_with_axis()
    axes = p.random.choice([(axis,), (axis,), (axis, p.random.randrange(pair[0].ndim)), None])
    shifts = tuple(p.random.choice([1, -1, p.random.randint(-400, 400)]) for _ in axes or [0])
    p.record(*p.in_any_type(f"roll {shifts} {axes}", lambda xp, x: xp.roll(x, shifts, axes)), pair)


def periodic_stencil(p):
    pair, axis = p.pick_with_axis()
    other = p.random.randrange(pair[0].ndim)
    shifts = p.random.sample([(i, j) for i in (-1, 0, 1) for j in (-1, 0, 2)], p.random.choice([2, 4, 9]))

    def formula(xp, x):
        return sum(xp.roll(xp.roll(x, i, axis), j, other) * nth for nth, (i, j) in enumerate(shifts, 1))

    p.record(f"rolls {shifts} along {axis} and {other}", formula, pair)


def padding(p, shape, usual):
    """A mode and its options. A few widths are several times their axis's length."""
    mode = p.random.choice(["constant", "constant", "edge", "reflect", "symmetric", "wrap"])
    options = {}
    if mode == "constant" and p.chance(0.6):
        options["constant_values"] = p.random.choice([3, (1, 2), [(axis, axis + 4) for axis in range(len(shape))]])
    widths = [tuple(p.random.choices(usual, k=2)) for _ in shape]
    axis = p.random.randrange(len(shape))
    if shape[axis] < 40 and p.chance(0.3):
        widths[axis] = tuple(p.random.randint(0, p.random.choice([2, 9]) * shape[axis]) for _ in range(2))
    return widths, mode, options


def pad(p):
    pair, _ = p.pick_with_axis()
    widths, mode, options = padding(p, pair[0].shape, [0, 0, 1, 1, 2, 3])
    p.record(*p.in_any_type(f"pad {widths} {mode} {options}", lambda xp, x: xp.pad(x, widths, mode, **options)), pair)


def padded_stencil(p):
    pair, _ = p.pick_with_axis()
    shape = pair[0].shape
    widths, mode, options = padding(p, shape, [0, 1, 1, 1, 2])
    corners = [[p.random.randint(0, sum(both)) for both in widths] for _ in range(p.random.randint(1, 5))]
    taps = [tuple(slice(at, at + length) for at, length in zip(corner, shape, strict=True)) for corner in corners]

    def formula(xp, x):
        padded = xp.pad(x, widths, mode, **options)
        return sum(padded[tap] * weight for weight, tap in enumerate(taps, 1))

    if np.prod(np.add(shape, np.sum(widths, 1))) <= 3 * max(pair[0].size, 10_000):
        p.record(f"stencil at {corners} on pad {widths} {mode} {options}", formula, pair)


def tile(p):
    pair = p.pick()
    counts = p.random.choices([1, 1, 2, 2, 3, 5, 7], k=p.random.randint(1, min(pair[0].ndim + 1, 3)))
    p.record(*p.in_any_type(f"tile {counts}", lambda xp, x: xp.tile(x, counts)), pair)


def diff(p):
    pair, axis = p.pick_with_axis()
    order, names = p.random.choice([1, 1, 1, 2, 3]), p.random.sample(["prepend", "append"], p.random.randint(0, 2))
    ends = [p.make(p.random.choice([(), resized(pair[0].shape, axis, p.random.randint(1, 2))])) for _ in names]

    def formula(xp, x, *ends):
        return xp.diff(x, order, axis, **dict(zip(names, ends, strict=True)))

    p.record(f"diff {order} {axis} {names}", formula, pair, *ends)


def triangle(p):
    pair, name, offset = p.pick(), p.random.choice(["tril", "triu"]), p.random.choice([0, 0, 1, -1, 5, -70])
    if pair[0].ndim >= 2:
        p.record(*p.in_any_type(f"{name} {offset}", lambda xp, x: getattr(xp, name)(x, offset)), pair)


def windows(p, pair):
    """Over one to three axes, which may repeat. Returns the function that takes them, and their number of axes."""
    lengths, shape, axes = list(pair[0].shape), [], []
    for axis in p.random.choices(range(len(lengths)), k=p.random.randint(1, 3)):
        shape.append(min(p.random.choice([1, 2, 2, 3, 3, 5, 9, 40]), lengths[axis]))
        axes.append(axis)
        lengths[axis] -= shape[-1] - 1
    p.log.append(f"windows of {shape} along {axes}")
    return lambda xp, x: xp.lib.stride_tricks.sliding_window_view(x, shape, axes), len(axes)


def window_view(p):
    pair, _ = p.pick_with_axis()
    p.record("windows", windows(p, pair)[0], pair, is_view=True)


def window_filter(p):
    """A reduction of each window, which may be weighted, and may take only every other place."""
    pair, _ = p.pick_with_axis()
    if p.chance(0.5):
        widths, mode, options = padding(p, pair[0].shape, [0, 1, 1, 2])
        pair = (
            p.evaluate(f"pad {widths} {mode} {options}", lambda xp, x: xp.pad(x, widths, mode, **options), pair) or pair
        )
    slide, rank = windows(p, pair)
    view, step = slide(np, pair[0]), p.random.choice([1, 1, 2])
    axes, name = tuple(range(-rank, 0)), p.random.choice(["sum", "sum", "max", "min", "prod"])
    formulas = {
        "plain": lambda xp, w, taps: getattr(xp, name)(w, axis=axes),
        "weighted": lambda xp, w, taps: getattr(xp, name)(w * taps, axis=axes),
        "two": lambda xp, w, taps: getattr(xp, name)(w, axis=axes) - xp.max(w + taps, axis=axes),
        "about the greatest": lambda xp, w, taps: getattr(xp, name)(w - w.max(axes, keepdims=True), axis=axes),
        "axis by axis": lambda xp, w, taps: getattr(xp, name)(w * taps, axis=-1).max(axes[1:]),
        "over the places": lambda xp, w, taps: getattr(xp, name)(w, axis=tuple(range(w.ndim - rank))),
    }
    kind = p.random.choice(list(formulas))

    def formula(xp, x, taps):
        return formulas[kind](xp, slide(xp, x)[::step], taps)

    if view.size <= 3 * MAX_SIZE:
        p.record(f"{kind} {name} of windows, step {step}", formula, pair, p.partner(view.shape[-rank:]))


def as_many_windows_as_elements(p):
    """Their size is that of the array, which is also kept, though they don't reach all of it."""
    count, length = p.random.choice([2, 3, 40, 3000]), p.random.choice([2, 3, 9])
    p.record("formula", lambda xp, x: x * x // 3 + x % 5, p.make((count * length,)))

    def formula(xp, x):
        return xp.lib.stride_tricks.sliding_window_view(x, length)[:count] + 1

    for _ in range(2):
        p.compare(p.evaluate(f"{count} windows of {length}", formula, p.variables[-1]))
