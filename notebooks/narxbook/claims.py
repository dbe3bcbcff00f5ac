"""The claims of the thesis's chapter 4, each with its test and the location of its evidence."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd
from scipy import stats

from narxbook import claim_values as values
from narxbook.labels import get_table_label
from narxbook.results import load_thesis_values

THESIS_RUN_COUNT = 300


@dataclass(frozen=True)
class Claim:
    """One claim, which is tested in several cases under both protocols.

    Args:
        text: What the thesis says.
        criterion: What a case must show, in words.
        compute_values: A function of `narxbook.claim_values`. Its remaining parameters name the
            studies that it reads.
        check_means: Maps the ``mean``, ``low`` and ``high`` of each case to whether it passes.
        label: The id of the chapter cell under which all of the claim's rows are shown.
        table_numbers: The tables of the thesis that show some of those rows.
        is_timed: Whether it tests processor time. That varies with the machine's load, so it cannot
            be paired between a reading and the main studies.
    """

    text: str
    criterion: str
    compute_values: Callable[..., pd.DataFrame]
    check_means: Callable[[pd.DataFrame], pd.Series]
    label: str
    table_numbers: tuple[int, ...] = ()
    is_timed: bool = False

    @property
    def study_names(self):
        return list(inspect.signature(self.compute_values).parameters)

    @property
    def labels(self):
        return {self.label, *(get_table_label(f"4.{number}") for number in self.table_numbers)}


def is_positive(means):
    return means.low > 0


def is_negative(means):
    return means.high < 0


def is_not_negative(means):
    return means.high >= 0


def is_within(margin, means):
    return means["mean"].abs() <= margin


def is_above(limit, means):
    return means["mean"] > limit


def is_below(limit, means):
    return means["mean"] < limit


def reaches_printed_success(means):
    """Whether each interval reaches the Wilson interval of table 4.2's success rate."""
    lower_limits = {}
    for row in load_thesis_values("4.2").itertuples():
        test = stats.binomtest(round(THESIS_RUN_COUNT * row.exact), THESIS_RUN_COUNT)
        lower_limits[row.system] = test.proportion_ci(method="wilson").low
    return means.high >= means.index.get_level_values("case").map(lower_limits).to_numpy(float)


_BOTH_POPULATIONS = [100, 200]
_COMPARISON_TABLES = (9, 10, 11, 12, 13, 14)
_COMPACT_POLES = ["0.7/0.65", "0.75/0.7", "0.8/0.75", "0.85/0.8"]

OVERVIEW_CLAIMS = [
    Claim(
        "C-RaMSS finds the true model in 88% to 100% of runs",
        "our interval reaches the thesis's",
        values.get_success,
        reaches_printed_success,
        "thesis-table-4-2",
    ),
    Claim(
        "It takes the iterations of table 4.2",
        "within 25%",
        partial(values.compute_relative_gap, "iterations"),
        partial(is_within, 0.25),
        "thesis-table-4-2",
    ),
    Claim(
        "It ends near the true size",
        "within half a term",
        values.compute_excess_size,
        partial(is_within, 0.5),
        "thesis-table-4-2",
    ),
    Claim(
        "The mean size hardly overshoots",
        "peak within half a term of the final size, except on $S_1$",
        values.compute_overshoot,
        partial(is_within, 0.5),
        "thesis-table-4-2",
    ),
    Claim(
        "It explores a tiny fraction of the models",
        "under 10,000",
        values.get_explored,
        partial(is_below, 10_000),
        "thesis-table-4-2",
    ),
    Claim(
        "It explores as few as in table 4.2",
        "within 25%",
        partial(values.compute_relative_gap, "explored"),
        partial(is_within, 0.25),
        "thesis-table-4-2",
    ),
]

