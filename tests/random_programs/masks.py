"""Steps that read, reduce and write under a mask."""

import numpy as np

from .lifetimes import disturb
from .updates import OPERATORS, pick_writable, write


def mask_for(p, pair):
    """A mask on all of the axes or on some neighbours, and the entries of an index that go before it."""
    rank = pair[0].ndim
    start = 0 if p.chance(0.75) else p.random.randrange(rank)
    stop = rank if p.chance(0.75) else p.random.randint(start + 1, rank)
    line = (*(0,) * start, ..., *(0,) * (rank - stop))
    tests = {
        "a third": lambda xp, x, y: x[line] % 3 == 0,
        "by another": lambda xp, x, y: x[line] > y,
        "most": lambda xp, x, y: (x[line] + y) % 17 != 0,
        "the greatest": lambda xp, x, y: x[line] == x[line].max(),
        "none": lambda xp, x, y: x[line] != x[line],
        "all": lambda xp, x, y: xp.ones(x[line].shape, bool),
    }
    name = p.random.choice([*tests, "a third", "by another"])
    mask = p.evaluate(f"mask of {name} from axis {start}", tests[name], pair, p.partner(pair[0].shape[start:stop]))
    if mask and p.chance(0.3):
        p.compare(mask)
    return mask, (slice(None),) * start


def masked_read(p):
    pair, _ = p.pick_with_axis()
    mask, before = mask_for(p, pair)
    axis, fold = len(before), p.random.choice(["sum", "prod", "max", "min", "argmax", "any", "all"])
    formulas = {
        "read": lambda xp, x, y, m: x[m],
        "formula": lambda xp, x, y, m: x[m] * y[m] + 1,
        "two masks of one count": lambda xp, x, y, m: x[m] - y[(*before, xp.flip(m[-1]))],
        "beside its positions": lambda xp, x, y, m: xp.moveaxis(x[m], axis, -1) * xp.arange(x[m].shape[axis]),
        "sliced": lambda xp, x, y, m: x[m][(*before, slice(None, None, -2))] + 1,
        "masked again": lambda xp, x, y, m: x[m][y[m] % 2 == 0],
        f"{fold} of all": lambda xp, x, y, m: getattr(xp, fold)(x[m] + y[m]).astype("int64"),
        f"{fold} along it": lambda xp, x, y, m: getattr(xp, fold)(x[m], axis=axis).astype("int64"),
        "less its least": lambda xp, x, y, m: x[m] - x[m].min(),
        "scanned": lambda xp, x, y, m: xp.cumsum(x[m], axis=axis),
        "sum where": lambda xp, x, y, m: np.sum(x, axis=-1, where=y > 0),
    }
    name = p.random.choice(list(formulas))

    def formula(xp, x, y, m):
        return formulas[name](xp, x, xp.broadcast_to(y, x.shape), (*before, m))

    operands = pair, p.partner(pair[0].shape), mask
    # The greatest of no elements is an error.
    if mask and not p.is_refused(f"masked {name}", ValueError, formula, *operands):
        p.record(f"masked {name}", formula, *operands)


def masked_write(p):
    pair, _ = pick_writable(p)
    mask, before = mask_for(p, pair)
    for _ in range(p.random.randint(1, 3) if mask else 0):
        write_under(p, pair, mask, before)
        disturb(p, pair)
        if p.chance(0.2):
            p.change("invert the mask", lambda xp, m: xp.logical_not(m, out=m), mask)


def write_under(p, pair, mask, before):
    axis, name = len(before), p.random.choice(OPERATORS)

    def after_a_write(xp, x, y, m):
        old = x[m]
        x[...] = x * 2 + 1
        return old

    def after_the_mask_moved(xp, x, y, m):
        old = x[m] + 1
        m[-1][...] = xp.roll(m[-1], 1)
        return old

    values = {
        "a number": lambda xp, x, y, m: 4,
        "another": lambda xp, x, y, m: y[m],
        "a formula": lambda xp, x, y, m: x[m] ** 2 + y[m],
        "a neighbour": lambda xp, x, y, m: xp.roll(x, 1, -1)[m],
        "itself reversed": lambda xp, x, y, m: xp.flip(x[m], axis),
        "another mask of that count": lambda xp, x, y, m: x[(*before, xp.flip(m[-1]))],
        "less its sum": lambda xp, x, y, m: x[m] - x[m].sum(),
        "its positions": lambda xp, x, y, m: xp.arange(x[m].size).reshape(x[m].shape),
        "what was read before a write": after_a_write,
        "what was read before the mask moved": after_the_mask_moved,
    }
    text = p.random.choice([*values, "a formula", "another"])

    def update(xp, x, y, m):
        key = (*before, m)
        write(xp, x, key, name, values[text](xp, x, xp.broadcast_to(y, x.shape), key))

    p.change(f"masked {name} {text}", update, pair, p.partner(pair[0].shape), mask)
