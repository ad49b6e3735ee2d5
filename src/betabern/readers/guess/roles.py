"""Whether a table is long, wide or a list of counts, and which column holds what."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from betabern.common.errors import InputError
from betabern.incidence.coding import Codes
from betabern.readers.formats import counts
from betabern.readers.formats.long import Long
from betabern.readers.guess import names
from betabern.readers.guess.names import Role
from betabern.readers.options import Options
from betabern.readers.table.amounts import BLANK, MARK, NUMBER
from betabern.readers.table.cells import Cells, holds_amounts
from betabern.readers.table.dates import looks_dated
from betabern.readers.table.lexicon import Labels

_FEW = 5
"""A long table may carry this many unexplained columns of numbers; more make it wide."""
_EDGE = 150
"""In a very wide table, only this many columns at each end have a say."""


def choose(sample: Cells, options: Options) -> Long | str:
    """The columns of a long table; or else the name of the format."""
    if options.format not in (None, "long"):
        return options.format
    columns = _Columns.of(sample, options)
    if options.format == "long" or options.value or (options.unit and options.feature):
        return columns.as_long()
    is_open = not (options.unit or options.feature or options.units_in or options.by)
    if is_open and (found := counts.recognise(sample, columns.free, options)):
        return found
    return "wide" if columns.is_wide() else columns.as_long()


@dataclass(frozen=True)
class _Columns:
    """The columns that no option has claimed, sorted by their names and their first rows."""

    sample: Cells
    options: Options
    free: list[str]
    numeric: set[str]
    roles: dict[str, Role | None]

    @classmethod
    def of(cls, sample: Cells, options: Options) -> _Columns:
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
        ranks = names.taxonomy(free)
        has_other_feature = any(roles[c] is Role.FEATURE for c in free if c not in ranks)
        roles |= {c: None for c in ranks if has_other_feature or roles[c] is not Role.FEATURE}
        if sum(column in sparse and not roles[column] for column in free) > _FEW:
            # Among the columns of a document-term matrix, "day" and "user" are only words.
            roles |= dict.fromkeys(sparse.intersection(free[1:]))
        for column in [column for column in free if column not in numeric][: 2 * _FEW]:
            if looks_dated(sample.labels(column).values):
                roles[column] = Role.TIME
        return cls(sample, options, free, numeric, roles)

    def having(self, *roles: Role | None) -> list[str]:
        return [column for column in self.free if self.roles[column] in roles]

    def repeats(self, columns: list[str]) -> bool:
        return Labels.joint([self.sample.labels(column) for column in columns]).repeats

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

    def is_wide(self) -> bool:
        units, features = self.named()
        measured = [
            column
            for column in self.free
            if column in self.numeric
            and column not in units + features
            and not self._is_index(column)
        ]
        unexplained = [
            column
            for column in measured
            if not (self.roles[column] or names.is_measure(column)) and self.sample[column].any()
        ]
        if units and features and not (len(unexplained) > _FEW and features[0] in self.numeric):
            if self.repeats(units[:1]) or self.roles.get(units[0]) is Role.TIME:
                return False
            if 1 < len(unexplained) <= _FEW and not (self.options.unit or self.options.units_in):
                self.ask()
            return len(unexplained) > 1
        if self.options.units_in:
            return True
        if len(self.free) > 1 and self.free[0] in measured and self.free[1] not in self.numeric:
            measured.remove(self.free[0])  # numbers ahead of a column of labels are labels too
        labels = units + features + [c for c in self.free if c not in measured + units + features]
        labels = [column for column in labels if not self._is_index(column)]
        first_repeats = self.repeats((labels or measured or self.sample.columns)[:1])
        if len(measured) < 2 or (len(labels) > 1 and not unexplained):
            return False
        if first_repeats and len(labels) + len(measured) == 3 and self.having(Role.VALUE):
            return False
        if first_repeats and self._could_be_long(labels, measured, bool(features)):
            if len(labels) + len(measured) > 2:
                self.ask()
            return False
        return True

    def _could_be_long(self, labels: list[str], measured: list[str], has_feature: bool) -> bool:
        """Whether a table whose first labels repeat has a second column that could be labels."""
        if len(measured) > _FEW or self.options.unit:
            return False
        if len(labels) > 1:
            return bool(self.having(Role.VALUE)) or (
                has_feature and self.repeats(labels[1:2]) and not names.is_rank(labels[1])
            )
        second = np.nan_to_num(self.sample.amounts.values[self.sample[(labels + measured)[1]]])
        is_dense = (second > 0).mean() > 0.6 or bool(labels and len(measured) == 2)
        return bool(is_dense and second.max() > 1 and not (second % 1).any())

    def _is_index(self, column: str) -> bool:
        """Whether this is the column of row numbers that R and pandas write."""
        is_first = column == self.sample.columns[0] and len(self.sample.columns) > 2
        return is_first and self.sample.has_labels and not self.repeats([column])

    def as_long(self) -> Long:
        units, features = self.named()
        rest = [
            column
            for column in self.free
            if column not in units + features
            and not self._is_index(column)
            and self.sample[column].any()
            and not names.is_remark(column)
        ]
        wanted = (not units) + (not features)
        if wanted:
            units, features = self._by_elimination(units, features, rest, wanted)
        if len(features) > 1 or (len(units) > 1 and not self.options.unit):
            self.ask()
        others = [column for column in self.free if column not in units + features]
        if not self.options.unit and self.roles[units[0]] is Role.UNIT:
            self._check_nesting(units[0], features[0], [c for c in others if c in rest])
        amounts = [column for column in others if column in rest and self._may_be_value(column)]
        return Long.choose(self.sample, self.options, units, features[0], others, amounts)

    def _check_nesting(self, unit: str, feature: str, others: list[str]) -> None:
        """Ask if an earlier column divides the units, as when each forest has its own plot 1."""
        labels, positions = self.sample.labels, self.sample.positions
        for column in others:
            if positions[column] > positions[unit] or not self.repeats([column]):
                continue
            if all(labels(column).divides(labels(inner)) for inner in (unit, feature)):
                raise InputError(
                    f"{self.sample.name}: the same {unit!r} occurs under more than one {column!r}. "
                    f"Give --unit {column!r} --unit {unit!r} if those are different units, "
                    f"or --unit {unit!r} if they are one."
                )

    def _may_be_value(self, column: str) -> bool:
        if self.roles[column] is Role.VALUE and NUMBER in self._kinds(column):
            return True
        return column in self.numeric and not names.is_measure(column)

    def _kinds(self, column: str) -> Codes:
        return self.sample.amounts.kinds[self.sample[column]]

    def _by_elimination(
        self, units: list[str], features: list[str], rest: list[str], wanted: int
    ) -> tuple[list[str], list[str]]:
        """Fill the open roles from the other columns, in order, if that can be done in one way."""
        found = [c for c in rest if c not in self.numeric and self.roles[c] is not Role.VALUE]
        if len(found) < wanted:
            ends_in_value = len(rest) > 1 and (
                self.roles[rest[-1]] is Role.VALUE or (len(rest) > wanted and rest[-2] in found)
            )
            found = rest[:-1] if ends_in_value else rest
        if len(found) != wanted:
            self.ask()
        units, features = units or found[:1], features or found[-1:]
        # With one row for each label, it is as likely a narrow wide table, or counts.
        label, guess = (units, features[0]) if features[0] in found else (features, units[0])
        is_given = self.options.format == "long" or self.options.feature or self.options.value
        is_unsure = self.roles[guess] is not Role.ID and (
            len(rest) > wanted or guess in self.numeric
        )
        # What `uniq -c` prints would pass for numbered units with features of their own.
        is_tally = self.options.n_units and units[0] in self.numeric and not self.repeats(features)
        is_tally = is_tally and not self.sample.headings[units[0]]
        if not is_given and (is_tally or (is_unsure and not self.repeats(label))):
            self.ask()
        return units, features

    def ask(self) -> NoReturn:
        columns = self.sample.columns
        if len(columns) == 1:
            raise InputError(
                f"{self.sample.name} has only the column {columns[0]!r}. Give a table of units and "
                "features, separated by commas, semicolons or tabs; or --format baskets if each "
                "line lists the features of one unit."
            )
        other = (
            "counts if a row gives a feature's count"
            if len(columns) == 2
            else "baskets if a row lists the features of one unit"
        )
        raise InputError(
            f"{self.sample.name} can be read in more than one way. Its columns are "
            f"{names.listed(columns, 12)}. For a long table, name them with --unit and --feature "
            "(repeat --unit for a key of several; --value names the abundances). Or give "
            f"--format wide if each column is a feature, or --format {other}."
        )
