"""Fits in several Python threads, and the limit on BLAS threads during a fit."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from support import get_coefficients
from threadpoolctl import OpenBLASController, threadpool_info, threadpool_limits

import narxlib as nx

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::narxlib.Notice")

TIMEOUT_SECONDS = 120


def get_blas_thread_counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def run_selection(selector=None):
    return nx.select(np.eye(5), np.arange(5), selector=selector)


class BlockingSelector:
    """Keeps a fit running until ``may_finish`` is set."""

    def __init__(self):
        self.has_started = threading.Event()
        self.may_finish = threading.Event()

    def select(self, problem, rng):
        self.has_started.set()
        assert self.may_finish.wait(TIMEOUT_SECONDS)
        return nx.Selection(np.array([0]), problem.names)


@contextmanager
def start_blocked_fit():
    """Start a fit in a new thread. Yield a function that finishes the fit, but not the thread."""
    selector = BlockingSelector()
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(run_selection, selector)

        def finish_fit():
            selector.may_finish.set()
            future.result(TIMEOUT_SECONDS)

        try:
            assert selector.has_started.wait(TIMEOUT_SECONDS)
            yield finish_fit
        finally:
            finish_fit()


@pytest.fixture
def two_blas_threads():
    """Use two BLAS threads, as in a process in which no Python thread has set a limit."""
    run_selection()  # loads each BLAS library
    with threadpool_limits(2, "blas"):
        OpenBLASController.clear_controlling_thread()
        assert get_blas_thread_counts() == {2}
        yield
        OpenBLASController.clear_controlling_thread(force=True)


@pytest.mark.usefixtures("two_blas_threads")
def test_blas_limit_outlasts_nested_fit_and_is_restored_on_error():
    class FailingSelector:
        def select(self, problem, rng):
            run_selection()
            raise KeyError(get_blas_thread_counts())

    with pytest.raises(KeyError, match=r"\{1\}"):
        run_selection(FailingSelector())
    assert get_blas_thread_counts() == {2}


@pytest.mark.usefixtures("two_blas_threads")
@pytest.mark.parametrize("finish_order", [(0, 1), (1, 0)], ids=["FIFO", "LIFO"])
def test_blas_limit_is_restored_after_last_overlapping_fit(finish_order):
    with start_blocked_fit() as finish_first, start_blocked_fit() as finish_second:
        finish_functions = [finish_first, finish_second]
        for index in finish_order:
            assert get_blas_thread_counts() == {1}
            finish_functions[index]()
        assert get_blas_thread_counts() == {2}


@pytest.mark.usefixtures("two_blas_threads")
def test_fit_in_other_thread_restores_limit_of_main_thread():
    with threadpool_limits(3, "blas"):
        with start_blocked_fit():
            assert get_blas_thread_counts() == {1}
        assert get_blas_thread_counts() == {3}
    assert get_blas_thread_counts() == {2}


@pytest.mark.usefixtures("two_blas_threads")
def test_other_thread_can_set_limit_after_fit_in_main_thread():
    def measure_thread_counts():
        with threadpool_limits(3, "blas"):
            before_fit = get_blas_thread_counts()
            run_selection()
            return before_fit, get_blas_thread_counts()

    run_selection()
    with ThreadPoolExecutor(1) as executor:
        assert executor.submit(measure_thread_counts).result() == ({3}, {3})
    assert get_blas_thread_counts() == {2}


@pytest.mark.usefixtures("two_blas_threads")
def test_main_thread_can_set_limit_after_fit_in_other_thread():
    with start_blocked_fit() as finish_fit:
        finish_fit()
        with threadpool_limits(3, "blas"):
            assert get_blas_thread_counts() == {3}
    assert get_blas_thread_counts() == {2}


def test_shared_selector_and_model_are_thread_safe(selector):
    shared_model = nx.Model({"y(k-1)": 0.5, "u(k-1)": 1.0})

    def compute_results(seed):
        u, y = nx.systems.S2.generate(300, seed=seed)
        model = nx.identify(u, y, y_lags=2, u_lags=2, degree=3, selector=selector, seed=seed)
        return (
            get_coefficients(model),
            shared_model.simulate(u).tolist(),
            shared_model.predict(u, y, 3)[3:].tolist(),
        )

    with ThreadPoolExecutor(4) as executor:
        concurrent_results = list(executor.map(compute_results, range(4)))
    assert concurrent_results == list(map(compute_results, range(4)))
