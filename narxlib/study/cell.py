"""One configuration of a study, and one run of it."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._utils.checks import check_integer
from ..identification import identify
from ..models import Model
from ..selectors.selection import Selector
from ..systems import System
from .notices import collect_notices

type Row = dict[str, object]
type Measure = Callable[[Model, Any], Row]  # the second argument is `System.model`


@dataclass(frozen=True)
class Cell:
    """One selector on one system.

    Args:
        system: Generates the data. A run is exact if it selects the terms of its model.
        selector: The selector under test; ``None`` is the default of `identify`.
        labels: Columns that name the cell in the table.
        records: The number of data sets that the runs cycle through: with 1, all runs share
            one data set. By default each run has its own.
        n_samples: The length of a data set.
        settings: Further arguments of `identify`.
    """

    system: System
    selector: Selector | None = None
    labels: Mapping[str, object] = field(default_factory=dict)
    records: int | None = None
    n_samples: int = 500
    settings: Mapping[str, Any] = field(
        default_factory=lambda: {"y_lags": 4, "u_lags": 4, "degree": 3}
    )

    def __post_init__(self) -> None:
        if self.records is not None:
            check_integer("records", self.records, 1)


def execute_run(cell: Cell, run_index: int, first_seed: int, measure: Measure | None) -> Row:
    """Generate the data of one run, identify a model, and return the row without its labels."""
    seed = first_seed + run_index
    data_seed = first_seed + run_index % cell.records if cell.records else seed
    u, y, redraw_count = cell.system.draw(cell.n_samples, data_seed)

    plant = cell.system.model
    inputs: Any = u
    outputs: Any = y
    if isinstance(plant, Model):
        outputs = {plant.output: y}
        if plant.inputs:
            inputs = dict(zip(plant.inputs, u.reshape(len(u), -1).T, strict=True))

    # The study has its own progress bar, which a bar from each run would overwrite.
    settings = {"progress": False, **cell.settings}
    with collect_notices() as notices:
        start_time = time.thread_time()
        model = identify(inputs, outputs, selector=cell.selector, seed=seed, **settings)
        seconds = time.thread_time() - start_time

    row: Row = {"run": run_index, "seed": seed, "record": data_seed, "redraws": redraw_count}
    if isinstance(plant, Model):
        row["exact"] = set(model.terms) == set(plant.terms)
    row["n_terms"] = len(model.terms)
    row["terms"] = " + ".join(map(str, model.terms))
    row["seconds"] = round(seconds, 5)
    row["notices"] = len(notices)
    if model.selection:
        row |= model.selection.statistics()
    if measure:
        row |= measure(model, plant)
    return row
