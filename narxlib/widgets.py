"""Figures with sliders: live in JupyterLab, precomputed in the built book."""

import base64
import io
import itertools
import json
import math
import os
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

FRAMES_SWITCH = "NARXLIB_FRAMES"  # the environment variable that the book's build sets
MAX_FRAMES = 60  # every frame is embedded in the page, so this limits its size

type Draw = Callable[..., Figure | Axes]
type Options = dict[str, list[object]]


def explore(
    draw: Draw,
    caption: str,
    *,
    start: Mapping[str, Any] | None = None,
    **controls: Iterable[Any],
) -> None:
    """Show a figure with one slider for each control.

    In a notebook, moving a slider calls `draw` again. The built book has no kernel, so it holds
    an image for every combination of values, at most `MAX_FRAMES` of them.

    Args:
        draw: Takes one keyword for each control, and returns a new Figure or one of its Axes.
        caption: What the figure shows, as plain text with optional ``$maths$``. Also its alt text.
        start: Initial values by control. A control left out starts at its first value.
        **controls: The values of each slider, in order. The keyword is its label.
    """
    options = {name: list(values) for name, values in controls.items()}
    if not options:
        raise ValueError("explore needs at least one control; got none")
    for name, values in options.items():
        if len(values) < 2:
            raise ValueError(f"control {name} must have at least two values; got {values}")
    indices = _find_start_indices(options, start or {})
    if os.environ.get(FRAMES_SWITCH):
        _display_frames(draw, caption, options, indices)
    else:
        _display_widget(draw, caption, options, indices)


def _find_start_indices(options: Options, start: Mapping[str, object]) -> dict[str, int]:
    """Return the index of each control's initial value."""
    indices = dict.fromkeys(options, 0)
    for name, value in start.items():
        if name not in options:
            raise ValueError(f"start must name controls from {list(options)}; got {name!r}")
        # Compare as displayed, so that 0.1 + 0.2 matches 0.3.
        labels = [_format_value(option) for option in options[name]]
        if _format_value(value) not in labels:
            raise ValueError(f"start[{name!r}] must be one of {', '.join(labels)}; got {value!r}")
        indices[name] = labels.index(_format_value(value))
    return indices


def _format_value(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _render_png(draw: Draw, values: Mapping[str, object]) -> bytes:
    """Return one frame as a palette PNG, which is far smaller than a full-colour one."""
    artist = draw(**values)
    figure = getattr(artist, "figure", None)
    if not isinstance(figure, Figure):
        raise ValueError(f"draw must return a Figure or an Axes; got {type(artist).__name__}")
    plt.close(figure)  # otherwise the notebook displays it a second time
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    png = io.BytesIO()
    image.quantize(method=Image.Quantize.FASTOCTREE).save(png, "png")
    return png.getvalue()


def _display_widget(draw: Draw, caption: str, options: Options, indices: dict[str, int]) -> None:
    """Display sliders that call `draw` in the kernel."""
    sliders = {
        name: ipywidgets.SelectionSlider(
            options=[_format_value(value) for value in values],
            index=indices[name],
            description=name.replace("_", " "),
            continuous_update=False,
            style={"description_width": "initial"},
            layout={"width": "32em", "max_width": "95%"},
        )
        for name, values in options.items()
    }
    image = ipywidgets.Image(format="png", layout={"align_self": "flex-start", "max_width": "100%"})

    def update_image(_change: object = None) -> None:
        values = {name: options[name][slider.index] for name, slider in sliders.items()}
        image.value = _render_png(draw, values)

    update_image()  # outside any callback, so that an exception stops the cell
    for slider in sliders.values():
        slider.observe(update_image, "index")
    box = ipywidgets.VBox([*sliders.values(), image])
    # A viewer without a kernel shows the PNG. The caption is a separate output so that it shows
    # that too.
    fallback = {"image/png": base64.b64encode(image.value).decode(), "text/plain": "<Figure>"}
    display(box._repr_mimebundle_() | fallback, raw=True)
    display({"text/html": f"<p>{escape(caption)}</p>", "text/plain": caption}, raw=True)


def _display_frames(draw: Draw, caption: str, options: Options, indices: dict[str, int]) -> None:
    """Display every frame, in the markup that book/_static/explore.js controls."""
    frame_count = math.prod(map(len, options.values()))
    if frame_count > MAX_FRAMES:
        raise ValueError(
            f"controls must have at most {MAX_FRAMES} combinations of values; got {frame_count}"
        )
    parts = []
    for name, values in options.items():
        labels = [_format_value(value) for value in values]
        label = escape(labels[indices[name]])
        parts.append(
            f"<label><span>{escape(name.replace('_', ' '))}</span>"
            f'<input type="range" min="0" max="{len(values) - 1}" value="{indices[name]}" '
            f'autocomplete="off" aria-valuetext="{label}" '
            f'data-labels="{escape(json.dumps(labels))}">'
            f'<span class="mathjax_ignore" aria-hidden="true">{label}</span></label>'
        )
    for combination in itertools.product(*(range(len(values)) for values in options.values())):
        frame = dict(zip(options, combination, strict=True))
        arguments = {name: options[name][index] for name, index in frame.items()}
        setting = ", ".join(f"{name} = {_format_value(value)}" for name, value in arguments.items())
        png = base64.b64encode(_render_png(draw, arguments)).decode()
        alt = escape(f"{caption} ({setting})")
        hidden = "" if frame == indices else " hidden"
        parts.append(f'<img src="data:image/png;base64,{png}" alt="{alt}"{hidden}>')
    parts.append(f"<figcaption><p>{escape(caption)}</p></figcaption>")
    html = f'<figure class="explore">{"".join(parts)}</figure>'
    display({"text/html": html, "text/plain": caption}, raw=True)
