"""A plot as the bytes of a PNG or SVG file, drawn without pyplot or a display."""

import io
import warnings
from collections.abc import Callable

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from betabern.present.plots.canvas import SIZE

_SETTINGS = {"font.size": 9.5, "svg.hashsalt": "betabern"}  # the salt makes files repeatable


def render(
    draw: Callable[[Axes], object], kind: str, size: tuple[float, float] = SIZE, dpi: int = 150
) -> bytes:
    """The picture that `draw` makes on new axes. `kind` is "png" or "svg"; `size` is in inches."""
    # Text in an SVG stays text, which the viewer sets in its own fonts.
    fonts = {"svg.fonttype": "none" if kind == "svg" else "path"}
    with style.context(["default", _SETTINGS, fonts]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, file = Figure(size, layout="constrained"), io.BytesIO()
        draw(figure.add_subplot())
        figure.savefig(file, format=kind, dpi=dpi, metadata={"Date": None})
    return file.getvalue()
