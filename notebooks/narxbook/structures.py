"""Compare the model structures in a study's rows with the true structure."""

import pandas as pd

import narxlib as nx


def parse_terms(text):
    """Return the terms in one entry of a study's ``terms`` column, in order."""
    return [nx.Term.parse(part) for part in text.split(" + ") if part]


def find_structure_errors(rows, system):
    """Add to `rows` the sets of true terms ``missed`` and of spurious terms ``added``."""
    true_terms = set(system.model.terms)
    selected = {text: set(parse_terms(text)) for text in set(rows.terms)}
    return rows.assign(
        missed=[true_terms - selected[text] for text in rows.terms],
        added=[selected[text] - true_terms for text in rows.terms],
    )


def flag_true_cluster_terms(rows, system):
    """Return, for every spurious term in `rows`, whether its cluster contains a true term."""
    clusters = {term.cluster for term in system.model.terms}
    added = find_structure_errors(rows, system).added
    return pd.Series([term.cluster in clusters for run in added for term in run], dtype=bool)


def compute_true_cluster_shares(rows, system):
    """Return the fraction of each run's spurious terms whose cluster contains a true term.

    It is NaN for a run with no spurious term.
    """
    clusters = {term.cluster for term in system.model.terms}
    shares = [
        sum(term.cluster in clusters for term in added) / len(added) if added else None
        for added in find_structure_errors(rows, system).added
    ]
    return pd.Series(shares, rows.index, dtype=float)


def split_chains(rows):
    """Return RJMCMC's runs on S2 as one row per chain, with the time divided equally."""
    table = rows.assign(
        terms=rows.chain_terms.str.split("; "),
        probability=rows.chain_probabilities.str.split("; "),
        seconds=rows.seconds / (rows.chain_terms.str.count(";") + 1),
    ).explode(["terms", "probability"], ignore_index=True)
    errors = find_structure_errors(table, nx.systems.S2)
    exact = (errors.missed == set()) & (errors.added == set())
    return table.assign(exact=exact, probability=table.probability.astype(float))
