"""Fit the constants of forecasts in time, leaving out whole families of data sets.

They are fitted as the bending model's are, to the dated logs, the ordered sets and simulated logs.
A constant moves only as far as it would with any one family missing, so that none decides it.
The prior for who comes back is one logistic regression over the windows of all the daily logs.
"""

import json
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from benchmarks import constants_bending, data_sets, dated
from benchmarks.logs import real_logs, simulated_logs
from betabern.discovery.models.arrivals import Arrivals
from betabern.discovery.models.draws import N_DRAWS
from betabern.discovery.models.exchangeable import fit_exchangeable
from betabern.discovery.models.time import fitting, recency, returns
from betabern.discovery.models.time.constants import ReturnConstants, TimeConstants
from betabern.discovery.models.time.lifetimes import Lifetimes
from betabern.discovery.models.time.pool import Pool
from betabern.discovery.models.time.record import Record

START = {
    "drift_size": 0.6,
    "trend_odds": 0.25,
    "unforeseen_drift": 0.22,
    "least_unevenness": 0.012,
    "turnover_odds": 0.5,
    "turnover_scale": 0.2,
    "hidden_inflow": 0.5,
    "steady_odds": 3.0,
    "stop_odds": 0.05,
    "long_pause": 0.15,
    "empty_silence": 0.15,
}
STEP = 0.7
SET_WEIGHTS = {"dated": 1.0, "incidence": 0.5, "simulated": 0.15}  # a kind has several simulations
WEIGHT_SDS = (0.1, 0.2, 0.35, 0.6, 1.0)
LEVEL_SDS = np.arange(16) / 10
LEFT_OUT = Path(__file__).with_name("left_out_time.json")


class Trial:
    """A window, with the parts of its fit that no constant of time changes."""

    def __init__(self, window, family, weight):
        self.window, self.family, self.weight = window, family, weight
        self.posterior = fit_exchangeable(window.pilot)
        self.record = Record.of(window.pilot)
        self.pool = Pool.of(self.posterior, window.pilot.n_units)

    def curves(self, constants):
        return fitting.draw_curves(self.record, self.pool, constants, self.window.more)

    def quantiles(self, constants):
        """The 5%, 50% and 95% points of ln(1 + new features), each smoothed over its neighbours."""
        logs = np.log1p(np.sort(Arrivals(self.curves(constants)).found(float(self.window.more))))
        bands = (np.array([[0.03, 0.075], [0.4, 0.6], [0.925, 0.97]]) * N_DRAWS).astype(int)
        return [logs[low:high].mean() for low, high in bands]


class ReturnTrial:
    """What a trial says of who comes back. `examples` holds its known features and their future."""

    def __init__(self, trial, constants):
        window, curves, n = trial.window, trial.curves(constants), trial.window.pilot.n_units
        activity = curves.activity(np.full(N_DRAWS, float(window.more))) + 1e-3
        (times, usual), matrix = returns.usual_activity(curves, window.more), window.pilot.matrix
        by_count = recency.count_log_odds(window.pilot, trial.posterior, usual[-1])
        terms = recency.terms_of(by_count, recency.recency(matrix))
        self.examples = recency.Examples(terms, window.again)
        self.own = recency.Examples.within(window.pilot, "bending")
        self.by_lifetime = Lifetimes.fit(matrix).chance(usual / n, times / n)
        self.activity_sd = np.ptp(np.log(np.quantile(activity, [0.16, 0.84]))) / 2
        self.strength = recency.turnover_strength(curves.turnover)
        self.doubt = returns.order_strength(curves.turnover)
        self.family, self.weight = trial.family, trial.weight

    def chance(self, mean, sd):
        terms = self.examples.terms
        by_recency = expit(terms[:, 1] + terms @ self.own.weights(self.strength * mean, sd))
        return returns.blend(by_recency, self.by_lifetime, self.strength**2)

    def interval_scores(self, chance):
        """For each of LEVEL_SDS, the score of the number that come back, in log odds."""
        log_odds, came = logit(chance), np.clip(self.examples.again.sum(), 0.5, len(chance) - 0.5)
        shift = brentq(lambda by: expit(log_odds + by).sum() - came, -40, 40)
        others = self.activity_sd**2 + 1 / (chance @ (1 - chance) + 1)
        reach = 1.645 * np.sqrt(others + (self.doubt * LEVEL_SDS) ** 2)
        return 2 * reach + 20 * np.maximum(abs(shift) - reach, 0)


