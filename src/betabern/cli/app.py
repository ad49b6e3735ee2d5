"""The commands of `betabern`, gathered."""

import importlib
from typing import Annotated

import typer

from betabern import __version__
from betabern.cli.command import Command
from betabern.cli.plotting import with_plot_style

COMMANDS = ("forecast", "plan", "backtest", "describe", "rates", "compare", "factorize")

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _name in COMMANDS:
    _module = importlib.import_module(f"betabern.cli.commands.{_name}")
    app.command(_name, cls=Command)(with_plot_style(_module.run))


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"betabern {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Forecast unseen features, estimate and compare rates, and find latent features.

    A unit is a plot, a genome or a day. A feature is a species, a variant or a user.

    Example: betabern forecast plots.csv
    """
