"""The residual correlation tests of Billings, Voon and Zhu."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from .._utils.scaling import compute_binary_scales
from .._utils.text import format_first_items
from .._utils.types import BoolArray, FloatArray, IntArray
from ..data import Dataset
from ..terms.parser import create_unique_name
from .scores import compute_rms

_ROUNDING_LEVEL = 1e-11  # residuals this small relative to the output are not tested
_CONSTANT_TOLERANCE = 1e-26  # a series that keeps less energy after centring was constant
_BLOCK_LENGTH = 8192  # samples at a time, so that all lags of a block are summed in the cache


@dataclass(frozen=True, eq=False)
class CorrelationTest:
    """The correlation of ``present`` at sample k with ``past`` at sample k - lag.

    ``band`` is the confidence limit of each of the ``values``. Both have the shape of ``lags``.
    """

    present: str
    past: str
    lags: IntArray
    values: FloatArray
    band: FloatArray

    @property
    def excess(self) -> FloatArray:
        """Each value's magnitude, in units of its band."""
        return np.abs(self.values) / self.band

    @property
    def finding(self) -> str:
        """What a failure of the test means, in words."""
        if self.past == "1":
            return f"{self.present} has a mean"
        lags = format_first_items(self.failing_lags, 5)
        return f"{self.present} correlates with {self.past} at lag {lags}"

    @property
    def failing_lags(self) -> list[int]:
        """The lags outside the band, the worst first."""
        excess = self.excess
        return [int(self.lags[index]) for index in np.argsort(-excess) if excess[index] > 1]

    @property
    def passed(self) -> bool:
        """Whether every lag is inside the band."""
        return not self.failing_lags


def run_correlation_tests(
    dataset: Dataset, residuals: FloatArray, max_lag: int, confidence: float
) -> list[CorrelationTest]:
    """Test one-step ``residuals``, which have one row an output and are NaN where unknown."""
    # Each separator is widened by the largest lag, so that no product spans two recordings.
    insertions = np.array(dataset.separators, dtype=np.int64).repeat(max_lag)
    signals = [
        _Series.from_signal(name, np.insert(signal, insertions, np.nan)).subtract_mean()
        for name, signal in zip(dataset.names, dataset.values, strict=True)
    ]
    base_name = create_unique_name("e", dataset.names)
    pairs: list[tuple[_Series, _Series, range]] = []
    for index, values in enumerate(residuals):
        if compute_rms(values) <= _ROUNDING_LEVEL * compute_rms(dataset.values[index]):
            values = values * 0.0
        name = f"{base_name}[{dataset.names[index]}]" if len(residuals) > 1 else base_name
        e = _Series.from_signal(name, np.insert(values, insertions, np.nan))
        pairs += _iter_tested_pairs(e, signals, index, len(residuals), max_lag)
    # The Bonferroni correction divides the false-alarm probability among all lags of all tests.
    comparison_count = sum(len(lags) for _, _, lags in pairs)
    critical_value = -ndtri((1 - confidence) / 2 / comparison_count)
    return [_correlate_pair(present, past, lags, critical_value) for present, past, lags in pairs]


class _Series(NamedTuple):
    """A signal scaled to about unit size, with zeros where it is not known."""

    name: str
    values: FloatArray
    is_known: BoolArray

    @classmethod
    def from_signal(cls, name: str, signal: FloatArray) -> _Series:
        is_known = ~np.isnan(signal)
        values = np.where(is_known, signal, 0.0)
        values /= compute_binary_scales(values)
        return cls(name, values, is_known)

    def subtract_mean(self) -> _Series:
        """Return the deviations from the mean, or zeros if they are only rounding."""
        deviations = self.values - self.values.sum() / (np.count_nonzero(self.is_known) or 1)
        deviations *= self.is_known
        if deviations @ deviations <= _CONSTANT_TOLERANCE * (self.values @ self.values):
            deviations[:] = 0.0
        return self._replace(values=deviations)

    def multiply_by(self, other: _Series) -> _Series:
        """Return the centred product."""
        name = f"{self.name}²" if other is self else f"{self.name}·{other.name}"
        product = _Series(name, self.values * other.values, self.is_known & other.is_known)
        return product.subtract_mean()


def _iter_tested_pairs(
    e: _Series, signals: Sequence[_Series], output_index: int, output_count: int, max_lag: int
) -> Iterator[tuple[_Series, _Series, range]]:
    """Yield the two series and the lags of each test of one output's residuals ``e``.

    Only the past is tested: under feedback, a future input depends on the noise in any model.
    """
    centred = e.subtract_mean()
    squared = e.multiply_by(e)
    output_product = signals[output_index].multiply_by(e)
    past_lags = range(1, max_lag + 1)

    yield e, _Series("1", e.is_known.astype(float), e.is_known), range(1)
    yield centred, centred, past_lags
    yield output_product, squared, past_lags
    for index, signal in enumerate(signals):
        if index == output_index:
            continue
        # Another output may share this one's noise at the same sample.
        lags = past_lags if index < output_count else range(max_lag + 1)
        squared_signal = signal.multiply_by(signal)
        yield centred, signal, lags
        yield centred, e.multiply_by(signal), past_lags
        yield centred, squared_signal, lags
        yield squared, squared_signal, lags
        yield output_product, squared_signal, lags


def _correlate_pair(
    present: _Series, past: _Series, lags: range, critical_value: float
) -> CorrelationTest:
    length = len(past.values)
    sums = np.zeros(lags.stop)
    squared_sums = np.zeros(lags.stop)
    for start in range(0, length, _BLOCK_LENGTH):
        earlier = past.values[start : start + _BLOCK_LENGTH]
        later = np.zeros(len(earlier) + lags.stop - 1)
        later[: length - start] = present.values[start : start + len(later)]
        sums += np.correlate(later, earlier)
        squared_sums += np.correlate(later * later, earlier * earlier)
    scale = np.sqrt((present.values @ present.values) * (past.values @ past.values)) or 1.0
    # The usual 1/sqrt(N) is too narrow when a few large products make up the sum.
    gaussian_error = (np.count_nonzero(present.is_known) or 1) ** -0.5
    band = critical_value * np.maximum(np.sqrt(squared_sums) / scale, gaussian_error)
    tested = np.arange(lags.start, lags.stop)
    return CorrelationTest(present.name, past.name, tested, sums[tested] / scale, band[tested])
