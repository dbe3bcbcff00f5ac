"""Find samples that are no measurements: logger codes, gross outliers, and frozen sensors.

Every rule needs strong evidence, since it uses no model. Spikes of a few standard deviations are
left to `narxlib.estimation.spikes`, which does.
"""

from dataclasses import replace

import numpy as np

from .._utils.notices import InvalidSampleNotice, issue_notice
from .._utils.text import format_first_items
from .._utils.types import BoolArray, FloatArray
from .dataset import Dataset
from .diagnostics import is_exploding
from .frozen_sensors import find_frozen_samples
from .outliers import MIN_SAMPLE_COUNT, find_gross_outliers, find_separated_values

_NINES = [
    sign * (10.0**digits - last) for sign in (-1, 1) for digits in range(3, 10) for last in (1, 0.1)
]
_NULL_VALUES = [-999.25, -999.99, -9999.99]  # the first is that of well logs
# NetCDF's fill value, an instrument's overload and NaN, and the limit of a float32.
_FILL_VALUES = [
    sign * value for sign in (-1, 1) for value in (1e30, 9.96921e36, 9.9e37, 9.91e37, 3.4028235e38)
]
_INTEGER_LIMITS = [-32768, -32767, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1]
_EXACT_CODES = [*_NINES, *_NULL_VALUES, *_FILL_VALUES, *_INTEGER_LIMITS]
# A float32 rounds the longer nines to powers of ten, which may be valid set points.
_LOGGER_CODES = {*_EXACT_CODES, *np.array(_EXACT_CODES, dtype=np.float32).tolist()} - {
    sign * 10.0**digits for sign in (-1, 1) for digits in range(7, 10)
}
_MIN_CODE_DISTANCE = 2  # from the other values, in widths of their range


def mask_invalid_samples(dataset: Dataset, masks_inputs: bool = True) -> Dataset:
    """Return ``dataset`` with its invalid samples as gaps, and issue a notice that lists them.

    Its ``values`` are changed in place: the outputs, and with ``masks_inputs`` the inputs too.
    """
    values = dataset.values
    invalid_columns: dict[str, list[int]] = {}

    def mask_signals(masks: list[BoolArray | None], cause: str) -> None:
        for name, signal, mask in zip(dataset.names, values, masks, strict=True):
            if mask is None or not mask.any():
                continue
            if not masks_inputs and name in dataset.input_names:
                continue
            columns = np.flatnonzero(mask).tolist()
            examples = format_first_items([f"{value:g}" for value in np.unique(signal[mask])], 3)
            times = format_first_items(dataset.describe_columns(name, columns[:11]), 10)
            issue_notice(
                InvalidSampleNotice,
                f"{name} has {cause} ({examples}), which are treated as gaps: "
                f"{len(columns):,}, at {times}",
            )
            signal[mask] = np.nan
            invalid_columns[name] = sorted([*invalid_columns.get(name, []), *columns])

    mask_signals(_find_codes(dataset), "logger codes")
    if values.shape[1] >= MIN_SAMPLE_COUNT:
        mask_signals(_find_outliers(dataset), "gross outliers")
        if invalid_columns:  # an outlier may have hidden a code, which must be an extreme
            mask_signals(_find_codes(dataset), "logger codes")
        mask_signals(find_frozen_samples(dataset), "frozen values")
    return replace(dataset, invalid_columns=invalid_columns) if invalid_columns else dataset


def find_logger_codes(signal: FloatArray) -> BoolArray | None:
    """Mark the usual codes for a missing value, where they are far from all other values."""
    low = np.fmin.reduce(signal, initial=np.inf)
    high = np.fmax.reduce(signal, initial=-np.inf)
    if low not in _LOGGER_CODES and high not in _LOGGER_CODES:
        return None
    is_code = np.isin(signal, list(_LOGGER_CODES))
    others = signal[~(is_code | np.isnan(signal))]
    is_limit = np.isin(signal, _INTEGER_LIMITS)
    if not len(others) or others.min() == others.max():
        # Either level of a two-level input may be a limit, a positive number, or minus the other.
        return np.asarray(is_code & ~(is_limit | (signal > 0) | np.isin(signal, -signal)))
    is_far = _find_far_samples(signal, others)
    outliers = find_separated_values(others)
    if outliers is not None:  # they may be valid pulses, of which the largest saturate
        is_far |= ~is_limit & _find_far_samples(signal, others[~outliers])
    return np.asarray(is_code & is_far)


def _find_far_samples(signal: FloatArray, valid_values: FloatArray) -> BoolArray:
    low = valid_values.min()
    high = valid_values.max()
    margin = _MIN_CODE_DISTANCE * (high - low)
    is_far = (signal < low - margin) | (signal > high + margin)
    if low >= 0 and ((low < valid_values) & (valid_values < high)).any():
        is_far |= signal < 0  # a quantity that is never negative
    return np.asarray(is_far)


def _exempt_exploding_outputs(
    dataset: Dataset, masks: list[BoolArray | None]
) -> list[BoolArray | None]:
    """Clear the masks of outputs that grow without bound: their extremes are measurements."""
    for row in range(dataset.output_count):
        if masks[row] is not None and is_exploding(dataset, row):
            masks[row] = None
    return masks


def _find_codes(dataset: Dataset) -> list[BoolArray | None]:
    return _exempt_exploding_outputs(dataset, list(map(find_logger_codes, dataset.values)))


def _find_outliers(dataset: Dataset) -> list[BoolArray | None]:
    """Mark gross outliers, except an exploding output and a recording at another level."""
    masks = find_gross_outliers(dataset.values, dataset.output_count)
    for row, mask in enumerate(_exempt_exploding_outputs(dataset, masks)):
        if mask is None:
            continue
        for recording in dataset.recording_slices:
            signal = dataset.values[row, recording]
            is_known = ~np.isnan(signal)
            if mask[recording][is_known].all() and len(np.unique(signal[is_known])) > 1:
                mask[recording] = False
    return masks
