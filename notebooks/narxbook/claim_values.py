"""The quantity that each claim tests, in every run.

Each function takes the tables of studies as keywords, and returns one row per run, with the columns
``case``, ``protocol``, ``seed`` and ``value``.
"""

import pandas as pd

import narxlib as nx
from narxbook.results import load_thesis_text, load_thesis_values
from narxbook.structures import compute_true_cluster_shares, parse_terms, split_chains

KEYS = ["case", "protocol", "seed"]
FROE_TABLES = [f"4.{number}" for number in range(18, 24)]
FROE_SUCCESSES = ["S3", "S6"]  # section 4.3.3
EXAMINED_POLES = "0.8/0.75"  # whose wrong models section 4.3.2 describes


def collect_values(rows, case, value):
    """Return the columns `case` and `value` of `rows`; each may also be given as a Series."""
    return pd.DataFrame(
        {
            "case": rows[case] if isinstance(case, str) else case,
            "protocol": rows.protocol,
            "seed": rows.seed,
            "value": rows[value] if isinstance(value, str) else value,
        }
    )


def subtract_values(first, second):
    """Return `first` minus `second`, for the runs that both contain."""
    pairs = first.merge(second, on=KEYS)
    return pairs[KEYS].assign(value=pairs.value_x.astype(float) - pairs.value_y.astype(float))


def subtract_levels(rows, case, statistic, column, first, *seconds):
    """Return `statistic` where `column` is `first`, minus where it is each of `seconds`."""
    minuend = collect_values(rows[rows[column] == first], case, statistic)
    parts = []
    for second in seconds:
        subtrahend = collect_values(rows[rows[column] == second], case, statistic)
        differences = subtract_values(minuend, subtrahend)
        parts.append(differences.assign(case=differences.case + f", {statistic}, {second}"))
    return pd.concat(parts)


def select_systems(rows, names):
    """Return the rows of the systems `names`, or all rows if that is None."""
    return rows if names is None else rows[rows.system.isin(names)]


def get_success(overview):
    return collect_values(overview, "system", "exact")


def get_explored(overview):
    return collect_values(overview, "system", "explored")


def compute_relative_gap(statistic, overview):
    printed = overview.system.map(load_thesis_values("4.2").set_index("system")[statistic])
    return collect_values(overview, "system", overview[statistic] / printed - 1)


def compute_excess_size(overview):
    true_sizes = {name: len(system.model.terms) for name, system in nx.systems.THESIS.items()}
    return collect_values(overview, "system", overview.final_size - overview.system.map(true_sizes))


def compute_overshoot(overview):
    rows = overview[overview.system != "S1"]
    return collect_values(rows, "system", rows.max_size - rows.final_size)


def compare_learning_factors(statistic, higher, systems, learning_factor):
    rows = select_systems(learning_factor, systems)
    parts = []
    for factor in higher:
        differences = subtract_levels(rows, "system", statistic, "learning_factor", factor, 0.1)
        parts.append(differences.assign(case=differences.case + f" to {factor}"))
    return pd.concat(parts)


def compare_populations(statistic, smaller, systems, population):
    rows = select_systems(population, systems)
    return subtract_levels(rows, "system", statistic, "population", 300, smaller)


def get_large_population_success(population):
    rows = population[population.population > 300]
    return collect_values(rows, rows.population.astype(int).astype(str), "exact")


def compare_with_ramss(statistics, populations, systems, comparison):
    rows = select_systems(comparison, systems)
    rivals = [f"RaMSS {population}" for population in populations]
    return pd.concat(
        subtract_levels(rows, "system", statistic, "method", "C-RaMSS", *rivals)
        for statistic in statistics
    )


def compare_overall_success(comparison):
    # Runs with one seed share their random numbers, so each seed counts once.
    differences = compare_with_ramss(["exact"], [200], None, comparison).assign(case="all systems")
    return differences.groupby(KEYS, as_index=False, sort=False).value.mean()


def compare_slowest_with_fastest(slow_inputs):
    return subtract_levels(slow_inputs, "method", "exact", "poles", "0.95/0.9", "0.1/0.05")


def compare_under_slow_inputs(statistic, poles, slow_inputs):
    rows = slow_inputs if poles is None else slow_inputs[slow_inputs.poles.isin(poles)]
    return subtract_levels(rows, "poles", statistic, "method", "C-RaMSS", "RaMSS")


def get_slow_performance(slow_inputs):
    return collect_values(slow_inputs, slow_inputs.method + ", " + slow_inputs.poles, "J")


def select_wrong_models(slow_inputs, method):
    is_examined = (slow_inputs.poles == EXAMINED_POLES) & (slow_inputs.method == method)
    return slow_inputs[is_examined & ~slow_inputs.exact]


def flag_large_wrong_models(slow_inputs):
    rows = select_wrong_models(slow_inputs, "RaMSS")
    return collect_values(rows, "method", rows.n_terms > 10)


def get_true_cluster_shares(slow_inputs):
    rows = select_wrong_models(slow_inputs, "C-RaMSS")
    shares = compute_true_cluster_shares(rows, nx.systems.S2)
    return collect_values(rows, "method", shares).dropna()


def flag_printed_froe_terms(froe_paths):
    rows = froe_paths[froe_paths.stop == "as printed"]
    printed = load_thesis_text(*FROE_TABLES).groupby("system").term.agg(" + ".join)
    printed_terms = {name: set(parse_terms(text)) for name, text in printed.items()}
    selected_terms = {text: set(parse_terms(text)) for text in set(rows.terms)}
    matches = [selected_terms[run.terms] == printed_terms[run.system] for run in rows.itertuples()]
    return collect_values(rows, "system", pd.Series(matches, rows.index, dtype=bool))


def flag_printed_froe_outcome(froe_paths):
    rows = froe_paths[froe_paths.stop == "true size"]
    return collect_values(rows, "system", rows.exact == rows.system.isin(FROE_SUCCESSES))


def compare_with_froe(comparison, froe_paths):
    froe = froe_paths[(froe_paths.stop == "true size") & ~froe_paths.system.isin(FROE_SUCCESSES)]
    cramss = comparison[comparison.method == "C-RaMSS"]
    return subtract_values(*(collect_values(rows, "system", "exact") for rows in (cramss, froe)))


def get_pooled_chain_success(rjmcmc):
    return collect_values(rjmcmc, "system", "exact")


def compare_with_single_chain(statistic, comparison, rjmcmc):
    chains = collect_values(split_chains(rjmcmc), "system", statistic)
    chain_means = chains.groupby(KEYS, as_index=False).value.mean()
    cramss = collect_values(comparison[comparison.method == "C-RaMSS"], "system", statistic)
    return subtract_values(cramss, chain_means)
