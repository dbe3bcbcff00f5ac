"""The benchmarks against fastcan, SysIdentPy and abess, at a small size: `make peer-test`."""

import numpy as np
import pandas as pd
import pytest
from experiment_runner import RESULTS_DIRECTORY, get_default_run_count, run_experiment

from narxlib import study, systems


def list_targets(table):
    """Return the work, bound and target of each row of the speed table that has a target."""
    return sorted(table[["work", "bound", "target"]].dropna().itertuples(index=False))


def test_speed_matches_stored_rows_and_targets(tmp_path):
    run_experiment("speed", tmp_path, runs=1, size_divisor=20)
    fresh = study.load(tmp_path / "speed.csv")
    stored = study.load(RESULTS_DIRECTORY / "speed.csv")
    assert stored.attrs["shrink"] == 1
    assert list(stored) == list(fresh), "run `make record`"
    # A row's `part` is not compared: it depends on which variant of fastcan is the fastest.
    assert sorted(stored.work + stored.peer) == sorted(fresh.work + fresh.peer)
    assert list_targets(stored) == list_targets(fresh)

    # A speed-up is theirs over ours. Every other ratio is ours over theirs.
    is_speedup = fresh.bound == "at least"
    expected_ratios = np.where(is_speedup, fresh.theirs / fresh.ours, fresh.ours / fresh.theirs)
    np.testing.assert_allclose(fresh.ratio, expected_ratios, rtol=1e-4)

    # Both packages minimise the same simulation error, so they must reach the same minimum.
    (cost_ratio,) = fresh.ratio[fresh.work == "Refinement, cost"]
    assert cost_ratio == pytest.approx(1, abs=1e-3)


def test_peers_reproduces_stored_terms(tmp_path):
    run_experiment("peers", tmp_path, runs=1, random_system_count=3)
    fresh = study.load(tmp_path / "peers.csv.gz")
    stored = study.load(RESULTS_DIRECTORY / "peers.csv.gz")
    merged = fresh.merge(stored, on=["system", "record", "method"])
    assert len(merged) == len(fresh)
    assert (merged.terms_x == merged.terms_y).groupby(merged.method).mean().min() > 0.85


def test_measured_scores_known_system_and_keeps_other_rows(tmp_path):
    (tmp_path / "powerplant").mkdir()
    sample_counts = {"train": 300, "test_1": 2000, "test_2": 2000}
    for seed, (name, sample_count) in enumerate(sample_counts.items()):
        u, y = systems.S3.generate(sample_count, seed)
        if name == "test_2":
            y = -y
        frame = pd.DataFrame({"u": u, "y": y})
        frame.to_csv(tmp_path / "powerplant" / f"{name}.csv", index=False)
    previous = pd.DataFrame({"set": ["buck", "powerplant"], "method": "narxlib", "rmse": 7.0})
    study.save(previous, tmp_path / "measured.csv")

    run_experiment("measured", tmp_path, runs=2, data=str(tmp_path), sets="powerplant")
    table = study.load(tmp_path / "measured.csv")
    assert table.query("rmse == 7").set.tolist() == ["buck"]
    assert set(table) == set(study.load(RESULTS_DIRECTORY / "measured.csv"))

    same_system = table[table.test == 1]
    assert same_system.method.tolist() == ["narxlib", "narxlib", "fastcan", "SysIdentPy"]
    assert same_system.n_terms.tolist()[:2] == [4, 4]
    true_model_rmse = 0.1 / np.sqrt(1 - 0.8**2)
    # A peer's grid search may select spurious terms, so its bound is wider.
    max_rmse_ratio = np.where(same_system.method == "narxlib", 1.1, 2.5)
    assert (same_system.rmse / true_model_rmse).between(0.9, max_rmse_ratio).all()

    negated_output = table[table.test == 2]
    assert (negated_output.rmse > negated_output.output_std).all()


def test_features_selects_true_columns(tmp_path):
    run_experiment("features", tmp_path, runs=1, size_divisor=20)
    fresh = study.load(tmp_path / "features.csv")
    stored = study.load(RESULTS_DIRECTORY / "features.csv")
    assert stored.attrs["runs"] == get_default_run_count("features")
    assert stored.attrs["shrink"] == 1
    keys = ["part", "method"]
    assert set(fresh.groupby(keys).groups) == set(stored.groupby(keys).groups)
    for table in (fresh, stored):
        large = table[table.part == "large"].set_index("method")
        assert large.exact["SubsetSearch"]
        assert not large.missed[["abess", "LASSO"]].any()
    assert fresh.finished.all()
    # `size_divisor` does not affect the diabetes data, so its first fold must match.
    first_fold = "part == 'diabetes' and run == 0"
    expected_errors = stored.query(first_fold).error
    np.testing.assert_allclose(fresh.query(first_fold).error, expected_errors, rtol=1e-3)
