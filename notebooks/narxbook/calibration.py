"""The scores of the calibration rule, which uses no success rate."""

import numpy as np
import pandas as pd

import narxlib as nx
from narxbook.results import load_thesis_values

SECONDARY_FIGURES = ["iterations", "max_size", "final_size", "explored"]


def load_printed_figures():
    """Return the thesis's figures for both methods with 200 models, by system and method."""
    ramss = load_thesis_values(*(f"4.{number}" for number in range(9, 15)))
    ramss = ramss[ramss.method == "RaMSS 200"].assign(method="RaMSS")
    return pd.concat([ramss, load_thesis_values("4.2")]).set_index(["system", "method"])


def score_ceilings(ceilings=(0.99, 0.995, 0.999)):
    """Return the mean distance of the printed final sizes from the true size times each ceiling."""
    final_sizes = load_printed_figures().final_size.loc[["S2", "S3", "S5"]]
    system_names = final_sizes.index.get_level_values("system")
    true_sizes = np.array([len(nx.systems.THESIS[name].model.terms) for name in system_names])
    scores = {
        f"ceiling {ceiling}": (final_sizes - ceiling * true_sizes).abs().mean()
        for ceiling in ceilings
    }
    return pd.Series(scores)


def compute_discrepancy(rows):
    """Return the mean absolute log ratio of the secondary figures in `rows` to the printed ones.

    Rows with ``poles`` are compared with tables 4.16 and 4.17, and also in ``1 - J``.
    """
    if "poles" in rows and rows.poles.notna().all():
        printed = load_thesis_values("4.16", "4.17").set_index(["poles", "method"])
        printed["loss"] = 1 - printed.J
        means = rows.assign(loss=1 - rows.J).groupby(["poles", "method"])
        means = means[[*SECONDARY_FIGURES, "loss"]].mean()
    else:
        printed = load_printed_figures()
        means = rows.groupby(["system", "method"])[SECONDARY_FIGURES].mean()
    return np.abs(np.log(means / printed.loc[means.index, means.columns])).to_numpy().mean()


def score_candidates(calibration_rows):
    """Return the score of every candidate, by stage. Each stage chooses its lowest."""
    scores = {(1, candidate): score for candidate, score in score_ceilings().items()}
    for key, rows in calibration_rows.groupby(["stage", "candidate"], sort=False):
        scores[key] = compute_discrepancy(rows)
    return pd.Series(scores).rename_axis(["stage", "candidate"])
