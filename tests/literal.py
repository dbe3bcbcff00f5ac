"""The thesis's algorithms as it states them, in plain NumPy, with nothing from narxlib.

These are the oracles of the tests and the baseline of the speed benchmark: every pseudoinverse
and every least-squares fit is recomputed, but nothing is slowed on purpose. A function that runs
a whole algorithm has that algorithm's name.
"""

import math
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Run(NamedTuple):
    """Every iteration of `cramss`. RIPs and correlations also include their initial value."""

    drawn: np.ndarray  # the populations before the t-test
    populations: np.ndarray  # the same after it
    performances: np.ndarray
    rips: np.ndarray
    correlations: np.ndarray

    @property
    def selected(self):
        return np.flatnonzero(self.rips[-1] > 0.5)


def build_regressors(u, y, y_lags, u_lags, degree):
    """Return the matrix of all monomials, by degree and with outputs first, and the target."""
    max_lag = max(y_lags, u_lags)
    n = len(y)
    lagged = [y[max_lag - lag : n - lag] for lag in range(1, y_lags + 1)]
    lagged += [u[max_lag - lag : n - lag] for lag in range(1, u_lags + 1)]
    columns = [np.ones(n - max_lag)]
    for order in range(1, degree + 1):
        for factors in combinations_with_replacement(lagged, order):
            columns.append(np.prod(factors, axis=0))
    return np.column_stack(columns), y[max_lag:]


def compute_nearest_correlation(A, tolerance=1e-10):
    """Algorithm 3.1, with the unweighted norm."""
    correction = np.zeros_like(A)
    Y = A
    while True:
        R = Y - correction
        values, Q = np.linalg.eigh(R)
        X = (Q * np.maximum(values, 0)) @ Q.T
        correction = X - R
        Y = X.copy()
        np.fill_diagonal(Y, 1.0)
        if np.abs(Y - X).max() < tolerance:
            return Y


def compute_clf_coefficients(mu, R):
    """Lines 7 and 21 to 23 of algorithm 3.2. Row i of the result holds b_i, then zeros."""
    deviations = np.sqrt(mu * (1 - mu))
    V = R * np.outer(deviations, deviations)
    b = np.zeros_like(V)
    for i in range(1, len(mu)):
        b[i, :i] = np.linalg.pinv(V[:i, :i], 1e-12, hermitian=True) @ V[i, :i]
    return b


def draw_models(mu, b, uniforms):
    """Lines 8 to 35. A model's last uniform number chooses a term if the model is empty."""
    m = len(mu)
    models = np.zeros((len(uniforms), m), dtype=bool)
    for i in range(m):
        conditional_means = mu[i] + (models[:, :i] - mu[:i]) @ b[i, :i]
        models[:, i] = uniforms[:, i] < conditional_means
    for model, last_uniform in zip(models, uniforms[:, m], strict=True):
        if not model.any():
            model[int(last_uniform * m)] = True
    return models


def apply_t_test(X, target, model, confidence):
    """Lines 37 to 46. Return the model without its redundant terms, and its mean square error."""
    terms = np.flatnonzero(model)
    psi = X[:, terms]
    degrees_of_freedom = len(target) - len(terms)
    VAR = np.linalg.inv(psi.T @ psi)
    theta = VAR @ (psi.T @ target)
    noise_variance = np.sum((target - psi @ theta) ** 2) / degrees_of_freedom
    critical_value = stdtrit(degrees_of_freedom, (1 + confidence) / 2)
    terms = terms[np.abs(theta) > np.sqrt(noise_variance * VAR.diagonal()) * critical_value]

    psi = X[:, terms]
    theta = np.linalg.solve(psi.T @ psi, psi.T @ target)
    pruned = np.zeros_like(model)
    pruned[terms] = True
    return pruned, np.mean((target - psi @ theta) ** 2)


def update_rips(mu, models, J, min_rip, max_rip):
    """Lines 49 to 60, with the step size of eq. 2.25."""
    gamma = 1 / (10 * (J.max() - J.mean()) + 0.1)
    mu = mu.copy()
    for j in range(len(mu)):
        J_with = J[models[:, j]]
        J_without = J[~models[:, j]]
        mean_with = J_with.sum() / max(len(J_with), 1)
        mean_without = J_without.sum() / max(len(J_without), 1)
        mu[j] += gamma * (mean_with - mean_without)
        mu[j] = max(min(mu[j], max_rip), min_rip)
    return mu


