"""Einstein summation, as a sequence of matrix products."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import DTypeLike

from .. import _smelta as native
from .._dtypes import result_type
from .._smelta import Array
from .arguments import operands as as_operands
from .arguments import scalar_if_bare
from .joining import cast_all

__all__ = ["einsum"]

# A label is a letter's code, or a number from a sublist. The axes under an ellipsis count up to -1.
_Subscripts: TypeAlias = tuple[Any, ...]
# Text, or the subscripts of each operand and then the result's, which may be `None`.
_Given: TypeAlias = str | tuple[_Subscripts | None, ...]
# Makes an array from the operands.
_Recipe: TypeAlias = Callable[[list[Array]], Array]

# With more operands than this, the orders are too many to compare.
_MOST_SEARCHED = 5


class _Term(NamedTuple):
    """An array that is yet to be made, with a label for each axis."""

    make: _Recipe
    labels: list[int]
    shape: list[int]

    def then(self, step: Callable[..., Array], argument: Any, labels: list[int], shape: list[int]) -> "_Term":
        make = self.make
        return _Term(lambda operands: step(make(operands), argument), labels, shape)

    def reshaped(self, shape: list[int], labels: list[int]) -> "_Term":
        return self._replace(labels=labels) if shape == self.shape else self.then(native.reshape, shape, labels, shape)

    def lengths(self, labels: list[int]) -> list[int]:
        return [self.shape[self.labels.index(label)] if label in self.labels else 1 for label in labels]


def einsum(*operands: Any, dtype: DTypeLike | None = None, optimize: Any = True) -> Array:
    """Multiplies arrays whose axes are named by letters, and sums over the letters that the result doesn't have.

    Without `->`, the result has the letters that occur once, in alphabetical order. A letter twice in one operand takes
    a diagonal, and `...` stands for axes that broadcast. Each array may instead be followed by a list of numbers, and
    the result's list comes last. Pairs are multiplied by `matmul`, in a cheap order, whatever `optimize` says.
    As in NumPy, one operand with nothing to sum gives a view.

    >>> a = sm.arange(4).reshape(2, 2)
    >>> sm.einsum("ij,jk->ik", a, a).tolist(), sm.einsum("ii", a).item()
    ([[2, 3], [6, 11]], 3)
    """
    values, subscripts = _split(operands)
    arrays = cast_all("einsum", as_operands("einsum", *values), dtype)
    return _run(_plan(subscripts, *[x.shape for x in arrays]), arrays)


def contraction(
    labels: list[list[int]], shapes: Sequence[tuple[int, ...]], output: list[int]
) -> Callable[[list[Array]], Array]:
    """What multiplies arrays of these shapes, with labelled axes, and sums over the labels that aren't in `output`."""
    return partial(_run, _plan((*map(tuple, labels), tuple(output)), *shapes))


def _run(recipe: _Recipe, arrays: list[Array]) -> Array:
    dtype = result_type(*arrays)
    return scalar_if_bare(recipe([x.astype(dtype, copy=False) for x in arrays]))


