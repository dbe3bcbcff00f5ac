"""Turn the values of a claim's runs into a verdict, under the calibrated reading and the others."""

import hashlib
from dataclasses import dataclass

import pandas as pd
from scipy import stats

from narxbook.claim_values import KEYS, subtract_values
from narxbook.readings import READINGS
from narxbook.statistics import compute_mean

REPRODUCED = "reproduced"
PARTLY = "partly reproduced"
NOT_REPRODUCED = "not reproduced"
DEPENDS = "depends on unstated settings"
VERDICTS = [REPRODUCED, PARTLY, NOT_REPRODUCED, DEPENDS]

_CASE_KEYS = ["case", "protocol"]
_SIGNIFICANCE_LEVEL = 0.05  # of a reading's effect on a claim, divided among its cases


@dataclass(frozen=True)
class Assessment:
    """The results of one claim's tests.

    Attributes:
        passed: Whether each case passes under each protocol, with the calibrated settings.
        reading_verdicts: The verdict on fresh data sets under ``"calibrated"``, and under each
            other reading that affects the claim's runs.
    """

    passed: pd.Series
    reading_verdicts: dict[str, str]

    @property
    def calibrated_verdict(self):
        return decide_verdict(self.passed)

    @property
    def changed_readings(self):
        """The readings whose verdict differs from the calibrated one's."""
        reference = self.reading_verdicts["calibrated"]
        return [name for name, verdict in self.reading_verdicts.items() if verdict != reference]

    @property
    def decisive_settings(self):
        return list(dict.fromkeys(READINGS[name].setting for name in self.changed_readings))

    @property
    def verdict(self):
        return DEPENDS if self.changed_readings else self.calibrated_verdict

    def count_readings(self, verdict):
        return list(self.reading_verdicts.values()).count(verdict)


def decide_verdict(passed):
    """Return the verdict for these test results: all pass, at least half do, or fewer."""
    if len(passed) and passed.all():
        return REPRODUCED
    return PARTLY if passed.mean() >= 0.5 else NOT_REPRODUCED


def summarise_values(values):
    """Return the mean of each case under each protocol, with its 95% interval."""
    return compute_mean(values, _CASE_KEYS, "value")


def estimate_effects(calibrated_values, reading_values):
    """Return each case's mean paired change under a reading; 0 where that is not significant."""
    changes = subtract_values(reading_values, calibrated_values).groupby(_CASE_KEYS).value
    quantile = 1 - _SIGNIFICANCE_LEVEL / 2 / max(changes.ngroups, 1)
    half_widths = stats.t.ppf(quantile, changes.count() - 1) * changes.sem()
    return changes.mean().where(changes.mean().abs() > half_widths, 0.0)


def assess_claim(claim, calibrated_values, values_by_reading):
    """Test `claim` on the main studies, and again with the effect of each reading added.

    A reading has fewer runs than the main studies. Testing its rows directly would change verdicts
    through the width of the intervals alone.
    """
    means = summarise_values(calibrated_values)[["mean", "low", "high"]]
    fresh_means = means[means.index.get_level_values("protocol") == "fresh records"]
    reading_verdicts = {"calibrated": decide_verdict(claim.check_means(fresh_means))}
    for name, reading_values in values_by_reading.items():
        effects = estimate_effects(calibrated_values, reading_values)
        shifted = fresh_means.add(effects.reindex(fresh_means.index, fill_value=0.0), axis=0)
        reading_verdicts[name] = decide_verdict(claim.check_means(shifted))
    return Assessment(claim.check_means(means), reading_verdicts)


def hash_values(values):
    """Return a hash of the runs in `values` and of their results, in any order."""
    ordered = values.sort_values(KEYS).astype({"value": float, "seed": int})
    text = ordered[[*KEYS, "value"]].to_csv(index=False, float_format="%.6g", lineterminator="\n")
    return hashlib.sha256(text.encode()).hexdigest()[:16]
