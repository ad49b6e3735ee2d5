"""Presences that stay in a query engine. It does the counting, and only summaries come back."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from scipy.sparse import csr_array

from betabern.common.checks import Ints
from betabern.common.errors import InputError
from betabern.incidence.builder import Builder, coded_columns
from betabern.incidence.coding import Coded, encode, missing_label
from betabern.incidence.data import Incidence
from betabern.incidence.engines import Engine, Frame, Query, engine_of
from betabern.incidence.labels import pick
from betabern.incidence.options import UnitOptions
from betabern.incidence.sparse import matrix_of, merging
from betabern.incidence.spectrum import Spectrum, count_classes
from betabern.incidence.store import Store
from betabern.incidence.units.order import Appearances
from betabern.incidence.values import bad_value, is_abundance


def from_lazy(
    frame: Query,
    key: list[str],
    feature: str,
    value: str | None,
    units: Sequence[Hashable] | None,
    options: UnitOptions,
) -> Incidence:
    """`Incidence.from_pairs` for a lazy long table."""
    engine = engine_of(frame)
    unit_columns = [f"unit{at}" for at in range(len(key))]
    names = dict(zip([*unit_columns, "feature"], [*key, feature], strict=True))
    columns = [nw.col(theirs).alias(ours) for ours, theirs in names.items()]
    if value is not None:
        columns.append(_abundance(frame, value))
    schema = frame.collect_schema()
    for at, name in enumerate(key):
        if options.period and schema[name] == nw.Datetime:  # a log's stamps may all differ
            columns[at] = nw.col(name).dt.truncate("1m").alias(unit_columns[at])
    rows = engine.number_rows(engine.plain(frame.select(columns)))
    seen, appearances = _checked_units(engine, rows, names)
    labels = [
        replace(encode(engine.labels(seen, ours), name), where=_in_column(name))
        for ours, name in zip(unit_columns, key, strict=True)
    ]
    source = Source(engine, rows, seen)
    others = [name for name in schema if name not in (*key, feature, value)]
    table = frame.select(*columns[: len(key)], **{f"c{at}": name for at, name in enumerate(others)})
    covariates = partial(_covariates, source, table, others) if others else None
    builder = Builder.of_pairs(labels, options, units, appearances.sizes)
    store = LazyStore(source, merging(np.arange(len(seen)), len(seen)), range(len(seen)))
    data = builder.build_from(store, str(feature), covariates, appearances=appearances)
    _ = data.spectrum  # counted now, so that later queries can be checked against it
    return data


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

    @property
    def has_values(self) -> bool:
        """Whether the rows have abundances."""
        return "value" in self.rows.collect_schema()

    @property
    def present(self) -> Query:
        """The rows that are presences."""
        return self.rows.filter(nw.col("value") > 0) if self.has_values else self.rows

    def placed(self, query: Query, keys: Ints, positions: Ints) -> Query:
        """The rows of a query that have these keys, each with its `position`."""
        column = nw.new_series("position", positions, backend=self.units.implementation)
        sent = self.engine.send(self.units[keys].with_columns(column), self.rows)
        return query.join(sent, on=self.units.columns)

    def run(self, query: Query) -> pl.DataFrame:
        """The result of a query."""
        return self.engine.collect(query).to_polars()


class LazyStore(Store):
    """Some or all units of a source. Each summary is one query, run when it is first asked for.

    Args:
        source: The table.
        keys: Units × rows of `source.units`, true for the keys that make each unit.
        labels: The label of each unit.
        has_order: Whether their order is their own.
    """

    has_units = True

    def __init__(
        self, source: Source, keys: csr_array, labels: Any, has_order: bool = True
    ) -> None:
        self._source, self._keys, self._labels, self.has_order = source, keys, labels, has_order

    @cached_property
    def spectrum(self) -> Spectrum:  # type: ignore[override]
        """How many features were seen r times."""
        rows = self._source.run(self._counts.group_by("times").agg(features=nw.len())).sort("times")
        return Spectrum(len(self._labels), _ints(rows["times"]), _ints(rows["features"]))

    def unit_labels(self) -> Any:
        return self._labels

    def feature_labels(self) -> Any:
        return self._source.engine.labels(self._collected_features, "feature")

    def counts(self) -> Ints:
        return _ints(self._features["times"])

    def matrix(self) -> csr_array:
        return self._matrix

    def values(self) -> csr_array | None:
        if not self._source.has_values:
            return None
        sums = self._rows.group_by("position", "feature").agg(nw.col("value").sum())
        return self._collected(sums).astype(np.float64)

    def by_count(self) -> csr_array:
        edges = count_classes(len(self._labels))
        reached = [(nw.col("times") >= int(edge)).cast(nw.Int64) for edge in edges]
        classes = self._counts.select("feature", level=nw.sum_horizontal(reached))
        cells = self._tally(self._placed.join(classes, on="feature"), "level")
        self._require_total(cells["n"].sum(), self.spectrum.n_presences)
        return self._grid(cells, _ints(cells["level"]) - 1, len(edges))

    def tally(self, classes: Ints, n_classes: int) -> csr_array:
        source = self._source
        features = self._collected_features.select("feature")
        column = nw.new_series("level", classes.astype(np.int64), backend=features.implementation)
        sent = source.engine.send(features.with_columns(column), source.rows)
        cells = self._tally(self._placed.join(sent, on="feature"), "level")
        self._require_total(cells["n"].sum(), self.spectrum.n_presences)
        return self._grid(cells, _ints(cells["level"]), n_classes)

    def by_rank(self) -> csr_array:
        edges = count_classes(len(self._labels))
        ranked = self._source.engine.rank(self._placed)
        cells = self._tally(ranked.filter(nw.col("times").is_in(edges.tolist())), "times")
        self._require_total(cells.filter(times=1)["n"].sum(), self.spectrum.n_features)
        return self._grid(cells, np.searchsorted(edges, _ints(cells["times"])), len(edges))

    def take(self, positions: Ints) -> LazyStore:
        labels, has_order = pick(self._labels, positions), self.has_order_at(positions)
        return LazyStore(self._source, self._keys[positions], labels, has_order)

    def merged(self, positions: Any, labels: Any, has_order: bool) -> LazyStore:
        keys = merging(positions, len(labels)) @ self._keys
        return LazyStore(self._source, keys, labels, has_order)

    @cached_property
    def _rows(self) -> Query:
        """The rows of these units that are presences, each with its `position`."""
        positions, keys = (at.astype(np.int64) for at in self._keys.nonzero())
        return self._source.placed(self._source.present, keys, positions)

    @cached_property
    def _placed(self) -> Query:
        """Each (position, feature) once. A grouped n_unique would be wrong on Dask."""
        return self._rows.select("position", "feature").unique()

    @cached_property
    def _counts(self) -> Query:
        """Each feature and its count, as `times`."""
        source, keys = self._source, self._keys
        if (keys.sum(axis=0) == 1).all() and (keys.sum(axis=1) <= 1).all():  # no join is needed
            return _count(source.present.select(*source.units.columns, "feature").unique())
        return _count(self._placed)

    @cached_property
    def _features(self) -> pl.DataFrame:
        return self._collected_features.to_polars()

    @cached_property
    def _collected_features(self) -> Frame:
        """Each feature and its count, by first appearance."""
        firsts = self._source.rows.group_by("feature").agg(nw.col("row").min())
        return self._source.engine.collect(self._counts.join(firsts, on="feature")).sort("row")

    @cached_property
    def _matrix(self) -> csr_array:
        return self._collected(self._placed)

    def _collected(self, presences: Query) -> csr_array:
        columns = self._features.select("feature").with_row_index("column")
        pairs = self._source.run(presences).join(columns, on="feature")
        self._require_total(len(pairs), self.spectrum.n_presences)
        values = pairs["value"].to_numpy() if "value" in pairs.columns else None
        shape = len(self._labels), len(columns)
        return matrix_of(_ints(pairs["position"]), _ints(pairs["column"]), shape, values).tocsr()

    def _tally(self, presences: Query, column: str) -> pl.DataFrame:
        return self._source.run(presences.group_by("position", column).agg(n=nw.len()))

    def _grid(self, cells: pl.DataFrame, classes: Ints, n_classes: int) -> csr_array:
        entries = (cells["n"].cast(pl.Int32).to_numpy(), (_ints(cells["position"]), classes))
        return csr_array(entries, (len(self._labels), n_classes))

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


def _checked_units(engine: Engine, rows: Query, names: dict[str, str]) -> tuple[Frame, Appearances]:
    """The keys of the units by first appearance, and where their rows lie.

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
        raise bad_value(value, unit, feature)
    first, last, size = (seen[name].to_numpy().astype(np.int64) for name in ("row", "last", "size"))
    start = first.min(initial=2**62)
    return seen.select(key), Appearances(first - start, size, int(last.max(initial=start) - start))


