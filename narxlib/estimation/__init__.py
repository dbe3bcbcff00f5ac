"""Estimate the coefficients and the noise model of given terms."""

from .fit import OUTPUT_ERROR, Fit, Loss
from .levenberg_marquardt import refine_fit

__all__ = ["OUTPUT_ERROR", "Fit", "Loss", "refine_fit"]
