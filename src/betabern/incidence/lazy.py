"""Presences that stay in a query engine. It does the counting, and only summaries come back."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from scipy.sparse import csr_array

from betabern.common.checks import Ints
from betabern.common.errors import InputError
from betabern.incidence.coding import missing_label
from betabern.incidence.engines import Engine, Frame, Query, engine_of
from betabern.incidence.order import arrange
from betabern.incidence.sparse import matrix_of, pick
from betabern.incidence.spectrum import Spectrum, count_classes
from betabern.incidence.store import Store
from betabern.incidence.values import bad_value, is_abundance


def from_lazy(
    frame: Query,
    key: list[str],
    feature: str,
    value: str | None,
    units: Sequence[Hashable] | None,
    n_units: int | None,
) -> tuple[LazyStore, bool]:
    """The store for a lazy long table, and whether its units are dates."""
    engine = engine_of(frame)
    unit_columns = [f"unit{at}" for at in range(len(key))]
    names = dict(zip([*unit_columns, "feature"], [*key, feature], strict=True))
    columns = [nw.col(theirs).alias(ours) for ours, theirs in names.items()]
    if value is not None:
        columns.append(_abundance(frame, value))
    rows = engine.number_rows(frame.select(columns))
    seen, in_turn = _checked_units(engine, rows, names)
    order = arrange(seen.to_polars().get_columns(), units, n_units)
    keys = np.full(len(order.labels), -1)
    keys[order.positions] = np.arange(len(seen))
    source, has_order = Source(engine, rows, seen), in_turn or not order.by_appearance
    return LazyStore(source, keys, order.labels, whole=True, has_order=has_order), order.dated


@dataclass(frozen=True)
class Source:
    """A checked long table.

    Attributes:
        engine: What runs its queries.
        rows: The columns of the units' key, `feature`, `row` and perhaps `value`.
        units: Each key that has a row, collected.
    """

    engine: Engine
    rows: Query
    units: Frame

    def presences(self) -> Query:
        """Each (unit, feature) once. A grouped n_unique would be wrong on Dask."""
        rows = self.rows
        if "value" in rows.collect_schema():
            rows = rows.filter(nw.col("value") > 0)
        return rows.select(*self.units.columns, "feature").unique()

    def run(self, query: Query) -> pl.DataFrame:
        """The result of a query."""
        return self.engine.collect(query).to_polars()


class LazyStore(Store):
    """Some or all units of a source. Each summary is one query.

    Args:
        source: The table.
        keys: For each unit in order, its row in `source.units`, or −1 if it has none.
        labels: The label of each unit.
        whole: Whether every unit of the source is here once.
        has_order: Whether their order is their own.
    """

    has_units = True

    def __init__(
        self, source: Source, keys: Ints, labels: Any, whole: bool = False, has_order: bool = True
    ) -> None:
        self.has_order = has_order
        self._source, self._keys, self._labels = source, keys, labels
        self._counts = _count(source.presences() if whole else self._placed)
        rows = source.run(self._counts.group_by("times").agg(features=nw.len())).sort("times")
        super().__init__(Spectrum(len(keys), _ints(rows["times"]), _ints(rows["features"])))

    def unit_labels(self) -> Any:
        return self._labels

    def feature_labels(self) -> Any:
        return self._features["feature"]

    def counts(self) -> Ints:
        return _ints(self._features["times"])

    def matrix(self) -> csr_array:
        return self._matrix

    def by_count(self) -> csr_array:
        edges = count_classes(len(self._keys))
        reached = [(nw.col("times") >= int(edge)).cast(nw.Int64) for edge in edges]
        classes = self._counts.select("feature", level=nw.sum_horizontal(reached))
        cells = self._tally(self._placed.join(classes, on="feature"), "level")
        self._require_total(cells["n"].sum(), self.spectrum.n_presences)
        return self._grid(cells, _ints(cells["level"]) - 1, len(edges))

    def by_rank(self) -> csr_array:
        edges = count_classes(len(self._keys))
        ranked = self._source.engine.rank(self._placed)
        cells = self._tally(ranked.filter(nw.col("times").is_in(edges.tolist())), "times")
        self._require_total(cells.filter(times=1)["n"].sum(), self.spectrum.n_features)
        return self._grid(cells, np.searchsorted(edges, _ints(cells["times"])), len(edges))

    def take(self, positions: Ints) -> LazyStore:
        return LazyStore(self._source, self._keys[positions], pick(self._labels, positions))

    @cached_property
    def _placed(self) -> Query:
        """The presences of these units, as `position` and `feature`."""
        source, positions = self._source, np.flatnonzero(self._keys >= 0)
        column = nw.new_series("position", positions, backend=source.units.implementation)
        places = source.units[self._keys[positions]].with_columns(column)
        sent = source.engine.send(places, source.rows)
        return source.presences().join(sent, on=source.units.columns).select("position", "feature")

    @cached_property
    def _features(self) -> pl.DataFrame:
        """Each feature and its count, by first appearance."""
        firsts = self._source.rows.group_by("feature").agg(nw.col("row").min())
        return self._source.run(self._counts.join(firsts, on="feature")).sort("row")

    @cached_property
    def _matrix(self) -> csr_array:
        columns = self._features.select("feature").with_row_index("column")
        pairs = self._source.run(self._placed).join(columns, on="feature")
        self._require_total(len(pairs), self.spectrum.n_presences)
        shape = len(self._keys), len(columns)
        return matrix_of(_ints(pairs["position"]), _ints(pairs["column"]), shape).tocsr()

    def _tally(self, presences: Query, column: str) -> pl.DataFrame:
        return self._source.run(presences.group_by("position", column).agg(n=nw.len()))

    def _grid(self, cells: pl.DataFrame, classes: Ints, n_classes: int) -> csr_array:
        entries = (cells["n"].cast(pl.Int32).to_numpy(), (_ints(cells["position"]), classes))
        return csr_array(entries, (len(self._keys), n_classes))

    @staticmethod
    def _require_total(found: Any, expected: int) -> None:
        if found != expected:
            raise InputError(
                "The lazy frame gave different rows when it was run again, but it must give the "
                "same each time. Cache or collect it first."
            )


def _count(presences: Query) -> Query:
    return presences.group_by("feature").agg(times=nw.len())


def _ints(column: pl.Series) -> Ints:
    return column.cast(pl.Int64).to_numpy()


def _abundance(frame: Query, name: str) -> nw.Expr:
    dtype = frame.collect_schema()[name]
    if not (dtype.is_numeric() or dtype == nw.Boolean):
        raise InputError(f"The column {name!r} holds {dtype}, but it must be numeric. Cast it.")
    return nw.col(name).cast(nw.Float64).alias("value")


def _checked_units(engine: Engine, rows: Query, names: dict[str, str]) -> tuple[Frame, bool]:
    """The keys of the units by first appearance, and whether the rows take the units in turn.

    The same pass looks for bad rows.
    """
    schema, key = rows.collect_schema(), list(names)[:-1]
    faults = {}
    for name in names:
        missing = nw.col(name).is_null()
        faults[name] = missing | nw.col(name).is_nan() if schema[name].is_float() else missing
    if "value" in schema:
        faults["value"] = nw.col("value").is_null() | ~is_abundance(nw.col("value"))
    flags = {f"bad_{name}": fault.cast(nw.Int8) for name, fault in faults.items()}
    row, groups = nw.col("row"), rows.with_columns(**flags).group_by(key)
    query = groups.agg(row.min(), nw.col(*flags).max(), last=row.max(), size=nw.len())
    seen = engine.collect(query).sort("row")
    for ours, theirs in names.items():
        if seen[f"bad_{ours}"].sum():
            raise missing_label(theirs)
    if "value" in faults and seen["bad_value"].sum():
        bad = engine.collect(rows.filter(faults["value"]).top_k(1, by="row", reverse=True))
        *unit, feature, value = bad.to_polars().select(*names, "value").row(0)
        raise bad_value(value, unit[0] if len(unit) == 1 else tuple(unit), feature)
    first, last, size = (seen[name].to_numpy() for name in ("row", "last", "size"))
    is_melted = bool((np.diff(first) == 1).all())
    return seen.select(key), is_melted or 2 * int(np.sum(last - first < size)) > len(seen)
