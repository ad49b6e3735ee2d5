"""Labels as dates and times, however they are spelled."""

from dataclasses import replace

import polars as pl

from betabern.common.errors import InputError
from betabern.readers.guess import names
from betabern.readers.table.lexicon import Labels

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PART = r"\d{1,4}|[a-z]{3,9}"
_STAMP = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?<a>{_PART})(?:st|nd|rd|th)?"
    rf"(?<mark>[-/., ]+)(?<b>{_PART})(?:st|nd|rd|th)?(?:[-/., ]+(?<c>\d{{1,4}}))?\.?"
    r"(?:[t ,:]+(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))? ?(?<half>[ap]m)?"
    r" ?(?<zone>z|utc|gmt)?(?:(?<sign>[+-])(?<hours>\d\d):?(?<minutes>\d\d)?)?)?$"
)
_UNPARTED = rf"^(\d\d?)({'|'.join(_MONTHS)})(\d\d)"
"""The 14MAR2024 of SAS and Stata."""
_DAY = 86_400_000_000
_COUNTERS = (  # the least and greatest value, its unit in microseconds, and its value in 1970
    (20_000, 80_000, _DAY, 25_569),  # a spreadsheet's serial days
    (1e8, 5e9, 1e6, 0),
    (1e11, 5e12, 1e3, 0),
    (1e14, 5e15, 1, 0),
    (1e17, 5e18, 1e-3, 0),
)


def looks_dated(texts: pl.Series, name: str = "") -> bool:
    """Whether most of the first texts are dates, in whatever order their parts run."""
    first = texts.head(200).drop_nulls()
    expected = names.is_date(name)
    if not first.str.contains(
        r"\d{4}|\d[-/., A-Za-z]|-\d\d" if expected else r"\d[-/., ].*\d|[-/., A-Za-z]\d{4}|\d{4}W"
    ).any():
        return False
    readings = _readings(first, expected)
    return any(2 * reading.null_count() < len(first) for reading in readings.values())


def as_dates(labels: Labels, order: str | None, required: bool) -> tuple[Labels, list[str]]:
    """The labels as times if they are dates, with notes on how they were read."""
    texts, expected = labels.values, required or names.is_date(labels.name)
    if not required and not looks_dated(texts, labels.name):
        if not expected or texts[0].isdecimal():
            return labels, []
        return labels, [
            f"The labels in {labels.name!r}, such as {texts[0]!r}, were not read as dates. For a "
            "forecast that follows time, write them as 2024-12-31 is written."
        ]
    readings = _readings(texts, expected, order)
    fewest = min(reading.null_count() for reading in readings.values())
    best = {key: reading for key, reading in readings.items() if reading.null_count() == fewest}
    chosen, times = next(iter(best.items()))
    if fewest:
        if not expected and fewest > len(texts) / 5:
            return labels, []
        where, text = labels.first(times.is_null())
        purpose = "--period needs dates" if required else "The other units are dates"
        raise InputError(
            f"{where}: {text!r} is not a date{f' in the order {order}' if order else ''}. "
            f"{purpose}: write it as 2024-12-31 is written, or name another column with --unit."
        )
    for other, rival in best.items():
        if not rival.equals(times):
            differ = rival != times
            where, text = labels.first(differ)
            one, two = (reading.filter(differ)[0].date() for reading in (times, rival))
            raise InputError(
                f"{where}: {text!r} could be {one} or {two}. "
                f"Give --date-order {chosen} or --date-order {other}."
            )
    notes = []
    if chosen == "number":
        notes.append(f"Read the numbers in {labels.name!r} as dates: {texts[0]} is {times[0]}.")
    if texts.head(200).str.contains(r":\d\d(\.\d+)? ?[+-]\d\d(:?\d\d)?$").any():
        notes.append("Times with an offset were converted to UTC.")
    return replace(labels, values=times), notes


