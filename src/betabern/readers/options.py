"""What the user said about a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from betabern.common.checks import as_count
from betabern.common.errors import InputError

Progress: TypeAlias = Callable[[int, int | None], None]
"""Called with the rows read so far, and with the number expected if it is known."""

_CHOICES = {
    "units_in": ("rows", "columns"),
    "period": ("day", "week", "month"),
    "format": ("long", "wide", "baskets", "counts", "spectrum", "inext"),
    "blank": ("absent", "present"),
    "date_order": ("dmy", "mdy", "ymd"),
    "decimal": ("point", "comma"),
}


def flag(option: str) -> str:
    """An option as the command line spells it."""
    return "--" + option.replace("_", "-")


def choice(option: str, value: str | None) -> str | None:
    """The value of an option that takes one of a few words."""
    if value is None:
        return None
    if str(value).lower() not in _CHOICES[option]:
        words = ", ".join(_CHOICES[option])
        raise InputError(f"{flag(option)} is {value!r}, but it must be one of: {words}.")
    return value.lower()


@dataclass
class Options:
    """The options of `read_incidence`, checked, and the column of groups."""

    unit: Sequence[str] = ()
    feature: str | None = None
    value: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    units_in: str | None = None
    n_units: int | None = None
    period: str | None = None
    format: str | None = None
    blank: str | None = None
    date_order: str | None = None
    sheet: str | None = None
    header: int | None = None
    pass_only: bool = False
    progress: Progress | None = None
    by: str | None = None

    def __post_init__(self) -> None:
        for option in ("unit", "ignore", "keep"):
            names = getattr(self, option) or ()
            setattr(self, option, [names] if isinstance(names, str) else list(names))
        for option in _CHOICES.keys() & vars(self).keys():
            setattr(self, option, choice(option, getattr(self, option)))
        if self.n_units is not None:
            self.n_units = as_count(self.n_units, "--n-units", least=1)
        if self.header is not None:
            self.header = as_count(self.header, "--header")

    def allow(self, name: str, kind: str, *allowed: str) -> None:
        """Refuse any other option that was given, since it would have no effect on this file."""
        for option, value in vars(self).items():
            if value and option not in (*allowed, "n_units", "progress"):
                raise InputError(
                    f"{name} is read as {kind}, to which {flag(option)} does not apply. "
                    "Leave the option out."
                )
