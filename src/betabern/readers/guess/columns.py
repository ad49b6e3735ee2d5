"""What the columns of a table hold, going by their names and first rows, and whether it is wide."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from betabern.common.doubt import DoubtError
from betabern.incidence.units.dates import looks_dated
from betabern.readers.guess import names
from betabern.readers.guess.baskets import are_lists
from betabern.readers.guess.names import Role
from betabern.readers.options import Options
from betabern.readers.table.amounts import BLANK, MARK
from betabern.readers.table.cells import Cells, holds_amounts
from betabern.readers.table.spelling import listed, words

_FEW = 5
"""A long table may carry this many unexplained columns of numbers; more make it wide."""
_EDGE = 150
"""In a very wide table, only this many columns at each end have a say."""


@dataclass(frozen=True)
class Columns:
    """The columns that no option has claimed, sorted by their names and their first rows.

    `numeric` holds those of amounts, and `sparse` those among them with a 0 or a blank.
    """

    sample: Cells
    options: Options
    free: list[str]
    numeric: set[str]
    sparse: set[str]
    roles: dict[str, Role | None]

    @classmethod
    def of(cls, sample: Cells, options: Options) -> Columns:
        """Sort the columns of a table's first rows."""
        claimed = {*options.unit, *options.ignore, options.feature, options.value, options.by}
        free = [column for column in sample.columns if column not in claimed]
        free = free[:_EDGE] + free[_EDGE:][-_EDGE:]
        kinds = sample.amounts.kinds[sample.codes]
        absent = ((kinds == BLANK) | (sample.amounts.values[sample.codes] == 0)).any(axis=1)
        # x and y are both marks, but together they are labels.
        letters = (kinds == MARK).all(axis=1) & ~absent & (np.ptp(sample.codes, axis=1) > 0)
        numeric = set(np.compress(holds_amounts(kinds) & ~letters, sample.columns).tolist())
        sparse = numeric & set(np.compress(absent, sample.columns).tolist())
        roles = {column: names.role(sample.headings[column]) for column in free}
        has_more = len(free) > 2  # then a blank column is one that the survey did not use
        roles |= {column: None for column in free if has_more and not sample[column].any()}
        ranks = names.taxonomy(free)
        has_other_feature = any(roles[c] is Role.FEATURE for c in free if c not in ranks)
        roles |= {c: None for c in ranks if has_other_feature or roles[c] is not Role.FEATURE}
        # In a document-term matrix "day" is only a word, and beside row names so is "North site".
        are_many = sum(column in sparse and not roles[column] for column in free) > _FEW
        is_grid = has_more and numeric.issuperset(free[1:]) and not sample.labels(free[0]).repeats
        are_many |= is_grid and len(sparse) > 2 * _FEW
        for c in sparse.intersection(free[1:]):
            if are_many or (is_grid and len(words(c)) > 1 and roles[c] is Role.UNIT):
                roles[c] = None
        has_feature = Role.FEATURE in roles.values()
        for column in [column for column in free if column not in numeric][: 2 * _FEW]:
            labels = sample.labels(column).values
            if options.dates is not False and looks_dated(labels):
                roles[column] = Role.TIME
            elif not (has_feature or roles[column] or names.is_remark(column) or column in ranks):
                shown = names.role_of_labels(labels.drop_nulls()[:50].to_list())
                is_feature = shown is Role.FEATURE or are_lists(sample.labels(column))
                roles[column] = Role.FEATURE if is_feature else shown if len(free) == 2 else None
        return cls(sample, options, free, numeric, sparse, roles)

    def having(self, *roles: Role | None) -> list[str]:
        """The columns with one of these roles."""
        return [column for column in self.free if self.roles[column] in roles]

    def repeats(self, columns: list[str]) -> bool:
        """Whether two rows agree in all these columns."""
        return self.sample.key(columns).repeats

    def is_catalogue(self, units: Sequence[str], feature: str) -> bool:
        """Whether this reading would give every row a unit and a feature of its own."""
        recurs = self.repeats(list(units)) or self.repeats([feature])
        return len(self.sample) > 5 and not (recurs or are_lists(self.sample.labels(feature)))

    def named(self) -> tuple[list[str], list[str]]:
        """The columns that the options or their own names offer as units, and as features."""
        options, people = self.options, self.having(Role.PERSON)
        plain = [self.sample.find("unit"), self.sample.find("feature")]
        if plain[0] in self.free and plain[1] in self.free and not options.period:
            return list(options.unit or [plain[0]]), [options.feature or plain[1]]
        times = self.having(Role.TIME)
        units = (
            list(options.unit) or (options.period and times) or self.having(Role.UNIT, Role.TIME)
        )
        features = [options.feature] if options.feature else self.having(Role.FEATURE)
        if units and not options.feature and (options.unit or options.period or not features):
            features += people
        elif features and not options.unit and not options.period:
            units += people
        return units, features

    def labels(self) -> list[str]:
        """The columns of text, and any of whole numbers that stand before the names of things."""
        texts = [column for column in self.free if column not in self.numeric]
        last = next((c for c in texts if self.roles[c] is Role.FEATURE), None)
        before = self.free[: self.free.index(last)] if last else []
        keys = [column for column in before if column not in self.sparse]
        keys += self.free[:1] * (self.free[1:2] == texts[:1] != [])
        values = np.nan_to_num(self.sample.amounts.values)
        keys = [column for column in keys if not (values[self.sample[column]] % 1).any()]
        found = [c for c in self.free if c in keys + texts and self.roles[c] is not Role.VALUE]
        return [column for column in found if not self.is_index(column)]

    def look_wide(self) -> bool:
        """Whether the table has a column for each feature, or for each unit."""
        units, features = self.named()
        labels = list(dict.fromkeys([*units, *features, *self.labels()]))
        measured = [c for c in self.free if c not in labels and not self.is_index(c)]
        unexplained = [
            column
            for column in measured
            if not (self.roles[column] or names.is_measure(column)) and self.sample[column].any()
        ]
        if names.role_of_labels(unexplained[:_EDGE]) and (len(unexplained) > _FEW or not features):
            return True
        if units and features and not (len(unexplained) > _FEW and features[0] in self.numeric):
            if self.repeats(units[:1]) or self.roles.get(units[0]) is Role.TIME:
                return False
            if 1 < len(unexplained) <= _FEW and not (self.options.unit or self.options.units_in):
                self.ask(units, features)
            return len(unexplained) > 1
        if self.options.units_in:
            return True
        if self.sample.has_labels and self.sample.columns[0] not in self.numeric and not labels:
            labels = self.sample.columns[:1]  # a blank corner above names, not above row numbers
        is_crossed = len(labels) > 1 and any(self.repeats([column]) for column in features)
        if len(measured) < 2 or (len(labels) > 1 and not unexplained):
            return False
        if len(measured) > _FEW or self.options.unit:
            return True
        if is_crossed and len(self.sparse.intersection(unexplained)) < 2:
            return False  # features recur down the rows, and too few columns have absences
        if not self.repeats((labels or measured)[:1]):
            return True
        if self.having(Role.VALUE) and (len(labels) > 1 or len(labels + measured) == 3):
            return False
        # The first labels repeat, so a second column of whole numbers may hold labels too.
        second = np.nan_to_num(self.sample.amounts.values[self.sample[(labels + measured)[1]]])
        is_dense = (second > 0).mean() > 0.6 or bool(labels and len(measured) == 2)
        if len(labels) > 1 or not (is_dense and second.max() > 1) or (second % 1).any():
            return True
        return len(labels + measured) > 2 and self.ask()

    def is_index(self, column: str) -> bool:
        """Whether this is the column of row numbers that R and pandas write."""
        is_first = column == self.sample.columns[0] and len(self.sample.columns) > 2
        return is_first and self.sample.has_labels and not self.repeats([column])

    def ask(self, units: Sequence[str] = (), features: Sequence[str] = ()) -> NoReturn:
        """Refuse the table, and advise these columns of a long table, or else the first two."""
        columns, options = self.sample.columns, self.options
        if len(columns) == 1:
            raise DoubtError(
                f"{self.sample.name} has only the column {columns[0]!r}. Give a table of units and "
                "features, separated by commas, semicolons or tabs; or --abundance if each row is "
                "an individual, or --format baskets if each line lists the features of one unit.",
                abundance=(recurs := self.repeats(columns) and not options.format),
                format=not (options.format or recurs) and "baskets",
            )
        rest = [c for c in self.free if c not in (*units, *features) and not self.is_index(c)]
        rest.sort(key=lambda column: column in self.numeric)
        if len(units) > 1 and len(self.sample) >= 20:  # a key that is new in every row is no unit
            first, *others = units
            sizes = {c: len(self.sample.key([first, c]).values) for c in others}
            units = [first, *(c for c in others if sizes[c] < 0.9 * len(self.sample))]
        is_clear = bool(units) or len(rest) < 4 or any(self.repeats([c]) for c in features)
        units = units or rest[:1]
        features = features or [column for column in rest if column not in units]
        is_clear = is_clear and not (units and features and self.is_catalogue(units, features[0]))
        other = (
            "counts if a row gives a feature's count"
            if len(columns) == 2
            else "baskets if a row lists the features of one unit"
        )
        raise DoubtError(
            f"{self.sample.name} has more than one column that could tell its units apart: "
            f"{listed(units)}. Give --unit with one of them, or with each for their combination."
            if len(units) > 1 and len(features) == 1
            else f"{self.sample.name} can be read in more than one way. Its columns are "
            f"{listed(columns, 12)}. For a long table, name them with --unit and --feature "
            "(repeat --unit for a key of several; --value names the abundances). Or give "
            f"--format wide if each column is a feature, or --format {other}.",
            unit=is_clear and not options.unit and list(units),
            feature=is_clear and not options.feature and features and features[0],
        )
