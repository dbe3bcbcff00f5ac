"""A scikit-learn regressor and feature selector."""

import warnings
from collections.abc import Mapping
from itertools import pairwise
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.feature_selection import SelectorMixin
    from sklearn.metrics import r2_score
    from sklearn.utils import Tags
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("narxlib.sklearn needs scikit-learn: install the extra 'sklearn'") from error

from ._utils.notices import Notice
from ._utils.types import BoolArray, FloatArray
from .data import Signals, find_segments, is_recording_list, read_dataset
from .data.columns import read_columns
from .data.invalid_samples import find_logger_codes
from .data.recording import Recording, build_recordings, find_sample_time, restore_rows
from .data.simulation_inputs import SimulationInput, check_inputs
from .identification import Focus, Terms, identify, select
from .selectors.selection import Selector
from .simulation import DivergenceError
from .terms import Lags
from .validation.scores import simulate_for_scoring


class NARXRegressor(RegressorMixin, BaseEstimator):
    """`identify` as a regressor. The rows of ``X`` and ``y`` are samples in time.

    A DataFrame is ordered by its index or time column, and an array is taken as it is.

    The parameters are those of `identify`. NaN is a gap. Without times, a row that is NaN in
    both ``X`` and ``y`` separates recordings.
    ``X=None`` means no input; since a grid search needs an ``X``, give it any column and
    ``u_lags=0``.

    >>> from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
    >>> u = np.random.default_rng(0).normal(size=(200, 1))
    >>> y = 100 + np.roll(u[:, 0], 2)
    >>> regressor = NARXRegressor(y_lags=0, degree=1)
    >>> GridSearchCV(regressor, {"u_lags": [1, 2]}, cv=TimeSeriesSplit(3)).fit(u, y).best_params_
    {'u_lags': 2}

    Attributes:
        model_: The fitted `Model`.
        operating_point_: The mean of each signal in the training data, the outputs first.
        has_gaps_: Whether the training inputs had gaps.
    """

    def __init__(
        self,
        *,
        y_lags: Lags | Mapping[str, Lags] | None = None,
        u_lags: Lags | Mapping[str, Lags] | None = None,
        degree: int | None = None,
        selector: Selector | None = None,
        focus: Focus | None = None,
        noise_lags: int | None = None,
        include: Terms = (),
        exclude: Terms = (),
        sample_time: float | None = None,
        seed: int = 0,
    ) -> None:
        self.y_lags = y_lags
        self.u_lags = u_lags
        self.degree = degree
        self.selector = selector
        self.focus = focus
        self.noise_lags = noise_lags
        self.include = include
        self.exclude = exclude
        self.sample_time = sample_time
        self.seed = seed

    def fit(self, X: Signals, y: Signals) -> Self:
        """Identify a model, and return the regressor. Names of columns go into the terms.

        Args:
            X: The inputs, with shape ``(length, input_count)``, or ``None``.
            y: The outputs, with shape ``(length,)`` or ``(length, output_count)``.
        """
        if y is None:
            raise ValueError("NARXRegressor requires y to be passed, but the target y is None")
        u, y = _split_recordings(self._check_inputs(X, reset=True), _convert_rows(y))
        self.model_ = identify(u, y, **self.get_params(deep=False))
        with warnings.catch_warnings(action="ignore", category=Notice):  # identify issued them
            dataset = read_dataset(u, y, self.model_)
        sample_counts = np.count_nonzero(~np.isnan(dataset.values), axis=1)
        self.operating_point_ = np.nansum(dataset.values, axis=1) / np.maximum(sample_counts, 1)
        self.has_gaps_ = any(dataset.gap_counts[dataset.output_count :])
        return self

    def predict(
        self, X: Signals, initial: Signals = None, *, steps: int | None = None
    ) -> FloatArray:
        """Run the model freely, as `Model.simulate` does.

        Args:
            X: The inputs. A gap is an error, unless the training inputs had gaps too and there
                is no ``initial``: then it gives NaN, and the run restarts after it.
            initial: The measured start of the output. Left out, the samples before the first
                are at ``operating_point_``, which gives a slow plant a long transient.
            steps: With ``X=None``, how many samples to add.

        Returns:
            The outputs, with shape ``(len(X),)`` or ``(len(X), output_count)``.
        """
        check_is_fitted(self)
        model = self.model_
        u = self._check_inputs(X)
        if initial is not None:
            return cast(FloatArray, model.simulate(u, _convert_rows(initial), steps=steps))
        if u is None:
            return self._simulate_from_operating_point(None, steps)
        (columns,) = read_columns(u, "X", model.inputs)
        recordings = build_recordings(columns, "")
        find_sample_time(recordings, model.sample_time, "the model's")
        results = [self._simulate_segments(recording, steps) for recording in recordings]
        return restore_rows([recording.placements[0] for recording in recordings], results).T

    def score(self, X: Signals, y: Signals, sample_weight: ArrayLike | None = None) -> float:
        """Return the R² of a free run, averaged over the outputs; ``-inf`` if it diverges.

        The run starts from the first ``model_.max_lag`` values of ``y``, and likewise after each
        gap. Those values are not scored, and the run sees no others. So this is a fairer score
        for a grid search than a ``scoring=`` that calls `predict`, which cannot know the start.
        """
        check_is_fitted(self)
        model = self.model_
        u, y = _split_recordings(self._check_inputs(X), _convert_rows(y))
        dataset = read_dataset(u, y, model)
        rows = model.system.find_scored_rows(dataset)
        if rows.sum() < 2:
            raise ValueError(
                f"after a start of {model.max_lag} samples, {rows.sum()} are left to score, "
                "and 2 are needed: give more samples"
            )
        simulated = simulate_for_scoring(model.system, dataset)[:, rows]
        if np.isinf(simulated).any():
            return -np.inf
        measured = dataset.output_values[:, rows]
        weights = np.ones(len(rows))
        if sample_weight is not None:
            given_weights = np.asarray(sample_weight)
            columns = dataset.find_columns(model.outputs[0])
            if given_weights.shape != columns.shape:
                raise ValueError(
                    f"sample_weight must have the shape {columns.shape}, one value for each row "
                    f"of y; got {given_weights.shape}"
                )
            weights[columns[columns >= 0]] = given_weights[columns >= 0]
        with np.errstate(over="ignore"):
            return float(r2_score(measured.T, simulated.T, sample_weight=weights[rows]))

    def _simulate_segments(self, recording: Recording, steps: int | None) -> FloatArray:
        """Simulate between the gaps of the inputs in use. Time is the last axis of the result."""
        model = self.model_
        inputs = recording.values[: len(model.inputs)]
        length = recording.values.shape[1]
        outputs = np.full((length, len(model.outputs)), np.nan)
        if not self.has_gaps_:
            signals = recording._replace(values=np.vstack([outputs.T, inputs]))
            check_inputs(SimulationInput(signals, 0, ""), model.system)
        is_valid = np.ones(length, dtype=bool)
        for name, signal in zip(model.inputs, inputs, strict=True):
            if any(used == name for used, _ in model.system.used_variables):
                codes = find_logger_codes(signal)
                is_valid &= ~np.isnan(signal) if codes is None else ~(np.isnan(signal) | codes)
        if len(model.outputs) == 1:
            outputs = outputs[:, 0]
        for start, stop in find_segments(is_valid).tolist():
            outputs[start:stop] = self._simulate_from_operating_point(
                inputs.T[start:stop], steps, outputs[:start]
            )
        return outputs.T

    def _simulate_from_operating_point(
        self, u: FloatArray | None, steps: int | None, earlier_outputs: FloatArray | None = None
    ) -> FloatArray:
        """Simulate one segment. A `DivergenceError` includes the ``earlier_outputs``."""
        max_lag = self.model_.max_lag
        history = np.tile(self.operating_point_, (max_lag, 1))
        y_history, u_history = np.hsplit(history, [len(self.model_.outputs)])
        if u is not None:
            u = np.vstack([u_history, u])
        try:
            return cast(FloatArray, self.model_.simulate(u, y_history, steps=steps))[max_lag:]
        except DivergenceError as error:
            outputs = error.outputs[max_lag:]
            if earlier_outputs is not None:
                outputs = np.concatenate([earlier_outputs, outputs])
            raise DivergenceError(len(outputs), outputs) from None

    def _check_inputs(self, X: Signals, reset: bool = False) -> Signals:
        """Apply scikit-learn's checks of shape and names, and convert ``X`` to ``u``."""
        if X is None:
            if reset:
                self.__dict__.pop("feature_names_in_", None)
                self.n_features_in_ = 0
            return None
        if hasattr(X, "iloc") and X.ndim == 2 and X.size:  # the library reads its times
            return validate_data(self, X, reset=reset, skip_check_array=True)
        X = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        names = getattr(self, "feature_names_in_", None)
        return (
            X if names is None or len(names) != X.shape[1] else dict(zip(names, X.T, strict=True))
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags


class TermSelector(SelectorMixin, BaseEstimator):
    """Keep the features that a selector chooses for a linear model of the target.

    >>> X = np.random.default_rng(0).normal(size=(100, 20))
    >>> TermSelector().fit(X, 5 + X[:, 3] - 2 * X[:, 11]).get_support(indices=True)
    array([ 3, 11])

    Args:
        selector: Any but `SEMP`. By default ``SubsetSearch()``.
        intercept: Whether the linear model has a constant.
        seed: Seeds the selector.

    Attributes:
        selection_: The chosen columns, with the trace of the run.
    """

    def __init__(
        self, selector: Selector | None = None, *, intercept: bool = True, seed: int = 0
    ) -> None:
        self.selector = selector
        self.intercept = intercept
        self.seed = seed

    def fit(self, X: Signals, y: Signals) -> Self:
        """Choose among the columns of ``X``, dense or sparse, and return the selector."""
        X, y = validate_data(
            self, X, y, accept_sparse=["csr", "csc"], y_numeric=True, ensure_min_samples=3
        )
        self.selection_ = select(
            X, y, selector=self.selector, intercept=self.intercept, seed=self.seed
        )
        return self

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selection_.indices)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags


def _split_recordings(u: Signals, y: Signals) -> tuple[Signals, Signals]:
    """Split after each row that is NaN in all signals, unless the rows have times."""
    columns = read_columns(y, "y")[0] + ([] if u is None else read_columns(u, "u")[0])
    has_times = any(
        column.times is not None and not column.times.equals(pd.RangeIndex(len(column.values)))
        for column in columns
    )
    if has_times or len({len(column.values) for column in columns}) != 1:
        return u, y
    stops = find_segments(np.isnan([column.values for column in columns]).all(axis=0))[
        :, 1
    ].tolist()
    if not stops:
        return u, y
    slices = [slice(*edges) for edges in pairwise([0, *stops, None])]

    def split_rows(data: Signals) -> list[Signals]:
        if isinstance(data, Mapping):
            return [{name: data[name][rows] for name in data} for rows in slices]
        return [data.iloc[rows] if hasattr(data, "iloc") else data[rows] for rows in slices]

    return None if u is None else split_rows(u), split_rows(y)


def _convert_rows(y: Signals) -> Signals:
    """To scikit-learn a list of lists is rows, where the library would see recordings."""
    return np.asarray(y) if is_recording_list(y) else y
