"""What the chains of `RJMCMC` say about structures, sizes, terms and coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

from .._utils.checks import check_real
from .._utils.types import FloatArray, IntArray
from ..data import Dataset, Offsets, Signals, is_recording_list, read_dataset
from ..models import Model
from ..prediction import predict_outputs
from ..regression import Problem
from ..terms import Candidates, Equation, EquationSystem, Noise
from ..terms.evaluation import iter_weighted_terms
from .criteria import evaluate_criterion
from .selection import Selection
lazy from .. import plots

type Structure = tuple[int, ...]

_BAND_BLOCK_LENGTH = 1000  # samples at a time, which bounds the memory of draws times samples


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Selection):
    """A run of `RJMCMC`. Probabilities pool all chains after their burn-in.

    Attributes:
        structures: Every structure visited, as its columns, the most probable first.
        probabilities: Each structure's posterior probability.
        states: Each chain's structure at each step, burn-in included, as an index into
            ``structures``. The shape is ``(chains, steps)``.
        burn_in: How many steps of each chain were discarded.
        r_hat: Gelman and Rubin's statistic on split chains, for the MDL criterion: near 1 when the
            chains agree.
        drawn_columns: The columns that occur in some draw.
        drawn_coefficients: One draw a row, in the data's units; zero where a term is absent.
        drawn_variances: The noise variance of each draw.
    """

    structures: Sequence[Structure]
    probabilities: FloatArray
    states: IntArray
    burn_in: int
    r_hat: float
    drawn_columns: IntArray
    drawn_coefficients: FloatArray
    drawn_variances: FloatArray
    _offsets: Offsets
    _residual_signal: str | None

    @property
    def sizes(self) -> IntArray:
        """The number of terms in each chain at each step."""
        return np.array([len(structure) for structure in self.structures])[self.states]

    @property
    def size_probabilities(self) -> FloatArray:
        """The posterior probability of 0, 1, 2... terms."""
        sizes = [len(structure) for structure in self.structures]
        return np.trim_zeros(np.bincount(sizes, self.probabilities).astype(float), "b")

    @property
    def term_probabilities(self) -> FloatArray:
        """Each candidate's posterior probability of being in the model."""
        totals = np.zeros(len(self.candidates))
        for structure, probability in zip(self.structures, self.probabilities, strict=True):
            totals[list(structure)] += probability
        return totals

    def predictive_band(
        self, u: Signals, y: Signals, level: float = 0.95
    ) -> tuple[FloatArray, FloatArray]:
        """Bound each one-step prediction of one recording.

        The band includes the noise, and the uncertainty of both coefficients and structure. With
        ``noise_lags``, the lagged residuals are those of the posterior mean model.

        Returns:
            The lower and the upper limits, each with the shape of ``y``, and NaN where the
            history is incomplete.
        """
        tail = (1 - check_real("level", level, 0, 1)) / 2
        if not isinstance(self.candidates, Candidates) or is_recording_list(y):
            raise ValueError("a predictive band needs a run of identify, and one recording")
        mean_system = self._build_mean_system(self.candidates.signals)
        dataset = read_dataset(u, y, mean_system)
        regressors = self._evaluate_drawn_terms(mean_system, dataset)
        rng = np.random.default_rng(0)
        noise_deviations = np.sqrt(self.drawn_variances)[:, None]
        limits = []
        block_count = regressors.shape[1] // _BAND_BLOCK_LENGTH + 1
        for block in np.array_split(regressors, block_count, axis=1):
            outputs = self.drawn_coefficients @ block
            outputs += noise_deviations * rng.standard_normal(outputs.shape)
            limits.append(np.quantile(outputs, [tail, 1 - tail], axis=0))
        output = dataset.names[0]
        band = np.hstack(limits) + self._offsets.get(output, 0.0)
        lower, upper = dataset.sources[0].restore_rows(band, output)
        return lower, upper

    def statistics(self) -> dict[str, Any]:
        """Return the pooled probability and R-hat, and each chain's choice, joined by "; "."""
        chain_terms = []
        chain_probabilities = []
        for chain in self.states:
            visits = np.bincount(chain[self.burn_in :])
            chain_terms.append(self._format_columns(self.structures[int(visits.argmax())]))
            chain_probabilities.append(f"{visits.max() / visits.sum():.3f}")
        return {
            "probability": float(self.probabilities[0]),
            "r_hat": self.r_hat,
            "chain_terms": "; ".join(chain_terms),
            "chain_probabilities": "; ".join(chain_probabilities),
        }

    def plot(self, truth: Model | None = None) -> Figure:
        """Return a figure of the posterior over terms and sizes, marking the ``truth``'s terms."""
        return plots.posterior(self, truth)

    def _evaluate_drawn_terms(self, mean_system: EquationSystem, dataset: Dataset) -> FloatArray:
        """Return one row for each of ``drawn_columns``, and one column a sample."""
        terms = tuple(self.candidates[j] for j in self.drawn_columns.tolist())
        deviations = dataset.apply_offsets(self._offsets)
        if self._residual_signal is not None:
            predictions, _ = predict_outputs(mean_system, dataset.values, 1, dataset.separators)
            residuals = np.nan_to_num(dataset.output_values - predictions)
            values = np.vstack([deviations.values, residuals])
            deviations = replace(
                dataset, names=(*dataset.names, self._residual_signal), values=values
            )
        history = max((term.max_lag for term in terms), default=0)
        rows = dataset.find_regression_rows([], history)
        regressors = list(iter_weighted_terms(terms, np.ones(len(terms)), deviations, rows))
        return np.reshape(regressors, (len(terms), dataset.values.shape[1]))

    def _build_mean_system(self, signals: Sequence[str]) -> EquationSystem:
        """Return the posterior mean model, with the lagged residuals as its moving average."""
        output, *inputs = (name for name in signals if name != self._residual_signal)
        process = {}
        moving_average = {}
        means = self.drawn_coefficients.mean(axis=0).tolist()
        for j, mean in zip(self.drawn_columns.tolist(), means, strict=True):
            term = self.candidates[j]
            if term.cluster == (self._residual_signal,):
                moving_average[term.max_lag] = mean
            else:
                process[term] = mean
        lags = range(1, max(moving_average, default=0) + 1)
        noise = Noise(ma=tuple(moving_average.get(lag, 0.0) for lag in lags))
        equation = Equation(output, tuple(process), tuple(process.values()), noise)
        return EquationSystem((equation,), tuple(inputs), self._offsets)


