"""How every command prints its result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from betabern.common.table import Result, Table

Json = Annotated[bool, typer.Option("--json", help="Print strict JSON instead of text.")]


def show(result: Result, as_json: bool, **extras: Table) -> None:
    """Print a result as text or as JSON, and then further tables, under their names in JSON."""
    if not as_json:
        typer.echo("\n\n".join([repr(result), *(table.to_text() for table in extras.values())]))
    elif extras:
        from betabern.common.table import to_json

        rows = {name: table.records() for name, table in extras.items()}
        typer.echo(to_json(result.to_dict() | rows))
    else:
        typer.echo(result.to_json())
