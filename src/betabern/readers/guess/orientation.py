"""Which way a wide table runs."""

import re

import numpy as np
import polars as pl

from betabern.common.doubt import DoubtError
from betabern.incidence.units.dates import looks_dated
from betabern.readers.guess import names
from betabern.readers.guess.names import Role
from betabern.readers.options import Options
from betabern.readers.table.amounts import NUMBER
from betabern.readers.table.cells import Cells
from betabern.readers.table.spelling import listed, squeezed

_SIDE: dict[Role | None, int] = {Role.UNIT: 1, Role.TIME: 1, Role.FEATURE: -1}
"""For what the rows are: 1 if that puts the units in rows, -1 if in columns."""
_CROSS = re.compile(r"(?i)[/\\|×]|[ _](?:x|vs?\.?|by|-)[ _]")


def units_in(cells: Cells, label: str | None, candidates: list[str], options: Options) -> str:
    """ "rows" or "columns".

    The form of the labels counts for more than the corner cell, which may head either set.
    """
    if options.units_in or options.unit or options.feature:
        return options.units_in or ("rows" if options.unit else "columns")
    side = side_by_names(cells, label, candidates)
    if side or not label or cells.is_numeric(label):
        return "columns" if side < 0 else "rows"
    rows = _some(cells.labels(label).values.drop_nulls().to_list())
    headings = _some(cells.columns[1:])
    usual = names.usual_form(headings) or ""
    is_series = "9" in usual and usual not in ("9", "V9", "X9", "column 9")  # not R's stand-ins
    is_series |= headings[:3] == ["1", "2", "3"]
    are_words = 3 * sum(bool(re.fullmatch(r"\D{3,}", row)) for row in rows) > 2 * len(rows)
    if is_series and are_words:
        reason = "Its columns are numbered and its rows named, as units and features often are."
    elif (
        are_words
        and len(rows) > 5
        and all(map(str.islower, rows))
        and all(map(str.istitle, headings))
    ):
        reason = "Its columns have proper names and its rows do not, as places and species have."
    elif _rows_vary_like_features(cells):
        reason = "Some of its rows are common and some rare, as features are."
    else:
        return "rows"
    raise DoubtError(
        f"{cells.name} does not say which way it runs. {reason} Give --units-in columns if the "
        f"rows ({listed(rows[:2])}, ...) are features, or --units-in rows if they are units.",
        units_in="columns",
    )


def side_by_names(cells: Cells, label: str | None, candidates: list[str]) -> int:
    """Positive if the labels and headings put the units in rows, negative if in columns."""
    headings = [cells.headings[c] for c in _some(cells.columns) if c not in candidates]
    rows = _some(cells.labels(label).values.drop_nulls().to_list()) if label else []
    first, *second = map(names.role, _CROSS.split(cells.headings[label] if label else ""))
    corner = _SIDE.get(first, 0) or -sum(_SIDE.get(role, 0) for role in second)
    # QIIME and HUMAnN begin the heading of their features with #.
    corner = corner or -bool(
        re.match(r"(?i)#|(genus|genera|family|phylum|.*sequence)$", label or "")
    )
    of_rows, of_columns = (_SIDE.get(_role_of(labels), 0) for labels in (rows, headings))
    # Binomials name genomes and hosts too, so they yield to a corner or to other features' names.
    is_host = squeezed(label or "") in ("genome", "strain", "isolate", "host")
    if names.usual_form(rows) == "binomial" and (
        is_host or of_columns < 0 or (corner > 0 and not names.are_surely_latin(rows))
    ):
        of_rows = 0
    if names.usual_form(headings) == "binomial" and (
        of_rows < 0 or (corner < 0 and not names.is_taxon(label or ""))
    ):
        of_columns = 0
    outer = dict.fromkeys([*candidates, *cells.columns[-8:]])
    text = [column for column in outer if NUMBER not in cells.amounts.kinds[cells[column]]]
    has_taxonomy = corner <= 0 and bool(names.taxonomy(text))
    if corner > 0 and of_columns > 0 and not of_rows:  # sites × visits, or a corner for the top row
        return 0
    return 2 * corner + 3 * (of_rows - of_columns - has_taxonomy)


def _some(labels: list[str]) -> list[str]:
    return labels[:: len(labels) // 200 + 1]


def _role_of(labels: list[str]) -> Role | None:
    if looks_dated(pl.Series(labels, dtype=pl.String)):
        return Role.TIME
    are_years = len(labels) > 2 and all(map(names.YEAR.fullmatch, labels))
    return Role.TIME if are_years else names.role_of_labels(labels)


def _rows_vary_like_features(cells: Cells) -> bool:
    """Whether the rows are the more numerous, and differ more in their number of presences."""
    if len(cells) < max(len(cells.columns) - 1, 8):
        return False
    present = (cells.amounts.values > 0)[cells.codes]
    present = present[present.any(axis=1)]
    if len(present) < 4:
        return False
    # The squared coefficient of variation of each side's counts, less what chance gives.
    of_rows, of_columns = (
        (np.var(counts) - counts.mean() * (1 - present.mean())) / counts.mean() ** 2
        for counts in (present.sum(axis=0), present.sum(axis=1))
    )
    return bool(of_rows > max(0.1, of_columns))
