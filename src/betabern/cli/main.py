"""The entry point: how a run starts and how it ends."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import NoReturn

from betabern.common.errors import InputError
from betabern.common.spelling import as_command


@as_command()
def main() -> None:
    """Run the command line. Bad input is a message on standard error, and exit status 2."""
    # A command is short and mostly imports, where collecting cycles finds next to nothing.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Ending by an exception removes temporary files, as the default action would not.
    for name in ("SIGTERM", "SIGHUP"):
        if (stop := getattr(signal, name, None)) and signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        _run()
    except KeyboardInterrupt:  # while Typer, which handles later ones, was loading
        sys.exit(130)
    except InputError as error:
        _fail(str(error), getattr(error, "advice", ()))
    except MemoryError:
        _fail("There is not enough memory. Give a smaller input, or use a larger machine.")
    except OSError as error:
        # Python would try again to write what is pending, as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):  # the reader, such as head, has seen enough
            sys.exit(1)
        action = f"use {error.filename}" if error.filename else "write the output"
        _fail(f"Cannot {action}: {error.strerror or error}.")


def _run() -> None:
    from betabern.cli.app import app

    try:
        app(prog_name="betabern")
    finally:
        if sys.stdout:
            sys.stdout.flush()


def _fail(message: str, advice: tuple[str, ...] = ()) -> NoReturn:
    """End with a message, and with the command that adds the options in `advice`, if any."""
    import shlex

    from betabern.common.text import visible

    print(f"Error: {visible(message)}", file=sys.stderr)
    if advice:
        command = shlex.join(["betabern", *sys.argv[1:], *advice])
        print(f"To read it that way:\n  {visible(command)}", file=sys.stderr)
    sys.exit(2)
