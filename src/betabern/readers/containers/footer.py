"""The footnotes under a table."""

import re

from betabern.common.text import counted
from betabern.readers.containers.rows import Row, filled, is_amount, is_numeric, shape
from betabern.readers.guess import names

_NOTE = re.compile(
    r"[#*†‡§¹²³©]|[-=_`]{3}|\(?\d+ rows?\b|"
    r"(notes?|sources?|legend|key|n\.?b\.?)\s*:|(exported|generated) ",
    re.IGNORECASE,
)
_GRAMMAR = re.compile(r" (by|from|in|on|are|were|was|is|for|with|per|see|not|only|=) |: ")


def find_footer(tail: list[Row], sample: list[Row]) -> tuple[int, tuple[str, ...]]:
    """How many of the last rows are footnotes, and a note that says so.

    `tail` holds the last rows and `sample` the first, both without the header.
    """
    count, footnotes = 0, list[str]()
    for at in reversed(range(len(tail))):
        if not any(tail[at]):
            continue
        footer = tail[at:]
        data = [row for row in (*sample[:200], *tail[:at]) if any(row) and row not in footer]
        after_gap = any(not any(row) for row in tail[max(at - 3, 0) : at])
        if not data or not _is_footnote(tail[at], data, after_gap):
            break
        count = len(footer)
        footnotes.insert(0, " ".join(filled(tail[at])))
    note = f"Left out {counted(len(footnotes), 'footnote')}: {names.listed(footnotes, 2)}."
    return count, (note,) if count else ()


def _is_footnote(row: Row, data: list[Row], after_gap: bool) -> bool:
    """Whether a last row is prose, rather than a unit that showed little or nothing."""
    text, *others = filled(row)
    at = row.index(text)
    rows = [other for other in data if len(filled(other)) > 1] or data
    labels = [other[at] for other in rows if len(other) > at and other[at]]
    if is_numeric(text) or shape(text) in map(shape, labels):
        return False
    if others and (" " not in text or (len(others) > 1 and all(map(is_amount, others)))):
        return text.endswith(":")
    if _NOTE.match(text):
        return not labels or 2 * sum(bool(_NOTE.match(label)) for label in labels) < len(labels)
    length, longest = len(text.split()), max((len(label.split()) for label in labels), default=1)
    is_prose = length > longest and bool(_GRAMMAR.search(" ".join(filled(row))))
    if others:  # a sentence that its own commas have cut into cells
        return is_prose and (after_gap or length > longest + 2)
    set_apart = after_gap or len(row) < len(rows[0])
    return is_prose or length > longest + 2 or (set_apart and length > 1)
