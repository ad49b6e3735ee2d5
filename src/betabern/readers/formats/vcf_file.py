"""Opening a VCF or BCF, after the checks that htslib leaves out."""

import gzip
import zlib
from functools import partial
from io import BufferedIOBase
from os import SEEK_END, PathLike
from pathlib import Path
from typing import Any

from betabern.common.errors import InputError

_LONGEST_CHECKED = 2**27
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
"""The empty block that ends a file of bgzip. Without it, a cut between blocks would not show."""


def open_vcf(path: str | PathLike[str]) -> Any:
    """A reader of cyvcf2 for a whole, local file."""
    try:
        import cyvcf2
    except ImportError:
        raise InputError(
            f"Reading {path} needs cyvcf2, which is not installed. Run: pip install cyvcf2"
        ) from None
    file = Path(path).absolute()  # htslib would fetch anything that looks like an address
    if not file.is_file():
        raise InputError(f"Cannot read {path}: there is no such local file. Check its name.")
    try:
        _check(file, str(path))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}. Copy or download it again.") from None
    cyvcf2.cyvcf2.set_htslib_log_level(0)  # it warns of harmless things, and errors are raised
    try:
        return cyvcf2.VCF(str(file))
    except Exception as error:  # cyvcf2 raises nothing narrower
        raise InputError(
            f"The header of {path} is malformed or cut short. It must end in a #CHROM line with "
            "tabs between its columns, and name no sample twice."
        ) from error


def _check(file: Path, name: str) -> None:
    with file.open("rb") as raw:
        start = raw.read(len(_BGZF_END))
        raw.seek(-len(start), SEEK_END)
        end = raw.read()
    zipped = start.startswith(_BGZF_END[:2])
    if zipped and start[12:14] == b"BC" and end != _BGZF_END:
        raise InputError(
            f"{name} is cut short: its last block is missing. Copy or download it again."
        )
    with gzip.open(file) if zipped else file.open("rb") as content:
        signature = content.read(16)
        if signature.startswith(b"BCF"):
            return
        if signature != b"##fileformat=VCF":
            raise InputError(
                f"{name} does not begin with ##fileformat=VCF, as a VCF must. Restore its header, "
                "and save it as UTF-8 without a byte order mark."
            )
        if not zipped and not end.rstrip(b" \t").endswith(b"\n"):
            raise InputError(
                f"{name} stops in the middle of a line, so it seems to be cut short. Copy or "
                "download it again; if it is whole, end its last line with a line break."
            )
        content.seek(0)
        _check_columns(content, name)


def _check_columns(content: BufferedIOBase, name: str) -> None:
    """htslib drops surplus columns in silence, so compare the first record with the header."""
    named = tabs = 0
    for line in iter(partial(content.readline, _LONGEST_CHECKED), b""):
        named, tabs = tabs, line.rstrip().count(b"\t")
        if not line.startswith(b"#"):
            break
    else:
        return
    if 0 < named < tabs:
        raise InputError(
            f"The header of {name} names {named + 1:,} columns, but its first record has "
            f"{tabs + 1:,}. Name every sample in the #CHROM line."
        )
