"""The FILE argument and the reading options that commands share."""

from __future__ import annotations

import functools
import inspect
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from betabern.incidence.options import flag
from betabern.readers.options import Options, Progress

if TYPE_CHECKING:
    from betabern.incidence.data import Incidence

_PATIENCE_SECONDS = 1.0


def whole_number(text: str) -> int:
    """The value of an option, written as 500, 10,000 or 1e7."""
    digits = str(text).replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+", str(text)) else text
    try:
        if (value := float(digits)).is_integer():
            return int(value)
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not a whole number, such as 500 or 1e7.")


def _annotation(name: str) -> Any:
    """A reading option as Typer takes it."""
    option = _OPTIONS[name]
    if not option.metavar:
        negation = f"/{flag('no_' + name)}" if getattr(Options, name) is None else ""
        switch = typer.Option(flag(name) + negation, help=option.text, show_default=False)
        return Annotated[bool | None, switch]
    kind = list[str] if option.repeats else str if option.least is None else int
    parser = None if option.least is None else whole_number
    shown = typer.Option(
        flag(name), metavar=option.metavar, help=option.text, parser=parser, show_default=False
    )
    return Annotated[kind | None, shown]


_OPTIONS = Options.declared()
if TYPE_CHECKING:
    Sheet = str | None
    Decimal = str | None
    Encoding = str | None
    Separator = str | None
    Header = int | None
    Footer = int | None
else:  # for commands that read other tables than incidence
    Sheet, Decimal, Encoding, Separator, Header, Footer = map(
        _annotation, ("sheet", "decimal", "encoding", "separator", "header", "footer")
    )

_FILES = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE",
        help="A table, VCF or other file of presences; a folder or glob; - for standard input.",
        show_default=False,
    ),
]


@dataclass(frozen=True)
class Source:
    """What the command line said to read, and how."""

    paths: list[str]
    options: dict[str, Any]

    @property
    def path(self) -> str:
        """The files as they were typed."""
        return " ".join(self.paths)

    def read(self) -> Incidence:
        """The data."""
        from betabern.readers.read import read_incidence

        with _progress_bar() as progress:
            return read_incidence(self.paths, progress=progress, **self.options)

    def read_groups(self, column: str) -> dict[str, Incidence]:
        """The data of each value of a column."""
        from betabern.readers.read import read_groups

        with _progress_bar() as progress:
            return read_groups(self.paths, column, progress=progress, **self.options)


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    """A bar on a terminal's standard error, which appears once reading has taken a second."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("Reading"),
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,} rows"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    task, timer = bar.add_task("", total=None), threading.Timer(_PATIENCE_SECONDS, bar.start)
    timer.start()
    try:
        yield lambda done, expected: bar.update(task, completed=done, total=expected)
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()


def reads_incidence(run: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's first parameter, a `Source`, into FILE and the reading options."""
    _, *own = inspect.signature(run, eval_str=True).parameters.values()
    shared = [name for name in _OPTIONS if name not in {parameter.name for parameter in own}]

    @functools.wraps(run)
    def command(files: list[str], **arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in shared}
        options = {name: value for name, value in given.items() if value is not None}
        run(Source(files, options), **arguments)

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        inspect.Parameter("files", keyword, annotation=_FILES),
        *(parameter.replace(kind=keyword) for parameter in own),
        *(inspect.Parameter(n, keyword, default=None, annotation=_annotation(n)) for n in shared),
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
