"""The `betabern` command."""

import importlib
import pkgutil
import sys

import typer

from betabern.cli import commands
from betabern.common.errors import InputError

app = typer.Typer(
    help="Forecast unseen features, estimate and compare rates, and find latent features.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def _group() -> None:
    pass


for _module in pkgutil.iter_modules(commands.__path__):
    app.command(_module.name)(importlib.import_module(f"{commands.__name__}.{_module.name}").run)


def main() -> None:
    """Run the command line. Bad input is a message on standard error, and exit status 2."""
    try:
        app()
    except InputError as error:
        from betabern.common.text import visible

        print(f"Error: {visible(error)}", file=sys.stderr)
        sys.exit(2)
