"""What every layout is read into, on the way to an `Incidence`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from betabern.common.checks import Floats
from betabern.common.errors import InputError
from betabern.common.words import Words
from betabern.incidence.coding import Codes
from betabern.incidence.data import Incidence, _timed
from betabern.incidence.units.nouns import as_given, noun_of, renamed
from betabern.readers.formats.units import arrange, parse_keys
from betabern.readers.guess import names
from betabern.readers.layout import Layout
from betabern.readers.options import Options
from betabern.readers.table.amounts import BLANK, NUMBER, Amounts
from betabern.readers.table.lexicon import Labels

_LABELS_COMPARED = 20_000
_NO_LABEL = r"^(NA|N/A|NULL|-|#N/A|#[A-Z/0]+[!?]|[Nn]one|[Nn]othing|[Nn]o species)$"


@dataclass(frozen=True)
class Records:
    """Records that each belong to a unit (rows of a long table, say), and their presences.

    Attributes:
        name: The file, as the user knows it.
        keys: For each record, the labels that identify its unit.
        features: For each presence, its feature.
        owners: For each presence, its record; None if each record is one presence.
        groups: For each record, its group.
        notes: Sentences on what was assumed.
        units_in: Which way a wide table ran.
        values: For each presence, its amount.
        covariates: For each record, the text of the columns that are no features.
        layout: How the file was read.
        words: What the format calls units and features, if the headings do not say.
    """

    name: str
    keys: list[Labels]
    features: Labels
    owners: Codes | None = None
    groups: Labels | None = None
    notes: tuple[str, ...] = ()
    units_in: str | None = None
    values: Floats | None = None
    covariates: dict[str, Labels] = field(default_factory=dict)
    layout: Layout | None = None
    words: Words | None = None

    def incidence(self, options: Options) -> Incidence:
        """All the records as one data set."""
        return self._parsed(options)._build(options)

    def by_group(self, options: Options) -> dict[str, Incidence]:
        """One data set for each group, in order of first appearance."""
        assert self.groups is not None
        groups, whole = self.groups, self._parsed(options)
        if groups.values.has_nulls():
            where, _ = groups.first(groups.values.is_null())
            raise InputError(f"{where}: the group is blank. Name a group in every row.")
        owners = np.arange(len(groups.codes)) if self.owners is None else self.owners
        members = _split(groups.codes, len(groups.values))
        presences = _split(groups.codes[owners], len(groups.values))
        return {
            group: replace(
                whole,
                name=f"The group {group!r} of {self.name}",
                keys=[key.take(rows) for key in whole.keys],
                features=self.features.take(shown),
                owners=np.searchsorted(rows, owners[shown]),
                values=None if self.values is None else self.values[shown],
                covariates={name: column.at(rows) for name, column in self.covariates.items()},
            )._build(options)
            for group, rows, shown in zip(groups.values, members, presences, strict=True)
        }

    def _parsed(self, options: Options) -> Records:
        keys, notes = parse_keys(self.keys, options, events=self.units_in is None)
        doubts = [
            *_doubts(self.features.values, "features"),
            *(_doubts(keys[0].values, "units") if keys[0].values.dtype == pl.String else ()),
        ]
        return replace(self, keys=keys, notes=(*self.notes, *notes, *doubts))

    def _build(self, options: Options) -> Incidence:
        from betabern.incidence.sparse import SparseStore

        units = arrange(self.keys, options, self.name)
        rows = units.positions if self.owners is None else units.positions[self.owners]
        values = self.values
        if values is None and options.count_rows:
            values = np.ones(len(rows))
        store = SparseStore.from_codes(
            rows, self.features.codes, units.labels, self.features.values, units.has_order, values
        )
        notes = (*self.notes, *units.notes)
        table = {}
        for name, column in self.covariates.items():
            codes = np.full(len(units.labels), -1)
            codes[units.positions] = column.codes
            if (codes[units.positions] == column.codes).all():
                table[name] = typed(column.values.extend_constant(None, 1).gather(codes))
        unit = options.period or noun_of(self.keys[0].name)
        words = self.words or renamed(Words(), unit, noun_of(self.features.name))
        data = Incidence(store, units.dated, self.units_in, notes, units.unfinished)
        words, covariates = as_given(words, options.words), pl.DataFrame(table).clone
        return _timed(replace(data, words=words, layout=self.layout, _covariates=covariates))


def typed(texts: pl.Series, decimal: str | None = None) -> pl.Series:
    """A column of text as numbers, if it holds only numbers and that makes no two labels equal."""
    amounts = Amounts.of(texts)
    filled = amounts.kinds != BLANK
    is_code = texts.str.contains(r"^[+-]?(0\d|\d{16})").any()
    if is_code or not filled.any() or (amounts.kinds[filled] != NUMBER).any():
        return texts
    readings = {"point": amounts.point, "comma": amounts.comma}
    whole = [mark for mark, values in readings.items() if not np.isnan(values[filled]).any()]
    if decimal in whole:
        whole = [decimal]
    if not whole or (whole[1:] and texts.str.contains(",", literal=True).any()):
        return texts  # 1,250 could be either
    numbers = pl.Series(texts.name, readings[whole[0]], nan_to_null=True)
    is_whole = texts.filter(filled).str.contains(r"^[+-]?\d+$").all()
    return numbers.cast(pl.Int64) if is_whole else numbers


def numbered(count: int) -> Labels:
    """Labels from 1 up, for units or features that have none."""
    return Labels(np.arange(count), pl.int_range(1, count + 1, eager=True).cast(pl.String))


def _split(codes: Codes, count: int) -> list[Codes]:
    """For each code, the positions that have it."""
    ends = np.bincount(codes, minlength=count).cumsum()
    return np.split(np.argsort(codes, kind="stable"), ends[:-1])


def _doubts(labels: pl.Series, things: str) -> list[str]:
    """Notes on labels that are taken as they stand, though the user may have meant otherwise."""
    notes, first = [], labels.head(_LABELS_COMPARED)
    lower = first.str.normalize("NFKC").str.to_lowercase().str.replace(r"\.0?$", "")
    if missing := labels.filter(labels.str.contains(_NO_LABEL)).head(7).to_list():
        notes.append(
            f"Among the {things}, {names.listed(missing)} is a label like any other."
            + " For a unit that showed nothing, leave the feature blank." * (things == "features")
        )
    if (rounded := first.filter(first.str.contains(r"^\d[.,]\d+E\+\d\d$"))).len():
        notes.append(
            f"Some {things}, such as {rounded[0]!r}, look rounded by a spreadsheet, which may "
            "have made different ones equal. Export that column as text."
        )
    if (twins := lower.filter(lower.is_duplicated())).len():
        pair = names.listed(first.filter(lower == twins[0]).to_list(), 2)
        notes.append(f"Some {things} are spelled almost alike, and count separately: {pair}.")
    return notes
