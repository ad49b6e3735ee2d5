"""Whether a file may be written, asked before the work that fills it."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from betabern.common.errors import InputError
from betabern.common.output import check_writable

if TYPE_CHECKING:
    from betabern.readers.containers.files import Paths


def check_output(path: str | PathLike[str], suffixes: Sequence[str], sources: Paths = ()) -> None:
    """Refuse a `path` that has another suffix, cannot be written, or is among the `sources`."""
    target = Path(path)
    if target.suffix.lower() not in suffixes:
        choices = " or ".join(filter(None, [", ".join(suffixes[:-1]), suffixes[-1]]))
        raise InputError(f"Cannot write {path}: its name must end in {choices}.")
    check_writable(path)
    if not target.exists():
        return
    from betabern.readers.containers.files import find_files, is_stream

    for source in [sources] if isinstance(sources, str | PathLike) else sources:
        if not is_stream(source) and any(
            target.samefile(file.path) for file in find_files([source])
        ):
            raise InputError(f"Cannot write {path}: it is the input. Name another file.")
