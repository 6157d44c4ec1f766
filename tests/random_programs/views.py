"""Steps that take views and elements."""

from support import calls

from .program import MAX_SIZE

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


def view(p):
    pair = p.pick()
    shape, kind = pair[0].shape, p.random.random()
    if kind < 0.45:
        index = p.index(shape, new_axes=True)
        p.record(f"index {index}", lambda xp, x: x[index], pair, is_view=True)
    elif kind < 0.7:
        order = tuple(p.random.sample(range(len(shape)), len(shape)))
        p.record(f"permute {order}", lambda xp, x: xp.permute_dims(x, order), pair, is_view=True)
    elif pair[0].size:
        size = pair[0].size
        new = (p.random.choice([n for n in range(1, min(size, 300) + 1) if size % n == 0]), -1)
        new = p.random.choice([new, new[::-1], (-1,)])
        p.record(f"reshape {new}", lambda xp, x: xp.reshape(x, new), pair, is_view=True)


def any_view(p):
    pair = p.pick()
    rank = pair[0].ndim
    if 0 < pair[0].size <= MAX_SIZE and rank < 5:
        text = p.random.choice(VIEWS[p.random.randint(0, min(rank, 2))])
        axes = dict(zip("ab", p.random.sample(range(rank), rank), strict=False))
        p.record(f"{text} {axes}", lambda xp, x: eval(text, {"xp": xp, "x": x, **axes}), pair, is_view=True)


def element(p):
    pair = p.pick()
    if pair[0].size:
        index = tuple(p.random.randrange(-length, length) for length in pair[0].shape)
        p.record(f"element {index}", lambda xp, x: x[index], pair)
        # Once it is read, it takes part as a constant.
        if p.random.random() < 0.5:
            p.compare(p.variables[-1])


def index_by_result(p):
    pair, source = p.pick(), p.pick()
    if not (pair[0].ndim and pair[0].size and source[0].size):
        return
    axis = p.random.randrange(pair[0].ndim)
    before, length = (slice(None),) * axis, pair[0].shape[axis]
    formulas = [
        lambda xp, x, y: x[(*before, y.argmax() % length)],
        lambda xp, x, y: x[(*before, slice(y.sum() % length, None))],
        lambda xp, x, y: [x[(*before, i)] for i in xp.argmin(y) % length - xp.arange(2)][-1],
    ]
    nth = p.random.randrange(len(formulas))
    p.record(f"index by result {nth} {axis}", formulas[nth], pair, source, is_view=True)


def broadcast(p):
    pair = p.pick()
    axis, length = p.random.randint(0, pair[0].ndim), p.random.choice([2, 3, 9, 40])
    shape = (*pair[0].shape[:axis], length, *pair[0].shape[axis:])
    p.record(f"broadcast {shape}", lambda xp, x: xp.broadcast_to(xp.expand_dims(x, axis), shape), pair, is_view=True)
