"""The only code that evaluates and differentiates terms.

Signals lie in one flat buffer: one row a signal, and then a row of ones. A term is a row of
*positions*, one a factor: at sample ``k``, a factor's value is ``signals[position + k]``. The
row of ones pads terms of lower degree on the left. The kernels check no bounds.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .._utils.checks import check_integer
from .._utils.jit import compile_vector_kernel, inline_kernel
from .._utils.types import BoolArray, FloatArray, IntArray
from ..data import Dataset
from .term import MAX_LAG, Term


def locate_factors(
    terms: Sequence[Term], signal_names: Sequence[str], row_length: int, padding: int = 0
) -> IntArray:
    """Return the positions of ``terms``, with shape ``(len(terms), max(degree, 1))``.

    Args:
        terms: The terms.
        signal_names: The signal in each row of the buffer, the row of ones aside.
        row_length: The length of a row.
        padding: The index of sample 0 in a row.
    """
    row_starts = {name: row * row_length + padding for row, name in enumerate(signal_names)}
    ones_position = len(signal_names) * row_length + padding
    width = max([1, *(term.degree for term in terms)])
    for name, lag in {factor for term in terms for factor in term.factors}:
        check_integer("a lag", lag, 0, MAX_LAG)
        if name not in row_starts:
            raise ValueError(f"a term uses {name!r}; the signals are {list(signal_names)}")
    positions = np.full((len(terms), width), ones_position, dtype=np.int64)
    for row, term in zip(positions, terms, strict=True):
        row[width - term.degree :] = [row_starts[name] - lag for name, lag in term.factors]
    return positions


def iter_weighted_terms(
    terms: Sequence[Term], weights: Iterable[float], dataset: Dataset, rows: BoolArray
) -> Iterator[FloatArray]:
    """Yield each term times its weight, in turn: all of them together may not fit in memory.

    Values are NaN outside ``rows``, and where a factor is missing.
    """
    length = dataset.values.shape[1]
    signals = np.append(dataset.values, np.ones(length))
    positions = locate_factors(terms, dataset.names, length)
    row_weights = np.where(rows, 1.0, np.nan)
    history = max((term.max_lag for term in terms), default=0)
    for j, weight in enumerate(weights):
        values = np.full((1, length), np.nan)
        if history < length:
            evaluate_terms(signals, positions[j : j + 1], weight * row_weights, history, 0, values)
        yield values[0]


@inline_kernel
def evaluate_sum(
    signals: FloatArray,
    positions: IntArray,
    coefficients: FloatArray,
    first_term: int,
    stop_term: int,
    k: int,
) -> float:
    """Return the weighted sum of a range of terms at sample ``k``: one step of a recursion."""
    total = 0.0
    # Unsigned indices avoid numba's test for a negative index.
    for j in range(np.uint64(first_term), np.uint64(stop_term)):
        product = coefficients[j]
        # In reverse, so that the newest output, on which the recursion waits, is multiplied last.
        for factor in range(positions.shape[1] - 1, -1, -1):
            product *= signals[np.uint64(positions[j, np.uint64(factor)] + k)]
        total += product
    return total


@compile_vector_kernel
def evaluate_term(
    signals: FloatArray, positions: IntArray, weights: FloatArray, start: int, out: FloatArray
) -> None:
    """Set ``out[t]`` to ``weights[t]`` times one term at sample ``start + t``."""
    signal = signals[positions[0] + start :]
    for t in range(len(out)):
        out[t] = weights[t] * signal[t]
    for factor in range(1, len(positions)):
        signal = signals[positions[factor] + start :]
        for t in range(len(out)):
            out[t] *= signal[t]


@compile_vector_kernel
def evaluate_terms(
    signals: FloatArray,
    positions: IntArray,
    weights: FloatArray,
    history: int,
    start: int,
    out: FloatArray,
) -> None:
    """Set ``out[j, t]`` to term ``j`` times ``weights``, at sample ``start + t``.

    Samples before ``history`` are left unchanged.
    """
    skipped = max(history - start, 0)
    first = start + skipped
    for j in range(len(positions)):
        evaluate_term(signals, positions[j], weights[first:], first, out[j, skipped:])


@compile_vector_kernel
def accumulate_derivatives(
    signals: FloatArray,
    positions: IntArray,
    coefficients: FloatArray,
    out_rows: IntArray,
    start: int,
    out: FloatArray,
) -> None:
    """Differentiate each weighted term with respect to each of its factors, from ``start`` on.

    The derivative for ``positions[j, factor]`` at sample ``k`` is added to
    ``out[out_rows[j, factor], k]``, unless that row index is negative.
    """
    product = np.empty(max(out.shape[1] - start, 0))
    for j in range(len(positions)):
        for factor in range(positions.shape[1]):
            if out_rows[j, factor] < 0:
                continue
            for t in range(len(product)):
                product[t] = coefficients[j]
            for other in range(positions.shape[1]):
                if other != factor:
                    signal = signals[positions[j, other] + start :]
                    for t in range(len(product)):
                        product[t] *= signal[t]
            derivative = out[out_rows[j, factor], start:]
            for t in range(len(product)):
                derivative[t] += product[t]