TUNING_CLAIMS = [
    Claim(
        "A higher learning factor explores more models",
        "more at 0.5 than at 0.1",
        partial(values.compare_learning_factors, "explored", [0.5], None),
        is_positive,
        "tuning-learning-factor",
        (4,),
    ),
    Claim(
        "The learning factor has little effect on success",
        "within five points of 0.1, at 0.3 and 0.5",
        partial(values.compare_learning_factors, "exact", [0.3, 0.5], None),
        partial(is_within, 0.05),
        "tuning-learning-factor",
        (3, 4),
    ),
    Claim(
        "A higher learning factor harms $S_1$",
        "fewer exact runs at 0.5",
        partial(values.compare_learning_factors, "exact", [0.5], ["S1"]),
        is_negative,
        "tuning-learning-factor",
        (4,),
    ),
    Claim(
        "A larger population explores more models",
        "more with 300 than with 25",
        partial(values.compare_populations, "explored", 25, None),
        is_positive,
        "tuning-population",
        (5, 6, 8),
    ),
    Claim(
        "A larger population needs fewer iterations",
        "fewer with 300 than with 25",
        partial(values.compare_populations, "iterations", 25, None),
        is_negative,
        "tuning-population",
        (5, 6, 8),
    ),
    Claim(
        "A larger population lowers the peak size",
        "lower with 300 than with 25",
        partial(values.compare_populations, "max_size", 25, None),
        is_negative,
        "tuning-population",
        (5, 6, 8),
    ),
    Claim(
        "A larger population helps $S_4$",
        "more exact runs with 300 than with 25",
        partial(values.compare_populations, "exact", 25, ["S4"]),
        is_positive,
        "thesis-table-4-6",
    ),
    Claim(
        "No population makes $S_4$ certain",
        "some runs fail with 400 and with 500",
        values.get_large_population_success,
        partial(is_below, 1),
        "thesis-table-4-7",
    ),
    Claim(
        "A larger population harms $S_1$",
        "fewer exact runs with 300 than with 50",
        partial(values.compare_populations, "exact", 50, ["S1"]),
        is_negative,
        "thesis-table-4-8",
    ),
]

COMPARISON_CLAIMS = [
    Claim(
        "C-RaMSS is more accurate than RaMSS overall",
        "more exact runs than RaMSS with 200, over all six systems",
        values.compare_overall_success,
        is_positive,
        "comparison-pairs",
    ),
    Claim(
        "C-RaMSS is never less accurate",
        "not fewer exact runs, against either population",
        partial(values.compare_with_ramss, ["exact"], _BOTH_POPULATIONS, None),
        is_not_negative,
        "comparison-pairs",
        _COMPARISON_TABLES,
    ),
    Claim(
        "C-RaMSS is more accurate where RaMSS fails",
        "more exact runs on $S_1$, $S_4$ and $S_6$",
        partial(values.compare_with_ramss, ["exact"], _BOTH_POPULATIONS, ["S1", "S4", "S6"]),
        is_positive,
        "comparison-pairs",
        (9, 12, 14),
    ),
    Claim(
        "C-RaMSS needs fewer iterations",
        "fewer, against either population",
        partial(values.compare_with_ramss, ["iterations"], _BOTH_POPULATIONS, None),
        is_negative,
        "thesis-table-4-15",
        _COMPARISON_TABLES,
    ),
    Claim(
        "C-RaMSS explores fewer models",
        "fewer than RaMSS with 200, except on $S_4$",
        partial(values.compare_with_ramss, ["explored"], [200], ["S1", "S2", "S3", "S5", "S6"]),
        is_negative,
        "comparison-pairs",
        (9, 10, 11, 13, 14),
    ),
    Claim(
        "The two methods have the same mean sizes",
        "peak and final within half a term, except on $S_4$ and $S_6$",
        partial(
            values.compare_with_ramss,
            ["max_size", "final_size"],
            _BOTH_POPULATIONS,
            ["S1", "S2", "S3", "S5"],
        ),
        partial(is_within, 0.5),
        "comparison-pairs",
        (9, 10, 11, 13),
    ),
    Claim(
        "C-RaMSS takes more time",
        "more, against either population",
        partial(values.compare_with_ramss, ["seconds"], _BOTH_POPULATIONS, None),
        is_positive,
        "comparison-pairs",
        _COMPARISON_TABLES,
        is_timed=True,
    ),
]

