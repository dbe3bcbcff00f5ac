"""Studies: the rows on every backend, their summaries, and their files."""

import threading
import warnings
from contextlib import contextmanager
from unittest import mock

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from scipy import stats
from threadpoolctl import threadpool_info

import narxlib as nx
from narxlib import study, systems
from narxlib._utils import progress
from narxlib.study import Cell, runner

SMALL_CANDIDATES = {"y_lags": 2, "u_lags": 2, "degree": 3}
CELLS = [
    Cell(systems.S2, nx.CRaMSS(population=50), {"method": "C-RaMSS"}, settings=SMALL_CANDIDATES),
    Cell(systems.S5, nx.FROE(n_terms=5), {"method": "FROE"}, records=3, settings=SMALL_CANDIDATES),
]
OVERLAP_BARRIER = threading.Barrier(2, timeout=60)


class OverlappingSelector:
    """Issues ``notice_count`` notices while a run in another thread is also in progress."""

    def __init__(self, notice_count):
        self.notice_count = notice_count

    def select(self, problem, rng):
        OVERLAP_BARRIER.wait()
        for _ in range(self.notice_count):
            warnings.warn("from the selector", nx.Notice, stacklevel=1)
        OVERLAP_BARRIER.wait()
        return nx.Selection(np.arange(1), problem.names)


class EmptySelector:
    def select(self, problem, rng):
        return nx.Selection(np.arange(0), problem.names)


def run_study(cells=CELLS, **settings):
    return study.run(cells, **{"runs": 25, "workers": 1, "progress": False} | settings)


def assert_same_rows(first, second):
    pd.testing.assert_frame_equal(
        first.drop(columns="seconds"), second.drop(columns="seconds"), check_exact=True
    )


@contextmanager
def use_local_dask_cluster(**options):
    with (
        Client(**options, protocol="tcp", host="127.0.0.1", dashboard_address=None),
        joblib.parallel_config(backend="dask"),
    ):
        yield


def use_threaded_dask_cluster():
    return use_local_dask_cluster(n_workers=1, threads_per_worker=2, processes=False)


def test_row_matches_identify_with_its_seeds():
    rows = run_study(seed=7)
    assert rows.record[rows.method == "FROE"].tolist() == [7 + i % 3 for i in range(25)]
    row = rows.iloc[11]
    u, y = systems.S2.generate(500, row.record)
    model = nx.identify(u, y, **SMALL_CANDIDATES, selector=CELLS[0].selector, seed=row.seed)
    assert row.terms.split(" + ") == [str(term) for term in model.terms]
    assert row.seed == 18
    assert row.iterations == model.selection.iterations
    assert row.exact == (set(model.terms) == set(systems.S2.model.terms))


def test_rows_are_independent_of_backend():
    expected = run_study()
    assert_same_rows(expected, run_study(workers=2))
    with use_local_dask_cluster(n_workers=2, threads_per_worker=1):
        assert_same_rows(expected, run_study(workers=-1))


def test_user_selector_runs_with_one_blas_thread():
    class ThreadCountSelector:
        def select(self, problem, rng):
            pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
            thread_count = max(pool["num_threads"] for pool in pools)
            return nx.Selection(np.arange(thread_count), problem.names)

    with joblib.parallel_config(backend="loky", inner_max_num_threads=2):
        rows = run_study([Cell(systems.S2, ThreadCountSelector())], workers=2)
    assert set(rows.n_terms) == {1}


def test_cells_differing_in_model_inputs_have_own_rows():
    models = [nx.Model({"u(k-1)": 1}, inputs=inputs) for inputs in (["u"], ["v", "u"])]
    cells = [Cell(systems.S2.replace(model=model), nx.FROE(n_terms=3)) for model in models]
    rows = run_study(cells, runs=3)
    assert rows.attrs["runs_computed"] == 6
    assert rows.terms[rows.cell == 1].tolist() == run_study(cells[1:], runs=3).terms.tolist()


