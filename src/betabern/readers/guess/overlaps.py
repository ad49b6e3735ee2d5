"""Rows of an experiment's export that count the same trials, and so must not be added up."""

import re
from dataclasses import replace

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.common.doubt import DoubtError
from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.incidence.coding import by_first_appearance
from betabern.readers.guess.trial_columns import TrialColumns, is_dated
from betabern.readers.table.amounts import BLANK
from betabern.readers.table.cells import Cells
from betabern.readers.table.lexicon import Labels
from betabern.readers.table.spelling import squeezed, words

_SEPARATE = re.compile(r"(metric|goal|kpi|measure|endpoint|experiment|exp|(ab)?test)(name|id|key)?")
_USER = re.compile(
    r"(user|visitor|customer|client|patient|subject|participant|member|account|person|player|"
    r"device|anonymous|distinct|cookie|u)(pseudo)?(id|uuid|key)?"
)
_WHOLE = r"(?i)^\(?(all|overall|(grand )?total)( \w+)?\)?$"
_RUNNING = {"cumulative", "cumul", "cum", "running"}
_MANY_USERS, _MANY_TRIALS = 50, 100
_LEAST_STEPS = 3


def separate_column(cells: Cells, columns: TrialColumns) -> str | None:
    """A column whose values are different experiments, or different metrics of the same trials.

    It is headed as such, or else each of its values has just the same trials in each arm.
    """
    arms = cells.labels(columns.labels[0])
    for column in cells.columns:
        if column in columns.counts or not _SEPARATE.fullmatch(squeezed(column)):
            continue
        if cells.labels(column).divides(arms):
            return column
    for column in _breakdowns(cells, columns):
        own = cells.labels(column)
        if not is_dated(cells, column) and 1 < len(own.values) <= len(cells) / len(arms.values):
            sizes = _sizes(cells, columns, own)
            # Round or small sizes can be equal by design.
            if (sizes == sizes[0]).all() and ((sizes > _MANY_TRIALS) & (sizes % 10 > 0)).any():
                return column
    return None


def without_wholes(cells: Cells, columns: TrialColumns) -> Cells:
    """Where each arm has rows such as "All visitors" beside their parts, only one of the two.

    The parts are kept if there are segments to compare.
    """
    for column in _breakdowns(cells, columns):
        own = cells.labels(column)
        named = own.values.str.contains(_WHOLE).arg_true()
        if not len(named) or len(own.values) < 2:
            continue
        sizes = _sizes(cells, columns, own)
        sizes[:, cells.labels(columns.labels[0]).values.is_null().to_numpy()] = 0
        whole = max(named, key=lambda at: sizes[at].sum())
        is_told = sizes[whole] > 0
        if is_told.sum() < 2 or (sizes[:, is_told] > sizes[whole, is_told]).any():
            continue
        name, is_whole = own.values[whole], own.codes == whole
        if not columns.by:
            note = f"Used only the rows with {name!r} in {column!r}, which take in the others."
            rows = np.flatnonzero(is_whole & (cells[columns.labels[0]] != 0))
            cells = cells.take(rows, note).select([c for c in cells.columns if c != column])
        elif (sizes.sum(axis=0) > 2 * sizes[whole])[is_told].any() and column == columns.by:
            raise InputError(
                f"{cells.name} has segments in {column!r} that overlap: they add up to more than "
                f"{name!r}. Keep the rows of one breakdown."
            )
        else:
            note = f"Left out the rows with {name!r} in {column!r}, which add up the others."
            cells = cells.take(np.flatnonzero(~is_whole), note)
    return cells


