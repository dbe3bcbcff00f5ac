"""Notices about signals that limit what a fit can show."""

import numpy as np

from .._utils.notices import ConstantInputNotice, ExplodingOutputNotice, issue_notice
from .._utils.types import FloatArray
from .dataset import Dataset

_GROWTH_FACTOR = 10  # between each of an exploding signal's last four windows and the next


def report_exploding_outputs(dataset: Dataset) -> None:
    """Issue a notice for each output that grows without bound at the end of a recording."""
    for row, name in enumerate(dataset.output_names):
        if is_exploding(dataset, row):
            issue_notice(
                ExplodingOutputNotice,
                f"{name} explodes, so its last samples dominate the fit: "
                "truncate the data where it starts to diverge",
            )


def report_constant_inputs(dataset: Dataset) -> None:
    """Issue a notice for each input that has one value throughout."""
    input_values = dataset.values[dataset.output_count :]
    for name, signal in zip(dataset.input_names, input_values, strict=True):
        if len(signal) and np.fmin.reduce(signal) == np.fmax.reduce(signal):
            issue_notice(
                ConstantInputNotice,
                f"the input {name} is constant, so its effect cannot be identified",
            )


def is_exploding(dataset: Dataset, row: int) -> bool:
    """Whether the signal in ``row`` grows without bound at the end of some recording."""
    signal = dataset.values[row]
    return any(_ends_by_growing(signal[recording]) for recording in dataset.recording_slices)


def _ends_by_growing(signal: FloatArray) -> bool:
    """Whether, for some window length, the peak grows by `_GROWTH_FACTOR` three times in a row."""
    magnitudes = np.abs(signal[~np.isnan(signal)])
    quarter = len(magnitudes) // 4
    if not quarter or magnitudes.max() / _GROWTH_FACTOR**3 <= magnitudes[:quarter].max():
        return False
    for window_length in {quarter >> shift for shift in range(quarter.bit_length())}:
        peaks = magnitudes[-4 * window_length :].reshape(4, window_length).max(axis=1)
        is_growing = (peaks[1:] / _GROWTH_FACTOR > peaks[:-1]).all()
        if is_growing and peaks[0] > 0 and peaks[-1] == magnitudes.max():
            return True
    return False
