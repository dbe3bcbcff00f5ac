"""The Silverbox benchmark, on synthetic data with a known simulation error."""

import numpy as np
import pandas as pd
import pytest
from experiment_runner import run_experiment

from narxlib import study, systems


def test_silverbox_scores_known_system(tmp_path):
    (tmp_path / "silverbox").mkdir()
    for seed, name in enumerate(["train", "test_1", "test_2", "test_3"]):
        u, y = systems.S3.generate(2000, seed)
        pd.DataFrame({"u": u, "y": y}).to_csv(tmp_path / "silverbox" / f"{name}.csv")
    run_experiment("silverbox", tmp_path, runs=1, data=str(tmp_path))
    (row,) = study.load(tmp_path / "silverbox.csv").itertuples()
    assert row.n_terms == 4
    # The simulation error is the noise (standard deviation 100 mV) filtered by the pole at 0.8.
    assert row.test_2_mV == pytest.approx(100 / np.sqrt(1 - 0.8**2), rel=0.1)
