"""Tables written into a folder, where they replace only what an earlier run wrote."""

import hashlib
import itertools
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from betabern.common.errors import InputError
from betabern.common.output import replacing
from betabern.present.export import check_destination, write_table
from betabern.readers.containers.files import Paths

RECORD = ".betabern.sha256"
"""The checksums of what was written, since a table's content cannot show whose it is."""


def unused_folder(source: str, ending: str) -> Path:
    """FILE-ending or, if that exists, the first of FILE-ending-2, ... that does not."""
    stem = Path(re.sub(r"\.(gz|bz2|xz)$", "", source)).stem
    first = (re.sub(r"[*?\[\]]", "", stem).strip("-.") or "data") + f"-{ending}"
    names = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    return Path(next(itertools.filterfalse(os.path.lexists, names)))


def check_folder(folder: Path, names: Iterable[str], sources: Paths = ()) -> None:
    """Refuse a folder that cannot be made, or in which a file of the user's would be replaced."""
    if not os.path.isdir(folder if os.path.lexists(folder) else folder.parent):  # noqa: PTH112
        raise InputError(
            f"Cannot write into {folder}. Give --out a folder, or a new name within one."
        )
    for path in filter(os.path.lexists, (folder / name for name in names)):
        check_destination(path, sources)
        try:
            is_ours = _entry(path) in (folder / RECORD).read_bytes()
        except OSError:
            is_ours = False
        if not is_ours:
            raise InputError(
                f"Cannot write {path}: it exists, and is not as this command left it. "
                "Move it, or give --out another folder."
            )


def write_tables(tables: Mapping[str, pl.DataFrame], folder: Path) -> None:
    """Write all the tables under their file names, or none."""
    check_folder(folder, tables)
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write into {folder}: {error.strerror}.") from None
    with ExitStack() as stack:
        record, entries = stack.enter_context(replacing(folder / RECORD)), []
        for name, table in tables.items():
            scratch = stack.enter_context(replacing(folder / name))
            write_table(table, scratch)
            entries.append(_entry(scratch))
        record.write_bytes(b"".join(entries))


def _entry(path: Path) -> bytes:
    """The file's line in the record, as `sha256sum` writes it."""
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n".encode()