def update_correlations(R, models, J, mu, learning_factor):
    """Lines 61 to 68. A term that is in no model has cosine 0 with every other."""
    weighted = models.T * J
    W = weighted @ weighted.T
    norms = np.linalg.norm(weighted, axis=1)
    K = np.outer(norms, norms)
    C = np.divide(W, K, out=np.zeros_like(W), where=K > 0)
    np.fill_diagonal(C, 1.0)
    R = compute_nearest_correlation(learning_factor * R + (1 - learning_factor) * C)

    psi = np.sqrt(mu / (1 - mu))
    lower = np.maximum(-np.outer(psi, psi), -1 / np.outer(psi, psi))
    upper = np.minimum(np.outer(psi, 1 / psi), np.outer(1 / psi, psi))
    return np.clip(R, lower, upper)


def run_cramss(
    X,
    target,
    rng,
    *,
    population,
    gain,
    confidence,
    learning_factor,
    min_rip,
    max_rip,
    tolerance,
    max_iterations,
):
    """Algorithm 3.2 or, with ``learning_factor=None``, the RaMSS of section 2.7.

    It stops once some RIP is over one half and none has moved by ``tolerance``.
    """
    m = X.shape[1]
    mu = np.full(m, 1 / m)
    R = np.eye(m)
    b = np.zeros((m, m))
    drawn = []
    populations = []
    performances = []
    rips = [mu]
    correlations = [R]
    for _ in range(max_iterations):
        if learning_factor is not None:
            b = compute_clf_coefficients(mu, R)
        drawn_models = draw_models(mu, b, rng.random((population, m + 1)))

        models = np.empty_like(drawn_models)
        J = np.empty(population)
        for p in range(population):
            models[p], mspe = apply_t_test(X, target, drawn_models[p], confidence)
            J[p] = np.exp(-gain * mspe)

        mu = update_rips(mu, models, J, min_rip, max_rip)
        if learning_factor is not None:
            R = update_correlations(R, models, J, mu, learning_factor)

        drawn.append(drawn_models)
        populations.append(models)
        performances.append(J)
        rips.append(mu)
        correlations.append(R)
        if mu.max() > 0.5 and np.abs(mu - rips[-2]).max() < tolerance:
            break
    return Run(
        drawn=np.array(drawn),
        populations=np.array(populations),
        performances=np.array(performances),
        rips=np.array(rips),
        correlations=np.array(correlations),
    )


def run_froe(X, target, n_terms, first=()):
    """Section 2.4. Return the columns in the order chosen, ``first`` first, and their ERRs."""
    path = []
    ratios = []
    basis = []
    for step in range(n_terms):
        best_ratio = -1.0
        for i in [first[step]] if step < len(first) else range(X.shape[1]):
            if i not in path:
                w = X[:, i] - sum((v @ X[:, i]) / (v @ v) * v for v in basis)
                g = (w @ target) / (w @ w)
                ratio = g**2 * (w @ w) / (target @ target)
                if ratio > best_ratio:
                    best_ratio = ratio
                    best_index = i
                    best_w = w
        ratios.append(best_ratio)
        path.append(best_index)
        basis.append(best_w)
    return path, np.array(ratios)


def run_ifrols(X, target, n_terms, p, first_terms):
    """The addendum's iFROLS at a given size. Return the path and ERRs with the highest sum."""
    first_path, _ = run_froe(X, target, first_terms)
    runs = [run_froe(X, target, n_terms, start) for start in combinations(first_path, p)]
    return max(runs, key=lambda run: run[1].sum())


def fit_least_squares(X, target, terms):
    """Return the coefficients, and the unexplained fraction of the target's sum of squares."""
    psi = X[:, terms]
    theta = np.linalg.solve(psi.T @ psi, psi.T @ target)
    residuals = target - psi @ theta
    return theta, (residuals @ residuals) / (target @ target)


