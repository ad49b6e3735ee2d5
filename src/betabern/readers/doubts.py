"""One refusal that lists every doubt about a file."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from betabern.common.doubt import DoubtError
from betabern.common.errors import InputError
from betabern.readers.options import Options, flag

Data = TypeVar("Data")

_MOST_DOUBTS = 6
_NAMING = ("unit", "feature", "value", "ignore", "sheet")


def with_every_doubt(read: Callable[[Options], Data], options: Options) -> Data:
    """The result of `read(options)`; or else one refusal that lists every doubt.

    After a doubt the file is read again the likeliest way, which brings the next doubt to light,
    and shows that the advice works.
    """
    messages, advice = list[str](), dict[str, Any]()
    while len(messages) < _MOST_DOUBTS:
        try:
            data = read(replace(options, **_merged(vars(options), advice)) if advice else options)
        except InputError as error:
            if not messages and not isinstance(error, DoubtError):
                raise
            if error.args[0] in messages:
                break
            messages.append(error.args[0])
            more = error.options if isinstance(error, DoubtError) else {}
            advice |= _merged(advice, more)
            if not more or more.keys() - vars(options).keys():  # --abundance has its own reader
                break
        else:
            if not messages:
                return data
            break
    if len(messages) > 1:
        messages = [f"({number}) {message}" for number, message in enumerate(messages, 1)]
    if advice and (len(messages) > 1 or len(advice.keys() - {"abundance"}) > 1):
        messages.append(f"The likeliest reading: {_as_flags(advice)}")
    raise DoubtError(" ".join(messages), **advice)


def _as_flags(advice: dict[str, Any]) -> str:
    """The advice as a message spells options, with the file's own text in quotes."""
    return " ".join(
        flag(name)
        if value is True
        else f"{flag(name)} {value!r}"
        if name in _NAMING
        else f"{flag(name)} {value}"
        for name, given in advice.items()
        for value in (given if isinstance(given, list) else [given])
    )


def _merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """The `new` options, with each list added to the old one, as a repeated flag is."""
    return {
        name: [*old.get(name, ()), *value] if isinstance(value, list) else value
        for name, value in new.items()
    }
