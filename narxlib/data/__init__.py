"""Convert, align and check the caller's data. No other package checks data."""

from .columns import MAX_SIGNALS, Signals, describe_recording, is_recording_list
from .conversion import read_dataset
from .dataset import Dataset, Offsets
from .segments import find_complete_windows, find_segments
from .tables import read_regression

__all__ = [
    "MAX_SIGNALS",
    "Dataset",
    "Offsets",
    "Signals",
    "describe_recording",
    "find_complete_windows",
    "find_segments",
    "is_recording_list",
    "read_dataset",
    "read_regression",
]
