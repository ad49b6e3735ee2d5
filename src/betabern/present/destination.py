"""Whether a file may be written, asked before the work that fills it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from betabern.common.errors import InputError

if TYPE_CHECKING:
    from betabern.readers.containers.files import Paths


def check_output(path: str | PathLike[str], suffixes: Sequence[str], sources: Paths = ()) -> None:
    """Refuse a `path` with another suffix, in no folder, or among the `sources`."""
    target = Path(path)
    if target.suffix.lower() not in suffixes:
        choices = " or ".join(filter(None, [", ".join(suffixes[:-1]), suffixes[-1]]))
        raise InputError(f"Cannot write {path}: its name must end in {choices}.")
    if not os.path.isdir(target.parent):  # noqa: PTH112  Path's own raises for a very long name
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Make it first.")
    if not os.path.exists(target):  # noqa: PTH110
        return
    if not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file. Name a file.")
    from betabern.readers.containers.files import find_files

    for source in map(Path, [sources] if isinstance(sources, str | PathLike) else sources):
        # Looking into a pipe would use up its contents.
        is_pipe = str(source) == "-" or source.is_fifo() or source.is_char_device()
        if not is_pipe and any(target.samefile(file.path) for file in find_files(source)):
            raise InputError(f"Cannot write {path}: it is the input. Name another file.")
