"""Where an experiment's export names its arms: in a column, or in the headings."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from betabern.readers.guess.trial_columns import USUAL, is_binary, is_dated, unsure
from betabern.readers.table.cells import Cells
from betabern.readers.table.lexicon import Labels
from betabern.readers.table.spelling import squeezed, words

_HEADINGS = (
    {"arm", "variant", "variante", "variation", "treatment"},
    {"treatment", "bucket", "version", "condition", "assignment", "group", "gruppe", "groupe"}
    | {"grupo", "treated", "exposed", "control", "holdout"},
)
"""The words that head a column of arms, the surer ones first."""

_QUALIFIERS = {"a", "b", "ab", "test", "experiment", "exp", "study", "trial", "name", "id", "key"}
_QUALIFIERS |= {"is", "in", "assigned"}
_SEGMENTS = re.compile("country|region|device|browser|platform|source|channel|segment|gender|sex")
_CONTROL = re.compile(
    r"\b([ck]ontr[oô]l+[eo]?|ctrl|baseline|original|default|current|placebo|holdout|old|off)\b"
)
_FEW_ARMS = 10


def is_control(name: str) -> bool:
    """Whether an arm is named like the one that the others are measured from."""
    return bool(_CONTROL.search(" ".join(words(name))))


def arm_column(cells: Cells, taken: Sequence[str | None]) -> str:
    """The column of arms: by its heading, by its labels, or as the only one with a few values."""
    free = [column for column in cells.columns if column not in taken]
    sizes = {column: len(cells.labels(column).values) for column in free}
    # "Test group" names arms, but "age group" and "app version" do not.
    cores = {column: set(words(column)) - _QUALIFIERS for column in free if sizes[column] > 1}
    few = [c for c in cores if sizes[c] <= _FEW_ARMS and not is_dated(cells, c)]
    flags = [column for column in few if is_binary(cells, column)]
    texts = [c for c in free if not (cells.is_numeric(c) or is_dated(cells, c) or c in flags)]
    texts = [column for column in texts if not _SEGMENTS.search(squeezed(column))]
    if len(texts) > 1:
        texts = [column for column in texts if column in few]
    for found in (
        *([c for c, core in cores.items() if core and core <= usual] for usual in _HEADINGS),
        [c for c in few if any(map(is_control, cells.labels(c).values.drop_nulls()))],
        [column for column in few if squeezed(column) in ("test", "abtest", "experiment")],
        texts if len(flags) < 2 else [],  # a flag that is not the outcome may be the arm
    ):
        if found:
            break
    if len(found) > 1:  # such as variant_id beside variant_name
        n_pairs = len(Labels.joint([cells.labels(column) for column in found]).values)
        if all(sizes[column] == n_pairs for column in found):
            found = [min(found, key=cells.is_numeric)]
    if len(found) != 1:
        raise unsure(cells, "which column holds the arms", "--arm COLUMN")
    return found[0]


def stacked_arms(cells: Cells) -> Cells:
    """With headings such as "control visitors" and "B orders", a row for each arm of each row.

    The result has a column "arm". Any other table is returned as it is.
    """
    usual = {word for names in USUAL.values() for word in names if len(word) > 2} - {"total"}
    arms: dict[str, dict[str, str]] = {}
    for column in filter(cells.is_numeric, cells.columns):
        parts = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", column))
        counts = [part for part in parts if part.casefold() in usual]
        counts = counts or [part for part in parts if part.casefold() in ("n", "total")]
        if len(counts) == 1 and (arm := " ".join(part for part in parts if part != counts[0])):
            arms.setdefault(arm, {})[counts[0].casefold()] = column
    arms = {arm: own for arm, own in arms.items() if len(own) > 1}
    counts = list(next(iter(arms.values()), ()))
    is_alike = all(set(own) == set(counts) for own in arms.values())
    if len(arms) < 2 or not is_alike or any(map(cells.find, _HEADINGS[0])):
        return cells
    shared = [c for c in cells.columns if not any(c in own.values() for own in arms.values())]
    columns = {column: np.tile(cells[column], len(arms)) for column in shared}
    columns["arm"] = len(cells.texts) + np.arange(len(arms)).repeat(len(cells))
    columns |= {name: np.hstack([cells[own[name]] for own in arms.values()]) for name in counts}
    return replace(
        cells,
        headings={column: column for column in columns},
        codes=np.array(list(columns.values())),
        texts=pl.concat([cells.texts, pl.Series(list(arms))]),
        place=lambda row: cells.place(row % len(cells)),
        notes=(*cells.notes, "Each arm has columns of its own, which were stacked."),
    )
