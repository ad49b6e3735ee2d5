"""The rows of a table of counts that only add up other rows, and would count each trial twice."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from betabern.common.checks import Ints
from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.readers.guess import names
from betabern.readers.table.cells import Cells

Mask = NDArray[np.bool_]

_HINT = rf"(?i){names.TOTAL_WORDS}|^(all|overall|mean|average|avg)\W*$"
_SURE = re.compile(r"(?i)(sub[ -]?totals?|zwischensumme|sous-total)\W*$|total ?: ")
_PLAIN = re.compile(r"(?i)(grand )?total\W*$")
_AVERAGE = re.compile(r"(?i)(mean|average|avg)\W*$")


def without_sums(cells: Cells, labels: Sequence[str], counts: Ints) -> tuple[Cells, Ints]:
    """The table and its `counts`, successes and trials × rows, without totals and subtotals.

    Such a row is called a total or lacks a label, and its counts are the sums of those above it,
    below it, in its group or in the whole table. So "Total Recall" stays. As totals may take in
    rows that the table lacks, a plain "Subtotal" goes in any case, and so does a plain "Total"
    with half the trials or more. So does a row of averages.
    """
    keys = np.array([cells[column] for column in labels], np.int64).reshape(len(labels), len(cells))
    is_hinted = cells.texts.str.contains(_HINT).fill_null(False).to_numpy()
    if keys.all() and not is_hinted.any():
        return cells, counts
    is_named, is_sure, is_plain, is_average = (
        _labelled(test, cells, is_hinted, keys)
        for test in (names.may_be_total, _SURE.match, _PLAIN.match, _AVERAGE.match)
    )
    kept = np.arange(len(cells))
    # Each round takes away one level of sums, which brings the next beside its own rows.
    while (found := _sums(is_named[kept], keys[:, kept], counts[:, kept])).any():
        kept = kept[~found]
    kept = kept[~is_sure[kept]]
    kept = kept[~(is_plain[kept] & (2 * counts[1, kept] >= counts[1, kept].sum()))]
    kept = kept[~_averages(is_average[kept], counts[:, kept])]
    if 0 < len(kept) < len(cells):
        dropped = np.delete(np.arange(len(cells)), kept)
        note = f"Left out {counted(len(dropped), 'row')} of totals, from {cells.place(dropped[0])}."
        cells, counts = cells.take(kept, note), counts[:, kept]
    rest = cells.without_totals()
    if len(rest) < len(cells):
        _refuse_hidden_sums(cells, counts)
    return rest, counts[:, : len(rest)]


def _labelled(test: Callable[[str], object], cells: Cells, is_hinted: Mask, keys: Ints) -> Mask:
    """The rows with a label that passes `test`, which is tried on the hinted texts alone."""
    passes = is_hinted.copy()
    passes[is_hinted] = [bool(test(text)) for text in cells.texts.filter(is_hinted)]
    return np.logical_or.reduce(passes[keys], axis=0)


def _averages(suspects: Mask, counts: Ints) -> Mask:
    """The `suspects` whose counts are the rounded means of the other rows."""
    if not suspects.any() or suspects.all():
        return np.zeros_like(suspects)
    means = counts[:, ~suspects].mean(axis=1, keepdims=True)
    return suspects & (np.abs(counts - means) <= 0.5).all(axis=0)


def _sums(is_named: Mask, keys: Ints, counts: Ints) -> Mask:
    found = _adding_up(is_named, keys, counts)
    for is_blank in keys == 0:
        # A blank says less than a name, so every blank of its column must mark a sum.
        if not found.any() and np.array_equal(_adding_up(is_blank, keys, counts), is_blank):
            found = is_blank
    if not found.any() and len(found) > 2:
        is_half = (2 * counts == counts.sum(axis=1, keepdims=True)).all(axis=0)
        found = is_half & (is_named | ((keys == 0).all(axis=0) & bool(len(keys))))
    return found


def _adding_up(suspects: Mask, keys: Ints, counts: Ints) -> Mask:
    """The `suspects` whose counts are the sums of some set of the other rows."""
    found = np.zeros_like(suspects)
    for sets in _groupings(suspects, keys) if suspects.any() else ():
        sums = np.array([np.bincount(sets, each * ~suspects)[sets] for each in counts])
        sizes = np.bincount(sets, ~suspects)[sets]
        agrees = suspects & (sums == counts).all(axis=0) & (sizes > 0)
        if (sizes[agrees] > 1).any():  # two rows can be equal by chance
            found |= agrees
    return found


def _groupings(suspects: Mask, keys: Ints) -> Iterator[Ints]:
    """Ways to put each suspect in a set: with the rows above, those below, all, or its group."""
    passed = suspects.cumsum()
    yield from (passed - suspects, passed, np.zeros_like(passed), *keys)


def _refuse_hidden_sums(cells: Cells, counts: Ints) -> None:
    """A pivot table may name its subtotals like any row. Its last row, the total, shows that."""
    total, others = counts[:, -1], counts[:, :-1].sum(axis=1)
    for times in (2, 3, 4):
        if total.any() and np.array_equal(times * total, others):
            raise InputError(
                f"{cells.place(len(cells) - 1)}: the other rows add up to {times} times this "
                "total, so some of them are subtotals. Delete those rows."
            )
