"""The entry points, `identify` and `select`."""

from collections.abc import Mapping

import numpy as np

from .._utils.checks import create_rng
from .._utils.notices import SpikeNotice, issue_notice
from .._utils.progress import report_progress
from .._utils.text import format_first_items
from .._utils.threads import limit_blas_threads
from ..data import Signals, read_dataset, read_regression
from ..data.diagnostics import report_constant_inputs, report_exploding_outputs
from ..matrices import Matrix, SparseMatrix
from ..models import Model
from ..regression import Problem
from ..selectors.search import SubsetSearch
from ..selectors.selection import Selection, Selector
from ..terms import Lags
from .choice import choose_model
from .configuration import Focus, Terms, build_configuration, check_selector
from .sparse_inputs import restrict_sparse_inputs
from .strategies import MIN_ROW_COUNT, check_candidate_count


@limit_blas_threads()
def identify(
    u: Signals,
    y: Signals,
    *,
    y_lags: Lags | Mapping[str, Lags] | None = None,
    u_lags: Lags | Mapping[str, Lags] | None = None,
    degree: int | None = None,
    selector: Selector | None = None,
    focus: Focus | None = None,
    noise_lags: int | None = None,
    include: Terms = (),
    exclude: Terms = (),
    terms: Terms | None = None,
    sample_time: float | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Model:
    """Choose the terms of a polynomial NARX model of ``y``, and fit it.

    Whatever is left open is chosen from the data, and `Model.summary` says how.

    >>> from narxlib import systems
    >>> u, y = systems.S3.generate(500, seed=0)
    >>> [str(term) for term in identify(u, y).terms]
    ['y(k-1)', 'u(k-1)', 'u(k-1)^2', 'u(k-1)^3']

    Args:
        u: The inputs, with shape ``(length,)`` or ``(length, input_count)``: an array, Series,
            DataFrame or dict; or ``None``. A list of those is several recordings. NaN is a gap.
            Signals with an index or a time column are aligned on it, and arrays by position.
        y: The output, in the same way. Several give a `CoupledModel`.
        y_lags: ``n`` for lags 1 to ``n``, or exactly the lags; or a dict of those by output.
        u_lags: The same for the inputs, where lag 0 is ``u(k)``.
        degree: The most factors in a term.
        selector: How to choose among the candidates. By default ``SubsetSearch()``.
        focus: Whether to fit the one-step ``"prediction"`` or the free-running ``"simulation"``.
            Left open, the one-step model is kept if it passes validation, and otherwise terms are
            chosen and fitted by their free run. With a ``selector`` or with ``terms``, the focus
            is prediction, and ``"simulation"`` refits the same terms.
        noise_lags: Offer the selector this many lagged residuals as moving-average terms (extended
            least squares). 0 means white noise in the equation, which every selector assumes by
            default but `SubsetSearch`: that one looks for coloured noise, noise on the measured
            output, and spikes.
        include: Terms that the model must have, whether or not they are candidates. This and the
            next two apply to every output, or are a dict by output.
        exclude: Terms that it must not have; ``"1"`` is the constant.
        terms: In place of lags and degree: exactly the model's terms or, with a ``selector``,
            the candidates.
        sample_time: The time between samples. By default, that of the index or time column.
        seed: Seeds every random choice.
        progress: Whether to report on standard error, once the work has taken two seconds.

    Returns:
        A `Model`, or for several outputs a `CoupledModel`.
    """
    dataset = read_dataset(u, y, sample_time=sample_time)
    configuration = build_configuration(
        dataset,
        y_lags=y_lags,
        u_lags=u_lags,
        degree=degree,
        selector=selector,
        focus=focus,
        noise_lags=noise_lags,
        include=include,
        exclude=exclude,
        terms=terms,
        seed=seed,
    )
    report_exploding_outputs(dataset)
    if terms is None:
        report_constant_inputs(dataset)
    with report_progress(progress):
        model = choose_model(*restrict_sparse_inputs(dataset, configuration))
    for output, report in zip(model.outputs, model.fit_reports, strict=True):
        spikes = report.find_residual_spikes(output)
        if spikes:
            columns = dataset.to_column_indices(output, spikes[:11]).tolist()
            issue_notice(
                SpikeNotice,
                f"{output} has spikes, which the fit left out: {len(spikes)}, at "
                + format_first_items(dataset.describe_columns(output, columns), 10),
            )
    return model


@limit_blas_threads()
def select(
    X: Signals,
    target: Signals,
    *,
    selector: Selector | None = None,
    intercept: bool = False,
    seed: int = 0,
    progress: bool = True,
) -> Selection:
    """Choose the columns of ``X`` that explain ``target``.

    >>> X = np.random.default_rng(0).normal(size=(100, 20))
    >>> select(X, X[:, 3] - 2 * X[:, 11]).indices
    array([ 3, 11])

    Args:
        X: Shape ``(row_count, column_count)``: an array, a DataFrame, or a SciPy sparse matrix,
            which stays sparse. Rows with NaN are left out.
        target: Shape ``(row_count,)``.
        selector: Any but `SEMP`. By default ``SubsetSearch()``.
        intercept: Whether every model also has a constant, which is not among the columns.
        seed: Seeds the selector.
        progress: Whether to report on standard error, once the work has taken two seconds.

    Returns:
        The selector's `Selection`, whose ``indices`` are the chosen columns.
    """
    rng = create_rng(seed)
    check_selector(selector)
    names, columns, target = read_regression(X, target)
    if len(target) < MIN_ROW_COUNT:
        raise ValueError(f"X has {len(target)} complete rows; at least {MIN_ROW_COUNT} are needed")
    check_candidate_count(len(names))
    matrix_class = Matrix if isinstance(columns, np.ndarray) else SparseMatrix
    with report_progress(progress):
        problem = Problem(matrix_class(names, columns, target, centre=intercept))
        return (selector or SubsetSearch()).select(problem, rng)