SLOW_INPUT_CLAIMS = [
    Claim(
        "Both methods fail more often as the input slows",
        "fewer exact runs at the slowest input than at the fastest",
        values.compare_slowest_with_fastest,
        is_negative,
        "slow-results",
        (16, 17),
    ),
    Claim(
        "C-RaMSS selects more compact models",
        "fewer terms, at first poles from 0.7 to 0.85",
        partial(values.compare_under_slow_inputs, "n_terms", _COMPACT_POLES),
        is_negative,
        "slow-results",
    ),
    Claim(
        "C-RaMSS loses no performance",
        "$J$ within 0.003 of RaMSS's, the largest printed gap",
        partial(values.compare_under_slow_inputs, "J", None),
        partial(is_within, 0.003),
        "thesis-figure-4-9",
    ),
    Claim(
        "Both methods keep $J$ above 0.98",
        "at every pair of poles",
        values.get_slow_performance,
        partial(is_above, 0.98),
        "thesis-figure-4-9",
        (16, 17),
    ),
    Claim(
        "RaMSS's wrong models are large",
        "most have over ten terms, at poles 0.8 and 0.75",
        values.flag_large_wrong_models,
        partial(is_above, 0.5),
        "slow-structures",
    ),
    Claim(
        "C-RaMSS's spurious terms are in true clusters",
        "most are, at those poles",
        values.get_true_cluster_shares,
        partial(is_above, 0.5),
        "slow-structures",
    ),
]

OTHER_METHOD_CLAIMS = [
    Claim(
        "FROE selects the terms of tables 4.18 to 4.23",
        "in most runs",
        values.flag_printed_froe_terms,
        partial(is_above, 0.5),
        "others-froe",
        (18, 19, 20, 21, 22, 23),
    ),
    Claim(
        "FROE finds only $S_3$ and $S_6$",
        "given the size, it is exact in most runs on just those",
        values.flag_printed_froe_outcome,
        partial(is_above, 0.5),
        "others-froe-size",
    ),
    Claim(
        "C-RaMSS is more accurate than plain FROE",
        "more exact runs on the other four systems",
        values.compare_with_froe,
        is_positive,
        "others-froe-size",
    ),
    Claim(
        "Ten pooled RJMCMC chains find $S_2$",
        "in most runs",
        values.get_pooled_chain_success,
        partial(is_above, 0.5),
        "thesis-table-4-24",
    ),
    Claim(
        "C-RaMSS is more reliable than RJMCMC",
        "more exact runs than one chain",
        partial(values.compare_with_single_chain, "exact"),
        is_positive,
        "thesis-table-4-24",
    ),
    Claim(
        "C-RaMSS costs less than RJMCMC",
        "less time than one chain",
        partial(values.compare_with_single_chain, "seconds"),
        is_negative,
        "thesis-table-4-24",
        is_timed=True,
    ),
]

CLAIMS_BY_TOPIC = {
    "C-RaMSS alone (section 4.2)": OVERVIEW_CLAIMS,
    "Tuning (sections 4.2.1 and 4.2.2)": TUNING_CLAIMS,
    "Against RaMSS (abstract, section 4.3.1, chapter 5)": COMPARISON_CLAIMS,
    "Slow inputs (abstract, section 4.3.2, chapter 5)": SLOW_INPUT_CLAIMS,
    "Other methods (abstract, sections 4.3.3 and 4.3.4, chapter 5)": OTHER_METHOD_CLAIMS,
}
CLAIMS = [claim for claims in CLAIMS_BY_TOPIC.values() for claim in claims]
