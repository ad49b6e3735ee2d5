"""The entry point: how a run starts and how it ends."""

import atexit
import gc
import io
import sys

from betabern.common.errors import InputError


def main() -> None:
    """Run the command line. Bad input is a message on standard error, and exit status 2."""
    # A command is short and mostly imports, where collecting cycles finds next to nothing.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from betabern.cli.app import app

        app(prog_name="betabern")
    except KeyboardInterrupt:  # while Typer, which handles later ones, was loading
        sys.exit(130)
    except InputError as error:
        from betabern.common.text import visible

        print(f"Error: {visible(error)}", file=sys.stderr)
        sys.exit(2)
