"""The options --plot, --plot-size and --dpi. matplotlib is imported only when a plot is drawn."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from betabern.common.errors import InputError
from betabern.common.output import replacing
from betabern.present.destination import check_output

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PER_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4}
_LENGTH = r"\s*(\d+(?:[.,]\d*)?)\s*(in|cm|mm)?\s*"
_INCHES, _DPI, _MOST_PIXELS = (2, 50), (30, 2400), 10**8


@dataclass(frozen=True)
class Picture:
    """Where to draw, how many inches wide and high (None: as the plot prefers), and how finely."""

    path: Path
    size: tuple[float, float] | None = None
    dpi: int = 150


Plot = Annotated[
    Picture | None,
    typer.Option(
        metavar="OUT.png",
        parser=lambda text: Picture(Path(text)),
        help="Draw the result, as .png, .svg or .pdf.",
    ),
]
_STYLE = {
    "plot_size": Annotated[
        str | None, typer.Option(metavar="WxH", help="Its size, such as 180x120mm, 18x12cm or 7x4.")
    ],
    "dpi": Annotated[
        int | None, typer.Option(metavar="N", help="Its dots an inch.  [default: 150]")
    ],
}


def with_plot_style(run: Callable[..., None]) -> Callable[..., None]:
    """Give a command that has --plot the options for the picture's size and resolution."""
    parameters = list(inspect.signature(run, eval_str=True).parameters.values())
    names = [parameter.name for parameter in parameters]
    if "plot" not in names:
        return run

    @functools.wraps(run)
    def command(plot: Picture | None, plot_size: str | None, dpi: int | None, **rest: Any) -> None:
        if plot:
            size = None if plot_size is None else _inches(plot_size)
            plot = Picture(plot.path, size, plot.dpi if dpi is None else dpi)
        elif plot_size is not None or dpi is not None:
            raise InputError("--plot-size and --dpi are for a picture. Name it with --plot.")
        run(plot=plot, **rest)

    keyword, after = inspect.Parameter.KEYWORD_ONLY, names.index("plot") + 1
    parameters = [parameter.replace(kind=keyword) for parameter in parameters]
    parameters[after:after] = [
        inspect.Parameter(name, keyword, default=None, annotation=annotation)
        for name, annotation in _STYLE.items()
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _inches(text: str) -> tuple[float, float]:
    """A width and a height such as "180x120mm", in inches, which is also the default unit."""
    if match := re.fullmatch(f"{_LENGTH}[x×]{_LENGTH}", text.lower()):
        width, width_unit, height, height_unit = match.groups()
        size = (
            float(width.replace(",", ".")) / _PER_INCH[width_unit or height_unit or "in"],
            float(height.replace(",", ".")) / _PER_INCH[height_unit or width_unit or "in"],
        )
        if _INCHES[0] <= min(size) and max(size) <= _INCHES[1]:
            return size
    raise InputError(
        f"--plot-size is {text!r}, but it must be a width and a height, each from {_INCHES[0]} to "
        f"{_INCHES[1]} inches, such as 7x4, 18x12cm or 180x120mm."
    )


def check_plot(plot: Picture | None, sources: Sequence[str] = ()) -> None:
    """Refuse a picture that could not be written, or that would replace an input."""
    if not plot:
        return
    check_output(plot.path, (".png", ".svg", ".pdf"), sources)
    width, height = plot.size or (8, 8)
    most = min(_DPI[1], int((_MOST_PIXELS / width / height) ** 0.5))
    if not _DPI[0] <= plot.dpi <= most:
        raise InputError(
            f"--dpi is {plot.dpi}, but at this size it must be from {_DPI[0]} to {most:,}. "
            "A .pdf or .svg is sharp at any size."
        )


@contextmanager
def saving_plot(plot: Picture | None, draw: Callable[[Axes], object]) -> Iterator[None]:
    """Draw the picture if one is wanted, and put it in place only if the block succeeds too."""
    if not plot:
        yield
        return
    from betabern.present.pictures import render

    with replacing(plot.path) as scratch:
        scratch.write_bytes(render(draw, plot.path.suffix[1:].lower(), plot.size, plot.dpi))
        yield


def save_plot(plot: Picture | None, draw: Callable[[Axes], object]) -> None:
    """Draw the picture, if one is wanted, for a command that writes nothing else."""
    with saving_plot(plot, draw):
        pass
