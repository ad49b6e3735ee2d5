"""Options as the reader would type them: flags on the command line, and keywords in Python.

Messages are written with flags, and `spelled` turns those into keywords outside a command.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_IN_COMMAND = ContextVar("in_command", default=False)

_OTHERWISE = {
    "abundance": "read_abundance() or data.abundance()",
    "by": "split()",
    "future_effort": "at_effort()",
}
_SWITCHES = ("ordered", "dates", "pass_only", "lower_is_better", "log_trials")
_CHOICES = (
    "rows columns absent present point comma dmy mdy ymd hour day week month year plain uniform "
    "long wide baskets counts spectrum inext arrivals variant gene tab space"
)
_QUOTED = r"""'[^']*'|"[^"]*\""""
_FLAG = re.compile(
    rf"(?<!\w)(?:{_QUOTED})"  # a user's own text, which stays as it is
    r"|(?<!\S)--(?P<name>[a-z]+(?:-[a-z]+)*)"
    rf"(?: (?P<value>{_QUOTED}|\d+(?:[-.]\d+)*|[A-Z]+\b|(?:{'|'.join(_CHOICES.split())})\b))?"
    r"(?P<subject>(?= (?:is|must|needs|takes|names)\b))?"
)


@contextmanager
def as_command() -> Iterator[None]:
    """Keep the flags in every message, for the length of a command."""
    token = _IN_COMMAND.set(True)
    try:
        yield
    finally:
        _IN_COMMAND.reset(token)


def spelled(message: str) -> str:
    """`message` as it stands within a command, and otherwise with keywords for its flags.

    >>> spelled("--n-units is 3. Give --units-in columns, --min-count 2 or --no-ordered.")
    "n_units is 3. Give units_in='columns', min_count=2 or ordered=False."
    """
    return message if _IN_COMMAND.get() or "--" not in message else _FLAG.sub(_keyword, message)


def _keyword(match: re.Match[str]) -> str:
    if not match["name"]:
        return match[0]
    name, value = match["name"].replace("-", "_"), match["value"]
    rest = f" {value}" if value else ""
    if name.removeprefix("no_") in _SWITCHES:
        return f"{name.removeprefix('no_')}={not name.startswith('no_')}{rest}"
    if name in _OTHERWISE:
        return _OTHERWISE[name]
    if not value:
        return name if match["subject"] is not None else f"{name}="
    is_text = value[0].islower() or ("-" in value[1:] and value[0].isdigit())
    return f"{name}={value!r}" if is_text else f"{name}={value}"
