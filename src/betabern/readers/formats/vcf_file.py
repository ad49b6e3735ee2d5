"""Opening a VCF or BCF, after the checks that htslib leaves out."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from os import SEEK_END
from typing import IO, Any

from betabern.common.errors import InputError
from betabern.readers.containers import limits
from betabern.readers.containers.files import CHUNK, File, spool
from betabern.readers.containers.text import as_utf8

_LEADING_PHASE = re.compile(rb"\t[|/](?=[\d.])")
_CONTIG = re.compile(rb"\n([^#\s]\S*)\t")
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
        content.seek(0)
        heading = _heading(content, file.name)
        if not is_gzip:
            _check_end(content, heading, file.name)
    if not signature.startswith(b"##fileformat=VCF"):  # htslib takes nothing else
        pieces = _pieces(file)
        first = next(pieces, b"").removeprefix(codecs.BOM_UTF8).lstrip()
        file = spool(file.name, chain([b"##fileformat=VCFv4.2\n", first], pieces))
    if encoding or heading.decode(errors="ignore").encode() != heading:
        file, _, notes = as_utf8(file.unpacked(), encoding)
    return file, notes


def without_leading_phases(file: File) -> File | None:
    """A copy in which genotypes such as |0|1, of VCF 4.4, read 0|1. None if there are none."""
    if _is_bcf(file) or not any(map(_LEADING_PHASE.search, _pieces(file))):
        return None
    return spool(file.name, map(partial(_LEADING_PHASE.sub, b"\t"), _pieces(file.unpacked())))


def open_vcf(file: File, every_contig: bool) -> Any:
    """A reader of cyvcf2 for a file that `readable` gave.

    The contigs of the first records, or of all, are added to its header. On a contig that the
    header lacks, cyvcf2 returns a malformed record half parsed, and its genotypes crash Python.
    """
    try:
        import cyvcf2
    except ImportError:
        raise InputError(
            f'Reading {file.name} needs cyvcf2: pip install "betabern[vcf]".'
        ) from None
    cyvcf2.cyvcf2.set_htslib_log_level(0)  # it warns of harmless things, and errors are raised
    try:
        # htslib would fetch a relative path that looks like an address.
        reader = cyvcf2.VCF(str(file.path.absolute()), lazy=True)
    except Exception as error:  # cyvcf2 raises nothing narrower
        raise InputError(
            f"The header of {file.name} is malformed or cut short. It must end in a #CHROM line "
            "with tabs between its columns, and name no sample twice."
        ) from error
    if not _is_bcf(file):
        found = filter(None, (_CONTIG.findall(b"\n" + piece) for piece in _pieces(file)))
        used = set(chain.from_iterable(islice(found, None if every_contig else 1)))
        for contig in {name.decode(errors="replace") for name in used} - contigs(reader):
            with suppress(Exception):  # a name that htslib refuses here, it refuses in the record
                reader.add_to_header(f"##contig=<ID={contig}>")
    return reader


def contigs(reader: Any) -> set[str]:
    """The contigs in a reader's header."""
    return {line["ID"] for line in reader.header_iter() if line.type == "CONTIG"}


def _is_bcf(file: File) -> bool:
    with file.open() as content:
        return content.read(3) == b"BCF"


def _pieces(file: File) -> Iterator[bytes]:
    """The unpacked file, in pieces of whole lines."""
    with file.open() as content:
        yield from iter(lambda: content.read(CHUNK) + content.readline(_LONGEST_CHECKED), b"")


def _check_end(content: IO[bytes], heading: bytes, name: str) -> None:
    """Refuse a last line that has no line break and lacks a sample, or part of its genotype."""
    content.seek(-min(CHUNK + 50 * len(heading), content.seek(0, SEEK_END)), SEEK_END)
    cells = content.read().rpartition(b"\n")[2].strip().split(b"\t")
    calls = [cell.partition(b":")[0] for cell in cells[-2:]]
    is_whole = len(cells) > heading.rstrip().count(b"\t") and len(calls[-1]) >= len(calls[0])
    if any(cells) and not is_whole:
        raise InputError(
            f"{name} stops in the middle of a line, so it seems to be cut short. Copy or "
            "download it again; if it is whole, end its last line with a line break."
        )


def _heading(content: IO[bytes], name: str) -> bytes:
    """The #CHROM line. htslib drops surplus columns in silence, so the first record must fit it."""
    heading = b""
    for count, line in enumerate(iter(partial(content.readline, _LONGEST_CHECKED), b"")):
        if count % 1000 == 0 or len(line) > 1000:
            limits.check_header(name, count, content.tell())
        if line.removeprefix(codecs.BOM_UTF8).startswith(b"#") or line.isspace():
            heading = line if line.strip() else heading
            continue
        named, given = (text.rstrip().count(b"\t") + 1 for text in (heading, line))
        if 1 < named < given:
            raise InputError(
                f"The header of {name} names {named:,} columns, but its first record has "
                f"{given:,}. Name every sample in the #CHROM line."
            )
        break
    return heading
