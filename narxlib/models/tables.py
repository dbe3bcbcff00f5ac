"""A model's terms, and what each contributes, as DataFrames."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from .._utils.types import FloatArray
from ..data import Dataset, Signals, is_recording_list, read_dataset
from ..data.columns import read_columns
from ..terms import Equation, EquationSystem
from ..terms.evaluation import iter_weighted_terms
from .fit_report import FitReport


def tabulate_terms(system: EquationSystem, reports: Sequence[FitReport]) -> pd.DataFrame:
    """Return the table of `Model.to_frame`."""
    rows = []
    for equation, report in zip(system.equations, reports, strict=True):
        for j, term in enumerate(equation.terms):
            error = np.nan if report.standard_errors is None else report.standard_errors[j]
            rows.append((equation.output, str(term), equation.coefficients[j], error))
    table = pd.DataFrame(rows, columns=["output", "term", "coefficient", "standard_error"])
    return table if len(system.equations) > 1 else table.drop(columns="output")


def tabulate_contributions(
    system: EquationSystem, u: Signals, y: Signals
) -> pd.DataFrame | list[pd.DataFrame]:
    """Return the tables of `Model.contributions`."""
    dataset = read_dataset(u, y, system)
    terms = [str(term) for term in system.all_terms]
    columns = terms
    if len(system.equations) > 1:
        outputs = [equation.output for equation in system.equations for _ in equation.terms]
        columns = pd.MultiIndex.from_arrays([outputs, terms], names=["output", "term"])
    values = np.empty((len(terms), dataset.values.shape[1]))
    rows = iter(values)
    for equation in system.equations:
        for contribution in iter_contributions(system, equation, dataset):
            next(rows)[:] = contribution
    tables = []
    y_recordings = y if is_recording_list(y) else [y]
    for source, measured in zip(dataset.sources, y_recordings, strict=True):
        ((first_output, *_),) = read_columns(measured, "y", system.outputs)
        restored = source.restore_rows(values, system.outputs[0])
        tables.append(pd.DataFrame(restored.T, first_output.labels, columns, copy=False))
    return tables if is_recording_list(y) else tables[0]


def iter_contributions(
    system: EquationSystem, equation: Equation, dataset: Dataset
) -> Iterator[FloatArray]:
    """Yield what each term of ``equation`` adds to its output, at each sample of ``dataset``."""
    deviations = dataset.apply_offsets(system.offsets)
    rows = system.find_scored_rows(dataset)
    return iter_weighted_terms(equation.terms, equation.coefficients, deviations, rows)