def run_semp(u, y, y_lags, u_lags, degree, n_terms):
    """Section 2.4's selection by simulation error, with pruning. Return the model and its error."""
    X, target = build_regressors(u, y, y_lags, u_lags, degree)
    n = len(y)
    max_lag = max(y_lags, u_lags)
    # Offsets into the concatenation of the output, the input and a row of ones.
    variable_offsets = [2 * n, *range(-1, -y_lags - 1, -1), *range(n - 1, n - u_lags - 1, -1)]
    term_offsets = np.array(list(combinations_with_replacement(variable_offsets, degree)))

    def compute_simulation_error(terms):
        theta, _ = fit_least_squares(X, target, terms)
        offsets = term_offsets[terms]
        signals = np.concatenate([y, u, np.ones(n)])
        with np.errstate(all="ignore"):
            for k in range(max_lag, n):
                signals[k] = theta @ signals[offsets + k].prod(axis=1)
                if not abs(signals[k]) < np.inf:
                    return np.inf
            return np.sum((signals[:n] - y) ** 2) / (target @ target)

    def find_best_model(models):
        return min((compute_simulation_error(terms), terms) for terms in models)

    model = []
    error = 1.0
    while len(model) < n_terms:
        previous_error = error
        additions = ([*model, j] for j in range(len(term_offsets)) if j not in model)
        error, grown = find_best_model(additions)
        if not error < previous_error:
            return model, previous_error
        model = grown
        while len(model) > 1:
            removals = ([i for i in model if i != j] for j in model[:-1])
            pruned_error, pruned = find_best_model(removals)
            if not pruned_error < previous_error:
                break
            model = pruned
            error = pruned_error
    return model, error


def run_rjmcmc(X, target, rng, *, steps, chains, prior_size):
    """Section 2.5's birth, death and update moves under a g-prior. Return each step's model."""
    n, m = X.shape
    visited = []

    def compute_log_likelihood(error, size, g):
        return 0.5 * ((n - size) * math.log1p(g) - n * math.log1p(g * error))

    for _ in range(chains):
        model = ()
        error = 1.0
        g = n
        for type_draw, proposal_draw, acceptance_draw in rng.random((steps, 3)).tolist():
            k = len(model)
            birth = 0.4 * min(1, prior_size / (k + 1)) if k < min(m, n // 2) else 0.0
            death = 0.4 * min(1, k / prior_size)
            if type_draw < birth + death:
                choices = np.delete(np.arange(m), model) if type_draw < birth else model
                changed = int(choices[int(proposal_draw * len(choices))])
                new_model = tuple(sorted({*model} ^ {changed}))
                _, new_error = fit_least_squares(X, target, new_model)
                new_g = g
                log_prior_ratio = 0.0
            else:
                log_g_step = 3 * (2 * proposal_draw - 1)
                new_model = model
                new_error = error
                new_g = g * math.exp(log_g_step)
                log_prior_ratio = -0.5 * (log_g_step + n / new_g - n / g)
            proposed = compute_log_likelihood(new_error, len(new_model), new_g)
            current = compute_log_likelihood(error, k, g)
            if math.log(acceptance_draw) < proposed - current + log_prior_ratio:
                model = new_model
                error = new_error
                g = new_g
            visited.append(model)
    return visited


def run_genetic(X, target, rng, *, population, generations, tournament_size, crossover, elite):
    """Section 2.6, by tournaments and the compact criterion. Return each generation with costs."""
    n, m = X.shape
    child_count = population - elite
    pair_count = (child_count + 1) // 2
    history = []
    models = rng.random((population, m)) < 5 / m
    for _ in range(generations):
        errors = [fit_least_squares(X, target, np.flatnonzero(model))[1] for model in models]
        costs = np.log(errors) + models.sum(axis=1) * max(np.log(n * m**2) / n, 0.02)
        history.append((models, costs))

        entrants = rng.integers(population, size=(2 * pair_count, tournament_size))
        parents = models[entrants[np.arange(2 * pair_count), costs[entrants].argmin(axis=1)]]
        first = parents[:pair_count]
        second = parents[pair_count:]

        cuts = np.where(rng.random(pair_count) < crossover, rng.integers(1, m, pair_count), m)
        is_head = np.arange(m) < cuts[:, None]
        siblings = [np.where(is_head, first, second), np.where(is_head, second, first)]
        children = np.vstack(siblings)[:child_count]

        flips = rng.choice(children.size, rng.binomial(children.size, 1 / m), replace=False)
        children.ravel()[flips] ^= True
        models = np.vstack([models[np.argsort(costs, kind="stable")[:elite]], children])
    return history
