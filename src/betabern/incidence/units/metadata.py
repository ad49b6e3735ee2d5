"""Tables with a row for each unit: making them, joining them and grouping by them."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from datetime import date, time, timedelta
from difflib import get_close_matches
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from betabern.common.checks import Ints
from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.incidence.coding import number
from betabern.incidence.labels import listed
from betabern.incidence.units.nouns import noun_of

_PLAIN_TYPES = (str, int, float, date, time, timedelta)


def as_series(values: Any, name: Hashable = "") -> pl.Series:
    """Labels, or a column of any data frame, as a Polars series. A tuple becomes "a / b"."""
    name = re.sub(r"^(\*|\^.*\$)$", r"\1 ", str(name))  # Polars would take these for patterns
    if isinstance(values, pl.Series):
        return values.alias(name)
    if isinstance(values, range):
        return pl.int_range(values.start, values.stop, values.step, eager=True).alias(name)
    kind = getattr(values, "dtype", None)
    if isinstance(kind, np.dtype) and kind.kind in "biuf" and values.ndim == 1:
        return pl.Series(name, np.asarray(values), nan_to_null=True)
    if getattr(values, "hasnans", False):  # pandas has several missing values of its own
        pairs = zip(values, values.isna(), strict=True)
        values = [None if missing else value for value, missing in pairs]
    items = [item.item() if isinstance(item, np.generic) else item for item in listed(values)]
    kinds = set(map(type, items)) - {type(None)}
    if kinds <= {int, float} or (len(kinds) == 1 and issubclass(next(iter(kinds)), _PLAIN_TYPES)):
        series = pl.Series(name, items, strict=False)
        if series.null_count() == items.count(None):
            return series.fill_nan(None) if series.dtype.is_float() else series
    return pl.Series(name, list(map(_text, items)), dtype=pl.String)


def as_frame(table: Any) -> pl.DataFrame:
    """Any data frame, or a mapping of columns, as one of Polars. A pandas index is a column."""
    if isinstance(table, pl.DataFrame):
        table = table.to_dict()
    if hasattr(table, "reset_index") and hasattr(table, "iloc"):
        is_row_numbers = table.index.names == [None] and table.index.dtype.kind == "i"
        is_kept = not is_row_numbers and table.index.name not in getattr(table, "columns", ())
        table = dict(table.reset_index(drop=not is_kept).items())
    if isinstance(table, Mapping):
        columns = [as_series(column, name) for name, column in table.items()]
        if len(set(map(len, columns))) > 1:
            raise InputError("The columns of the metadata differ in length. Give one value a unit.")
        return pl.DataFrame(columns)
    import narwhals as nw

    frame = nw.from_native(table, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise InputError(
            f"The metadata is a {type(table).__name__}, but it must be a data frame with a row "
            "for each unit. To read a file, give it to read_incidence as metadata=."
        )
    return as_frame((frame.collect() if isinstance(frame, nw.LazyFrame) else frame).to_polars())


def find_column(table: pl.DataFrame, name: str) -> str | None:
    """The column of this name, in any letter case."""
    alike = (column for column in table.columns if _plain(column) == _plain(name))
    return name if name in table.columns else next(alike, None)


def joined(
    labels: pl.Series, key: dict[str, pl.Series], sheet: pl.DataFrame, on: Sequence[str], name: str
) -> tuple[pl.DataFrame, str]:
    """The sheet's row for each unit, and a note on the join.

    Args:
        labels: The units' labels, under their heading.
        key: The columns that make those labels, if there are several.
        sheet: The table to join.
        on: The sheet's columns to join on. With none, they are found.
        name: What messages call the sheet.
    """
    columns = [_require_column(sheet, column, name) for column in on]
    columns = columns or [found for part in key if (found := find_column(sheet, part))]
    ours, parts = _labels(labels.to_frame("label"), ["label"]), pl.DataFrame(key)
    if not columns and _matches_by_position(ours, labels.name, sheet):
        return sheet, f"The units have no labels, so the rows of {name} were taken in their order."
    columns = columns or [_find_key(ours, labels.name, sheet, name)]
    if len(shared := [c for column in columns if (c := find_column(parts, column))]) == len(
        columns
    ):
        ours = _labels(parts, shared)
    theirs = _labels(sheet, columns)
    rows, repeated = _match(ours, theirs)
    where = f"the column {' and '.join(map(repr, columns))} of {name}"
    if (
        lacking := ours.filter(rows.is_null() & ours.is_not_null()).unique(maintain_order=True)
    ).len():
        others = f" (nor are {counted(len(lacking) - 1, 'other unit')})" * (len(lacking) > 1)
        spare = theirs.filter(~theirs.is_in(ours.implode())).drop_nulls().head(5000)
        near = get_close_matches(lacking[0], spare.to_list(), 1)
        hint = f" The nearest label there is {near[0]!r}." if near else ""
        raise InputError(
            f"The unit {lacking[0]!r} is not in {where}{others}.{hint} Give each unit a row "
            "there, or name another column of labels with --metadata-key."
        )
    if repeated is not None:
        raise InputError(f"The unit {repeated!r} stands twice in {where}. Keep one row for it.")
    n_others = len(sheet) - rows.drop_nulls().n_unique()
    unused = f" Left out {counted(n_others, 'row')} for other units." * bool(n_others)
    return pl.DataFrame(
        [column.gather(rows) for column in sheet]
    ), f"Joined metadata on {where}.{unused}"


def groups_of(table: pl.DataFrame, name: str) -> dict[Any, Ints]:
    """For each value of a column, by first appearance, the positions of the units that have it."""
    column = find_column(table, name)
    if column is None:
        raise InputError(
            f"The units have no column {name!r} with one value each; they have "
            f"{_shown(table.columns)}. Join a sample sheet with --metadata. If the column differs "
            "within a unit, make it part of --unit, or split the rows first."
        )
    values = table[column]
    values = values.fill_nan(None) if values.dtype.is_float() else values
    if values.has_nulls():
        unit = table.to_series().filter(values.is_null())[0]
        subject = "An empty unit from --n-units" if unit is None else f"The unit {unit!r}"
        raise InputError(f"{subject} has a blank in {column!r}. Name a group for every unit.")
    groups = number(values)
    return dict(zip(groups.values, members(groups.codes, len(groups.values)), strict=True))


def members(codes: Any, count: int) -> list[Ints]:
    """For each code below `count`, the positions that have it."""
    ends = np.bincount(codes, minlength=count).cumsum()
    return np.split(np.argsort(codes, kind="stable"), ends)[:-1]


def _matches_by_position(ours: pl.Series, heading: str, sheet: pl.DataFrame) -> bool:
    """Whether the units are only numbered, and the sheet has as many rows but no such numbers."""
    numbers = ours.cast(pl.Int64, strict=False)
    if heading or len(ours) != len(sheet) or numbers.has_nulls() or numbers.first() not in (0, 1):
        return False
    found = (ours.is_in(_labels(sheet, [column]).implode()).sum() for column in _usable(sheet))
    return bool((numbers.diff().drop_nulls() == 1).all()) and 2 * max(found, default=0) < len(ours)


def _find_key(ours: pl.Series, heading: str, sheet: pl.DataFrame, name: str) -> str:
    """The sheet's column that holds most of the labels. One under their own heading comes first."""
    matches = {column: _match(ours, _labels(sheet, [column])) for column in _usable(sheet)}
    if not any(rows.count() for rows, _ in matches.values()):
        raise InputError(
            f"No column of {name} holds the units' labels, such as {_shown(ours.head(3))}. Its "
            f"columns are {_shown(sheet.columns)}. Add one that spells them as the data do."
        )

    def merit(column: str) -> tuple[Any, ...]:
        rows, repeated = matches[column]
        is_same = _plain(column) == _plain(heading) and rows.count() > 0
        return is_same, rows.count(), repeated is None, noun_of(column) is not None

    best = max(matches, key=merit)
    for rival, (rows, _) in matches.items():
        if merit(rival) == merit(best) and not rows.equals(matches[best][0]):
            raise InputError(
                f"Both {best!r} and {rival!r} in {name} could hold the units' labels. Name one, "
                f"as in --metadata-key {best!r}."
            )
    return best


