"""The few steps of a lazy query that narwhals cannot take in the same way on every engine."""

from __future__ import annotations

import json
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from betabern.common.errors import InputError

Query = nw.LazyFrame[Any]
Frame = nw.DataFrame[Any]


class Engine:
    """Polars, and the steps that the other engines share with it."""

    def collect(self, query: Query) -> Frame:
        """Run a query."""
        return query.collect(engine="streaming")

    def plain(self, query: Query) -> Query:
        """The query with columns of types that can be joined."""
        return query

    def labels(self, table: Frame, column: str) -> Any:
        """A column of a collected table, as the same rows in memory would give it."""
        return table.select(column).to_polars().to_series()

    def number_rows(self, query: Query) -> Query:
        """Add `row`, which rises along the rows as they are stored."""
        frame = query.to_native()
        try:
            frame.select(pl.len()).collect(engine="streaming")  # quick, and it overflows at once
        except pl.exceptions.ComputeError as error:
            if "maximum length" not in str(error):
                raise
            raise InputError(
                f"The lazy frame has more than {2**32 - 1:,} rows, which this build of Polars "
                "cannot count. Install polars[rt64], or give the rows through DuckDB."
            ) from None
        return nw.from_native(frame.with_row_index("row"))

    def send(self, table: Frame, query: Query) -> Query:
        """A small collected table, where it can be joined to `query`."""
        return table.lazy()

    def rank(self, query: Query) -> Query:
        """Add `times`: how many units have shown the `feature`, up to this `position`."""
        return query.with_columns(times=nw.col("position").rank("ordinal").over("feature"))


class DuckDB(Engine):
    def collect(self, query: Query) -> Frame:
        return query.collect()

    def number_rows(self, query: Query) -> Query:
        return nw.from_native(query.to_native().select('*, row_number() over () as "row"'))

    def send(self, table: Frame, query: Query) -> Query:
        from duckdb import CatalogException

        # Only relations of one connection can be joined, and a relation reaches its connection
        # only through `query`. DuckDB finds the table by the name of this variable.
        betabern_units = table.to_arrow()  # noqa: F841
        relation = query.to_native()
        try:
            sent = relation.query("betabern_rows", "from betabern_units")
        except CatalogException:  # the connection may not read Python's variables
            types = dict(zip(relation.columns, map(str, relation.types), strict=True))
            sent = relation.query("betabern_rows", _as_sql(table.to_polars(), types))
        finally:
            relation.query("betabern_rows", "drop view betabern_rows")
        return nw.from_native(sent)


class Spark(Engine):
    def collect(self, query: Query) -> Frame:
        # Spark shows times on its configured clock, but hands them over in UTC.
        schema = query.collect_schema()
        zones = {name: t.time_zone for name, t in schema.items() if isinstance(t, nw.Datetime)}
        local = [nw.col(name).dt.convert_time_zone(zone) for name, zone in zones.items() if zone]
        return query.collect().with_columns(local) if local else query.collect()

    def number_rows(self, query: Query) -> Query:
        from pyspark.sql.functions import monotonically_increasing_id

        return nw.from_native(query.to_native().withColumn("row", monotonically_increasing_id()))

    def send(self, table: Frame, query: Query) -> Query:
        return nw.from_native(query.to_native().sparkSession.createDataFrame(table.to_arrow()))


class Dask(Engine):
    def collect(self, query: Query) -> Frame:
        return query.collect()

    def plain(self, query: Query) -> Query:
        # Each partition may have categories of its own, which a join would confuse.
        frame = query.to_native()
        kinds = {n: t.categories.dtype for n, t in frame.dtypes.items() if t.name == "category"}
        kinds |= {name: "string" for name, kind in kinds.items() if kind in ("str", "O")}
        return nw.from_native(frame.astype(kinds))

    def labels(self, table: Frame, column: str) -> Any:
        return table.to_native()[column]  # Polars has no type for a pandas period

    def number_rows(self, query: Query) -> Query:
        return nw.from_native(query.to_native().map_partitions(_number_partition))

    def send(self, table: Frame, query: Query) -> Query:
        from dask.dataframe import from_pandas

        rows = table.to_native().reset_index(drop=True)
        return nw.from_native(from_pandas(rows, npartitions=1))

    def rank(self, query: Query) -> Query:
        return nw.from_native(query.to_native().shuffle("feature").map_partitions(_rank_partition))


def engine_of(query: Query) -> Engine:
    """The engine that runs a query."""
    engines = {
        nw.Implementation.POLARS: Engine,
        nw.Implementation.DUCKDB: DuckDB,
        nw.Implementation.PYSPARK: Spark,
        nw.Implementation.PYSPARK_CONNECT: Spark,
        nw.Implementation.DASK: Dask,
    }
    if query.implementation not in engines:
        raise InputError(
            f"Got a lazy frame of {query.implementation}, but only those of Polars, DuckDB, Dask "
            "and PySpark can be counted in place. Collect it first."
        )
    return engines[query.implementation]()


def _as_sql(table: pl.DataFrame, types: dict[str, str]) -> str:
    """A DuckDB query that spells out a table. A column with no type in `types` is of integers."""
    columns = []
    for column in table:
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
            raise InputError(
                f"Labels of the type {column.dtype} need a DuckDB connection with external "
                "access. Cast them to text."
            )
        literal = json.dumps(column.cast(pl.String).to_list()).replace("'", "''")
        texts = f"""from_json('{literal}', '["VARCHAR"]')"""
        columns.append(f'unnest({texts})::{types.get(column.name, "BIGINT")} as "{column.name}"')
    return f"select {', '.join(columns)}"


def _number_partition(rows: Any, partition_info: dict[str, int] | None = None) -> Any:
    start = partition_info["number"] << 36 if partition_info else 0
    return rows.reset_index(drop=True).assign(row=start + np.arange(len(rows)))


def _rank_partition(rows: Any) -> Any:
    rows = rows.sort_values("position", ignore_index=True)
    return rows.assign(times=rows.groupby("feature").cumcount() + 1)
