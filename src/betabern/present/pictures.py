"""A plot as the bytes of a PNG, SVG or PDF file, drawn without pyplot or a display."""

import io
import warnings
from collections.abc import Callable

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from betabern.present.plots.canvas import PANELS_SIZE, SIZE

_SETTINGS = {
    "font.size": 9.5,
    "svg.hashsalt": "betabern",  # makes files repeatable, as does leaving out the date
    "pdf.fonttype": 42,  # embeds TrueType, so that the text can be edited
}
_NARROW_INCHES, _SMALL_POINTS = 5, 7
_NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def render(
    draw: Callable[[Axes], object],
    kind: str,
    size: tuple[float, float] | None = None,
    dpi: int = 150,
) -> bytes:
    """The picture that `draw` makes on new axes. `kind` is "png", "svg" or "pdf".

    `size` is in inches. By default a picture of several panels is higher than one of a single plot.
    """
    # Text in an SVG stays text, which the viewer sets in its own fonts.
    fonts = {"svg.fonttype": "none" if kind == "svg" else "path"}
    with style.context(["default", _SETTINGS, fonts]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, file = Figure(size or SIZE, layout="constrained"), io.BytesIO()
        drawn = draw(figure.add_subplot())
        if isinstance(drawn, list) and len(drawn) > 2:
            _fit_panels(figure, size or PANELS_SIZE)
        figure.savefig(file, format=kind, dpi=dpi, metadata=_NO_DATE.get(kind))
    return file.getvalue()


def _fit_panels(figure: Figure, size: tuple[float, float]) -> None:
    """Panels as narrow as one column of a journal need small print."""
    figure.set_size_inches(size)
    if size[0] < _NARROW_INCHES:
        for ax in figure.axes:
            ax.tick_params(labelsize=_SMALL_POINTS)
        for text in figure.findobj(Text):
            text.set_fontsize(_SMALL_POINTS)
