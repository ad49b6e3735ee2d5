"""From what the user typed to plain files on disk: globs, folders, pipes and compression."""

from __future__ import annotations

import bz2
import errno
import glob
import gzip
import lzma
import os
import re
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TypeAlias

from betabern.common.errors import InputError
from betabern.readers.containers import limits

CHUNK = 2**20
_OPENERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY|\x17)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_KINDS = {
    rb"PAR1[^\t\n\r -~]": "Parquet",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "workbook",
    rb"(?i)\s*##fileformat=vcf|BCF\x02": "VCF",
    rb"(?i)\s*%%matrixmarket": "Matrix Market",
}
_UNREAD = {
    rb"(?s).{257}ustar ? ?\0|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x1f\x8b": (
        "is packed with tar, 7-Zip, RAR or Zstandard, or packed twice. Unpack it first"
    ),
    rb"\x89HDF": "is HDF5. Export it as a table (for BIOM: biom convert --to-tsv)",
    rb"(RDX\d\n)?X\n\0\0": "holds an R object. Export it with write.csv",
    rb"ARROW1\0|SQLite format 3\0": "is Arrow or SQLite. Export the table as Parquet or CSV",
}
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".parquet", ".pq"}


@dataclass(frozen=True, eq=False)
class File:
    """A file on disk, and the name by which the user knows it."""

    name: str
    path: Path

    @contextmanager
    def open(self, packed: bool = False) -> Iterator[IO[bytes]]:
        """The bytes, unpacked unless asked otherwise."""
        try:
            with (open if packed else self._opener)(self.path, "rb") as stream:
                yield stream
        except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
            raise InputError(
                f"{self.name} is cut short or damaged ({error}). Copy or download it again."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror or error}.") from None

    @cached_property
    def _opener(self) -> Any:
        with self.path.open("rb") as stream:
            start = stream.read(8)
        return next((o for magic, o in _OPENERS.items() if re.match(magic, start)), open)

    @cached_property
    def kind(self) -> str:
        """What the first bytes say that it is; "text" if they say nothing."""
        with self.open() as stream:
            start = stream.read(512).removeprefix(b"\xef\xbb\xbf")
        if not start.strip() and self.path.stat().st_size < 64:
            raise InputError(f"{self.name} is empty. Give a file that holds a table.")
        for magic, advice in _UNREAD.items():
            if re.match(magic, start):
                raise InputError(f"{self.name} {advice}.")
        return next((kind for magic, kind in _KINDS.items() if re.match(magic, start)), "text")

    def unpacked(self) -> File:
        """The same contents, not compressed."""
        with self.open() as stream:
            if self._opener is open:
                return self
            return spool(self.name, chunks(self.name, stream, self.path.stat().st_size))


Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str] | File]


def chunks(name: str, stream: IO[bytes], packed: int = 0) -> Iterator[bytes]:
    """A stream in pieces, refused if a line is endless or it outgrows its `packed` size by far."""
    unbroken = size = 0
    while chunk := stream.read(CHUNK):
        unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
        size += len(chunk)
        limits.check_line(name, unbroken)
        if packed:
            limits.check_unpacked(name, size, packed, "If it is real data, unpack it first.")
        yield chunk


def spool(name: str, pieces: Iterable[bytes]) -> File:
    """A temporary file of these bytes, which lasts as long as the object."""
    with _writing(name):
        handle, path = tempfile.mkstemp(prefix="betabern-")
    file = File(name, Path(path))
    remove = weakref.finalize(file, file.path.unlink, missing_ok=True)
    try:
        with _writing(name), os.fdopen(handle, "wb") as target:
            target.writelines(pieces)
    except BaseException:
        remove()  # at once: a kept traceback would keep the file
        raise
    return file


@contextmanager
def _writing(name: str) -> Iterator[None]:
    """Explain a temporary folder that is full or missing. Other errors are the source's."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENOENT):
            raise
        raise InputError(
            f"Cannot copy {name} to the temporary folder: {error.strerror}. "
            "Set TMPDIR to a folder with room."
        ) from None


def find_files(paths: Paths) -> list[File]:
    """The files that names, globs, folders and "-" stand for. A `File` stands for itself."""
    names = [paths] if isinstance(paths, str | os.PathLike | File) else list(paths)
    if not names or not all(isinstance(name, str | os.PathLike | File) for name in names):
        raise InputError(
            "Give the name of a file, or several. For data in memory use Incidence.from_matrix "
            "or Incidence.from_pairs."
        )
    try:
        return [file for name in names for file in _expand(name)]
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None


def is_stream(name: str | os.PathLike[str] | File) -> bool:
    """Whether this is standard input or a pipe, which can be read only once."""
    path = name.path if isinstance(name, File) else Path(name)
    with suppress(OSError):
        return str(path) == "-" or path.is_fifo() or path.is_char_device()
    return False


def _expand(given: str | os.PathLike[str] | File) -> list[File]:
    if isinstance(given, File):
        return [given]
    name = os.fspath(given)
    if name == "-":
        if sys.stdin is None:
            raise InputError("Standard input is closed. Name a file.")
        return [spool("standard input", chunks("standard input", sys.stdin.buffer))]
    path = Path(os.path.expanduser(name))  # noqa: PTH111  Path's own raises for an unknown user
    if path.is_file():
        return [File(name, path)]
    if path.is_dir():
        return _in_folder(path)
    if path.exists():  # a pipe, which can be read only once
        with path.open("rb") as stream:
            return [spool(name, chunks(name, stream))]
    matches = sorted(glob.glob(str(path), recursive=True), key=_natural)  # noqa: PTH207
    if files := [File(match, Path(match)) for match in matches if _is_data(Path(match))]:
        return files
    raise InputError(f"There is no file {name}. Check the name and the folder.")


def _in_folder(folder: Path) -> list[File]:
    found = [
        path
        for path in sorted(folder.rglob("*"), key=_natural)
        if _is_data(path) and not any(part[0] in "._" for part in path.relative_to(folder).parts)
    ]
    # The tables beside a Matrix Market file are only its labels.
    for suffixes in ({".mtx"}, _TABLE_SUFFIXES):
        if paths := [path for path in found if suffixes & set(map(str.lower, path.suffixes))]:
            return [File(str(path), path) for path in paths]
    raise InputError(f"The folder {folder} has no CSV, TSV or Parquet file. Name a file.")


def _is_data(path: Path) -> bool:
    """Spark and its kin leave markers such as _SUCCESS beside their output."""
    return path.is_file() and not (path.name.startswith("_") and not path.suffix)


def _natural(path: str | Path) -> list[str]:
    """A sort key under which part-2 comes before part-10."""
    return [
        piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", str(path))
    ]
