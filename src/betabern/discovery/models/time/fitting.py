"""The time model: the exchangeable forecast, changed only as far as the record's order shows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import expit, logsumexp

from betabern.discovery.models.draws import N_DRAWS, uniform
from betabern.discovery.models.posterior import Posterior, Silence
from betabern.discovery.models.time.constants import SHIPPED, TimeConstants
from betabern.discovery.models.time.curves import TimeCurves
from betabern.discovery.models.time.future import Finds, Future
from betabern.discovery.models.time.pool import HORIZONS, Pool
from betabern.discovery.models.time.record import Record
from betabern.discovery.models.time.turnover import draw_turnover
from betabern.incidence.data import Incidence

_SUREST_END = 0.98


def fit_time(data: Incidence, posterior: Posterior, min_count: int = 1) -> TimeCurves:
    """Draws of the future, given the order of the units and the exchangeable fit."""
    pool = Pool.of(posterior, data.n_units)
    return draw_curves(Record.of(data, min_count), pool, SHIPPED)


def draw_curves(
    record: Record, pool: Pool, constants: TimeConstants, furthest: float = np.inf
) -> TimeCurves:
    """`fit_time` from its summaries. Blocks that start `furthest` units ahead are left out."""
    n = len(record.activity)
    near = np.geomspace(1, max(n * HORIZONS[0], 1), 5).round()
    edges = np.unique(np.hstack([0, near, np.ceil(n * HORIZONS[1:])]))
    edges = edges[: np.searchsorted(edges, furthest) + 1]
    turnover = draw_turnover(record.overlap, constants)
    future = Future(record, pool, constants, turnover, edges, n)
    activity, finds = future.draw()
    new, rates, silence = finds.new, finds.rates, None

    last = int(np.flatnonzero(record.arrivals).max(initial=-1)) + 1
    if 3 <= last < record.n_finished:
        earlier = replace(future, now=last)
        activity_before, before = earlier.draw()
        silence = _silence(earlier, before)
    if silence:
        # A pause goes on for about half as long again, and then things are as they were.
        wait = np.where(silence.ended, np.inf, -np.log(uniform("pause")) * silence.length / 2)
        resumed = ((edges[1:] - wait[:, None]) / np.diff(edges)).clip(0, 1)
        stopped = silence.stopped[:, None]
        new = np.where(stopped, before.new * resumed, new)
        rates = np.where(stopped, before.rates * ~silence.ended[:, None], rates)
        if not record.activity[last:].any():
            activity = np.where(stopped, activity_before * resumed, activity)

    found, active = (np.pad(np.cumsum(x, axis=1), ((0, 0), (1, 0))) for x in (new, activity))
    return TimeCurves(edges, record.calendar, found, active, rates, turnover, silence)


def _silence(earlier: Future, foretold: Finds) -> Silence | None:
    """Whether new features stopped abruptly after the last one, given what was foretold then."""
    record, constants, last = earlier.record, earlier.constants, earlier.now
    silent, length = slice(last, record.n_finished), record.n_finished - last
    due, slack = (
        foretold.next_rate * record.calendar.past[silent].sum(),
        foretold.unevenness / length,
    )
    log_by_chance = logsumexp(-np.log1p(slack * due) / slack) - np.log(N_DRAWS)
    # An inflow can stop, and so can the whole record, but a fixed pool that stays active cannot.
    empty = np.mean(record.activity[silent] == 0)
    can_stop = max(empty, np.mean(earlier.turnover > 0))
    # The stop may have come at any unit before the next new feature was due.
    moments = min(1 + length / (np.median(due) + 1e-300), length)
    odds = constants.stop_odds * can_stop * moments / record.n_finished
    stopped = expit(np.log(odds + 1e-300) - log_by_chance)
    if stopped < 1 / N_DRAWS:
        return None

    # It is the end, rather than a pause, if it is long beside the record and the pauses so far.
    longest_pause = np.diff(np.flatnonzero(record.arrivals)).max(initial=1) - 1
    ratio = length / (2 * longest_pause + constants.long_pause * last + 1)
    ratio *= 1 - empty + empty * constants.empty_silence
    ended = stopped * min(1 - 1 / (1 + ratio + ratio**2), _SUREST_END)
    return Silence(length, uniform("stop") < stopped, uniform("stop") < ended)
