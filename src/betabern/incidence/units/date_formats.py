"""Text as dates and times, however they are spelled. Only a whole text can match."""

from __future__ import annotations

import re

import polars as pl

_MONTH_NAMES = (  # English, German, French, Spanish, Italian, Portuguese and Dutch
    "jan january januar jänner janv janvier ene enero gen gennaio janeiro januari",
    "feb february februar févr février febrero febbraio fev fevereiro februari",
    "mar march mär märz mrz mars marzo março mrt maart",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio maio mei",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)
_MONTHS = {name: str(n) for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_ENGLISH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
_PART = r"\d{1,4}|[a-zäçéû]{3,10}"
_STAMP = (
    rf"^(?:{_WEEKDAY},? )?(?<a>{_PART})(?:st|nd|rd|th)?"
    rf"(?<mark>[-/., ]+)(?<b>{_PART})(?:st|nd|rd|th)?(?:[-/., ]+(?<c>\d{{1,4}}))?\.?"
    r"(?:[t ,:]+(?<hour>[01]?\d|2[0-4]):(?<minute>[0-5]\d)(?::(?<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?<half>[ap]m)?(?: [a-z]{3,4})?)?$"
)
_RESPELLINGS = (
    (rf"^(\d\d?)({_ENGLISH})(\d\d)", "$1-$2-$3"),  # 14MAR2024, of SAS and Stata
    (r"^(\d{4})(\d\d)(\d\d)[t ](\d\d):?(\d\d):?(\d\d)", "$1-$2-$3 $4:$5:$6"),  # basic ISO 8601
    (r"^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)$", "$1-$2-$3 $4:$5"),
    (r"^(\d{4}-\d\d-\d\d)t(\d\d)$", "$1 $2:00"),
    (r"^(\d{4})[:年](\d\d?)[:月](\d\d?)日?", "$1-$2-$3"),  # a camera's Exif; Chinese and Japanese
    (r"^(\d{4})m(\d\d?)$", "$1-$2"),  # a month, of Eurostat and Stata
    (r"^(\d\d?) de (\pL+) del? ", "$1 $2 "),  # Spanish and Portuguese
    (
        rf"^{_WEEKDAY} ({_ENGLISH}) +(\d\d?) ([\d:]{{8}})(?: [a-z]{{3,4}})? (\d{{4}})$",
        "$1 $2 $4 $3",
    ),
)
_ZONED = (
    r"(?i)^(?<clock>.*(?::\d\d|\dt\d{4})[\d.,]*(?: ?[ap]m)?(?: \d{4})?) ?"
    r"(?:z|utc|gmt|(?:utc|gmt)?(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?)(?:\[[\w/+-]+\])?$"
)
_DAY = 86_400_000_000
_COUNTERS = (  # the least and greatest value, its unit in microseconds, and its value in 1970
    (20_000, 80_000, _DAY, 25_569),  # a spreadsheet's serial days
    (1e8, 5e9, 1e6, 0),
    (1e11, 5e12, 1e3, 0),
    (1e14, 5e15, 1, 0),
    (1e17, 5e18, 1e-3, 0),
)
_PACKED = r"^(?<y>(?:1[6-9]|2[01]|99)\d\d)(?<m>\d\d)(?:(?<d>\d\d)(?<t>\d{6})?)?(?:\.0)?$"


def without_zones(texts: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """The texts without their offsets from UTC, and those in minutes, if any text has one."""
    if not texts.str.contains(r"(?i)(?::\d\d|\dt\d{4}).*(?:z|utc|gmt|[+-]\d)").any():
        return texts, None
    if texts.str.ends_with("Z").all():
        return texts.str.strip_suffix("Z").str.strip_chars_end(), pl.zeros(
            len(texts), pl.Int64, eager=True
        )
    parts = texts.str.extract_groups(_ZONED).struct.unnest()
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    offset = (sign * (60 * _number("hours") + _number("minutes"))).cast(pl.Int64)
    offsets = parts.select(pl.when(pl.col("clock").is_not_null()).then(offset)).to_series()
    return parts["clock"].fill_null(texts), offsets if offsets.count() else None


def readings(
    texts: pl.Series, expected: bool, order: str | None = None, grain: str | None = None
) -> dict[str, pl.Series]:
    """The times that the texts are under each way of reading them; null where they are none.

    Args:
        texts: Labels with no offset from UTC.
        expected: Whether dates are expected. Only then do forms count that are as often plain
            labels, such as 1.2.10, 2024-05 and 45292.
        order: "dmy", "mdy" or "ymd", if the user said.
        grain: "week" if 2024-05 is a week, or "year" if 2024 is a date.
    """
    if re.fullmatch(r"\d{4}-\d\d-\d\d([ T][\d:.]+)?", texts[0] or ""):  # quick, for long logs
        iso = texts.str.replace("T", " ", literal=True)
        times = _parsed(iso, "%F" if len(iso[0]) == 10 else "%F %T%.f")
        if not times.has_nulls() and times.dt.year().ge(100).all():
            return {"ymd": times}
    mark = r"[-/ ]?[Ww]?" if grain == "week" else r"[- ]?[Ww]"
    weeks = texts.str.extract_groups(rf"^(?<y>\d{{4}}){mark}(?<w>\d\d?)(?:-?(?<d>[1-7]))?$")
    if _are_most(weeks.struct.field("y")):
        text = pl.concat_str("y", "w", pl.col("d").fill_null("1"), separator=" ")
        return {"week": _parsed(weeks.struct.unnest().select(text).to_series(), "%G %V %u")}
    if grain == "year" and _are_most(years := texts.str.extract(r"^([12]\d{3})$")):
        return {"year": _parsed(years + "-01-01", "%F")}
    is_month = re.fullmatch(r"[01]\d\.(19|20)\d\d", texts[0] or "")
    if expected and not is_month and _are_most(numbers := texts.cast(pl.Float64, strict=False)):
        return _from_numbers(texts, numbers)
    parted = texts.str.to_lowercase()
    for pattern, spelling in _RESPELLINGS:
        parted = parted.str.replace(pattern, spelling)
    ways = (
        (_day(key, expected or bool(order), bool(order)) + _time_of_day()).alias(key)
        for key in ([order] if order else ["dmy", "mdy", "ymd"])
    )
    return parted.str.extract_groups(_STAMP).struct.unnest().lazy().select(ways).collect().to_dict()


def _are_most(values: pl.Series) -> bool:
    return 2 * values.null_count() < len(values)


def _parsed(texts: pl.Series, form: str) -> pl.Series:
    return texts.str.to_datetime(form, time_unit="us", strict=False, cache=False)


def _from_numbers(texts: pl.Series, numbers: pl.Series) -> dict[str, pl.Series]:
    middle = numbers.drop_nulls().sort()[numbers.count() // 2]
    for least, greatest, unit, origin in _COUNTERS:
        if least <= middle <= greatest:
            number = pl.when(pl.first().is_between(least, greatest)).then(pl.first())
            times = ((number - origin) * unit / 1000).round().cast(pl.Int64) * 1000
            found = numbers.to_frame().select(times.cast(pl.Datetime("us"))).to_series()
            return {"serial" if origin else "unix": found}
    text = pl.concat_str("y", "m", pl.col("d").fill_null("01"), pl.col("t").fill_null("000000"))
    packed = texts.str.extract_groups(_PACKED).struct.unnest().select(text).to_series()
    return {"ymd": _parsed(packed, "%Y%m%d%H%M%S")}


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
        century = pl.when(year >= "50").then(pl.lit("19")).otherwise(pl.lit("20"))
        full = pl.when(year.str.len_bytes() == 2).then(century + year).otherwise(year)
        text = pl.concat_str(full, month.replace(_MONTHS), day, separator="-")
        return pl.when(full.str.len_bytes() == 4).then(text)

    layouts = {"dmy": joined(c, b, a), "mdy": joined(c, a, b), "ymd": joined(a, b, c)}
    first = pl.lit("1")
    text = (
        # A spreadsheet shows a month as Mar-24.
        pl.when(c.is_null() & named_first & ((b.str.len_bytes() == 4) | (mark == "-") & expected))
        .then(joined(b, a, first))
        .when(c.is_null() & year_first)
        .then(pl.when(expected).then(joined(a, b, first)))
        .when(c.is_null())
        .then(pl.when((b.str.len_bytes() == 4) & expected).then(joined(b, a, first)))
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
    return part.str.contains(r"^\D")


def _number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)


def _time_of_day() -> pl.Expr:
    half = pl.col("half")
    hour = (_number("hour") % 12 + 12 * (half == "pm")).fill_null(_number("hour"))
    seconds = 60 * (60 * hour + _number("minute")) + _number("second")
    return pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))
