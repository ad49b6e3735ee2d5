"""Numbers and users' labels as text."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

_HIDDEN = {"Cc", "Cs", "Zl", "Zp"}
_DIRECTION_MARKS = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def visible(text: object) -> str:
    r"""`text` with its control characters spelled out, so that it cannot drive a terminal.

    >>> print(visible("red\x1b[31m"))
    red\x1b[31m
    """
    return "".join(
        ascii(char)[1:-1]
        if unicodedata.category(char) in _HIDDEN or char in _DIRECTION_MARKS
        else char
        for char in str(text)
    )


def number(value: object, spec: str = "") -> str:
    """A value as people read it; `spec` is a format for numbers, such as ".1%".

    >>> number(4539), number(0.012345), number(1234.56), number(None)
    ('4,539', '0.01235', '1,235', '-')
    """
    if isinstance(value, bool) or not isinstance(value, Real):
        return "-" if value is None else visible(value)
    if not math.isfinite(value):
        return "-" if math.isnan(value) else str(float(value))
    if spec:
        return format(value, spec)
    if isinstance(value, Integral) or 1000 <= abs(float(value)) < 1e15:
        return f"{round(float(value)):,}"
    return f"{float(value):.4g}"


def counted(count: float, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "unit"), counted(4539, "presence")
    ('1 unit', '4,539 presences')
    """
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def first_few(items: Sequence[Any], most: int, show: Callable[[Any], str] = str) -> str:
    """The first `most` items, each as `show` writes it, and how many more there are.

    >>> first_few(["bog", "fen", "moor"], 2)
    'bog, fen and 1 more'
    """
    shown = ", ".join(map(show, items[:most]))
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown


def percent(level: float) -> str:
    """A level as people read it.

    >>> percent(0.9), percent(0.995)
    ('90%', '99.5%')
    """
    return f"{100 * level:.10g}%"


def interval_headings(level: float) -> dict[str, str]:
    """Headings for the columns `low` and `high`."""
    return {end: f"{percent(level)} {end}" for end in ("low", "high")}
