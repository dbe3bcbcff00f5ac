"""Detect whether a chapter runs with the parameters that its text describes."""

from pathlib import Path

import yaml
from IPython.display import Markdown, display

PARAMETERS_DIRECTORY = Path(__file__).parents[1] / "parameters"


def load_parameters(chapter):
    """Return the ``default``, ``changed`` and ``sweep`` values of each parameter of `chapter`."""
    return yaml.safe_load((PARAMETERS_DIRECTORY / f"{chapter}.yaml").read_text(encoding="utf-8"))


def check_default_parameters(chapter, namespace):
    """Return whether `namespace` holds the defaults of `chapter`, and display a note if not."""
    changes = [
        f"`{name} = {namespace[name]!r}` (default `{values['default']!r}`)"
        for name, values in load_parameters(chapter).items()
        if namespace[name] != values["default"]
    ]
    if changes:
        note = (
            "**The text and captions describe the default parameters.** The outputs below were "
            f"computed with {', '.join(changes)}, and may disagree with them."
        )
        display(Markdown(note))
    return not changes
