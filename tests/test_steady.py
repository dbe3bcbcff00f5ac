"""Static curves and linearisations, against algebra and against simulation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal

import narxlib as nx

pytestmark = pytest.mark.filterwarnings("error")

LOGISTIC = nx.Model({"y(k-1)*u(k-1)": 1, "y(k-1)^2*u(k-1)": -1})
TWO_INPUTS = nx.Model({"y(k-1)": 0.5, "a(k-1)*b(k)": 1, "b(k-3)": 2})


def create_coupled_model(a, b, **settings):
    return nx.CoupledModel(
        [nx.Model(a, output="a", **settings), nx.Model(b, output="b", **settings)]
    )


TANKS = create_coupled_model(
    {"a(k-1)": 0.8, "a(k-2)*b(k-1)": -0.05, "u(k)": 0.3, "v(k-2)^2": 0.1},
    {"b(k-1)": 0.6, "a(k-3)": 0.2, "b(k-2)^2": -0.02, "u(k-1)*v(k)": 0.1},
    offsets={"a": 20, "b": -5},
)


def test_static_curve_is_nan_where_pole_leaves_unit_circle():
    model = nx.Model({"y(k-1)": 0.5, "y(k-1)*u(k-1)": 0.25, "u(k-2)^2": 1})
    u = np.linspace(-8, 4, 25)
    is_stable = (u > -6) & (u < 2)
    curve = model.static_curve(u)
    assert_allclose(curve[is_stable], u[is_stable] ** 2 / (0.5 - 0.25 * u[is_stable]))
    assert np.isnan(curve[~is_stable]).all()


def test_static_curve_follows_logistic_map_branches():
    curve = LOGISTIC.static_curve([0.5, 2, 2.9, 3.2, 3.9])
    assert_allclose(curve, [0, 1 / 2, 1 - 1 / 2.9, np.nan, np.nan], atol=1e-14)


@pytest.mark.parametrize("rate", [0.05, 1e-7])
def test_static_curve_selects_attractor_of_zero_state(rate):
    # y' = -(y + 3)(y - 0.1)(y - 0.2): the nearer stable root lies beyond the unstable one.
    cubic = -rate * np.poly([-3, 0.1, 0.2]) + [0, 0, 1, 0]
    terms = ["y(k-1)^3", "y(k-1)^2", "y(k-1)", "1"]
    assert nx.Model(dict(zip(terms, cubic, strict=True))).static_curve(None) == pytest.approx(-3)


def test_static_curve_finds_stable_root_when_zero_state_diverges():
    # With x = y - 10, this is x(k) = 0.5 x(k-1) + x(k-1)^2.
    model = nx.Model({"1": 105, "y(k-1)": -19.5, "y(k-1)^2": 1})
    assert model.static_curve(None) == pytest.approx(10)


def test_static_curve_with_slow_pole_and_offsets():
    model = nx.Model({"y(k-1)": 1 - 2**-24, "u(k-1)": 2**-23}, offsets={"y": 101325, "u": 300})
    assert_allclose(model.static_curve([300, 301]), [101325, 101327], rtol=1e-13)


@pytest.mark.parametrize(
    "equation",
    [
        {"y(k-1)": 1, "u(k-1)": 1},
        {"y(k-1)": 1.9, "y(k-2)": -0.9, "u(k-1)": 1},
        {"y(k-1)": 1, "y(k-2)": -1.1, "u(k-1)": 1},
        {"y(k-1)^2": 1, "u(k-1)": 1},
    ],
    ids=["integrator", "rounded integrator", "growing oscillation", "no real root"],
)
def test_static_curve_is_nan_without_stable_equilibrium(equation):
    assert np.isnan(nx.Model(equation).static_curve([1, 1e200])).all()


def test_static_model_has_curve_and_linearisation():
    assert nx.Model({}, inputs=["u"], offsets={"y": 7}).static_curve(1) == 7
    static = nx.Model({"u(k)^2": 2})
    assert static.static_curve(3) == 18
    assert_allclose(signal.dstep(static.linearise(3), n=3)[1][0], 12)


def test_static_curve_accepts_each_form_of_levels():
    frame = pd.DataFrame({"b": [1, 2], "a": [3, 3]})
    for levels in (frame, [[3, 1], [3, 2]], np.array([[3, 1], [3, 2]]), {"b": [1, 2], "a": 3}):
        assert TWO_INPUTS.static_curve(levels).tolist() == pytest.approx([10.0, 20.0])
    for point in ([3, 1], {"b": 1, "a": 3}, frame.iloc[0]):
        assert TWO_INPUTS.static_curve(point).tolist() == pytest.approx(10.0)


def test_coupled_static_curve_matches_long_simulation():
    levels = [[0, 0], [1, 0.5], [2, -1]]
    final_outputs = [TANKS.simulate(np.tile(level, (2000, 1)))[-1] for level in levels]
    assert_allclose(TANKS.static_curve(levels), final_outputs, rtol=1e-12)


def test_coupled_static_curve_with_slow_pole_and_unequal_scales():
    model = create_coupled_model(
        {"a(k-1)": 1 - 1e-6, "u(k-1)": 1}, {"b(k-1)": 0.5, "a(k-1)^2": 1e-18}
    )
    assert_allclose(model.static_curve(2), [2e6, 8e-6], rtol=1e-8)


def test_coupled_static_curve_is_nan_when_jointly_unstable():
    model = create_coupled_model(
        {"a(k-1)": 0.5, "b(k-1)": 1, "u(k-1)": 1}, {"b(k-1)": 0.5, "a(k-1)": -1}
    )
    assert np.isnan(model.static_curve(1)).all()


def test_linearise_matches_analytic_derivatives():
    # At u = 1, y = 4: the derivatives are 0.5, 0.25 u, then 0.25 y at lag 1 and 2 u at lag 0.
    model = nx.Model({"y(k-1)": 0.5, "y(k-2)*u(k-1)": 0.25, "u(k)^2": 1})
    system = model.linearise(1, dt=0.1).to_tf()
    assert_allclose([system.num, system.den], [[2, 1, 0], [1, -0.5, -0.25]], atol=1e-12)
    assert system.dt == 0.1


def test_linearise_selects_equilibrium_nearest_to_y():
    assert_allclose(LOGISTIC.linearise(2.5).A, [[-0.5]])
    assert_allclose(LOGISTIC.linearise(2.5, y=0.1).A, [[2.5]])
    assert_allclose(LOGISTIC.linearise(4, y=0.7).A, [[-2]])
    assert_allclose(nx.Model({"y(k-1)": 1, "y(k-1)*u(k-1)": 1}).linearise(0, y=3).B, [[3]])


def test_linearise_without_input_has_poles():
    system = nx.Model({"y(k-2)": 0.25}).linearise(None)
    assert_allclose(sorted(np.linalg.eigvals(system.A)), [-0.5, 0.5])


@pytest.mark.parametrize(
    ("model", "level"), [(nx.systems.S2.model, [0.3]), (TWO_INPUTS, [1, 2]), (TANKS, [1, 0.5])]
)
def test_linearise_matches_small_signal_simulation(model, level):
    perturbation = np.random.default_rng(0).normal(size=(100, len(level)))
    run = model.simulate(level + 1e-6 * np.vstack([np.zeros((2000, len(level))), perturbation]))
    _, response, _ = signal.dlsim(model.linearise(level), perturbation)
    assert_allclose((run[2000:] - run[1999]) / 1e-6, response.squeeze(), atol=1e-4)


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (LOGISTIC, {"u": 4}, "select an unstable one with y="),
        (nx.Model({"y(k-1)^2": 1, "u(k-1)": 1}), {"u": 1, "y": 0}, "no equilibrium at u=1"),
        (LOGISTIC, {"u": np.nan}, "u is NaN"),
        (LOGISTIC, {"u": [1, 2]}, "one level for each"),
        (LOGISTIC, {"u": None}, "u must hold u; got None"),
        (TWO_INPUTS, {"u": 1}, r"must hold \['a', 'b'\]"),
        (LOGISTIC, {"u": 2, "dt": 0}, "dt"),
        (nx.Model({"u(k-90000)": 1}), {"u": 0}, "90,000 states"),
    ],
)
def test_linearise_rejects_invalid_arguments(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.linearise(**arguments)