def _readings(texts: pl.Series, expected: bool, order: str | None = None) -> dict[str, pl.Series]:
    """The times that the texts are under each order of day, month and year; null where none.

    Forms that are as often plain labels (1.2.10, 2024-05, 45292) count only where a date is
    `expected`.
    """
    iso = texts.str.replace("T", " ", literal=True).str.strip_suffix("Z")
    if iso.head(1).str.contains(r"^\d{4}-\d\d-\d\d [\d:.]+$").all():  # a log, perhaps a long one
        times = iso.str.to_datetime("%F %T%.f", time_unit="us", strict=False, cache=False)
        if not times.has_nulls():
            return {"ymd": times}
    numbers = texts.cast(pl.Float64, strict=False)
    if expected and 2 * numbers.null_count() < len(texts):
        return {"number": _from_numbers(texts, numbers)}
    if texts.head(1).str.contains(r"^\d{4}-?W\d\d?$").all():
        mondays = texts.str.replace("-?W", " ") + " 1"
        return {"week": mondays.str.to_datetime("%G %V %u", time_unit="us", strict=False)}
    parted = texts.str.to_lowercase().str.replace(_UNPARTED, "$1-$2-$3")
    parts = parted.str.extract_groups(_STAMP).struct.unnest()
    orders = [order] if order else ["dmy", "mdy", "ymd"]
    readings = parts.lazy().select(
        (_day(key, expected or bool(order), bool(order)) + _time_of_day()).alias(key)
        for key in orders
    )
    return readings.collect().to_dict()


def _from_numbers(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    middle = numbers.drop_nulls().sort()[(len(numbers) - numbers.null_count()) // 2]
    for least, greatest, unit, origin in _COUNTERS:
        if least <= middle <= greatest:
            number = pl.when(pl.first().is_between(least, greatest)).then(pl.first())
            times = ((number - origin) * unit / 1000).round().cast(pl.Int64) * 1000
            return numbers.to_frame().select(times.cast(pl.Datetime("us"))).to_series()
    packed = texts.str.extract(r"^((?:1[6-9]|2[01])\d{6})(?:\.0)?$")
    return packed.str.to_datetime("%Y%m%d", time_unit="us", strict=False)


def _day(order: str, expected: bool, ordered: bool) -> pl.Expr:
    """Midnight of the date. A month's name or a four-digit year overrules `order`."""
    a, b, c, mark = (pl.col(name) for name in ("a", "b", "c", "mark"))
    year_first, named_first, named_second = a.str.contains(r"^\d{4}$"), _is_word(a), _is_word(b)
    short_year = ~year_first & (c.str.len_bytes() == 2)
    is_open = ~year_first & ~named_first & ~named_second & c.is_not_null()
    if order == "ymd" and not ordered:  # unasked, only 24-12-31 can run so
        is_open &= short_year & (mark == "-")
    elif order == "mdy" and not ordered:  # and nobody writes 12.31.2024
        is_open &= mark != "."

    def joined(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
        century = pl.when(year >= "69").then(pl.lit("19")).otherwise(pl.lit("20"))
        full = pl.when(year.str.len_bytes() == 2).then(century + year).otherwise(year)
        number = month.str.head(3).replace(_MONTHS, [str(n) for n in range(1, 13)])
        return pl.when(full.str.len_bytes() == 4).then(
            pl.concat_str(full, number, day, separator="-")
        )

    layouts = {"dmy": joined(c, b, a), "mdy": joined(c, a, b), "ymd": joined(a, b, c)}
    text = (
        # A spreadsheet shows a month as Mar-24.
        pl.when(c.is_null() & named_first & ((b.str.len_bytes() == 4) | (mark == "-") & expected))
        .then(joined(b, a, pl.lit("1")))
        .when(c.is_null())
        .then(pl.when(year_first & expected).then(joined(a, b, pl.lit("1"))))
        .when(year_first)
        .then(layouts["ymd"])
        .when(named_first)
        .then(layouts["mdy"])
        .when(short_year & ~named_second & (mark != "/") & (not expected))
        .then(None)
        .when(is_open)
        .then(layouts[order])
        .otherwise(layouts["dmy"])
    )
    return text.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)


def _is_word(part: pl.Expr) -> pl.Expr:
    return part.str.contains("^[a-z]")


def _time_of_day() -> pl.Expr:
    """The time since midnight, less any offset from UTC."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)

    half = pl.col("half")
    hour = (number("hour") % 12 + 12 * (half == "pm")).fill_null(number("hour"))
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    minutes = 60 * hour + number("minute") - sign * (60 * number("hours") + number("minutes"))
    microseconds = ((60 * minutes + number("second")) * 1e6).round().cast(pl.Int64)
    return pl.duration(microseconds=microseconds)
