"""Opening a VCF or BCF, after the checks that htslib leaves out."""

import codecs
import re
from functools import partial
from os import SEEK_END
from typing import IO, Any

from betabern.common.errors import InputError
from betabern.readers.containers.files import CHUNK, File, spool
from betabern.readers.containers.text import as_utf8

_LEADING_PHASE = re.compile(rb"\t[|/](?=[\d.])")
_LONGEST_CHECKED = 2**27
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
"""The empty block that ends a file of bgzip. Without it, a cut between blocks would not show."""


def readable(file: File, encoding: str | None) -> tuple[File, tuple[str, ...]]:
    """The file, or a copy in a form that htslib reads, and a note if its encoding was assumed."""
    if not file.path.is_file():
        raise InputError(f"Cannot read {file.name}: there is no such local file. Check its name.")
    with file.open(packed=True) as raw:
        start = raw.read(len(_BGZF_END))
        raw.seek(-len(start), SEEK_END)
        end = raw.read()
    is_gzip = start.startswith(_BGZF_END[:2])
    if is_gzip and start[12:14] == b"BC" and end != _BGZF_END:
        raise InputError(
            f"{file.name} is cut short: its last block is missing. Copy or download it again."
        )
    file, notes = file if is_gzip else file.unpacked(), tuple[str, ...]()
    with file.open() as content:
        signature = content.read(19)
        if signature.startswith(b"BCF"):
            return file, notes
        if not signature.removeprefix(codecs.BOM_UTF8).startswith(b"##fileformat=VCF"):
            raise InputError(
                f"{file.name} does not begin with ##fileformat=VCF, as a VCF must. "
                "Restore its header."
            )
        heading = _heading(content, file.name)
        if not is_gzip:
            content.seek(-min(64, content.seek(0, SEEK_END)), SEEK_END)
            if not content.read().rstrip(b" \t").endswith(b"\n"):
                raise InputError(
                    f"{file.name} stops in the middle of a line, so it seems to be cut short. Copy "
                    "or download it again; if it is whole, end its last line with a line break."
                )
    if signature.startswith(codecs.BOM_UTF8):
        encoding = "utf-8-sig"
    if encoding or heading.decode(errors="ignore").encode() != heading:
        file, _, notes = as_utf8(file.unpacked(), encoding)
    return file, notes


def without_leading_phases(file: File) -> File | None:
    """A copy in which genotypes such as |0|1, of VCF 4.4, read 0|1. None if there are none."""
    with file.open() as content:
        pieces = iter(lambda: content.read(CHUNK) + content.readline(_LONGEST_CHECKED), b"")
        if content.read(3) == b"BCF" or not any(map(_LEADING_PHASE.search, pieces)):
            return None
    with file.unpacked().open() as content:
        pieces = iter(lambda: content.read(CHUNK) + content.readline(_LONGEST_CHECKED), b"")
        return spool(file.name, map(partial(_LEADING_PHASE.sub, b"\t"), pieces))


def open_vcf(file: File) -> Any:
    """A reader of cyvcf2 for a file that `readable` gave."""
    try:
        import cyvcf2
    except ImportError:
        raise InputError(
            f"Reading {file.name} needs cyvcf2, which is not installed. Run: pip install cyvcf2"
        ) from None
    cyvcf2.cyvcf2.set_htslib_log_level(0)  # it warns of harmless things, and errors are raised
    try:
        # htslib would fetch a relative path that looks like an address.
        return cyvcf2.VCF(str(file.path.absolute()))
    except Exception as error:  # cyvcf2 raises nothing narrower
        raise InputError(
            f"The header of {file.name} is malformed or cut short. It must end in a #CHROM line "
            "with tabs between its columns, and name no sample twice."
        ) from error


def _heading(content: IO[bytes], name: str) -> bytes:
    """The #CHROM line. htslib drops surplus columns in silence, so the first record must fit it."""
    content.readline(_LONGEST_CHECKED)
    heading = b""
    for line in iter(partial(content.readline, _LONGEST_CHECKED), b""):
        if line.startswith(b"#"):
            heading = line
            continue
        named, given = (text.rstrip().count(b"\t") + 1 for text in (heading, line))
        if 1 < named < given:
            raise InputError(
                f"The header of {name} names {named:,} columns, but its first record has "
                f"{given:,}. Name every sample in the #CHROM line."
            )
        break
    return heading
