"""Least squares: the subset problem that selectors query, and the final fit of given columns."""

from .least_squares import Estimate, fit_least_squares
from .problem import EXACT_ERROR, Problem

__all__ = ["EXACT_ERROR", "Estimate", "Problem", "fit_least_squares"]
