"""Users' covariates, numbers or categories, as the design matrix of a prior's mean."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from betabern.common.checks import Floats, Ints, as_floats, require
from betabern.common.errors import InputError

MOST_LEVELS = 100


@dataclass(frozen=True)
class Category:
    """A covariate of labels: its levels in order, and each row's position there, or −1 for none."""

    levels: list[str]
    codes: Ints

    @classmethod
    def of(cls, values: Any, order: Iterable[Any] | None = None) -> Category:
        """Without an `order`, the levels are sorted: numbers by size, and then text."""
        listing = getattr(values, "to_pylist", None) or getattr(values, "to_list", None)
        index: dict[Any, int] = {}
        each = listing() if listing else np.asarray(values, dtype=object).ravel()
        codes = np.fromiter((index.setdefault(value, len(index)) for value in each), np.int64)
        texts = [None if is_missing(value) else _text(value) for value in index]
        found = {text for text in texts if text is not None}
        levels = sorted(found, key=_sort_key) if order is None else list(map(_text, order))
        places = {level: place for place, level in enumerate(levels)}
        positions = [-1 if text is None else places[text] for text in texts]
        return cls(levels, np.array(positions, np.int64)[codes])

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the rows."""
        return self.codes.shape

    def __getitem__(self, rows: Any) -> Category:
        return Category(self.levels, self.codes[rows])


Columns = dict[str, Floats | Category]


def is_missing(label: object) -> bool:
    """Whether this is the missing value of Python, NumPy or pandas."""
    return not isinstance(label, str) and str(label) in ("None", "nan", "NaT", "<NA>")


def as_columns(covariates: Any) -> Columns:
    """Named columns from a data frame, a mapping, one array, or rows × covariates."""
    if covariates is None:
        return {}
    if hasattr(covariates, "columns") or isinstance(covariates, dict):
        names = getattr(covariates, "column_names", None) or getattr(
            covariates, "columns", covariates
        )
        return {str(name): _column(covariates[name], str(name)) for name in names}
    is_array = hasattr(covariates, "shape")
    if len(covariates.shape if is_array else np.asarray(covariates, dtype=object).shape) < 2:
        name = str(getattr(covariates, "name", "") or "x")
        return {name: _column(covariates, name)}
    values = np.asanyarray(covariates, dtype=None if is_array else object)
    return {f"x{index}": _column(column, f"x{index}") for index, column in enumerate(values.T)}


def _column(values: Any, name: str) -> Floats | Category:
    if isinstance(values, Category):
        return values
    dtype: Any = getattr(values, "dtype", getattr(values, "type", None))
    if str(dtype).startswith(("category", "Enum")):
        return Category.of(values, dtype.categories)
    if str(dtype).startswith(("Categorical", "dictionary")):
        return Category.of(values)
    try:
        return np.array(as_floats(values, f"Covariate {name!r}"), ndmin=1)
    except InputError:
        if not any(isinstance(value, str) for value in np.asarray(values, dtype=object).ravel()):
            raise
    category = Category.of(values)
    texts = [level for level in category.levels if _sort_key(level)[0]]
    if 2 * len(texts) < len(category.levels):
        raise InputError(
            f"Covariate {name!r} holds numbers and also {(texts or [''])[0]!r}. Correct that, "
            "or give the column a categorical type."
        )
    return category


def _text(level: Any) -> str:
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


def _sort_key(level: str) -> tuple[bool, float, str, str]:
    try:
        return False, float(level), "", level
    except ValueError:
        return True, 0.0, level.casefold(), level


def check_columns(columns: Columns, needed: NDArray[np.bool_]) -> None:
    """Each covariate must have a value a row, which is finite where it is `needed`."""
    for name, column in columns.items():
        if column.shape != needed.shape:
            raise InputError(
                f"Covariate {name!r} has the shape {column.shape}, but it must hold one value "
                f"for each of the {len(needed):,} rows."
            )
        if not isinstance(column, Category):
            require(np.isfinite(column) | ~needed, column, name, "a finite number, as a covariate")
            if name == "intercept" and np.ptp(column):
                raise InputError(
                    "A covariate is called 'intercept', as the constant term is. Rename it."
                )
        elif (is_lacking := (column.codes < 0) & needed).any():
            raise InputError(f"{name}[{np.argmax(is_lacking)}] is missing, but it is a covariate.")


@dataclass(frozen=True)
class Design:
    """The terms that a fit uses.

    A number is centred and divided by its range. A category gives a 0-or-1 term for each level
    but its first. A term that is constant, or that the earlier ones determine, is left out.

    Attributes:
        terms: The covariate of each term, and its level if that is a category.
        levels: Those that the rows have, of each category.
        centres: What is taken from each term.
        lows: Its least value.
        highs: Its greatest.
    """

    terms: list[tuple[str, str | None]]
    levels: dict[str, list[str]]
    centres: Floats
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, columns: Columns, used: Any) -> Design:
        """From the rows that `used` picks."""
        if not columns:
            return _PLAIN
        values: dict[tuple[str, str | None], Any] = {}
        levels = {}
        for name, column in columns.items():
            own = column[used]
            if isinstance(own, Category):
                codes = np.unique(own.codes)
                if len(codes) > MOST_LEVELS:
                    raise InputError(
                        f"Covariate {name!r} has {len(codes):,} levels, but a category may have "
                        f"at most {MOST_LEVELS}. Merge some, or fit a prior for each as a group."
                    )
                levels[name] = [own.levels[code] for code in codes]
                values |= {(name, own.levels[code]): own.codes == code for code in codes[1:]}
            elif np.ptp(own) > 0:
                values[name, None] = own
        terms, kept = list(values), list[int]()
        correlations = np.corrcoef(list(values.values())) if len(terms) > 1 else np.ones((1, 1))
        for index in range(len(terms)):
            with_it = [*kept, index]
            if not kept or np.linalg.eigvalsh(correlations[np.ix_(with_it, with_it)])[0] > 1e-10:
                kept = with_it
        terms = [terms[index] for index in kept]
        summaries = [
            (x.mean(), x.min(), x.max()) if (x := values[term]).dtype != bool else (0, 0, 1)
            for term in terms
        ]
        return cls(terms, levels, *np.array(summaries, dtype=float).reshape(-1, 3).T)

    @property
    def names(self) -> list[str]:
        """What each term is called."""
        return [name if level is None else f"{name}: {level}" for name, level in self.terms]

    @property
    def ranges(self) -> Floats:
        """What each term is divided by."""
        return self.highs - self.lows

    def matrix(self, columns: Columns) -> Floats | None:
        """Rows × coefficients, the first for the mean; None if there are no terms.

        NaN stands for the average and an infinity for the extreme, as in the log of no trials. A
        level that no row with trials has stands for the first.
        """
        if not self.terms:
            return None
        matrix = np.ones((columns[self.terms[0][0]].shape[0], 1 + len(self.terms)))
        for i, (name, level) in enumerate(self.terms):
            column = columns[name]
            if isinstance(column, Category):
                is_known = level in column.levels
                matrix[:, 1 + i] = is_known and column.codes == column.levels.index(str(level))
                continue
            centre, low, high = self.centres[i], self.lows[i], self.highs[i]
            filled = np.nan_to_num(column, nan=centre, neginf=low, posinf=high)
            matrix[:, 1 + i] = (filled - centre) / (high - low)
        return matrix

    def new_matrix(self, covariates: Any) -> Floats | None:
        """`matrix` for the covariates of new rows, as a user gives them."""
        needed = list(dict.fromkeys(name for name, _ in self.terms))
        columns = as_columns(covariates)
        if len(columns) == len(needed) == 1:
            columns = dict(zip(needed, columns.values(), strict=True))
        for name in needed:
            if name not in columns:
                raise InputError(f"The prior depends on {name!r}. Give it in covariates.")
            column = columns[name]
            if name in self.levels:
                column = column if isinstance(column, Category) else Category.of(column)
                given = [column.levels[code] for code in np.unique(column.codes) if code >= 0]
                if unknown := [level for level in given if level not in self.levels[name]]:
                    raise InputError(f"No row of the fit has the level {unknown[0]!r} of {name!r}.")
            elif isinstance(column, Category):
                raise InputError(f"Covariate {name!r} must be numeric, as it was in the fit.")
            columns[name] = column
        if needed:
            check_columns(columns, np.ones(columns[needed[0]].shape[0], dtype=bool))
        return self.matrix(columns)


_PLAIN = Design([], {}, *np.empty((3, 0)))
