"""One refusal that lists every doubt about a file."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from betabern.common.doubt import DoubtError
from betabern.common.errors import InputError
from betabern.readers.options import Options

Data = TypeVar("Data")

_MOST_DOUBTS = 6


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
            if str(error) in messages:
                break
            messages.append(str(error))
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
    if advice and (len(messages) > 1 or len(advice) > 1):
        messages.append(f"The likeliest reading: {shlex.join(DoubtError('', **advice).advice)}")
    raise DoubtError(" ".join(messages), **advice)


def _merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """The `new` options, with each list added to the old one, as a repeated flag is."""
    return {
        name: [*old.get(name, ()), *value] if isinstance(value, list) else value
        for name, value in new.items()
    }
