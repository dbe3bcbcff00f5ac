"""`identify` and `select`: their arguments and errors."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import generate_first_order, get_coefficients, get_term_texts

import narxlib as nx

pytestmark = pytest.mark.filterwarnings("error")

FIRST_ORDER = nx.Model({"y(k-1)": 0.5, "u(k-1)": 1.0})
U, Y = generate_first_order(noise=0.05)


def test_late_excitation_is_not_reported_as_exploding():
    u = np.where(np.arange(len(U)) < 250, 1e-9, 1) * U
    model = nx.identify(u, FIRST_ORDER.simulate(u))
    assert get_coefficients(model) == pytest.approx(get_coefficients(FIRST_ORDER))


def test_given_terms_keep_their_order_without_selection():
    model = nx.identify(*generate_first_order(), terms=["u(k-1)", "1", "y(k-1)"])
    assert model.selection is None
    assert_allclose(model.coefficients, [1, 0, 0.5], atol=1e-12)


def test_identify_accepts_custom_selector():
    class BestTermSelector:
        def select(self, problem, rng):
            _, gains = problem.additions([])
            return nx.Selection(gains.argmax(keepdims=True), problem.names)

    assert get_term_texts(nx.identify(U, Y, selector=BestTermSelector())) == {"u(k-1)"}


def test_select_uses_dataframe_column_names():
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((50, 4)), columns=list("abcd"))
    assert nx.select(frame, frame["d"] - frame["b"]).terms == ["b", "d"]


@pytest.mark.parametrize(
    ("length", "settings", "message"),
    [
        (6, {"y_lags": 4}, "6 samples give 2 complete rows, and at least 3"),
        (0, {}, "0 samples give 0 complete rows"),
        (50, {"y_lags": [1000]}, "lags up to 1000"),
        (4, {"terms": ["1", "u(k)", "y(k-1)"]}, r"3 terms need at least 4 .*rows.* 3\b"),
        (50, {"include": "1", "exclude": "1"}, "both included and excluded"),
        (50, {"include": "y(k-1)u(k-1)"}, "the signals are"),
        (50, {"terms": ["1"], "degree": 2}, "either terms, or y_lags"),
        (50, {"y_lags": 0, "u_lags": 0, "exclude": "1"}, "no candidate"),
        (50, {"selector": nx.FROE}, "selector must be"),
        (50, {"selector": "FROE"}, "selector must be"),
        (50, {"seed": None}, "seed"),
        (
            99,
            {"y_lags": 25, "u_lags": 25, "degree": 3, "selector": nx.CRaMSS()},
            "candidates for CRaMSS.*10,000",
        ),
    ],
)
def test_invalid_settings_raise(length, settings, message):
    with pytest.raises(ValueError, match=message):
        nx.identify(U[:length], Y[:length], **settings)


def test_overflowing_coefficients_raise():
    with pytest.raises(ValueError, match="rescale the signals"):
        nx.identify(U * 1e-200, Y, terms=["u(k-1)^3"])


def test_new_process_fits_and_loads_identically_without_optional_imports(tmp_path):
    u, y = nx.systems.S2.generate(200)
    model = nx.identify(u, y)
    model.save(tmp_path / "model.json")
    script = """
import sys
import narxlib as nx
print(sorted({"numpy", "numba", "pandas", "matplotlib"} & set(sys.modules)))
u, y = nx.systems.S2.generate(200)
print(nx.identify(u, y))
print(nx.Model.load(sys.argv[1]).simulate(u).tolist())
print(sorted({"pandas", "matplotlib", "sklearn", "IPython", "ipywidgets"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, tmp_path / "model.json"]
    stdout = subprocess.check_output(command, text=True)
    assert stdout == f"[]\n{model}\n{model.simulate(u).tolist()}\n[]\n"


def test_submodules_are_attributes_without_explicit_import():
    names = ["bernoulli", "plots", "sklearn", "study", "systems", "widgets"]
    script = f"import narxlib as nx; print(*[getattr(nx, name).__name__ for name in {names}])"
    stdout = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert stdout.split() == [f"narxlib.{name}" for name in names]
