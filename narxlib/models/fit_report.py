"""What is known of how an equation was fitted."""

from dataclasses import dataclass, field
from typing import Any

from .._utils.checks import check_integer, check_real


@dataclass(frozen=True, kw_only=True)
class FitReport:
    """The statistics of one equation's fit. `Model` describes the fields.

    ``selection`` is whatever the selector returned; selectors lie in a later layer.
    """

    standard_errors: tuple[float, ...] | None = None
    noise_variance: float | None = None
    rows_used: int = 0
    rows_dropped: int = 0
    spikes: tuple[int, ...] = ()
    invalid_samples: dict[str, tuple[int, ...]] = field(default_factory=dict)
    choices: dict[str, str] = field(default_factory=dict)
    selection: Any = None

    def find_residual_spikes(self, output: str) -> list[int]:
        """Return the spikes that were found from the residuals, and not as invalid samples."""
        return sorted(set(self.spikes) - set(self.invalid_samples.get(output, ())))

    def __post_init__(self) -> None:
        # Convert to Python's own types, which JSON can hold.
        converted: dict[str, object] = {
            "rows_used": check_integer("rows_used", self.rows_used, 0),
            "rows_dropped": check_integer("rows_dropped", self.rows_dropped, 0),
            "spikes": tuple(check_integer("each of spikes", index, 0) for index in self.spikes),
            "invalid_samples": {
                str(name): tuple(check_integer("each of invalid_samples", row, 0) for row in rows)
                for name, rows in self.invalid_samples.items()
            },
            "choices": {str(topic): str(text) for topic, text in self.choices.items()},
        }
        if self.standard_errors is not None:
            converted["standard_errors"] = tuple(
                check_real("each of standard_errors", value, 0, brackets="[)")
                for value in self.standard_errors
            )
        if self.noise_variance is not None:
            converted["noise_variance"] = check_real(
                "noise_variance", self.noise_variance, 0, brackets="[)"
            )
        for name, value in converted.items():
            object.__setattr__(self, name, value)
