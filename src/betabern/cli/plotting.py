"""The --plot option. matplotlib is imported only when it is given."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from betabern.common.output import replacing
from betabern.present.destination import check_output

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Plot = Annotated[
    Path | None, typer.Option(metavar="OUT.png", help="Draw the result, as .png or .svg.")
]


def check_plot(path: Path | None, sources: Sequence[str] = ()) -> None:
    """Refuse a picture that could not be written, or that would replace an input."""
    if path:
        check_output(path, (".png", ".svg"), sources)


@contextmanager
def saving_plot(path: Path | None, draw: Callable[[Axes], object]) -> Iterator[None]:
    """Draw the picture if there is a `path`, and put it there only if the block succeeds too."""
    if not path:
        yield
        return
    from betabern.present.pictures import render

    with replacing(path) as scratch:
        scratch.write_bytes(render(draw, path.suffix[1:].lower()))
        yield


def save_plot(path: Path | None, draw: Callable[[Axes], object]) -> None:
    """Draw the picture, if there is a `path`, for a command that writes nothing else."""
    with saving_plot(path, draw):
        pass
