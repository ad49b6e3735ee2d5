"""An experiment's export: a row for each user, or for each day and arm."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from betabern.common.checks import Ints
from betabern.common.doubt import DoubtError
from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.rates.comparing.segments import MOST_ARMS, MOST_SEGMENTS
from betabern.rates.pooling.covariates import Category
from betabern.readers.guess.trial_columns import arm_column
from betabern.readers.table.cells import Cells
from betabern.readers.table.spelling import listed, words
from betabern.readers.trials import read_trials

_CONTROLS = {"control", "ctrl", "baseline", "original", "placebo", "holdout", "old", "off"}
_METRICS = ("metric", "metric name", "goal", "kpi", "measure", "endpoint")
_USERS = ("user id", "user", "visitor id", "customer id", "patient id", "uid")


@dataclass(frozen=True)
class Experiment:
    """The counts of each arm, with the control first.

    Attributes:
        arms: Their names.
        segments: Those of the segments, if there are any.
        successes: One for each arm, or segments × arms.
        trials: The same.
        notes: Sentences on how the table was read.
        has_metrics: Whether the segments are different outcomes of the same trials.
    """

    arms: list[str]
    segments: list[str] | None
    successes: Ints
    trials: Ints
    notes: tuple[str, ...]
    has_metrics: bool = False


def read_experiment(
    cells: Cells, *, arm: str | None = None, by: str | None = None, **counts: str | None
) -> Experiment:
    """Sum a table's rows by arm, and by segment if `by` names that column.

    `counts` names the columns of successes, trials or failures, as for `read_trials`.
    """
    by = by and cells.column(by, "--by")
    taken = [cells.find(name) for name in (by, *counts.values()) if name]
    arm = cells.column(arm, "--arm") if arm else arm_column(cells, taken)
    if arm == by:
        raise InputError(f"{arm!r} is given for both arms and segments. Name two columns.")
    metric = cells.find(*_METRICS)
    if metric and metric not in (arm, by) and len(found := cells.labels(metric).values) > 1:
        raise DoubtError(
            f"{cells.name} holds several metrics, {listed(found.to_list())}, which cannot be "
            f"added together. Keep the rows of one, or compare each with --by {metric}.",
            by=None if by else metric,
        )
    data = read_trials(cells, labels=[arm], by=by, **counts)  # type: ignore[arg-type]
    given = data.frame[arm]
    # The order of users or days is an accident, but a row for each arm is in its author's order.
    names = given.unique(maintain_order=True).to_list()
    names = names if data.n_rows == len(given) else Category.of(given).levels
    names.sort(key=lambda name: not _CONTROLS & set(words(name)))
    _check_arms(cells, arm, names)
    arms = Category.of(given, names)
    segments = Category.of(data.groups or np.zeros(len(given)))
    if by and (len(segments.levels) > MOST_SEGMENTS or len(names) > MOST_ARMS):
        raise InputError(
            f"{cells.name} has {counted(len(segments.levels), 'segment')} and {len(names):,} arms, "
            f"but --by takes at most {MOST_SEGMENTS:,} and {MOST_ARMS}."
        )
    k, n = np.zeros((2, len(segments.levels), len(names)), dtype=np.int64)
    k[segments.codes, arms.codes], n[segments.codes, arms.codes] = data.successes, data.trials
    notes = (*data.notes, *_repeated_users(cells, arm))
    if by:
        return Experiment(names, segments.levels, k, n, notes, has_metrics=by == metric)
    return Experiment(names, None, k[0], n[0], notes)


def _check_arms(cells: Cells, column: str, names: list[str]) -> None:
    if len(names) < 2:
        raise InputError(
            f"{cells.name} has only the arm {names[0]!r} in {column!r}. Name the column of arms "
            "with --arm."
        )
    spellings: dict[str, str] = {}
    for name in names:
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            raise InputError(
                f"{cells.name} has the arms {first!r} and {name!r}, which differ only in letter "
                "case. Spell them alike, or tell them further apart."
            )


def _repeated_users(cells: Cells, arm: str) -> list[str]:
    column = cells.find(*_USERS)
    if column is None or column == arm:
        return []
    repeats = len(cells) - len(cells.labels(column).values)
    if not repeats:
        return []
    return [
        f"In {column!r}, {counted(repeats, 'row')} repeat an earlier one. Each counts as a trial "
        "of its own, which overstates the evidence if one user's outcomes go together."
    ]
