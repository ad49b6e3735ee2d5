"""Fit the constants of forecasts in time, leaving out whole families of data sets.

They are fitted as the bending model's are, to the dated logs, the ordered sets and simulated logs.
The prior for who comes back is one logistic regression over the windows of all the daily logs.
"""

import json
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.special import expit

from benchmarks import constants_bending, data_sets, dated
from benchmarks.logs import real_logs, simulated_logs
from betabern.discovery import known
from betabern.discovery.models.arrivals import Arrivals
from betabern.discovery.models.draws import N_DRAWS
from betabern.discovery.models.exchangeable import fit_exchangeable
from betabern.discovery.models.time import fitting, returns
from betabern.discovery.models.time.constants import ReturnConstants, TimeConstants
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
WEIGHT_SDS = (0.1, 0.2, 0.35, 0.6)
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
        pilot, curves = trial.window.pilot, trial.curves(constants)
        activity = curves.activity(np.full(N_DRAWS, float(trial.window.more)))
        by_count = returns.count_log_odds(pilot, trial.posterior, float(np.median(activity)))
        terms = returns.terms_of(by_count, returns.recency(pilot.matrix))
        self.examples = returns.Examples(terms, trial.window.again)
        self.own = returns.Examples.within(pilot, "bending")
        self.strength = returns.turnover_strength(curves.turnover)
        self.doubt = returns.turnover_strength(np.abs(curves.turnover))
        self.family, self.weight = trial.family, trial.weight

    def scores(self, mean, sd):
        """The log-loss, and the squared shift of the log odds that would get the number right."""
        terms, again = self.examples.terms, self.examples.again
        chance = expit(terms[:, 1] + terms @ self.own.weights(self.strength * mean, sd))
        variance = chance @ (1 - chance) + 1
        excess = ((again.sum() - chance.sum()) ** 2 - variance) / variance**2
        return dated.log_loss(chance, again), excess


def constants_at(steps):
    values = np.array(list(START.values())) * np.exp(STEP * steps)
    return TimeConstants(**{name: float(f"{v:.2g}") for name, v in zip(START, values, strict=True)})


def trials(folder):
    family_of = data_sets.families(folder)
    for kind, weight in SET_WEIGHTS.items():
        logs = simulated_logs() if kind == "simulated" else real_logs(Path(folder) / kind)
        for log in logs:
            windows = log.windows(starts=2 if kind == "simulated" else 7)  # not those scored
            for window in windows:
                yield Trial(window, family_of.get(log.name, ""), weight / len(windows))


def fit_returns(kept):
    """The prior mean from all the windows' features at once, and the best deviations around it."""
    every = [len(trial.examples.again) // 100 + 1 for trial in kept]
    parts = [
        (t, t.examples.terms[::k], t.examples.again[::k]) for t, k in zip(kept, every, strict=True)
    ]
    pooled = returns.Examples(
        np.vstack([terms for _, terms, _ in parts]), np.concatenate([again for *_, again in parts])
    )
    worth = np.concatenate([np.full(len(y), 1000 * t.weight / len(y)) for t, _, y in parts])
    strengths = np.concatenate([np.full(len(y), t.strength) for t, _, y in parts])
    mean = pooled.weights(np.zeros(4), 2.0, worth, strengths)
    weights = [trial.weight for trial in kept]
    scores = np.array([[trial.scores(mean, sd) for trial in kept] for sd in WEIGHT_SDS])
    best = int(np.argmin(scores[:, :, 0] @ weights))
    # Without turnover, the uncertain activity explains the shifts.
    shifts = [
        s / t.doubt**2 for t, s in zip(kept, scores[best, :, 1], strict=True) if t.doubt > 0.2
    ]
    level_sd = np.sqrt(max(np.quantile(shifts, 0.68), 0))
    return ReturnConstants(
        tuple(mean.round(1).tolist()), WEIGHT_SDS[best], round(float(level_sd), 2)
    )


def refit(folder):
    """Print the constants to ship, and the scores of each set under those fitted without it."""
    unit = np.eye(len(START))
    candidates = [constants_at(steps) for steps in (0 * unit[0], *-unit, *unit)]
    rows, tried, returning = [], [], []
    for trial in trials(folder):
        rows.append((trial.family, np.log1p(trial.window.new), trial.weight))
        tried.append([trial.quantiles(constants) for constants in candidates])
        if trial.window.kind in ("14, 14", "91, 28", "730, 91"):
            returning.append(ReturnTrial(trial, candidates[0]))
    family, truth, weights = map(np.array, zip(*rows, strict=True))
    tried = np.swapaxes(tried, 0, 1)

    def fit(left_out):
        steps = constants_bending.best_steps(tried, truth, weights * (family != left_out))
        return constants_at(steps), fit_returns([t for t in returning if t.family != left_out])

    without = {name: fit(name) for name in sorted(set(family) - {""})}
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
        patch.object(known, "SHIPPED_RETURNS", ReturnConstants(*returning)),
    ):
        yield
