"""Predictions and forecasts, which include the noise model."""

from .forecast import Forecast, compute_forecast
from .predictor import predict_outputs

__all__ = ["Forecast", "compute_forecast", "predict_outputs"]
