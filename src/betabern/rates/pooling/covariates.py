"""Users' covariates as the design matrix of a prior's mean."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from betabern.common.checks import Floats, as_floats, require
from betabern.common.errors import InputError

Columns = dict[str, Floats]


def as_columns(covariates: Any) -> Columns:
    """Named columns from a data frame, a mapping, one array, or rows × covariates."""
    if covariates is None:
        return {}
    if hasattr(covariates, "columns") or isinstance(covariates, dict):
        names = getattr(covariates, "column_names", None) or getattr(
            covariates, "columns", covariates
        )
        return {str(name): _column(covariates[name], f"Covariate {name!r}") for name in names}
    values = as_floats(covariates, "covariates")
    if values.ndim < 2:
        return {str(getattr(covariates, "name", "") or "x"): _column(values, "covariates")}
    return {f"x{index}": _column(column, "covariates") for index, column in enumerate(values.T)}


def _column(values: Any, name: str) -> Floats:
    return np.array(as_floats(values, name), ndmin=1)


def check_columns(columns: Columns, needed: NDArray[np.bool_]) -> None:
    """Each covariate must have a value a row, which is finite where it is `needed`."""
    if "intercept" in columns and np.ptp(columns["intercept"]):
        raise InputError("A covariate is called 'intercept', as the constant term is. Rename it.")
    for name, column in columns.items():
        if column.shape != needed.shape:
            raise InputError(
                f"Covariate {name!r} has the shape {column.shape}, but it must hold one number "
                f"for each of the {len(needed):,} rows."
            )
        require(np.isfinite(column) | ~needed, column, name, "a finite number, as a covariate")


@dataclass(frozen=True)
class Design:
    """The covariates that a fit uses, each centred and divided by its range.

    One that is constant, or that the earlier ones determine, tells nothing and is left out.
    """

    names: list[str]
    centres: Floats
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, columns: Columns, used: Any) -> Design:
        """From the rows that `used` picks."""
        varying = {name: own for name, x in columns.items() if np.ptp(own := x[used]) > 0}
        names, kept = list(varying), list[int]()
        correlations = np.atleast_2d(np.corrcoef(list(varying.values()))) if names else np.eye(0)
        for index in range(len(names)):
            with_it = [*kept, index]
            if np.linalg.eigvalsh(correlations[np.ix_(with_it, with_it)])[0] > 1e-10:
                kept = with_it
        chosen = [names[index] for index in kept]
        summaries = ([f(varying[name]) for name in chosen] for f in (np.mean, np.min, np.max))
        return cls(chosen, *map(np.array, summaries))

    @property
    def ranges(self) -> Floats:
        """What each covariate is divided by."""
        return self.highs - self.lows

    def matrix(self, columns: Columns) -> Floats:
        """Rows × coefficients, the first for the mean; 1 × 1 if all rows are alike.

        NaN stands for the average and an infinity for the extreme, as in the log of no trials.
        """
        if not self.names:
            return np.ones((1, 1))
        matrix = np.ones((len(columns[self.names[0]]), 1 + len(self.names)), order="F")
        for i, name in enumerate(self.names):
            centre, low, high = self.centres[i], self.lows[i], self.highs[i]
            filled = np.nan_to_num(columns[name], nan=centre, neginf=low, posinf=high)
            matrix[:, 1 + i] = (filled - centre) / (high - low)
        return matrix
