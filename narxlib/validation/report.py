"""`validate`, and the report that it returns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from matplotlib.figure import Figure

from .._utils.checks import check_integer, check_real
from .._utils.types import FloatArray
from ..data import Signals, read_dataset
from ..models import Model
from .correlation_tests import CorrelationTest, run_correlation_tests
from .scores import compute_rms, predict_one_step, simulate_for_scoring
lazy from .. import plots

_MIN_RESIDUAL_COUNT = 20  # with fewer, the tests' normal approximation fails
_MIN_DEFAULT_LAGS = 30

type Score = float | dict[str, float]
"""A number for one output; for a coupled model, a dict of numbers by output name."""


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """The result of `validate`. Errors are root mean squares, in the output's units.

    For a coupled model each error is a dict by output name.

    Attributes:
        tests: The correlation tests, in which ``e``, or ``e[output]``, is the one-step residual.
        one_step_rmse: The error of predicting one sample ahead.
        baseline_rmse: The one-step error of just repeating the last output.
        free_run_rmse: The error of a free run from each measured start. It is inf if a run
            overflows, or if its error is over 100 times the output's range.
        output_std: The free-run error of just giving the output's mean.
    """

    tests: Sequence[CorrelationTest]
    one_step_rmse: Score
    baseline_rmse: Score
    free_run_rmse: Score
    output_std: Score

    @property
    def passed(self) -> bool:
        """Whether every test passes and the free run stays finite."""
        return not self.diverges and all(test.passed for test in self.tests)

    @property
    def diverges(self) -> bool:
        """Whether the free run, or the prediction, of some output has no finite score."""
        scores = (self.one_step_rmse, self.free_run_rmse)
        return any(np.inf in _index_by_output(score).values() for score in scores)

    def plot(self) -> Figure:
        """Return a figure of every correlation with its band."""
        return plots.validation(self)

    def scores(self) -> list[str]:
        """Return two lines for each output, which give each error beside its baseline."""
        lines = []
        for output in _index_by_output(self.output_std):
            suffix = f" of {output}" if output else ""
            lines += [
                f"one-step RMSE{suffix}: {_format_score(self.one_step_rmse, output)} "
                f"(repeating the last value: {_format_score(self.baseline_rmse, output)})",
                f"free-run RMSE{suffix}: {_format_score(self.free_run_rmse, output)} "
                f"(giving the mean: {_format_score(self.output_std, output)})",
            ]
        return lines

    def __repr__(self) -> str:
        verdict = f"validation {'passed' if self.passed else 'failed'}"
        findings = [test.finding for test in self.tests if not test.passed]
        return "\n".join([verdict, *self.scores(), *findings])


def validate(
    model: Model, u: Signals, y: Signals, *, lags: int | None = None, confidence: float = 0.95
) -> Validation:
    """Test whether a model's residuals are unpredictable, and score it, on a data set.

    >>> from narxlib import systems
    >>> u, y = systems.S3.generate(500, seed=0)
    >>> validate(systems.S3.model, u, y).passed, validate(systems.S1.model, u, y).passed
    (True, False)

    Args:
        model: The model. If it is coupled, each equation is tested and the free run is joint.
        u: The inputs, as for `identify`.
        y: The outputs.
        lags: The largest lag tested. By default 30, or twice the model's if that is more, and
            at most a quarter of the samples.
        confidence: The probability that a correct model passes all tests at all lags together.

    Returns:
        A `Validation`, with the tests and the scores.
    """
    dataset = read_dataset(u, y, model)
    rows = model.system.find_scored_rows(dataset)
    row_count = int(rows.sum())
    if row_count < _MIN_RESIDUAL_COUNT:
        raise ValueError(
            f"the data give {row_count} residuals, and the tests need {_MIN_RESIDUAL_COUNT}"
        )
    if lags is None:
        lags = min(max(_MIN_DEFAULT_LAGS, 2 * model.max_lag), row_count // 4)
    check_integer("lags", lags, 1, row_count - 1)
    check_real("confidence", confidence, 0, 1)

    def compute_score(errors: FloatArray) -> Score:
        values = [compute_rms(output_errors[rows]) for output_errors in errors]
        return dict(zip(model.outputs, values, strict=True)) if len(values) > 1 else values[0]

    outputs = dataset.output_values
    residuals = outputs - predict_one_step(model.system, dataset)
    tests = []
    if not np.isinf(residuals).any():
        tests = run_correlation_tests(dataset, residuals, lags, confidence)
    return Validation(
        tests=tests,
        one_step_rmse=compute_score(residuals),
        baseline_rmse=compute_score(np.diff(outputs, prepend=np.nan)),
        free_run_rmse=compute_score(outputs - simulate_for_scoring(model.system, dataset)),
        output_std=compute_score(outputs - outputs.mean(axis=1, where=rows, keepdims=True)),
    )


def _index_by_output(score: Score) -> dict[str, float]:
    return score if isinstance(score, dict) else {"": score}


def _format_score(score: Score, output: str) -> str:
    value = _index_by_output(score)[output]
    return "diverges" if value == np.inf else f"{value:.3g}"
