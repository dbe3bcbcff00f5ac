"""The checked settings of one call of `identify`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from .._utils.checks import check_choice, check_integer, check_limit
from ..data import MAX_SIGNALS, Dataset, Offsets
from ..models.construction import MAX_TERMS
from ..selectors.selection import Selector
from ..terms import Lags, Term
from ..terms.candidates import MAX_CANDIDATES, read_lags
from ..terms.noise import MAX_NOISE_ORDER
from ..terms.parser import MAX_DEGREE, check_signal_names
from ..terms.search_space import SearchSpace
from ..terms.term import read_terms

MAX_DERIVATIVE_COUNT = 100_000_000
"""An output's longest lag times the samples: the derivatives that a fit of the free run stores."""

# Powers of a signal whose mean is this many standard deviations from zero are so collinear that
# rounding would decide between them. Such a signal is measured from its mean.
_MIN_OFFSET_DEVIATIONS = 10

type Terms = str | Iterable[str | Term] | Mapping[str, Iterable[str | Term]]
type Focus = Literal["prediction", "simulation"]


@dataclass(frozen=True, kw_only=True)
class Configuration:
    """The fields not listed here are the arguments of `identify`.

    Attributes:
        spaces: The search space of each output.
        terms: The given terms of each output, if any.
        offsets: The operating point of a one-step fit.
        max_lag: The longest lag that the settings ask for.
        derivative_count: The size of a fit of the free run, as `MAX_DERIVATIVE_COUNT` counts it.
    """

    spaces: Mapping[str, SearchSpace]
    terms: Mapping[str, list[Term]] | None
    selector: Selector | None
    focus: Focus | None
    noise_lags: int | None
    seed: int
    offsets: Offsets
    max_lag: int
    derivative_count: int


def build_configuration(
    dataset: Dataset,
    *,
    y_lags: Lags | Mapping[str, Lags] | None,
    u_lags: Lags | Mapping[str, Lags] | None,
    degree: int | None,
    selector: Selector | None,
    focus: Focus | None,
    noise_lags: int | None,
    include: Terms,
    exclude: Terms,
    terms: Terms | None,
    seed: int,
) -> Configuration:
    """Check the arguments of `identify`, against one another and against the dataset's signals."""
    outputs = dataset.output_names
    inputs = dataset.input_names
    check_signal_names(dataset.names)
    check_selector(selector)
    check_choice("focus", focus, [None, "prediction", "simulation"])
    if degree is not None:
        check_integer("degree", degree, 1, MAX_DEGREE)
    if noise_lags is not None:
        check_integer("noise_lags", noise_lags, 0, MAX_NOISE_ORDER)
    if noise_lags and focus == "simulation":
        raise ValueError(
            f"noise_lags must be 0 or None with focus='simulation', since it models the one-step "
            f"error; got {noise_lags}"
        )
    if terms is not None and not (y_lags is None and u_lags is None and degree is None):
        raise ValueError("give either terms, or y_lags, u_lags and degree")
    lags = read_lags(outputs, "y_lags", y_lags) | read_lags(inputs, "u_lags", u_lags)
    check_limit(MAX_SIGNALS, max(len(inputs), len(outputs)), "inputs or outputs", "give fewer")
    check_limit(MAX_CANDIDATES, sum(map(len, lags.values())), "lagged signals", "lower the lags")

    included = _read_terms_by_output(dataset, "include", include)
    excluded = _read_terms_by_output(dataset, "exclude", exclude)
    given = None if terms is None else _read_terms_by_output(dataset, "terms", terms)
    variables = {(name, signal_lags[-1]) for name, signal_lags in lags.items() if signal_lags}
    for name in outputs:
        conflicts = set(included[name]) & set(excluded[name])
        if conflicts:
            raise ValueError(f"{min(map(str, conflicts))} is both included and excluded")
        listed = [*included[name], *(given[name] if given else [])]
        fitted_count = len(set(listed if selector is None else included[name]))
        check_limit(MAX_TERMS, fitted_count, "terms to fit", "let a selector choose among them")
        if included[name]:
            check_limit(dataset.sample_count, fitted_count, "terms to fit", "each needs a sample")
        variables.update(factor for term in listed for factor in term.factors)

    max_output_lag = max((lag for name, lag in variables if name in outputs), default=0)
    allows_constant = terms is None and not any(Term() in excluded[name] for name in outputs)
    return Configuration(
        spaces={
            name: SearchSpace(outputs, lags, degree, included[name], excluded[name])
            for name in outputs
        },
        terms=given,
        selector=selector,
        focus=focus,
        noise_lags=noise_lags,
        seed=seed,
        offsets=dataset.compute_means(_MIN_OFFSET_DEVIATIONS) if allows_constant else {},
        max_lag=max((lag for _, lag in variables), default=0),
        derivative_count=max_output_lag * dataset.sample_count,
    )


def check_selector(selector: Selector | None) -> None:
    """Raise unless ``selector`` is None or an instance with a ``select`` method."""
    if selector is not None and (isinstance(selector, type) or not hasattr(selector, "select")):
        raise ValueError(f"selector must be a selector such as FROE(); got {selector!r}")


def _read_terms_by_output(dataset: Dataset, parameter: str, terms: Terms) -> dict[str, list[Term]]:
    outputs = dataset.output_names
    if not isinstance(terms, Mapping):
        return dict.fromkeys(outputs, read_terms(terms, dataset.names, len(outputs)))
    if not set(terms) <= set(outputs):
        raise ValueError(
            f"the keys of a dict for {parameter} must be outputs, {[*outputs]}; got {[*terms]}"
        )
    return {name: read_terms(terms.get(name, ()), dataset.names, len(outputs)) for name in outputs}
