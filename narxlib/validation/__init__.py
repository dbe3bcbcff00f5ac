"""Score a model on data, and test whether its residuals are unpredictable."""

from .correlation_tests import CorrelationTest
from .report import Validation, validate

__all__ = ["CorrelationTest", "Validation", "validate"]
