"""An experiment's export: a row for each user, or for each day and arm."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass, replace

import numpy as np

from betabern.common.checks import Ints
from betabern.common.doubt import DoubtError
from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.rates.comparing.segments import MOST_ARMS, MOST_SEGMENTS
from betabern.rates.pooling.covariates import Category
from betabern.readers.guess import overlaps
from betabern.readers.guess.arm_columns import arm_column, is_control, stacked_arms
from betabern.readers.guess.trial_columns import TrialColumns, choose_columns
from betabern.readers.table.cells import Cells
from betabern.readers.table.spelling import listed
from betabern.readers.trials import counted_rows, require_filled

_UNASSIGNED = r"(?i)^(null|nan|\\N|#N/A|<NA>|undefined|unassigned|\(not set\))$"


@dataclass(frozen=True)
class Experiment:
    """The counts of each arm, with the control first.

    Attributes:
        names: Those of the arms.
        segments: Those of the segments, if there are any.
        successes: One for each arm, or segments × arms.
        trials: The same.
        headings: What the table calls them.
        notes: Sentences on how the table was read.
    """

    names: list[str]
    segments: list[str] | None
    successes: Ints
    trials: Ints
    headings: dict[str, str]
    notes: tuple[str, ...]


def read_experiment(
    cells: Cells,
    *,
    arm: str | None = None,
    successes: str | None = None,
    trials: str | None = None,
    failures: str | None = None,
    by: str | None = None,
    cumulative: bool = False,
    add_rows: bool = False,
) -> Experiment | dict[str, Experiment]:
    """Sum a table's rows by arm, and by segment if `by` names that column.

    If `by` names a column of metrics or of experiments, each of those is read by itself. With
    `cumulative` the counts are running totals, and with `add_rows` no row overlaps another.
    """
    if cumulative and add_rows:
        raise InputError("Give --cumulative or --add-rows, not both.")
    if not (arm or successes or trials or failures):
        cells = stacked_arms(cells)
    by = by and cells.column(by, "--by")
    taken = [cells.find(name) for name in (by, successes, trials, failures) if name]
    arm = cells.column(arm, "--arm") if arm else arm_column(cells, taken)
    if arm == by:
        raise InputError(f"{arm!r} is given for both arms and segments. Name two columns.")
    cells = _assigned(cells, arm)
    columns = choose_columns(cells, successes, trials, failures, [arm], by, ())
    separate = None if add_rows else overlaps.separate_column(cells, columns)
    if separate is None:
        return _summed(cells, columns, cumulative, add_rows)
    labels = cells.labels(separate)
    if separate != by or len(labels.values) > MOST_SEGMENTS:
        raise DoubtError(
            f"{cells.name} holds several metrics or experiments in {separate!r}: "
            f"{listed(labels.values.to_list())}. Keep the rows of one, or compare each by itself "
            f"with --by {separate!r}. If they can be added together, give --add-rows.",
            by=None if by else separate,
        )
    require_filled(cells, separate, "name")
    columns, found = replace(columns, by=None), {}
    for code, name in enumerate(labels.values):
        own = replace(cells, name=f"{name!r} in {cells.name}")
        found[name] = _summed(own.take(np.flatnonzero(labels.codes == code)), columns, cumulative)
    return found


def _assigned(cells: Cells, arm: str) -> Cells:
    """Without the rows of users who were put in no arm."""
    arms = cells.labels(arm)
    is_lost = arms.values.str.contains(_UNASSIGNED).fill_null(False).to_numpy()[arms.codes]
    if not is_lost.any() or is_lost.all():
        return cells
    name = cells.text(int(np.argmax(is_lost)), arm)
    note = f"Left out {counted(int(is_lost.sum()), 'row')} with {name!r} for an arm."
    return cells.take(np.flatnonzero(~is_lost), note)


def _summed(
    cells: Cells, columns: TrialColumns, cumulative: bool, add_rows: bool = False
) -> Experiment:
    arm, by = columns.labels[0], columns.by
    if not add_rows:
        cells = overlaps.latest_totals(overlaps.without_wholes(cells, columns), columns, cumulative)
        overlaps.refuse_copies(cells, columns)
    cells, k, n, reading = counted_rows(cells, columns)
    require_filled(cells, arm, "label")
    notes = [f"{reading} The arms are in {arm!r}."]
    if user := None if add_rows else overlaps.user_column(cells, columns):
        if not columns.size:
            cells, k = overlaps.once_each(cells, user, arm, k)
            n = n[: len(k)]
        elif n.max() > 1:
            notes.append(
                "Each user has several trials. If a user's outcomes go together, the evidence is "
                "weaker than it seems."
            )
    given = cells.labels(arm)
    # The order of users or days is an accident, but a row for each arm is in its author's order.
    names = Category.of(given.values).levels if given.repeats else given.values.to_list()
    names.sort(key=lambda name: not is_control(name))
    if is_control(arm) and set(map(str.lower, names)) in ({"0", "1"}, {"false", "true"}):
        names.reverse()  # the column is a flag such as is_control
    _check_arms(cells, arm, names)
    arms = Category.of(given.values, names)[given.codes]
    segments = Category([""], np.zeros(len(k), np.int64))
    if by:
        segments = Category.of(cells.labels(by).values)[cells.labels(by).codes]
        if len(segments.levels) > MOST_SEGMENTS or len(names) > MOST_ARMS:
            raise InputError(
                f"{cells.name} has {counted(len(segments.levels), 'segment')} and {len(names):,} "
                f"arms, but --by takes at most {MOST_SEGMENTS:,} and {MOST_ARMS}."
            )
    places = segments.codes * len(names) + arms.codes
    k, n = (
        np.bincount(places, each, len(segments.levels) * len(names)).astype(np.int64)
        for each in (k, n)
    )
    shape = (-1, len(names)) if by else -1
    levels = segments.levels if by else None
    k, n = k.reshape(shape), n.reshape(shape)
    return Experiment(names, levels, k, n, columns.headings, (*notes, *cells.notes))


def _check_arms(cells: Cells, column: str, names: list[str]) -> None:
    if len(names) < 2:
        raise InputError(
            f"{cells.name} has only the arm {names[0]!r} in {column!r}. Name the column of arms "
            "with --arm."
        )
    spellings: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".,;")
        if (first := spellings.setdefault(plain, name)) != name:
            raise InputError(
                f"{cells.name} has the arms {first!r} and {name!r}, which differ only in letter "
                "case or punctuation. Spell them alike, or tell them further apart."
            )