def latest_totals(cells: Cells, columns: TrialColumns, is_cumulative: bool) -> Cells:
    """If the counts are running totals, the latest row of each arm and segment."""
    times = [c for c in cells.columns if c not in columns.counts and is_dated(cells, c)]
    if not (columns.size and times):
        if is_cumulative:
            raise InputError("--cumulative needs columns of dates, successes and trials.")
        return cells
    is_cumulative |= bool(_RUNNING & set(words(columns.successes)))
    # A series is an arm, and whatever else it takes to tell apart the rows of one date.
    keys = [column for column in columns.shown if column not in times]
    others = [column for column in cells.columns if column not in (*columns.counts, *keys)]
    for column in sorted(others, key=cells.is_numeric):
        if cells.labels(column).divides(cells.key([*keys, *times])):
            keys.append(column)
    series = cells.key(keys).codes
    order = np.argsort(series, kind="stable")
    counts = np.array([_amounts(cells, c)[order] for c in (columns.successes, columns.size)])
    is_step = np.diff(series[order]) == 0
    if is_cumulative:
        rising = order[np.lexsort((*counts, series[order]))]
        note = "The counts are running totals, so only each arm's latest were used."
        return cells.take(np.sort(rising[np.append(~is_step, True)]), note)
    steps = np.diff(counts)[:, is_step]
    firsts, lasts = (counts[1, np.r_[ends]].sum() for ends in ((True, ~is_step), (~is_step, True)))
    grows = (steps >= 0).all() and lasts > 1.5 * firsts
    shrinks = (steps <= 0).all() and firsts > 1.5 * lasts  # the latest day comes first
    if (grows or shrinks) and is_step.sum() >= _LEAST_STEPS:
        raise DoubtError(
            f"{cells.name} has counts that never fall from one date to the next, like running "
            "totals. If they are, give --cumulative; if each row has its own, give --add-rows.",
            cumulative=True,
        )
    return cells


def user_column(cells: Cells, columns: TrialColumns) -> str | None:
    """The column that says whose row each is. Of users and their accounts, say, it is the finer."""
    others = [column for column in cells.columns if column not in (*columns.counts, *columns.shown)]
    sizes = {c: len(cells.labels(c).values) for c in others if _USER.fullmatch(squeezed(c))}
    has_many = max(sizes.values(), default=0) >= min(_MANY_USERS, len(cells) / 2)
    return max(sizes, key=sizes.__getitem__) if has_many and not columns.weight else None


def once_each(cells: Cells, user: str, arm: str, outcomes: Ints) -> tuple[Cells, Ints]:
    """Each user's first row in each arm, and whether any of the user's rows there is a success."""
    if not cells.labels(user).repeats:
        return cells, outcomes
    codes = cells.key([user, arm]).codes.astype(np.int64)
    unknown = np.flatnonzero(cells.amounts.kinds[cells[user]] == BLANK)
    codes[unknown] = codes.max() + 1 + np.arange(len(unknown))
    owners, firsts = by_first_appearance(codes)
    n_users = len(np.unique(np.delete(cells[user], unknown)))
    crossed, notes = len(firsts) - len(unknown) - n_users, []
    if 2 * crossed > n_users:
        note = f"Most values of {user!r} are in several arms, so each row counts as a trial."
        return replace(cells, notes=(*cells.notes, note)), outcomes
    if repeats := len(cells) - len(firsts):
        notes.append(
            f"{user!r} repeats a user in {counted(repeats, 'row')}. Each user is one trial, and a "
            "success if any of their rows is. To count every row, give --add-rows."
        )
    if crossed:
        notes.append(f"{counted(crossed, 'user')} turned up in a second arm, and counted in both.")
    return cells.take(firsts, *notes), (np.bincount(owners, outcomes) > 0).astype(np.int64)


def refuse_copies(cells: Cells, columns: TrialColumns) -> None:
    """Exports that were pasted together may both hold a day. Large counts seldom recur."""
    if not (columns.size and any(is_dated(cells, column) for column in cells.columns)):
        return
    is_copy = _amounts(cells, columns.size) > _MANY_TRIALS
    is_copy[by_first_appearance(cells.key(cells.columns).codes)[1]] = False
    if is_copy.any():
        raise InputError(
            f"{cells.place(int(np.argmax(is_copy)))} repeats an earlier row, with its date and "
            "counts. Delete such copies, or give --add-rows if they are further trials."
        )


def _breakdowns(cells: Cells, columns: TrialColumns) -> list[str]:
    """In a table of counts, the columns of text or dates other than the arms."""
    others = [c for c in cells.columns if c not in (*columns.counts, *columns.labels)]
    has_counts = columns.size or columns.weight
    return [c for c in others if has_counts and (is_dated(cells, c) or not cells.is_numeric(c))]


def _amounts(cells: Cells, column: str | None) -> Floats:
    return np.nan_to_num(cells.values[cells[str(column)]])


def _sizes(cells: Cells, columns: TrialColumns, labels: Labels) -> Floats:
    """The trials, or the failures, summed into labels × arms."""
    arms = cells.labels(columns.labels[0])
    sums = np.zeros((len(labels.values), len(arms.values)))
    np.add.at(sums, (labels.codes, arms.codes), _amounts(cells, columns.size or columns.weight))
    return sums
