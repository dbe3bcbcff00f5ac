"""The model file: versioned JSON."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from .._utils.checks import check_limit
from .._utils.files import write_text_atomically
from ..terms import EquationSystem
from .fit_report import FitReport

FORMAT_NAME = "narxlib model"
FORMAT_VERSION = 1
MAX_FILE_BYTES = 10_000_000

_FIELD_TYPES: dict[str, Any] = {
    "output": str,
    "inputs": list,
    "equation": dict,
    "offsets": dict,
    "noise": dict,
    "standard_errors": list | None,
    "noise_variance": float | int | None,
    "rows_used": int,
    "rows_dropped": int,
    "spikes": list,
    "choices": dict | None,
    "sample_time": float | int | None,
    "invalid_samples": dict | None,
}


def write_model_file(
    path: str | os.PathLike[str], parts: Sequence[tuple[EquationSystem, FitReport]]
) -> None:
    """Save a model, given as a system of one equation and its report for each output."""
    equations = [_serialize_equation(system, report) for system, report in parts]
    fields = equations[0] if len(equations) == 1 else {"equations": equations}
    document = {"format": FORMAT_NAME, "version": FORMAT_VERSION, **fields}
    text = json.dumps(document, indent=2, allow_nan=False) + "\n"
    check_limit(MAX_FILE_BYTES, len(text), "bytes in the model file", "it could not be loaded")
    write_text_atomically(path, text)


def read_model_file(path: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """Return the fields of each equation in a model file, after checking their types."""
    with open(path, "rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"{path} is over {MAX_FILE_BYTES:,} bytes, the limit for a model file")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is truncated or is not JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT_NAME:
        raise ValueError(f"{path} is not a narxlib model file")
    if document.get("version") != FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {document.get('version')!r}, and this narxlib reads "
            f"version {FORMAT_VERSION}: upgrade narxlib if the file is newer"
        )
    equations = document.get("equations", [document])
    if not isinstance(equations, list) or not all(isinstance(item, dict) for item in equations):
        raise ValueError(f"{path} is a damaged model file: 'equations' is malformed")
    for fields in equations:
        for name, expected_type in _FIELD_TYPES.items():
            if not isinstance(fields.get(name), expected_type):
                raise ValueError(
                    f"{path} is a damaged model file: {name!r} is missing or malformed"
                )
    return [{name: fields.get(name) for name in _FIELD_TYPES} for fields in equations]


def _serialize_equation(system: EquationSystem, report: FitReport) -> dict[str, Any]:
    (equation,) = system.equations
    optional = {"sample_time": system.sample_time, "invalid_samples": report.invalid_samples}
    return {
        "output": equation.output,
        "inputs": system.inputs,
        "offsets": system.offsets,
        "noise_variance": report.noise_variance,
        "rows_used": report.rows_used,
        "rows_dropped": report.rows_dropped,
        "spikes": report.spikes,
        "choices": report.choices,
        "equation": dict(zip(map(str, equation.terms), equation.coefficients, strict=True)),
        "standard_errors": report.standard_errors,
        "noise": asdict(equation.noise),
        **{name: value for name, value in optional.items() if value},
    }
