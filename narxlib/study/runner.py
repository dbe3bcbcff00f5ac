"""Distribute the runs of a study over workers, and assemble their rows."""

import json
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

import joblib
import pandas as pd
from tqdm import tqdm

from .._utils.checks import check_integer
from .._utils.progress import get_progress_stream
from .cell import Cell, Measure, Row, execute_run
from .checkpoint import Checkpoint
from .environment import describe_hardware, get_software_versions, list_distributions
from .fingerprint import compute_fingerprint
from .storage import describe_settings

_BATCH_SIZE = 20  # runs per task, and so the most that a killed worker can lose


class _Batch(NamedTuple):
    key: str
    cell: Cell
    run_indices: tuple[int, ...]


class _Environment(NamedTuple):
    software: dict[str, str]
    distributions: list[str]
    hardware: dict[str, object]


def run(
    cells: Iterable[Cell],
    *,
    runs: int = 300,
    seed: int = 0,
    workers: int = -1,
    measure: Measure | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run every cell ``runs`` times.

    Run ``i`` of every cell has the seed ``seed + i``, for the selector and for a new data set, so
    cells can be compared in pairs.

    Args:
        cells: The configurations.
        runs: The number of runs of each cell.
        seed: The first seed.
        workers: The number of processes; -1 is one per core. Only the times depend on it.
        measure: Returns further columns, given the identified model and the system's ``model``.
        checkpoint: A file that stores finished runs, so that a repeated call computes only the
            rest. A run is reused only for the same settings, seeds and code, and the same package
            versions on the workers. Files that your code reads are not tracked. A cell that cannot
            be pickled, or that imports a module of yours inside a function, is never reused.
        progress: Whether to show a progress bar.

    Returns:
        One row per run: the ``cell``'s index and labels, ``run``, ``seed``, the data's seed
        ``record``, the number of ``redraws`` of diverged data, whether the selection was ``exact``
        (absent for a simulator function), ``n_terms``, ``terms``, the processor ``seconds``, the
        number of ``notices``, and the selection's own statistics. The ``attrs`` hold the settings,
        and the workers' software and hardware.

    Raises:
        RuntimeError: The workers have different versions of narxlib or its dependencies.
    """
    start_time = time.perf_counter()
    cells = list(cells)
    check_integer("runs", runs, 1)
    check_integer("seed", seed, 0)
    parallel = joblib.Parallel(workers, batch_size=1, return_as="generator_unordered")
    with parallel, closing(Checkpoint(checkpoint)) as store:
        (environment,) = parallel([joblib.delayed(_inspect_environment)()])
        context = [measure, seed, environment.software, environment.distributions]
        keys = [compute_fingerprint([replace(cell, labels={}), context]) for cell in cells]
        batches = _plan_batches(dict(zip(keys, cells, strict=True)), runs, store)
        computed_count = sum(len(batch.run_indices) for batch in batches)
        execute_batch = joblib.delayed(_execute_batch)
        tasks = (execute_batch(batch, seed, measure, environment.software) for batch in batches)
        with tqdm(
            total=computed_count,
            unit="run",
            mininterval=1,
            disable=not progress,
            file=get_progress_stream(),
        ) as bar:
            for key, rows in parallel(tasks):
                store.write_rows(key, rows)
                bar.update(len(rows))
        table = pd.DataFrame(
            _label_row(row, cell_index, cell.labels)
            for cell_index, (key, cell) in enumerate(zip(keys, cells, strict=True))
            for row in store.read_rows(key, runs).values()
        )
    table.attrs = {
        "software": dict(environment.software),
        "hardware": environment.hardware,
        "runs": runs,
        "seed": seed,
        "workers": joblib.effective_n_jobs(workers),
        "runs_computed": computed_count,
        "wall_seconds": round(time.perf_counter() - start_time, 1),
        "cells": json.dumps(describe_settings(cells)),
    }
    return table


def _inspect_environment() -> _Environment:
    return _Environment(get_software_versions(), list_distributions(), describe_hardware())


def _plan_batches(cells: Mapping[str, Cell], run_count: int, store: Checkpoint) -> list[_Batch]:
    """Split the runs that ``store`` lacks into batches. ``cells`` is indexed by fingerprint."""
    batches = []
    for key, cell in cells.items():
        missing = sorted(set(range(run_count)) - set(store.read_rows(key, run_count)))
        for run_indices in batched(missing, _BATCH_SIZE, strict=False):
            batches.append(_Batch(key, cell, run_indices))
    return batches


def _execute_batch(
    batch: _Batch, seed: int, measure: Measure | None, expected_software: dict[str, str]
) -> tuple[str, list[Row]]:
    software = get_software_versions()
    if software != expected_software:
        raise RuntimeError(
            f"all workers must have the same software; got {expected_software} and {software}"
        )
    return batch.key, [execute_run(batch.cell, index, seed, measure) for index in batch.run_indices]


def _label_row(row: Row, cell_index: int, labels: Mapping[str, object]) -> Row:
    conflicts = sorted({"cell", *row} & set(labels))
    if conflicts:
        raise ValueError(f"labels must not repeat a column of the rows; got {conflicts[0]!r}")
    return {"cell": cell_index, **labels, **row}
