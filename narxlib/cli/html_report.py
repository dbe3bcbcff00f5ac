"""Render a fit as one HTML page that needs no other file."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from html import escape

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from ..data import Signals
from ..models import Model
from ..validation import validate

_STYLE = """
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 48rem; margin: auto; padding: 0 1rem 2rem;
  overflow-wrap: anywhere; color: #222; background: white }
h1 { font-size: 1.6rem } h2 { font-size: 1.2rem; margin-top: 2rem }
pre { white-space: pre-wrap; font-size: 0.85rem; background: #f4f4f4; padding: 0.75rem }
img { max-width: 100%; width: 44rem } dt { font-weight: 600 } dd { margin: 0 0 0.5rem }
div { overflow-x: auto } table { border-collapse: collapse; font-size: 0.9rem }
td { white-space: nowrap } th { overflow-wrap: normal }
th, td { padding: 0.25rem 0.5rem; border-bottom: 1px solid #ddd; text-align: right }
tr > :first-child { text-align: left; padding-left: 0 }
"""


def render_report(
    model: Model,
    u: Signals,
    y: Signals,
    description: Mapping[str, str],
    scores: Sequence[str],
    notices: Sequence[str],
) -> str:
    """Return the page for a model of the data ``u`` and ``y``, which ``description`` describes."""
    title = escape(f"NARX model of {', '.join(model.outputs)}")
    choices = {
        f"{output}: {topic}" if len(model.outputs) > 1 else topic: text
        for output, equation in model.equations.items()
        for topic, text in equation.choices.items()
    }
    terms = model.to_frame().rename(columns={"standard_error": "standard error"})
    sections = {
        "Equation": f"<pre>{escape(str(model))}</pre>",
        "Notices": _render_paragraphs(notices),
        "Scores on rows held out": _render_paragraphs(scores),
        "Data": _render_definitions(description),
        "What was tried and chosen": _render_definitions(choices),
        "Terms": f"<div>{terms.to_html(index=False, border=0, float_format='{:.4g}'.format)}</div>",
        "Fit, on all rows": _render_figure(
            "The measured and modelled output", lambda: model.plot(u, y)
        ),
        "Residual tests": _render_residual_tests(model, u, y),
        "Contributions": _render_figure(
            "Each term's contribution", lambda: model.plot_contributions(u, y)
        ),
    }
    body = "\n".join(f"<h2>{heading}</h2>\n{html}" for heading, html in sections.items() if html)
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>\n{body}\n</html>\n"
    )


def _render_paragraphs(lines: Sequence[str]) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in lines)


def _render_definitions(entries: Mapping[str, str]) -> str:
    items = [f"<dt>{escape(key)}</dt><dd>{escape(text)}</dd>" for key, text in entries.items()]
    return f"<dl>{''.join(items)}</dl>" if items else ""


def _render_residual_tests(model: Model, u: Signals, y: Signals) -> str:
    try:
        validation = validate(model, u, y)
    except ValueError as error:
        return _render_paragraphs([f"No tests: {error}."])
    if not validation.tests:
        return _render_paragraphs(["No tests: the predictions diverge."])
    all_passed = all(test.passed for test in validation.tests)
    verdict = (
        f"{'Every test passes' if all_passed else 'A test fails'}, on all rows. A correlation "
        "outside its band means that the one-step error e holds dynamics that the model lacks."
    )
    figure = _render_figure("Correlations by lag, with their bands", validation.plot)
    return _render_paragraphs([verdict]) + figure


def _render_figure(alt_text: str, create_figure: Callable[[], Figure]) -> str:
    """Return a plot as an embedded image, or the reason that there is none."""
    plt.switch_backend("agg")
    image = io.BytesIO()
    # Text stays text, so that the browser can show characters that matplotlib's font lacks.
    with plt.style.context(["narxlib.narxlib", {"svg.fonttype": "none"}]):
        try:
            figure = create_figure()
        except ValueError as error:
            return _render_paragraphs([f"No plot: {error}."])
        # The layout still measures the text with that font, and warns of each such character.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            figure.savefig(image, format="svg", metadata={"Date": None})
    plt.close(figure)
    source = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="{escape(alt_text)}" src="data:image/svg+xml;base64,{source}">'
