"""Einstein summation, as a sequence of matrix products."""

import math
import operator
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any, TypeAlias

from numpy.typing import DTypeLike

from .. import _smelta as native
from .._dtypes import result_type
from .._smelta import Array
from .arguments import operands as as_operands
from .arguments import scalar_if_bare
from .joining import cast_all

__all__ = ["einsum"]

# A label is a letter's code, or a number from a sublist. The axes under an ellipsis count up to -1.
_Term: TypeAlias = tuple[Array, list[int]]
_Subscripts: TypeAlias = list[Any]

# With more operands than this, the orders are too many to compare.
_MOST_SEARCHED = 5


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
    values, inputs, output = _parse(operands)
    arrays = cast_all("einsum", as_operands("einsum", *values), dtype)
    terms = [(x, _labels(subscripts, x.ndim)) for x, subscripts in zip(arrays, inputs, strict=True)]
    counts = Counter(label for _, labels in terms for label in labels)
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
        return scalar_if_bare(_arranged(_diagonals(*terms[0]), kept))
    return contract(terms, kept)


def _parse(arguments: Sequence[Any]) -> tuple[Sequence[Any], list[_Subscripts], _Subscripts | None]:
    """The operands, the subscripts of each, and the result's if they are given."""
    if len(arguments) < 2:
        raise ValueError("einsum: there must be subscripts and at least one operand")
    if not isinstance(arguments[0], str):
        pairs = len(arguments) // 2
        last = _numbers(arguments[-1]) if len(arguments) % 2 else None
        return arguments[: 2 * pairs : 2], [_numbers(sublist) for sublist in arguments[1::2]], last
    left, arrow, right = arguments[0].replace(" ", "").partition("->")
    inputs = [_letters(term) for term in left.split(",")]
    if len(inputs) != len(arguments) - 1:
        raise ValueError(f"einsum: {arguments[0]!r} names {len(inputs)} operands, and there are {len(arguments) - 1}")
    return arguments[1:], inputs, _letters(right) if arrow else None


def _letters(term: str) -> _Subscripts:
    before, ellipsis, after = term.partition("...")
    if not all(letter.isascii() and letter.isalpha() for letter in before + after):
        raise ValueError(f"einsum: the subscripts {term!r} must be letters, with at most one ellipsis")
    return [*map(ord, before), *([...] if ellipsis else []), *map(ord, after)]


def _numbers(sublist: Any) -> _Subscripts:
    subscripts = [item if item is ... else operator.index(item) for item in sublist]
    if subscripts.count(...) > 1 or any(item is not ... and item < 0 for item in subscripts):
        raise ValueError(f"einsum: the subscripts {subscripts} can't be negative, or have more than one ellipsis")
    return subscripts


def _labels(subscripts: _Subscripts, rank: int) -> list[int]:
    hidden = rank - len(subscripts) + (... in subscripts)
    if hidden < 0 or (hidden and ... not in subscripts):
        raise ValueError(f"einsum: an operand has {rank} axes, and subscripts for {rank - hidden}")
    return [label for item in subscripts for label in (range(-hidden, 0) if item is ... else [item])]


def contract(terms: list[_Term], output: list[int]) -> Array:
    """The product of arrays with labelled axes, summed over the labels that aren't in `output`."""
    dtype = result_type(*(x for x, _ in terms))
    terms = [_diagonals(x.astype(dtype, copy=False), labels) for x, labels in terms]
    lengths: dict[int, int] = {}
    for x, labels in terms:
        for label, length in zip(labels, x.shape, strict=True):
            if lengths.setdefault(label, length) == 1:
                lengths[label] = length
            elif length not in (1, lengths[label]):
                shapes = ", ".join(str(x.shape) for x, _ in terms)
                raise ValueError(f"einsum: a subscript has the lengths {lengths[label]} and {length}, in {shapes}")
    # An axis of length 1 broadcasts, which is the same as having no such axis.
    terms = [(native.squeeze(x), [a for a, n in zip(labels, x.shape, strict=True) if n != 1]) for x, labels in terms]
    wanted = [label for label in output if lengths[label] != 1]

    def needed(rest: list[_Term]) -> set[int]:
        return set(wanted).union(*(labels for _, labels in rest))

    terms = [_summed(*term, needed(terms[:nth] + terms[nth + 1 :])) for nth, term in enumerate(terms)]
    for first, second in _order([set(labels) for _, labels in terms], set(wanted), lengths)[1]:
        right, left = terms.pop(second), terms.pop(first)
        terms.append(_product(left, right, needed(terms)))
    return scalar_if_bare(_arranged(terms[0], wanted).reshape([lengths[label] for label in output], copy=True))


def _diagonals(x: Array, labels: list[int]) -> _Term:
    """The term with each label once."""
    for first, second in combinations(range(len(labels)), 2):
        if labels[first] == labels[second]:
            if x.shape[first] != x.shape[second]:
                raise ValueError(f"einsum: a repeated subscript names axes of two lengths in the shape {x.shape}")
            others = [label for axis, label in enumerate(labels) if axis not in (first, second)]
            diagonal = native._diagonal(native.moveaxis(x, (first, second), (-2, -1)), 0, True)
            return _diagonals(diagonal, [*others, labels[first]])
    return x, labels


def _summed(x: Array, labels: list[int], kept: set[int]) -> _Term:
    axes = [axis for axis, label in enumerate(labels) if label not in kept]
    return x.sum(axes, x.dtype) if axes else x, [label for label in labels if label in kept]


def _arranged(term: _Term, order: list[int]) -> Array:
    """A view with an axis for each label in `order`, which has length 1 if the term lacks it."""
    x, labels = term
    present = native.permute_dims(x, [labels.index(label) for label in order if label in labels])
    return native.expand_dims(present, [axis for axis, label in enumerate(order) if label not in labels])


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
    (a, a_labels), (b, b_labels) = left, right
    batch = [label for label in a_labels if label in b_labels and label in kept]
    depth = [label for label in a_labels if label in b_labels and label not in kept]
    rows = [label for label in a_labels if label not in b_labels]
    columns = [label for label in b_labels if label not in a_labels]
    if not depth or not (rows or columns):
        # As a formula it fuses with what feeds it.
        labels = batch + rows + columns + depth
        return _summed(_arranged(left, labels) * _arranged(right, labels), labels, kept)
    lengths = dict(zip(a_labels + b_labels, a.shape + b.shape, strict=True))

    def matrices(term: _Term, *sides: list[int]) -> Array:
        shape = [*(lengths[label] for label in batch), *(math.prod(lengths[label] for label in side) for side in sides)]
        return _arranged(term, batch + sides[0] + sides[1]).reshape(shape)

    labels = batch + rows + columns
    product = matrices(left, rows, depth) @ matrices(right, depth, columns)
    return product.reshape([lengths[label] for label in labels]), labels
