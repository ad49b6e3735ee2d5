"""Writing a file whole or not at all."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from betabern.common.errors import InputError


def check_writable(path: str | PathLike[str]) -> None:
    """Refuse a `path` that names no ordinary file, or one that may not be changed."""
    with _writing(path):
        try:
            mode = Path(path).stat().st_mode
        except (FileNotFoundError, NotADirectoryError):
            mode = None
        folder = Path(path).resolve().parent
        if not folder.is_dir():
            problem = f"there is no folder {folder}. Make it first"
        elif mode is not None and not stat.S_ISREG(mode):
            problem = "it is not an ordinary file. Name a file"
        elif mode is not None and not (mode & 0o222 and os.access(path, os.W_OK)):
            problem = "it is read-only. Name another file, or make this one writable"
        elif not os.access(folder, os.W_OK):
            problem = f"the folder {folder} is read-only. Name a file in another"
        else:
            return
    raise InputError(f"Cannot write {path}: {problem}.")


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    check_writable(path)
    target = Path(path).resolve()
    with (
        _writing(path),
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".betabern-") as folder,
    ):
        scratch = Path(folder, target.name)
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)


@contextmanager
def _writing(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