def _split(arguments: Sequence[Any]) -> tuple[Sequence[Any], _Given]:
    """The operands and their subscripts."""
    if len(arguments) < 2:
        raise ValueError("einsum: there must be subscripts and at least one operand")
    if isinstance(arguments[0], str):
        return arguments[1:], arguments[0]
    last = _numbers(arguments[-1]) if len(arguments) % 2 else None
    return arguments[: len(arguments) // 2 * 2 : 2], (*map(_numbers, arguments[1::2]), last)


def _parse(text: str, count: int) -> tuple[Any, ...]:
    left, arrow, right = text.replace(" ", "").partition("->")
    inputs = [_letters(term) for term in left.split(",")]
    if len(inputs) != count:
        raise ValueError(f"einsum: {text!r} names {len(inputs)} operands, and there are {count}")
    return *inputs, _letters(right) if arrow else None


def _letters(term: str) -> _Subscripts:
    before, ellipsis, after = term.partition("...")
    if not all(letter.isascii() and letter.isalpha() for letter in before + after):
        raise ValueError(f"einsum: the subscripts {term!r} must be letters, with at most one ellipsis")
    return *map(ord, before), *([...] if ellipsis else []), *map(ord, after)


def _numbers(sublist: Any) -> _Subscripts:
    subscripts = [item if item is ... else operator.index(item) for item in sublist]
    if subscripts.count(...) > 1 or any(item is not ... and item < 0 for item in subscripts):
        raise ValueError(f"einsum: the subscripts {subscripts} can't be negative, or have more than one ellipsis")
    return tuple(subscripts)


def _labels(subscripts: _Subscripts, rank: int) -> list[int]:
    hidden = rank - len(subscripts) + (... in subscripts)
    if hidden < 0 or (hidden and ... not in subscripts):
        raise ValueError(f"einsum: an operand has {rank} axes, and subscripts for {rank - hidden}")
    return [label for item in subscripts for label in (range(-hidden, 0) if item is ... else [item])]


# On small arrays, planning takes tens of times as long as the products.
@lru_cache(256)
def _plan(given: _Given, *shapes: tuple[int, ...]) -> _Recipe:
    parsed: tuple[Any, ...] = _parse(given, len(shapes)) if isinstance(given, str) else given
    *inputs, output = parsed
    terms = [
        _diagonals(_Term(operator.itemgetter(nth), _labels(subscripts, len(shape)), list(shape)))
        for nth, (subscripts, shape) in enumerate(zip(inputs, shapes, strict=True))
    ]
    counts = Counter(label for pair in zip(inputs, map(len, shapes), strict=True) for label in _labels(*pair))
    broadcast = sorted(label for label in counts if label < 0)
    if output is None:
        kept = broadcast + sorted(label for label, count in counts.items() if label >= 0 and count == 1)
    elif broadcast and ... not in output:
        raise ValueError("einsum: the result needs an ellipsis for the axes that the operands' ellipses stand for")
    else:
        kept = _labels(output, len(output) - (... in output) + len(broadcast))
    if len(set(kept)) != len(kept) or not set(kept) <= counts.keys():
        raise ValueError("einsum: each of the result's subscripts must occur once there, and in an operand too")
    if len(terms) == 1 and len(kept) == len(counts):
        return _arranged(terms[0], kept).then(operator.getitem, ..., kept, []).make
    return _contracted(terms, kept).make


def _contracted(terms: list[_Term], output: list[int]) -> _Term:
    lengths: dict[int, int] = {}
    for term in terms:
        for label, length in zip(term.labels, term.shape, strict=True):
            if lengths.setdefault(label, length) == 1:
                lengths[label] = length
            elif length not in (1, lengths[label]):
                shapes = ", ".join(str(tuple(term.shape)) for term in terms)
                raise ValueError(f"einsum: a subscript has the lengths {lengths[label]} and {length}, in {shapes}")
    terms = [_squeezed(term) for term in terms]
    wanted = [label for label in output if lengths[label] != 1]

    def needed(rest: list[_Term]) -> set[int]:
        return set(wanted).union(*(term.labels for term in rest))

    terms = [_summed(term, needed(terms[:nth] + terms[nth + 1 :])) for nth, term in enumerate(terms)]
    for first, second in _order([set(term.labels) for term in terms], set(wanted), lengths)[1]:
        right, left = terms.pop(second), terms.pop(first)
        terms.append(_product(left, right, needed(terms)))
    result = _arranged(terms[0], output)
    return result.then(lambda x, _: x.copy(), None, output, result.shape)


def _diagonals(term: _Term) -> _Term:
    """The term with each label once."""
    labels, shape = term.labels, term.shape
    for pair in combinations(range(len(labels)), 2):
        if labels[pair[0]] == labels[pair[1]]:
            if shape[pair[0]] != shape[pair[1]]:
                raise ValueError(f"einsum: a repeated subscript names axes of two lengths in the shape {tuple(shape)}")
            axes = [*(axis for axis in range(len(labels)) if axis not in pair), pair[0]]
            return _diagonals(term.then(_diagonal, pair, [labels[n] for n in axes], [shape[n] for n in axes]))
    return term


def _diagonal(x: Array, axes: tuple[int, int]) -> Array:
    return native._diagonal(native.moveaxis(x, axes, (-2, -1)), 0, True)


def _squeezed(term: _Term) -> _Term:
    """An axis of length 1 broadcasts, which is the same as having no such axis."""
    labels = [label for label, length in zip(term.labels, term.shape, strict=True) if length != 1]
    return term.reshaped(term.lengths(labels), labels)


def _summed(term: _Term, kept: set[int]) -> _Term:
    axes = [axis for axis, label in enumerate(term.labels) if label not in kept]
    labels = [label for label in term.labels if label in kept]
    return term.then(lambda x, axes: x.sum(axes, x.dtype), axes, labels, term.lengths(labels)) if axes else term


def _arranged(term: _Term, order: list[int]) -> _Term:
    """A view with an axis for each label in `order`, which has length 1 if the term lacks it."""
    present = [label for label in order if label in term.labels]
    if present != term.labels:
        term = term.then(native.permute_dims, list(map(term.labels.index, present)), present, term.lengths(present))
    return term.reshaped(term.lengths(order), order)


def _order(terms: list[set[int]], output: set[int], lengths: dict[int, int]) -> tuple[int, list[tuple[int, int]]]:
    """The multiplications that a cheap order takes, and its pairs. Each pair's product goes to the end of the list."""
    if len(terms) == 1:
        return 0, []

    def size(labels: set[int]) -> int:
        return math.prod(lengths[label] for label in labels)

    def after(pair: tuple[int, int]) -> list[set[int]]:
        rest = [term for nth, term in enumerate(terms) if nth not in pair]
        return [*rest, (terms[pair[0]] | terms[pair[1]]) & output.union(*rest)]

    def growth(pair: tuple[int, int]) -> tuple[bool, int]:
        left, right = terms[pair[0]], terms[pair[1]]
        return left.isdisjoint(right), size(after(pair)[-1]) - size(left) - size(right)

    def beginning_with(pair: tuple[int, int]) -> tuple[int, list[tuple[int, int]]]:
        cost, pairs = _order(after(pair), output, lengths)
        return cost + size(terms[pair[0]] | terms[pair[1]]), [pair, *pairs]

    pairs = combinations(range(len(terms)), 2)
    return min(map(beginning_with, pairs)) if len(terms) <= _MOST_SEARCHED else beginning_with(min(pairs, key=growth))


def _product(left: _Term, right: _Term, kept: set[int]) -> _Term:
    batch = [label for label in left.labels if label in right.labels and label in kept]
    depth = [label for label in left.labels if label in right.labels and label not in kept]
    rows = [label for label in left.labels if label not in right.labels]
    columns = [label for label in right.labels if label not in left.labels]
    labels, shape = batch + rows + columns, left.lengths(batch + rows) + right.lengths(columns)
    if not depth or not (rows or columns):
        # As a formula it fuses with what feeds it.
        first, second = (_arranged(term, labels + depth).make for term in (left, right))
        products = _Term(lambda arrays: first(arrays) * second(arrays), labels + depth, shape + left.lengths(depth))
        return _summed(products, kept)

    def matrices(term: _Term, *sides: list[int]) -> _Term:
        """Without a batch, a side that has no axes is left out, which makes a vector."""
        merged = [math.prod(term.lengths(side)) for side in sides if side or batch]
        return _arranged(term, batch + sides[0] + sides[1]).reshaped(term.lengths(batch) + merged, [])

    a, b = matrices(left, rows, depth), matrices(right, depth, columns)
    first, second = a.make, b.make
    product = _Term(lambda arrays: first(arrays) @ second(arrays), [], a.shape[:-1] + b.shape[len(batch) + 1 :])
    return product.reshaped(shape, labels)
