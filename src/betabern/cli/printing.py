"""How every command prints its result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from betabern.common.table import Result

Json = Annotated[bool, typer.Option("--json", help="Print strict JSON instead of text.")]


def show(result: Result, as_json: bool) -> None:
    """Print a result as text or as JSON."""
    typer.echo(result.to_json() if as_json else repr(result))
