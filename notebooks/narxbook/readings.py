"""Readings of the thesis: values for the settings that its text does not state."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from scipy import stats

import narxlib as nx

CANDIDATE_COUNT = 165  # lags up to 4 and degree 3
PRINTED_CONFIDENCE = 0.997
_DEGREES_OF_FREEDOM = 490  # 496 rows, minus the terms of a typical model


@dataclass(frozen=True)
class ReadOff:
    """A selector that runs `selector`, and reads the model from the final RIPs by another rule.

    Args:
        selector: RaMSS or C-RaMSS, with a gain.
        threshold: The terms whose final RIP exceeds this are selected.
        retest: Whether the selected terms must also pass the t-test together.
    """

    selector: nx.RaMSS
    threshold: float
    retest: bool

    def select(self, problem, rng):
        selection = self.selector.select(problem, rng)
        included = selection.rips[-1] > self.threshold
        if self.retest:
            (included,), _ = problem.t_test([included], self.selector.confidence)
        return dataclasses.replace(selection, indices=np.flatnonzero(included))


@dataclass(frozen=True)
class Reading:
    """One value for each unstated setting. The defaults are the calibrated values.

    Args:
        setting: The setting in which this reading differs from the calibrated one.
        min_rip: The RIP floor.
        max_rip: The RIP ceiling.
        tolerance: The run stops when no RIP changes by this much.
        confidence: The level of a two-sided t-test of one term.
        threshold: See `ReadOff`.
        retest: See `ReadOff`.
        input_std: The standard deviation of the slow inputs.
        froe_max_lag: The largest lag among FROE's candidates.
    """

    setting: str = ""
    min_rip: float = 0.001
    max_rip: float = 0.995
    tolerance: float = 0.003
    confidence: float = PRINTED_CONFIDENCE
    threshold: float = 0.5
    retest: bool = False
    input_std: float = 0.3
    froe_max_lag: int = 4

    @property
    def critical_value(self):
        """The absolute t-statistic that a term must exceed."""
        return stats.t.ppf((1 + self.confidence) / 2, _DEGREES_OF_FREEDOM)

    def create_selector(self, method, population=200, learning_factor=0.1):
        """Return ``"RaMSS"`` or ``"C-RaMSS"`` with the thesis's gain and these settings."""
        settings = {
            "population": population,
            "gain": 1,
            "confidence": self.confidence,
            "min_rip": self.min_rip,
            "max_rip": self.max_rip,
            "tolerance": self.tolerance,
            "max_iterations": 500,
        }
        if method == "RaMSS":
            selector = nx.RaMSS(**settings)
        else:
            selector = nx.CRaMSS(**settings, learning_factor=learning_factor)
        if self.retest or self.threshold != Reading.threshold:
            return ReadOff(selector, self.threshold, self.retest)
        return selector


CALIBRATED = Reading()

# A one-sided test at the printed level has the critical value of this two-sided one.
ONE_SIDED_CONFIDENCE = 0.994
ALGORITHM_READINGS = {
    "ceiling 0.99": Reading("RIP limits", max_rip=0.99),
    "ceiling 0.999": Reading("RIP limits", max_rip=0.999),
    "floor 0.003": Reading("RIP limits", min_rip=0.003),
    "tolerance 0.001": Reading("stop rule", tolerance=0.001),
    "tolerance 0.01": Reading("stop rule", tolerance=0.01),
    "one-sided": Reading("t-test", confidence=ONE_SIDED_CONFIDENCE),
    "family-wise 0.95": Reading("t-test", confidence=1 - 0.05 / CANDIDATE_COUNT),
    "family-wise 0.997": Reading("t-test", confidence=1 - 0.003 / CANDIDATE_COUNT),
    "RIP over 0.1": Reading("read-off rule", threshold=0.1),
    "final t-test": Reading("read-off rule", retest=True),
}
SCALE_READINGS = {
    "input std 0.45": Reading("input scale", input_std=0.45),
    "input std 0.58": Reading("input scale", input_std=0.58),
}
FROE_READINGS = {"lags up to 3": Reading("FROE's lags", froe_max_lag=3)}
READINGS = ALGORITHM_READINGS | SCALE_READINGS | FROE_READINGS
