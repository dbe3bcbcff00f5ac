"""The precomputed form of `explore`, and its argument checks."""

import re

import numpy as np
import pytest
from matplotlib.figure import Figure

from narxlib import widgets


def draw_text(**values):
    figure = Figure(figsize=(3, 0.5))
    figure.text(0, 0.5, str(values))
    return figure


@pytest.fixture
def bundles(monkeypatch):
    """The MIME bundles that `explore` displays during the book's build."""
    displayed = []
    monkeypatch.setenv(widgets.FRAMES_SWITCH, "1")
    monkeypatch.setattr(widgets, "display", lambda bundle, raw: displayed.append(bundle))
    return displayed


def test_explore_frame_order_and_visibility(bundles):
    widgets.explore(draw_text, "Text", a=[1, 2], b=np.arange(1, 4) * 0.1, start={"b": 0.3})
    frames = re.findall(r'<img src="(.*?)" alt="(.*?)"( hidden)?>', bundles[0]["text/html"])
    sources, alts, hidden = zip(*frames, strict=True)
    assert list(alts) == [f"Text (a = {a}, b = {b})" for a in (1, 2) for b in (0.1, 0.2, 0.3)]
    assert [index for index, flag in enumerate(hidden) if not flag] == [2]
    assert len(set(sources)) == 6


def test_explore_escapes_html(bundles):
    widgets.explore(draw_text, '<b> "q"', **{"<b>": ['<b> "q"', "plain"]})
    assert "<b>" not in bundles[0]["text/html"]
    assert '"q' not in bundles[0]["text/html"]


@pytest.mark.parametrize(
    ("draw", "arguments", "message"),
    [
        (draw_text, {}, "at least one control"),
        (draw_text, {"a": [1]}, "two values"),
        (draw_text, {"a": [1, 2], "start": {"b": 1}}, "start must name controls .* got 'b'"),
        (draw_text, {"a": [1, 2], "start": {"a": 3}}, "one of 1, 2; got 3"),
        (draw_text, {"a": range(8), "b": range(8)}, "got 64"),
        (lambda a: None, {"a": [1, 2]}, "must return a Figure"),
    ],
)
def test_explore_invalid_argument_raises(bundles, draw, arguments, message):
    with pytest.raises(ValueError, match=message):
        widgets.explore(draw, "Text", **arguments)
