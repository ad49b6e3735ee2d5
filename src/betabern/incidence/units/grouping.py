"""Groups of units, or of rows, from a column that names them."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from betabern.common.checks import Ints
from betabern.common.errors import InputError
from betabern.incidence.coding import Coded, number
from betabern.incidence.labels import listed
from betabern.incidence.units.metadata import find_column, shown

_CASE_MATTERS = re.compile(r"(?:[\W\d_]*[^\W\d_]){0,2}[\W\d_]*|(?:(\w)\1)+")
"""Codes of one or two letters, and genotypes such as AaBb."""


def groups_of(table: pl.DataFrame, name: str) -> tuple[dict[Any, Ints], tuple[str, ...]]:
    """The positions of the units that have each value of a column, and notes on its spelling."""
    column = find_column(table, name)
    if column is None:
        raise InputError(
            f"The units have no column {name!r} with one value each; they have "
            f"{shown(table.columns)}. Join a sample sheet with --metadata. If the column differs "
            "within a unit, make it part of --unit, or split the rows first."
        )
    values = table[column]
    values = values.fill_nan(None) if values.dtype.is_float() else values
    if values.has_nulls():
        unit = table.to_series().filter(values.is_null())[0]
        subject = "An empty unit from --n-units" if unit is None else f"The unit {unit!r}"
        raise InputError(f"{subject} has a blank in {column!r}. Name a group for every unit.")
    groups, notes = merge_spellings(number(values))
    return dict(zip(groups.values, members(groups.codes, len(groups.values)), strict=True)), notes


def merge_spellings(groups: Coded) -> tuple[Coded, tuple[str, ...]]:
    """The groups with "Peat" and "peat " as one, under the first spelling, and a note if so."""
    names, firsts = listed(groups.values), dict[Any, Any]()
    chosen = [firsts.setdefault(_folded(name), name) for name in names]
    if len(firsts) == len(names):
        return groups, ()
    position = {name: at for at, name in enumerate(firsts.values())}
    codes = np.array([position[name] for name in chosen])[groups.codes]
    other, first = next(pair for pair in zip(names, chosen, strict=True) if pair[0] != pair[1])
    note = f"Spellings such as {first!r} and {other!r} were taken for one group."
    return replace(groups, codes=codes, values=list(position)), (note,)


def members(codes: Any, count: int) -> list[Ints]:
    """For each code below `count`, the positions that have it."""
    ends = np.bincount(codes, minlength=count).cumsum()
    return np.split(np.argsort(codes, kind="stable"), ends)[:-1]


def _folded(name: Any) -> Any:
    if not isinstance(name, str):
        return name
    name = unicodedata.normalize("NFKC", name).strip().removesuffix(".")
    return name if _CASE_MATTERS.fullmatch(name.casefold()) else name.casefold()
