"""The residual tests and scores of validate."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import generate_first_order

import narxlib as nx

pytestmark = pytest.mark.filterwarnings("error")

FIRST_ORDER = nx.Model({"y(k-1)": 0.5, "u(k-1)": 1.0})


def compute_rms(values):
    return np.sqrt(np.mean(np.square(values)))


def subtract_mean(recordings):
    mean = np.nanmean(np.concatenate(recordings))
    return [values - mean for values in recordings]


def compute_correlation(present, past, lag):
    """Correlate two signals, each a list of recordings, with no product across recordings."""
    present = subtract_mean(present)
    past = subtract_mean(past)
    covariance = sum(
        np.nansum(later[lag:] * earlier[: len(earlier) - lag])
        for later, earlier in zip(present, past, strict=True)
    )
    energies = [np.nansum(np.concatenate(signal) ** 2) for signal in (present, past)]
    return covariance / np.sqrt(np.prod(energies))


@pytest.mark.parametrize("name", nx.systems.THESIS)
def test_true_model_passes(name):
    system = nx.systems.THESIS[name]
    reports = [nx.validate(system.model, *system.generate(500, seed)) for seed in range(100)]
    assert sum(report.passed for report in reports) >= 90


def test_addendum_table_1_model_fails():
    model = nx.Model(
        {
            "y(k-4)*u(k-2)^2": 0.2922,
            "y(k-1)*u(k-1)": 0.6544,
            "u(k-2)^2": 0.5134,
            "y(k-2)": -0.6743,
            "y(k-1)^3": 0.1949,
        }
    )
    datasets = [nx.systems.ADDENDUM_1.generate(1000, seed) for seed in range(100)]
    reports = [nx.validate(model, u, y) for u, y in datasets]
    assert sum(not all(test.passed for test in report.tests) for report in reports) >= 90


def test_correlations_and_scores_match_sums_within_recordings():
    recordings = [
        generate_first_order(length, 0.3, seed, start=5) for seed, length in enumerate([70, 50])
    ]
    inputs, outputs = zip(*recordings, strict=True)
    report = nx.validate(FIRST_ORDER, inputs, outputs, lags=6)

    residuals = [np.r_[np.nan, y[1:] - 0.5 * y[:-1] - u[:-1]] for u, y in recordings]
    centred_inputs = subtract_mean(inputs)
    signals = {
        "e": residuals,
        "u": inputs,
        "e²": list(map(np.square, residuals)),
        "u²": list(map(np.square, centred_inputs)),
        "e·u": list(map(np.multiply, residuals, centred_inputs, strict=True)),
        "y·e": list(map(np.multiply, subtract_mean(outputs), residuals, strict=True)),
    }
    tests = [test for test in report.tests if test.past != "1"]
    assert len(tests) == 7
    for test in tests:
        present = signals[test.present]
        past = signals[test.past]
        expected = [compute_correlation(present, past, lag) for lag in test.lags]
        assert_allclose(test.values, expected, atol=1e-12)

    free_run_residuals = np.concatenate(
        [(y - FIRST_ORDER.simulate(u, y[:1]))[1:] for u, y in recordings]
    )
    assert report.free_run_rmse == pytest.approx(compute_rms(free_run_residuals))
    assert report.one_step_rmse == pytest.approx(
        compute_rms(np.concatenate([e[1:] for e in residuals]))
    )
    assert report.baseline_rmse == pytest.approx(
        compute_rms(np.concatenate([np.diff(y) for y in outputs]))
    )
    assert report.output_std == pytest.approx(np.concatenate([y[1:] for y in outputs]).std())


def test_missing_constant_is_reported():
    u, y = generate_first_order(noise=0.1)
    assert "e has a mean" in str(nx.validate(FIRST_ORDER, u, y + 0.2))


def test_model_without_input_passes():
    e = np.random.default_rng(0).standard_normal(300)
    y = FIRST_ORDER.simulate(e)
    report = nx.validate(nx.Model({"y(k-1)": 0.5}), None, y[1:])
    assert report.passed
    assert report.free_run_rmse == pytest.approx(
        compute_rms(y[2:] - y[1] * 0.5 ** np.arange(1, 299))
    )


def test_overflowing_free_run_has_infinite_score():
    y = 2 + np.random.default_rng(0).random(100)
    report = nx.validate(nx.Model({"y(k-1)^2": 1}), None, y)
    assert not report.passed
    assert report.free_run_rmse == np.inf
    assert "diverges" in str(report)


def test_unstable_finite_free_run_has_infinite_score():
    u, y = generate_first_order(noise=0.1)
    unstable = nx.Model({"y(k-1)": 1.1, "u(k-1)": 1})
    assert np.isfinite(unstable.simulate(u)).all()
    assert nx.validate(unstable, u, y).free_run_rmse == np.inf


def test_large_bias_on_small_signal_has_finite_score():
    y = 1e-6 * np.random.default_rng(0).standard_normal(100)
    assert nx.validate(nx.Model({"1": 3}), None, y).free_run_rmse == pytest.approx(3)


def test_rounding_residuals_pass():
    u, y = generate_first_order()
    assert nx.validate(nx.identify(u, y, terms=FIRST_ORDER.terms), u, y).passed
    assert nx.validate(nx.Model({"1": 0.1}, inputs=["u"]), np.ones(50), np.full(50, 0.1)).passed


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_report_is_invariant_to_scale(scale):
    u, y = generate_first_order(noise=0.1)
    unscaled = nx.validate(FIRST_ORDER, u, y)
    scaled = nx.validate(FIRST_ORDER, u * scale, y * scale)
    assert scaled.free_run_rmse / scale == pytest.approx(unscaled.free_run_rmse)
    for expected, actual in zip(unscaled.tests, scaled.tests, strict=True):
        assert_allclose([actual.values, actual.band], [expected.values, expected.band], atol=1e-10)


@pytest.mark.parametrize(
    ("length", "settings", "message"),
    [
        (10, {}, "9 residuals, and the tests need 20"),
        (50, {"lags": 49}, "lags"),
        (50, {"confidence": 1}, "confidence"),
    ],
)
def test_invalid_arguments_raise(length, settings, message):
    with pytest.raises(ValueError, match=message):
        nx.validate(FIRST_ORDER, *generate_first_order(length), **settings)


def test_plot_has_panel_for_each_lagged_test():
    plt.switch_backend("agg")
    model = nx.Model({"$a_$(k-1)": 1}, inputs=["$a_$"])
    figure = nx.validate(model, *generate_first_order(noise=0.1)).plot()
    figure.draw_without_rendering()
    titles = [ax.get_title() for ax in figure.axes]
    plt.close(figure)
    assert len(titles) == 7
    assert r"e with \$a_\$" in titles


def test_correlations_across_blocks_match_direct_sums():
    u, y = generate_first_order(20_000, noise=0.1)
    e = np.r_[0, y[1:] - 0.5 * y[:-1] - u[:-1]]
    e[1:] -= e[1:].mean()
    u_test = next(test for test in nx.validate(FIRST_ORDER, u, y).tests if test.past == "u")
    sums = [e[lag:] @ (u - u.mean())[: len(u) - lag] for lag in range(31)]
    assert_allclose(u_test.values, sums / np.sqrt(e @ e * len(u) * u.var()), atol=1e-12)


def create_coupled_model(equation_b):
    return nx.CoupledModel(
        [
            nx.Model({"a(k-1)": 0.5, "b(k-1)": -0.3, "u(k-1)": 1}, output="a"),
            nx.Model(equation_b, output="b"),
        ]
    )


def generate_coupled_data(seed):
    """Simulate two outputs with feedback, whose noises are correlated at each sample."""
    rng = np.random.default_rng(seed)
    u = rng.uniform(-1, 1, 400)
    y = rng.normal(size=(400, 2)) @ [[0.1, 0.1], [0, 0.05]]
    for k in range(2, 400):
        y[k] += [0.5 * y[k - 1, 0] - 0.3 * y[k - 1, 1] + u[k - 1], 0.4 * y[k - 2, 0]]
    return u, y


def test_true_coupled_model_passes():
    model = create_coupled_model({"a(k-2)": 0.4})
    assert sum(nx.validate(model, *generate_coupled_data(seed)).passed for seed in range(50)) >= 45


def test_coupled_report_scores_jointly_and_names_failing_output():
    model = create_coupled_model({"a(k-2)": 0.2})
    u, y = generate_coupled_data(0)
    report = nx.validate(model, u, y)
    residuals = (y - model.simulate(u, y[:2]))[2:]
    assert report.free_run_rmse == pytest.approx(
        {"a": compute_rms(residuals[:, 0]), "b": compute_rms(residuals[:, 1])}
    )
    assert report.one_step_rmse["b"] == pytest.approx(compute_rms(y[2:, 1] - 0.2 * y[:-2, 0]))
    assert "e[b] correlates with a at lag 2" in str(report)
    assert "e[a] correlates" not in str(report)
    assert "free-run RMSE of b: " in str(report)


def test_coupled_plot_shows_worst_tests():
    plt.switch_backend("agg")
    figure = nx.validate(create_coupled_model({"a(k-2)": 0.2}), *generate_coupled_data(0)).plot()
    plt.close(figure)
    assert figure.get_suptitle() == "the worst 12 of 24 tests"
    assert "e[b] with a" in [ax.get_title() for ax in figure.axes]


def test_jointly_diverging_outputs_fail():
    report = nx.validate(create_coupled_model({"a(k-1)": 1e4}), *generate_coupled_data(0))
    assert not report.passed
    assert report.free_run_rmse == {"a": np.inf, "b": np.inf}


def test_diverging_output_error_prediction_has_infinite_score():
    model = nx.Model({"y(k-1)^2": 1.0, "u(k-1)": 1.0}, noise=nx.Noise(on_output=True))
    report = nx.validate(model, np.ones(100), np.full(100, 2.0))
    assert not report.passed
    assert "one-step RMSE: diverges" in repr(report)
