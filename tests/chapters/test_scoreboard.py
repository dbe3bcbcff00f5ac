"""Verdicts follow from the stored rows, and each chapter shows the rows that its verdicts use."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import narxbook as nb
import nbformat
import numpy as np
import pandas as pd
import pytest
from narxbook import verdicts
from narxbook.calibration import score_candidates
from narxbook.claims import CLAIMS, Claim, is_positive
from narxbook.readings import CALIBRATED, PRINTED_CONFIDENCE
from narxbook.scoreboard import EVIDENCE_KEY

ROOT = Path(__file__).parents[2]
POSITIVE_CLAIM = Claim("positive", "above zero", lambda: None, is_positive, "label")


@pytest.fixture(scope="module")
def board():
    return nb.Scoreboard()


@pytest.fixture(scope="module")
def stored_evidence():
    """For each label, the cases and the hash of the rows that its chapter showed, by claim."""
    evidence = {}
    for path in ROOT.glob("notebooks/4_*.ipynb"):
        label = None
        for cell in nbformat.read(path, as_version=4).cells:
            if cell.cell_type == "markdown" and "-" in cell.id:
                label = cell.id
            for output in cell.get("outputs", []):
                shown = output.get("metadata", {}).get(EVIDENCE_KEY, {})
                assert set(shown) <= {label}, "verdicts must follow the cell that they link to"
                evidence |= shown
    return evidence


def uses_same_rows(values, shown):
    return verdicts.hash_values(values[values.case.isin(shown["cases"])]) == shown["hash"]


def create_values(mean, run_count):
    noise = np.random.default_rng(0).standard_normal(run_count)
    columns = {"case": "S1", "protocol": "fresh records", "seed": range(run_count)}
    return pd.DataFrame({**columns, "value": mean + noise})


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.text)
def test_evidence_uses_rows_of_verdict(claim, board, stored_evidence):
    values = board.compute_values(claim)
    assert set(stored_evidence[claim.label][claim.text]["cases"]) == set(values.case)
    for label in claim.labels:
        assert uses_same_rows(values, stored_evidence[label][claim.text]), label


def test_evidence_check_detects_one_dropped_run(board, stored_evidence):
    for claim in CLAIMS:
        values = board.compute_values(claim)
        assert not uses_same_rows(values.iloc[1:], stored_evidence[claim.label][claim.text])


def test_every_thesis_table_has_verdicts(stored_evidence):
    labels = {nb.get_table_label(f"4.{number}") for number in range(2, 25)}
    assert labels | {"thesis-figure-4-9"} <= set(stored_evidence)


def test_performance_figure_plots_means_of_all_rows(board):
    rows = board.get_rows("slow_inputs").copy()
    rows.loc[rows.run == 0, "J"] = 0.0  # as after a burst of the output
    figure = nb.plot_performance(rows)
    plt.close(figure)
    for ax in figure.axes:
        assert len(ax.containers) == 2
        for container in ax.containers:
            runs = rows[(rows.method == ax.get_title()) & (rows.protocol == container.get_label())]
            expected = runs.groupby("poles", sort=False).J.mean()
            np.testing.assert_allclose(container.lines[0].get_ydata().astype(float), expected)


@pytest.mark.parametrize(
    ("passed", "expected"),
    [
        ([True, True], verdicts.REPRODUCED),
        ([True, False], verdicts.PARTLY),
        ([True, False, False], verdicts.NOT_REPRODUCED),
    ],
)
def test_verdict_follows_share_of_passed_tests(passed, expected):
    assert verdicts.decide_verdict(pd.Series(passed)) == expected


def test_reading_that_removes_effect_names_its_setting():
    readings = {"ceiling 0.999": create_values(-0.5, 50), "one-sided": create_values(0.6, 50)}
    assessment = verdicts.assess_claim(POSITIVE_CLAIM, create_values(0.5, 300), readings)
    assert assessment.verdict == verdicts.DEPENDS
    assert assessment.decisive_settings == ["RIP limits"]
    assert assessment.count_readings(verdicts.REPRODUCED) == 2


def test_reading_with_fewer_runs_alone_keeps_verdict():
    few_runs = create_values(0.3, 5)
    assert not is_positive(verdicts.summarise_values(few_runs)).any()
    readings = {"one-sided": few_runs}
    assessment = verdicts.assess_claim(POSITIVE_CLAIM, create_values(0.3, 300), readings)
    assert assessment.verdict == verdicts.REPRODUCED


def test_calibration_rule_chooses_frozen_settings():
    pilots = nb.load_results("calibration").drop(columns=["exact", "terms"])
    chosen = score_candidates(pilots).groupby("stage").idxmin()
    assert [candidate for _, candidate in chosen] == [
        f"ceiling {CALIBRATED.max_rip}",
        f"floor {CALIBRATED.min_rip}, tolerance {CALIBRATED.tolerance}",
        "two-sided",
        f"input std {CALIBRATED.input_std}",
    ]
    assert CALIBRATED.confidence == PRINTED_CONFIDENCE


def test_stored_tables_share_software_but_no_pilot_seed():
    tables = {name: nb.load_results(name) for name in nb.STUDY_DESCRIPTIONS}
    assert len({str(table.attrs["software"]) for table in tables.values()}) == 1
    pilot_seeds = tables.pop("calibration").seed
    assert not any(table.seed.isin(pilot_seeds).any() for table in tables.values())


def test_readme_counts_match_scoreboard(board):
    sentence = re.search(r"Of its \d+ claims[^.]*", (ROOT / "README.md").read_text("utf-8"))[0]
    counts = [int(number) for number in re.findall(r"\b\d+\b", sentence)]
    assert counts == [len(CLAIMS), *board.count_verdicts().values()]
