"""What every layout is read into, on the way to an `Incidence`."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from betabern.common.errors import InputError
from betabern.incidence.coding import Codes
from betabern.incidence.data import Incidence
from betabern.readers.formats.units import arrange, parse_keys
from betabern.readers.guess import names
from betabern.readers.options import Options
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
    """

    name: str
    keys: list[Labels]
    features: Labels
    owners: Codes | None = None
    groups: Labels | None = None
    notes: tuple[str, ...] = ()
    units_in: str | None = None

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
        store = SparseStore.from_codes(
            rows, self.features.codes, units.labels, self.features.values, units.has_order
        )
        notes = (*self.notes, *units.notes)
        return Incidence(store, units.dated, self.units_in, notes, units.unfinished)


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