def summarise_chains(
    problem: Problem,
    structures: Sequence[Structure],
    states: IntArray,
    log_g: FloatArray,
    burn_in: int,
    draw_count: int,
    rng: np.random.Generator,
) -> Posterior:
    """Rank the structures that the chains visited, and draw coefficients given each."""
    samples = states[:, burn_in:]
    visits = np.bincount(samples.ravel(), minlength=len(structures))
    errors = np.ones(len(structures))
    for index in np.flatnonzero(visits).tolist():
        errors[index] = problem.error(structures[index])

    drawn_steps = np.linspace(0, samples.size - 1, draw_count).astype(int)
    drawn_states = samples.ravel()[drawn_steps]
    g = np.exp(log_g[:, burn_in:].ravel()[drawn_steps])
    shrinkage = g / (1 + g)
    # Each draw's noise variance, as a fraction of the target's sum of squares.
    variances = (1 + g * errors[drawn_states]) / (1 + g) / rng.chisquare(problem.n_rows, draw_count)
    distinct_states = np.unique(drawn_states)
    columns = np.array(
        sorted({j for state in distinct_states for j in structures[state]}), dtype=np.int64
    )
    coefficients = np.zeros((draw_count, len(columns)))
    for state in distinct_states:
        rows = np.flatnonzero(drawn_states == state)[:, None]
        subset = structures[state]
        normals = rng.standard_normal((len(rows), len(subset)))
        deviations = normals @ problem.covariance_root(subset).T
        coefficients[rows, np.searchsorted(columns, subset)] = (
            shrinkage[rows] * problem.coefficients(subset)
            + np.sqrt(shrinkage[rows] * variances[rows]) * deviations
        )

    sizes = np.array([len(structure) for structure in structures])
    order = np.argsort(-visits, kind="stable").tolist()
    return Posterior(
        indices=np.array(sorted(structures[order[0]]), dtype=np.int64),
        candidates=problem.names,
        structures=[tuple(sorted(structures[index])) for index in order],
        probabilities=visits[order] / samples.size,
        states=np.argsort(order)[states],
        burn_in=burn_in,
        r_hat=_compute_split_r_hat(evaluate_criterion("mdl", problem, errors, sizes)[samples]),
        drawn_columns=columns,
        drawn_coefficients=coefficients * problem.columns.get_coefficient_scales(columns),
        drawn_variances=variances * problem.mean_square * problem.n_rows,
        _offsets=problem.columns.offsets,
        _residual_signal=problem.columns.residual_signal,
    )


def _compute_split_r_hat(values: FloatArray) -> float:
    half = values.shape[1] // 2
    halves = np.vstack([values[:, :half], values[:, -half:]])
    within = halves.var(axis=1, ddof=1).mean() + 1e-18  # constant chains agree
    return float(np.sqrt((half - 1) / half + halves.mean(axis=1).var(ddof=1) / within))
