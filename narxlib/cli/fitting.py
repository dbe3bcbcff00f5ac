"""The steps of ``narxlib fit``."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from .._utils.files import write_text_atomically
from .._utils.notices import InvalidSampleNotice, Notice, SpikeNotice, issue_notice
from .._utils.text import format_first_items
from ..data import find_segments
from ..data.recording import find_sample_time
from ..identification import identify
from ..models import Model
from .console import print_notices
from .recordings import (
    ColumnRoles,
    FileSignals,
    SignalsByName,
    assign_column_roles,
    read_signals,
    split_signals,
)
from .scores import list_failed_tests, score_holdout
from .table import Table
lazy from .html_report import render_report

_TEXT_WIDTH = 88


def fit_files(
    paths: Sequence[Path],
    *,
    outputs: Sequence[str],
    inputs: Sequence[str] | None,
    decimal_mark: str | None,
    sheet: str | None,
    ignore_time: bool,
    settings: Mapping[str, Any],
    model_path: Path | None,
    report_path: Path | None,
    code_paths: Mapping[str, Path],
) -> None:
    """Identify a model with the ``settings`` of `identify`, print it, and write the results.

    ``code_paths`` holds the path of the exported code by its language.
    """
    with print_notices() as notices:
        # These give sample indices. `_report_excluded_samples` gives the rows of the files.
        warnings.simplefilter("ignore", SpikeNotice)
        warnings.simplefilter("ignore", InvalidSampleNotice)
        requested_names = [*outputs, *(inputs or [])]
        tables = [Table(path, requested_names, decimal_mark, sheet) for path in paths]
        roles = assign_column_roles(tables, outputs, inputs)
        names = [*roles.outputs, *roles.inputs]
        files = [read_signals(table, names, ignore_time) for table in tables]
        description = _describe_data(tables, roles)
        del tables  # their text takes many times the memory of the numbers
        description["sample time"] = _describe_sample_time(files, settings["sample_time"])
        click.echo("".join(f"{topic}: {text}\n" for topic, text in description.items()))

        def fit_model(recordings: Sequence[SignalsByName]) -> Model:
            return identify(*split_signals(recordings, roles.inputs, roles.outputs), **settings)

        recordings = [file.signals for file in files]
        model = fit_model(recordings)
        click.echo(model.summary() + "\n")
        if model_path:
            model.save(model_path)
        for language, code_path in code_paths.items():
            write_text_atomically(code_path, model.export(language))
        _report_excluded_samples(model, files)
        failed_tests = list_failed_tests(model, recordings)
        scores = score_holdout(files, fit_model)
        click.echo("\n".join([click.wrap_text(scores[0], _TEXT_WIDTH), *scores[1:], *failed_tests]))
        if report_path:
            u, y = split_signals(recordings, model.inputs, model.outputs)
            page = render_report(model, u, y, description, scores, notices)
            write_text_atomically(report_path, page)


def _describe_data(tables: Sequence[Table], roles: ColumnRoles) -> dict[str, str]:
    description = {
        "data": ", ".join(f"{table.path.name} ({len(table.rows):,} rows)" for table in tables),
        "outputs" if len(roles.outputs) > 1 else "output": ", ".join(roles.outputs),
        "inputs": ", ".join(roles.inputs) or "none",
    }
    if roles.excluded:
        description["left out"] = ", ".join(roles.excluded)
    return description


def _describe_sample_time(files: Sequence[FileSignals], stated: float | None) -> str:
    """Return the sample time with its unit. Raise, with the file's name, if one differs."""
    sample_time = stated
    source = "--sample-time"
    text = f"{stated:.9g}" if stated else "not known"
    for file in sorted(files, key=lambda file: len(file.rows), reverse=True):
        try:
            found = find_sample_time(file.recordings, sample_time, source)
        except ValueError as error:
            raise ValueError(f"{file.file_name}: {error}") from None
        if found and not sample_time:
            sample_time = found
            source = f"that of {file.file_name}"
            index = next(iter(file.signals.values())).index
            unit = "s" if index.dtype.kind in "mM" else "(in the time column's units)"
            text = f"{found:.9g} {unit}"
    return text


def _report_excluded_samples(model: Model, files: Sequence[FileSignals]) -> None:
    with warnings.catch_warnings(action="always", category=Notice):
        for name, indices in model.invalid_samples.items():
            values = np.concatenate([file.signals[name] for file in files])[list(indices)]
            examples = format_first_items([f"{value:g}" for value in np.unique(values)], 3)
            issue_notice(
                InvalidSampleNotice,
                f"{name} has logger codes, gross outliers or frozen values ({examples}), which are "
                f"treated as gaps: {len(indices):,}, in rows {_describe_samples(indices, files)}",
            )
        for output, equation in model.equations.items():
            spikes = equation.fit_reports[0].find_residual_spikes(output)
            if spikes:
                rows = _describe_samples(spikes, files)
                message = f"{output} has spikes, which the fit left out, in rows {rows}"
                issue_notice(SpikeNotice, message)


def _describe_samples(indices: Sequence[int], files: Sequence[FileSignals]) -> str:
    """Return the row ranges of samples whose ``indices`` count through all files."""
    ranges = []
    start = 0
    for file in files:
        is_listed = np.isin(start + np.arange(len(file.rows)), indices)
        start += len(file.rows)
        for first, stop in find_segments(is_listed).tolist():
            rows = str(file.rows[first])
            if stop - first > 1:
                rows += f" to {file.rows[stop - 1]}"
            ranges.append(f"{rows} of {file.file_name}")
    return format_first_items(ranges, 5)