def _in_column(name: str) -> Callable[[int], str]:
    return lambda _: f"The column {name!r}"


def _covariates(source: Source, table: Query, names: list[str]) -> dict[str, Coded]:
    """For each key of the source, the value of each column that has only one there."""
    schema, keys = table.collect_schema(), np.arange(len(source.units))
    kept = {f"c{at}": name for at, name in enumerate(names)}
    kept = {ours: name for ours, name in kept.items() if not schema[ours].is_nested()}
    flags = [ours for ours in kept if schema[ours] == nw.Boolean]
    texts = [ours for ours in kept if schema[ours] in (nw.Categorical, nw.Enum)]
    casts = [*(nw.col(c).cast(nw.Int8) for c in flags), *(nw.col(c).cast(nw.String) for c in texts)]
    if not kept:
        return {}
    placed = source.placed(
        source.engine.plain(table.with_columns(casts) if casts else table), keys, keys
    )
    highs = {f"high_{ours}": nw.col(ours).max() for ours in kept}
    ends = source.run(placed.group_by("position").agg(nw.col(*kept).min(), **highs)).sort(
        "position"
    )
    return coded_columns(
        {
            name: ends[ours].cast(pl.Boolean) if ours in flags else ends[ours]
            for ours, name in kept.items()
            if ends[ours].eq_missing(ends[f"high_{ours}"]).all()
        }
    )