def test_threaded_dask_counts_notices_for_own_cell():
    cells = [Cell(systems.S2, OverlappingSelector(count)) for count in (0, 3)]
    original_hook = warnings.showwarning
    with use_threaded_dask_cluster():
        rows = run_study(cells, runs=4, workers=-1)
    assert rows.notices.tolist() == [0, 0, 0, 0, 3, 3, 3, 3]
    assert warnings.showwarning is original_hook


def test_threaded_dask_keys_checkpoint_by_worker_versions(tmp_path, monkeypatch):
    client_versions = runner.get_software_versions()
    worker_versions = dict(client_versions)

    def get_versions_by_thread():
        is_client = threading.current_thread() is threading.main_thread()
        return client_versions if is_client else dict(worker_versions)

    monkeypatch.setattr(runner, "get_software_versions", get_versions_by_thread)
    options = {"runs": 2, "workers": -1, "checkpoint": tmp_path / "runs.sqlite"}
    with use_threaded_dask_cluster():
        assert run_study(**options).attrs["runs_computed"] == 4
        assert run_study(**options).attrs["runs_computed"] == 0
        worker_versions["numpy"] = "0.1"
        rows = run_study(**options)
    assert rows.attrs["runs_computed"] == 4
    assert rows.attrs["software"]["numpy"] == "0.1"


def test_workers_with_different_versions_raise(monkeypatch):
    versions = iter([{"numpy": "1"}, {"numpy": "2"}])
    monkeypatch.setattr(runner, "get_software_versions", lambda: next(versions))
    with pytest.raises(RuntimeError, match="same software"):
        run_study(runs=1)


def test_progress_false_silences_identify(monkeypatch):
    class CountingSelector(EmptySelector):
        def select(self, problem, rng):
            progress.advance_progress()
            return super().select(problem, rng)

    monkeypatch.setattr(progress, "_DISPLAY_DELAY_SECONDS", -1)
    create_bar = mock.MagicMock()
    monkeypatch.setattr(progress, "tqdm", create_bar)
    nx.identify(*systems.S2.generate(), **SMALL_CANDIDATES, selector=CountingSelector())
    assert create_bar.call_count == 1
    run_study([Cell(systems.S2, CountingSelector())], runs=1)
    assert create_bar.call_count == 1


def test_simulator_function_gives_rows_without_exact():
    def simulate_saturation(u, noise):
        return np.tanh(np.roll(u, 1)) + noise

    def measure_test_error(model, simulate):
        u = np.linspace(-1, 1, 50)
        return {"error": np.abs(model.simulate(u) - simulate(u, 0))[1:].max()}

    system = systems.System(simulate_saturation, systems.Uniform(-1, 1), systems.Gaussian(1e-6))
    rows = run_study([Cell(system, nx.FROE(n_terms=2))], runs=3, measure=measure_test_error)
    assert "exact" not in rows
    assert set(rows.terms) == {"u(k-1) + u(k-1)^3"}
    assert rows.error.max() < 0.03


def test_summarise_intervals_match_scipy():
    rows = run_study(CELLS[:1], runs=30)
    rows["is_long"] = rows.iterations > 20
    wilson = stats.binomtest(rows.is_long.sum(), 30).proportion_ci(method="wilson")
    student = stats.ttest_1samp(rows.iterations, 0).confidence_interval()
    for statistic, expected in [("is_long", wilson), ("iterations", student)]:
        summary = study.summarise(rows, "method", statistic).iloc[0]
        assert (summary.low, summary.high) == pytest.approx(tuple(expected))


def test_load_restores_saved_rows_and_metadata(tmp_path):
    cells = [*CELLS, Cell(systems.S2, EmptySelector(), {"method": "none"})]
    rows = run_study(cells, runs=3, seed=5)
    study.save(rows, tmp_path / "rows.csv.gz")
    loaded = study.load(tmp_path / "rows.csv.gz")
    pd.testing.assert_frame_equal(loaded, rows, rtol=1e-5)
    assert loaded.attrs["software"]["numpy"] == np.__version__
    assert loaded.attrs == rows.attrs


def test_label_named_like_column_raises():
    with pytest.raises(ValueError, match="'seed'"):
        run_study([Cell(systems.S2, nx.FROE(n_terms=1), {"seed": 1})], runs=1)
