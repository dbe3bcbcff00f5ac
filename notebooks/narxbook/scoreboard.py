"""Assess the thesis's claims on the stored tables, and display verdicts beside their evidence."""

from collections import Counter
from functools import cached_property

import pandas as pd
from IPython.display import Markdown, display

from narxbook.claims import CLAIMS, CLAIMS_BY_TOPIC
from narxbook.labels import find_label_url, get_table_label
from narxbook.readings import READINGS
from narxbook.results import load_results, load_thesis_values
from narxbook.tables import show_thesis_comparison
from narxbook.verdicts import (
    DEPENDS,
    PARTLY,
    REPRODUCED,
    VERDICTS,
    assess_claim,
    hash_values,
    summarise_values,
)

SENSITIVITY_STUDIES = ["sensitivity", "sensitivity_tuning", "sensitivity_slow", "sensitivity_scale"]
EVIDENCE_KEY = "evidence"  # of the output metadata that identifies the rows behind a verdict


class Scoreboard:
    """The claims, assessed on the tables in `results_directory`; empty for the stored ones."""

    def __init__(self, results_directory=""):
        self.results_directory = results_directory
        self._tables = {}
        self._assessments = {}

    def get_rows(self, study_name, reading="calibrated"):
        """Return the rows of a study of the thesis under `reading`; none if that has no effect."""
        if reading != "calibrated":
            rows = self._reading_rows
            return rows[(rows.study == study_name) & (rows.reading == reading)]
        if study_name not in self._tables:
            rows = self._load_rows(study_name)
            self._tables[study_name] = rows[rows.reading == reading] if "reading" in rows else rows
        return self._tables[study_name]

    def compute_values(self, claim, reading="calibrated"):
        """Return the values of `claim` under `reading`; None if that affects none of its runs."""
        tables = {name: self.get_rows(name, reading) for name in claim.study_names}
        if all(rows.empty for rows in tables.values()):
            return None
        for name, rows in tables.items():
            if rows.empty:
                tables[name] = self.get_rows(name)
        return claim.compute_values(**tables)

    def assess(self, claim):
        """Return the `Assessment` of `claim`."""
        if claim not in self._assessments:
            readings = [] if claim.is_timed else READINGS
            values = {name: self.compute_values(claim, name) for name in readings}
            affected = {name: rows for name, rows in values.items() if rows is not None}
            self._assessments[claim] = assess_claim(claim, self.compute_values(claim), affected)
        return self._assessments[claim]

    def count_verdicts(self):
        """Return the number of claims with each verdict."""
        counts = Counter(self.assess(claim).verdict for claim in CLAIMS)
        return {verdict: counts[verdict] for verdict in VERDICTS}

    def show_claims(self):
        """Display every claim with its verdict, and a link to its evidence."""
        counts = [f"{verdict}: {count}" for verdict, count in self.count_verdicts().items()]
        lines = [f"The {len(CLAIMS)} claims by verdict. " + "; ".join(counts).capitalize() + "."]
        for topic, claims in CLAIMS_BY_TOPIC.items():
            lines += [
                f"\n**{topic}**\n",
                "| Claim and test | Tests passed | Holds in readings | Verdict |",
                "|:--|--:|--:|:--|",
                *map(self._format_row, claims),
            ]
        display(Markdown("\n".join(lines)))

    def show_verdicts(self, label, **tables):
        """Display the claims whose evidence is at `label`, tested on the rows shown there.

        Args:
            label: The id of the cell that introduces the evidence.
            **tables: The rows that the evidence shows, by the name of their study.
        """
        url = find_label_url("scoreboard-verdicts")
        lines = [
            f"| Claim | Tests passed here | Verdict on the [scoreboard]({url}) |",
            "|:--|--:|:--|",
        ]
        evidence = {}
        for claim in CLAIMS:
            if label not in claim.labels:
                continue
            values = claim.compute_values(**{name: tables[name] for name in claim.study_names})
            passed = claim.check_means(summarise_values(values))
            verdict = format_verdict(self.assess(claim))
            lines.append(f"| {claim.text} | {passed.sum()} of {len(passed)} | {verdict} |")
            evidence[claim.text] = {"cases": sorted(set(values.case)), "hash": hash_values(values)}
        if not evidence:
            raise ValueError(f"label must locate the evidence of some claim; got {label!r}")
        display(Markdown("\n".join(lines)), metadata={EVIDENCE_KEY: {label: evidence}})

    def show_thesis_table(self, number, study_name, rows, by):
        """Display the thesis's table `number` with the means of `rows`, and their verdicts."""
        shown_rows = rows[rows[by].isin(load_thesis_values(number)[by])]
        show_thesis_comparison(number, shown_rows, by)
        self.show_verdicts(get_table_label(number), **{study_name: shown_rows})

    def _format_row(self, claim):
        assessment = self.assess(claim)
        readings = f"{assessment.count_readings(REPRODUCED)} of {len(assessment.reading_verdicts)}"
        if partly_count := assessment.count_readings(PARTLY):
            readings += f"; partly in {partly_count}"
        entries = [
            f"[{claim.text}]({find_label_url(claim.label)}): {claim.criterion}",
            f"{assessment.passed.sum()} of {len(assessment.passed)}",
            "not tested" if claim.is_timed else readings,
            format_verdict(assessment),
        ]
        return f"| {' | '.join(entries)} |"

    def _load_rows(self, name):
        rows = load_results(name, self.results_directory)
        rows.attrs = {}  # pandas copies them in every operation
        return rows

    @cached_property
    def _reading_rows(self):
        tables = [self._load_rows(name) for name in SENSITIVITY_STUDIES]
        tables.append(self._load_rows("froe_paths").assign(study="froe_paths"))
        return pd.concat(tables, ignore_index=True)


def format_verdict(assessment):
    """Return a verdict as Markdown, with the settings that it depends on."""
    if assessment.verdict == DEPENDS:
        return f"**depends** on: {', '.join(assessment.decisive_settings)}"
    return f"**{assessment.verdict}**"