def _match(ours: pl.Series, theirs: pl.Series) -> tuple[pl.Series, str | None]:
    """The row of each of our labels among theirs, and a label of ours that they have twice.

    If some are missing, 007 and 7.0 are taken for 7, as long as that makes none of ours equal.
    """
    wanted = ours
    if not ours.drop_nulls().is_in(theirs.implode()).all():
        bare = [_without_zeros(labels) for labels in (ours, theirs)]
        if bare[0].n_unique() == ours.n_unique():
            wanted, theirs = bare
    table = theirs.to_frame("label").with_row_index("row").group_by("label")
    found = wanted.to_frame("label").join(
        table.agg(pl.col("row").min(), pl.len()), "label", "left", maintain_order="left"
    )
    return found["row"], next(iter(ours.filter(found["len"] > 1)), None)


def _usable(sheet: pl.DataFrame) -> list[str]:
    """The columns that can be text."""
    others = pl.Object, pl.Binary, pl.Duration
    return [c.name for c in sheet if not c.dtype.is_nested() and c.dtype not in others]


def _without_zeros(labels: pl.Series) -> pl.Series:
    return labels.str.replace(r"^0*(\d+?)(\.0+)?$", "$1")


def _labels(table: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """These columns as one text a row, so that the number 7 matches "7", and a date its text."""
    texts = (table[column].cast(pl.String).str.strip_chars() for column in columns)
    parts = (text.str.replace(r"[ T]00:00:00(\.0+)?$", "") for text in texts)
    return reduce(lambda first, second: first + " / " + second, parts)


def _require_column(sheet: pl.DataFrame, column: str, name: str) -> str:
    if (found := find_column(sheet, column)) is None:
        raise InputError(
            f"There is no column {column!r} for --metadata-key in {name}. Its columns are "
            f"{_shown(sheet.columns)}."
        )
    return found


def _plain(name: object) -> str:
    return "".join(filter(str.isalnum, str(name).casefold())) or str(name).strip()


def _text(label: Any) -> str | None:
    if isinstance(label, tuple):
        return " / ".join(map(str, label))
    return None if label is None else str(label)


def _shown(names: Any) -> str:
    return ", ".join(map(repr, names[:12])) + ", ..." * (len(names) > 12)
