"""Means of a study's columns, with confidence intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

_UPPER_QUANTILE = 0.975  # of a two-sided 95% interval


def summarise(
    rows: pd.DataFrame, by: str | Sequence[str], statistic: str = "exact"
) -> pd.DataFrame:
    """Average the column ``statistic`` over the ``rows`` that agree in the columns ``by``.

    Returns:
        One row per group: the mean, named ``statistic``; its 95% confidence interval from ``low``
        to ``high``; and the number of ``runs``. The interval is Wilson's for a boolean column, and
        otherwise Student's.
    """
    groups = rows.groupby(by if isinstance(by, str) else list(by), sort=False)[statistic]
    mean = groups.mean().astype(float)
    run_count = groups.count()
    if pd.api.types.infer_dtype(rows[statistic]) == "boolean":
        shrinkage = ndtri(_UPPER_QUANTILE) ** 2 / run_count
        centre = (mean + shrinkage / 2) / (1 + shrinkage)
        half_width = np.sqrt(shrinkage * (mean * (1 - mean) + shrinkage / 4)) / (1 + shrinkage)
        low = (centre - half_width).clip(0, mean)
        high = (centre + half_width).clip(mean, 1)
    else:
        half_width = stdtrit(run_count - 1, _UPPER_QUANTILE) * groups.sem()
        low = mean - half_width
        high = mean + half_width
    return pd.DataFrame({statistic: mean, "low": low, "high": high, "runs": run_count})
