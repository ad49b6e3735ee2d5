"""Long tables: one row for each unit and feature."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.incidence.coding import Codes
from betabern.readers.formats.baskets import split_lists
from betabern.readers.formats.presence import ABSENT, presences, states
from betabern.readers.formats.records import Records
from betabern.readers.guess import names
from betabern.readers.options import Options
from betabern.readers.table.cells import Cells
from betabern.readers.table.lexicon import Labels
from betabern.readers.tables import Table

_OPTIONS = (
    *("unit", "feature", "value", "ignore", "period", "format", "blank", "date_order"),
    *("sheet", "header", "by"),
)
_EPITHETS = (("species",), ("sp",))


@dataclass(frozen=True)
class Long:
    """The columns of a long table.

    Attributes:
        units: The columns that identify a unit.
        feature: The column of features.
        value: The column of abundances.
        doubtful: Columns of numbers in which a 0 might mean an absence.
        unused: Every column that is left out, though no option said so.
        genus: The column of genera, if the features may be only epithets.
    """

    units: list[str]
    feature: str
    value: str | None
    doubtful: list[str]
    unused: list[str]
    genus: str | None = None

    @classmethod
    def choose(
        cls,
        sample: Cells,
        options: Options,
        units: list[str],
        feature: str,
        others: list[str],
        amounts: list[str],
    ) -> Long:
        """Find the abundances among `amounts`, the numeric ones of the `others`."""
        if feature in units:
            raise InputError(f"The column {feature!r} cannot hold both the units and the features.")
        named = [column for column in amounts if names.role(column) is names.Role.VALUE]
        if len(amounts) == len(others) == 1 and not sample.headings[amounts[0]]:
            named = amounts  # triplets without a header
        value = options.value or (named[0] if len(named) == 1 else None)
        is_spelled_out = options.feature and (options.unit or options.period)
        is_alone = len(others) - sample.has_labels == 1
        doubtful = [] if value else named or (amounts if is_alone or not is_spelled_out else [])
        genus = sample.find("genus") if names.words(feature) in _EPITHETS else None
        unused = [column for column in others if column != value]
        return cls(units, feature, value, doubtful, unused, genus if genus in others else None)

    def read(self, table: Table, options: Options) -> Records:
        """Read the table."""
        options.allow(table.name, "a long table", *_OPTIONS)
        if options.by:
            table.sample.column(options.by, "--by")
        for name in options.ignore:
            table.sample.column(name, "--ignore")
        columns = [*self.units, self.feature, self.value, self.genus, options.by, *self.doubtful]
        cells = self._without_totals(table.load([column for column in columns if column]))
        self._check_doubtful(cells)
        with ThreadPoolExecutor() as pool:
            features, *keys = pool.map(cells.labels, [self.feature, *self.units])
        owners, notes = self._present(cells, features, options)
        unused = self.unused
        if self.genus and (full := features.within(cells.labels(self.genus))) is not features:
            features, unused = full, [column for column in unused if column != self.genus]
            notes.append(f"Genera share epithets, so {self.genus!r} is part of each feature.")
        features = features if owners is None else features.take(owners)
        if not keys[0].repeats and self.value is None and (lists := split_lists(features)):
            features, rows = lists
            owners = rows if owners is None else owners[rows]
            notes.append(f"Each cell of {self.feature!r} was read as a list of features.")
        return Records(
            cells.name,
            keys,
            features,
            owners,
            cells.labels(options.by) if options.by else None,
            (self._summary(unused), *cells.notes, *notes),
        )

    def _summary(self, left_out: list[str]) -> str:
        value = f", abundances in {self.value!r}" if self.value else ""
        hint = "" if self.value else "; --value would name abundances"
        unused = f" Not used: {names.listed(left_out)}{hint}." if left_out else ""
        is_guess = not any(map(names.role, [*self.units, self.feature]))
        swap = " --unit and --feature choose otherwise." if is_guess else ""
        return (
            f"A long table: units in {names.listed(self.units)}, "
            f"features in {self.feature!r}{value}.{swap}{unused}"
        )

    def _check_doubtful(self, cells: Cells) -> None:
        for column in self.doubtful:
            absent = states(cells, cells[column]) == ABSENT
            if absent.any():
                row = int(np.argmax(absent))
                raise InputError(
                    f"{cells.where(row, column)} is {cells.text(row, column)!r}, which may mean "
                    f"that the feature was absent. Give --value {column!r} if so, and "
                    f"--ignore {column!r} if not."
                )

    def _present(
        self, cells: Cells, features: Labels, options: Options
    ) -> tuple[Codes | None, list[str]]:
        """The rows that are presences (None for all), and notes. The rest only name a unit."""
        if self.value is None and not features.values.has_nulls():
            return None, []
        named = cells[self.feature] != 0
        rows, notes = np.flatnonzero(named), []
        if not named.all():
            unnamed = counted(len(named) - len(rows), "row")
            notes.append(f"In {unnamed} the feature is blank: the unit counts, with no presence.")
        if (value := self.value) is None:
            return rows, notes
        codes = cells[value][rows]
        # Beside counts, in a column that the user did not name, a blank may be "not counted".
        is_open = not options.value and bool((cells.amounts.values[codes[:1000]] > 1).any())
        present, said = presences(
            cells, codes, lambda at: cells.where(int(rows[at]), value), options.blank, is_open
        )
        return rows[present], notes + said

    def _without_totals(self, cells: Cells) -> Cells:
        """Without the rows of totals that a spreadsheet puts under the table or under each unit."""
        units, features = cells[self.units[0]], cells[self.feature]
        hits = cells.texts.str.contains(f"(?i)total|^({names.TOTAL_WORDS})$").arg_true().to_list()
        if not hits:
            return cells
        plain = [code for code in hits if names.is_total(cells.texts[code])]
        loose = [code for code in hits if names.may_be_total(cells.texts[code])]
        is_total = np.isin(units, plain) | (np.isin(units, loose) & (features == 0))
        is_total |= np.isin(features, plain) & ((units == 0) | self._are_sums(cells, plain))
        if is_total.all() or not is_total.any():
            return cells
        note = f"Left out {counted(int(is_total.sum()), 'row')} of totals."
        return cells.take(np.flatnonzero(~is_total), note)

    def _are_sums(self, cells: Cells, totals: list[int]) -> bool:
        """Whether the features called "total" add up the others, since it is also just a word."""
        if self.value is None:
            return False
        values = np.nan_to_num(cells.amounts.values[cells[self.value]])
        signed = np.where(np.isin(cells[self.feature], totals), -values, values)
        return bool(np.abs(np.bincount(cells[self.units[0]], signed)[1:]).max(initial=0) < 1e-6)