def constants_at(steps):
    values = np.array(list(START.values())) * np.exp(STEP * steps)
    return TimeConstants(**{name: float(f"{v:.2g}") for name, v in zip(START, values, strict=True)})


def trials(folder):
    family_of = data_sets.families(folder)
    for kind, weight in SET_WEIGHTS.items():
        logs = simulated_logs() if kind == "simulated" else real_logs(Path(folder) / kind)
        for log in logs:
            windows = log.windows(starts=2 if kind == "simulated" else 7)
            for window in windows:
                yield Trial(window, family_of.get(log.name, ""), weight / len(windows))


def fit_returns(kept):
    """The prior mean from all the windows' features at once, and the best deviations around it."""
    every = [len(trial.examples.again) // 100 + 1 for trial in kept]
    parts = [
        (t, t.examples.terms[::k], t.examples.again[::k]) for t, k in zip(kept, every, strict=True)
    ]
    pooled = recency.Examples(
        np.vstack([terms for _, terms, _ in parts]), np.concatenate([again for *_, again in parts])
    )
    worth = np.concatenate([np.full(len(y), 1000 * t.weight / len(y)) for t, _, y in parts])
    strengths = np.concatenate([np.full(len(y), t.strength) for t, _, y in parts])
    mean = pooled.weights(np.zeros(4), 2.0, worth, strengths)
    weights = [trial.weight for trial in kept]
    losses = [
        [dated.log_loss(trial.chance(mean, sd), trial.examples.again) for trial in kept]
        for sd in WEIGHT_SDS
    ]
    sd = WEIGHT_SDS[np.argmin(np.dot(losses, weights))]
    scores = np.dot(weights, [trial.interval_scores(trial.chance(mean, sd)) for trial in kept])
    return ReturnConstants(tuple(mean.round(1).tolist()), sd, float(LEVEL_SDS[scores.argmin()]))


def refit(folder):
    """Print the constants to ship, and the scores of each set under those fitted without it."""
    unit = np.eye(len(START))
    candidates = [constants_at(steps) for steps in (0 * unit[0], *-unit, *unit)]
    rows, tried, returning = [], [], []
    for trial in trials(folder):
        rows.append((trial.family, np.log1p(trial.window.new), trial.weight))
        tried.append([trial.quantiles(constants) for constants in candidates])
        if trial.window.kind in ("14, 14", "28, 56", "91, 28", "730, 91"):
            returning.append(ReturnTrial(trial, candidates[0]))
    family, truth, weights = map(np.array, zip(*rows, strict=True))
    tried = np.swapaxes(tried, 0, 1)

    families = sorted(set(family) - {""})

    @cache
    def steps_without(names):
        return constants_bending.best_steps(tried, truth, weights * ~np.isin(family, [*names]))

    def fit(left_out):
        each = [steps_without(frozenset([left_out, other])) for other in families]
        steps = np.clip(0, np.min(each, axis=0), np.max(each, axis=0))
        return constants_at(steps), fit_returns([t for t in returning if t.family != left_out])

    without = {name: fit(name) for name in families}
    lines = (
        f"{json.dumps(name)}: {json.dumps([list(asdict(part).values()) for part in pair])}"
        for name, pair in without.items()
    )
    LEFT_OUT.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print("To ship:", *fit("no family"), sep="\n", flush=True)
    dated.report(folder, fitted_without)


@contextmanager
def fitted_without(folder, name):
    """Forecast with the constants, of both models, that were fitted without this set's family."""
    time, returning = json.loads(LEFT_OUT.read_text())[data_sets.families(folder)[name]]
    with (
        constants_bending.fitted_without(folder, name),
        patch.object(fitting, "SHIPPED", TimeConstants(*time)),
        patch.object(returns, "SHIPPED_RETURNS", ReturnConstants(*returning)),
    ):
        yield
