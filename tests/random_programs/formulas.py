"""Steps that compute: element-wise formulas, reductions, products and primitives."""

from support import device_info, supports

from .program import LENGTHS, MAX_SIZE


def call(name):
    return lambda xp, *operands: getattr(xp, name)(*operands)


def unary(p):
    k = p.random.randint(1, 9)
    formulas = [
        lambda xp, x: x * k + 1,
        lambda xp, x: xp.abs(x - k),
        lambda xp, x: x // k % 7 // 2,
        lambda xp, x: xp.astype(xp.asarray(x > k), xp.int32),
    ]
    nth = p.random.randrange(len(formulas))
    p.record(f"unary {nth}", formulas[nth], p.pick())


def binary(p):
    first = p.pick()
    name = p.random.choice(["add", "subtract", "multiply", "maximum", "bitwise_xor", "where"])
    formula = (lambda xp, x, y: xp.where(x > y, y, x + 1)) if name == "where" else call(name)
    p.record(name, formula, first, p.partner(first[0].shape))


def reduce(p):
    pair = p.pick()
    p.record(*p.reduction(pair, p.random.random() < 0.5), pair)


def broadcast_back(p):
    pair = p.pick()
    text, fold = p.reduction(pair, keepdims=True)
    p.record(f"minus {text}", lambda xp, x: x - (fold(xp, x) + 1), pair)


def outer(p):
    pair = p.pick()
    count = p.random.choice([3, 4, 9])
    if pair[0].ndim in (1, 2, 3) and pair[0].size * count <= MAX_SIZE:
        other = p.make((count, pair[0].shape[-1]))
        p.record("distances", lambda xp, x, y: xp.sum(xp.square(x[..., None, :] - y), axis=-1), pair, other)


def through_floats(p):
    pair = p.pick()
    dtype = p.random.choice([name for name in ("float16", "float32", "float64") if supports(p.device, name)])
    formulas = [
        lambda xp, x, y: x * 0.37 + y * 1.9 - x * y * 0.01,
        lambda xp, x, y: xp.where(x > y, xp.floor(x * 0.3), xp.maximum(y, -x) * 1.5),
    ]
    if device_info(p.device)["exact_division"]:
        formulas.append(lambda xp, x, y: xp.sqrt(xp.abs(x * y) + 0.5) / (xp.abs(y) + 0.7))
    if dtype != "float16":
        formulas.append(lambda xp, x, y: x - xp.sum(x * y, axis=-1 if x.ndim else None, keepdims=True))
    nth = p.random.randrange(len(formulas))

    def formula(xp, *operands):
        result = formulas[nth](xp, *(xp.asarray(x % 32 - 16, dtype=dtype) for x in operands))
        return xp.asarray(result * 64, dtype="int64")

    p.record(f"{dtype} {nth}", formula, pair, p.partner(pair[0].shape))


def through_parts(p):
    pair, dtype = (
        p.pick(),
        p.random.choice(["complex64", "complex128"][: 1 + supports(p.device, "float64")]),
    )
    index = p.index(pair[0].shape, new_axes=False)

    def formula(xp, x):
        z = xp.array(x % 9, dtype)
        real = z.real
        z.imag[index] = real[index] * 2
        real += z.imag
        z[index] *= 1j
        return xp.asarray(real * 100 + xp.imag(z), dtype="int64")

    p.record(f"parts of {dtype} {index}", formula, pair)


def small_product(p):
    rows, depth, columns = p.random.choices([1, 2, 3, 4, 7, 10, 12, 12, 16], k=3)
    dtype = p.random.choice([name for name in ("int32", "float32", "float64") if supports(p.device, name)])

    def formula(xp, x, y):
        return xp.asarray(xp.asarray(x % 8, dtype=dtype) @ xp.asarray(y % 8, dtype=dtype) + 1, dtype="int32")

    p.record(f"small {dtype} product", formula, p.make((rows, depth)), p.make((depth, columns)))


def primitive(p):
    pair = p.pick()
    if not pair[0].ndim or not pair[0].size:
        return
    axis = p.random.randrange(pair[0].ndim)
    picks = p.positions(pair[0].shape[axis], p.random.randint(1, min(9, pair[0].shape[axis])))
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
    name = p.random.choice(list(formulas))
    p.record(f"{name} {axis}", formulas[name], pair, picks)


def product(p):
    pair, columns = p.pick(), p.random.choice(LENGTHS)
    depth = pair[0].shape[-1] if pair[0].ndim and pair[0].size else 0
    if depth and max(pair[0].size // depth, depth) * columns <= MAX_SIZE:
        dtype = p.random.choice(["int32", "float32"])

        def formula(xp, x, y):
            x, y = (xp.asarray(factor % 8, dtype=dtype) for factor in (x, y))
            return xp.asarray(x @ y.T, dtype="int32")

        p.record(f"{dtype} product", formula, pair, p.make((columns, depth)))
