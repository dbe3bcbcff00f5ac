"""A study's table as CSV, and its metadata as JSON."""

import dataclasses
import json
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from .._utils.files import write_text_atomically
from ..models import Model
from .environment import describe_hardware, get_software_versions


def save(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write ``table`` as CSV, compressed if ``path`` ends in .gz, and its ``attrs`` as JSON.

    The JSON file has the same stem. It always names the software and hardware.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = {"software": get_software_versions(), "hardware": describe_hardware(), **table.attrs}
    if "cells" in metadata:
        metadata["cells"] = json.loads(metadata["cells"])
    lines = [f" {json.dumps(name)}: {json.dumps(value)}" for name, value in metadata.items()]
    temporary_path = path.with_name(f".{path.name}")  # the suffix selects the compression
    table.to_csv(temporary_path, index=False, float_format="%.6g")
    write_text_atomically(_get_metadata_path(path), "{\n" + ",\n".join(lines) + "\n}\n")
    temporary_path.replace(path)


def load(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Return the table that `save` wrote to ``path``, with its metadata in ``attrs``."""
    table = pd.read_csv(path, low_memory=False).fillna({"terms": ""})
    metadata = json.loads(_get_metadata_path(Path(path)).read_text(encoding="utf-8"))
    if "cells" in metadata:  # as text, because pandas deep-copies attrs in every operation
        metadata["cells"] = json.dumps(metadata["cells"])
    table.attrs = metadata
    return table


def describe_settings(value: object) -> object:
    """Return ``value`` as JSON data for a reader. Functions and other objects appear by name."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.generic | np.ndarray):
        return describe_settings(value.tolist())
    if isinstance(value, Model):
        equation = dict(zip(map(str, value.terms), value.coefficients, strict=True))
        return describe_settings({**equation, **value.offsets})
    if isinstance(value, Mapping):
        return {str(key): describe_settings(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [describe_settings(item) for item in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return describe_settings({"class": type(value).__qualname__, **fields})
    return getattr(value, "__qualname__", type(value).__qualname__)


def _get_metadata_path(path: Path) -> Path:
    return path.with_name(path.name.removesuffix(".gz").removesuffix(".csv") + ".json")
