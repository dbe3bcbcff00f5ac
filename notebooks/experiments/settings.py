"""The settings that the studies share, stated in full so that no library default affects them."""

import narxlib as nx
from narxlib import study

CANDIDATES = {"y_lags": 4, "u_lags": 4, "degree": 3}
SAMPLES = 500

# For the benchmarks. The rerun of the thesis takes its selectors from `narxbook.readings`.
RAMSS_SETTINGS = {
    "population": 200,
    "gain": 1,
    "confidence": 0.997,
    "min_rip": 0.003,
    "max_rip": 0.999,
    "tolerance": 0.003,
    "max_iterations": 500,
}


def create_ramss(**changes):
    return nx.RaMSS(**RAMSS_SETTINGS | changes)


def create_cramss(**changes):
    return nx.CRaMSS(**RAMSS_SETTINGS | {"learning_factor": 0.1} | changes)


def create_cell(plant, selector, *, records=None, candidates=CANDIDATES, **labels):
    return study.Cell(plant, selector, labels, records, SAMPLES, candidates)


def run_study(name, cells, runs, seed, workers, output_directory, measure=None):
    """Compute the runs that the checkpoint lacks, save the table as `name`, and return it."""
    checkpoint = f"{output_directory}/.checkpoint.sqlite"
    rows = study.run(
        cells, runs=runs, seed=seed, workers=workers, measure=measure, checkpoint=checkpoint
    )
    study.save(rows, f"{output_directory}/{name}.csv.gz")
    return rows
