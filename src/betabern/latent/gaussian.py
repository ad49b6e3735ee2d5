"""A fitted model of real data: offset + codes · loadings + Gaussian noise."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from betabern.common.checks import Floats, Ints
from betabern.latent.compiled import Flags, add, kernel, project
from betabern.latent.encoding import RandomTables, annealed
from betabern.latent.shortcuts import relax, swap

_RESTARTS, _RESTART_HEATS = 3, 12


def is_crowded(n_features: int, n_columns: int) -> bool:
    """Whether there are so many features that several sets of them may fit a row."""
    return n_features > max(0.7 * n_columns, 4)


@dataclass(frozen=True)
class GaussianModel:
    """Features in the units of the data.

    Attributes:
        noise: The standard deviation in each column: 0 if it was constant, and infinite if it was
            never observed. Neither kind says anything of a row's features.
        weighted: Whether a feature that is present has a standard normal weight, or the weight 1.
        covariance: That of the codes in the fitted rows, which `keeping` needs.
    """

    loadings: Floats
    offset: Floats
    noise: Floats
    rates: Floats
    weighted: bool
    covariance: Any = None

    def keeping(self, features: Flags) -> "GaussianModel":
        if features.all():
            return self
        lost = self.loadings[~features]
        shift = 0 if self.weighted else self.rates[~features] @ lost
        variance = (self.covariance[~features][:, ~features] @ lost * lost).sum(axis=0)
        noise = np.sqrt(self.noise**2 + variance.clip(0))
        loadings, rates = self.loadings[features], self.rates[features]
        return GaussianModel(loadings, self.offset + shift, noise, rates, self.weighted)

    def sharpness(self) -> float:
        return float(np.square(self._standard_loadings()).sum(axis=1).max(initial=0)) / 2

    def prepare(self, block: Floats) -> tuple[Floats, Flags]:
        seen = ~np.isnan(block) & (self.noise > 0) & np.isfinite(self.noise)
        return np.ascontiguousarray(np.where(seen, block, 0.0)), np.ascontiguousarray(seen)

    def sweep(
        self, rows: tuple[Floats, Flags], codes: Floats, heats: Floats, randoms: RandomTables
    ) -> tuple[Floats, Floats]:
        seen = rows[1]
        log_odds, log_weights = np.empty_like(codes), np.zeros(len(codes))
        anneal(
            self._residual(rows, codes),
            seen,
            codes,
            self._standard_loadings(),
            logit(self.rates),
            self.weighted,
            heats,
            *randoms,
            log_odds,
            log_weights,
        )
        return log_odds, log_weights - seen @ np.log(math.sqrt(math.tau) * self._unit())

    def escape(self, rows: tuple[Floats, Flags], codes: Floats, randoms: RandomTables) -> Floats:
        """Similar features, or more features than columns, trap a chain that flips one at a time.

        Least squares with memberships between 0 and 1 has no such traps, so its rounded solution
        is tried. Where the features crowd the columns, so are fresh chains. Each try is
        improved by trading one feature for another.
        """
        if self.weighted:
            return codes
        loadings, guess = self._standard_loadings(), codes.copy()
        relax(self._residual(rows, guess), rows[1], guess, loadings)
        trials = [codes.copy(), guess.round()]
        if is_crowded(*loadings.shape):
            trials += [
                annealed(self, rows, randoms, n_heats=_RESTART_HEATS) for _ in range(_RESTARTS)
            ]
        for trial in trials:
            swap(self._residual(rows, trial), rows[1], trial, loadings, logit(self.rates))
        merits = [self._log_density(rows, trial) for trial in trials]
        return np.array(trials)[np.argmax(merits, axis=0), np.arange(len(codes))]

    def signal(self, codes: Floats) -> Floats:
        return codes @ self.loadings + self.offset

    def observe(self, rows: Any, codes: Floats, cells: tuple[Ints, Ints]) -> tuple[Floats, Floats]:
        return self.signal(codes)[cells], self.noise[cells[1]] ** 2

    def _log_density(self, rows: tuple[Floats, Flags], members: Floats) -> Floats:
        residual = self._residual(rows, members) * rows[1]
        return members @ logit(self.rates) - np.square(residual).sum(axis=1) / 2

    def _residual(self, rows: tuple[Floats, Flags], codes: Floats) -> Floats:
        return (rows[0] - self.signal(codes)) / self._unit()

    def _standard_loadings(self) -> Floats:
        return np.ascontiguousarray(self.loadings / self._unit())

    def _unit(self) -> Floats:
        return np.where((self.noise > 0) & np.isfinite(self.noise), self.noise, 1.0)


@kernel
def anneal(
    residual: Floats,
    seen: Flags,
    codes: Floats,
    loadings: Floats,
    prior_log_odds: Floats,
    weighted: bool,
    heats: Floats,
    logistics: Floats,
    normals: Floats,
    places: Ints,
    log_odds: Floats,
    log_weights: Floats,
) -> None:
    """`Model.sweep` for noise of variance 1. The last two arguments receive its results."""
    precision = np.empty(residual.shape[1])
    for row in range(len(residual)):
        left, own, place, last_heat = residual[row], codes[row], places[row], 0.0
        for column in range(len(left)):
            precision[column] = seen[row, column]
        for heat in heats:
            log_weights[row] -= (heat - last_heat) * project(left, left, precision)[0] / 2
            last_heat = heat
            for feature in range(len(own)):
                place = place + 1 if place + 1 < len(logistics) else 0
                pull, norm = project(left, loadings[feature], precision)
                pull, norm = heat * (pull + own[feature] * norm), heat * norm
                gain = pull - norm / 2
                if weighted:
                    gain = (pull * pull / (1 + norm) - math.log(1 + norm)) / 2
                log_odds[row, feature] = prior_log_odds[feature] + gain
                code = 1.0 if log_odds[row, feature] > logistics[place] else 0.0
                if weighted and code:
                    code = pull / (1 + norm) + normals[place] / math.sqrt(1 + norm)
                if code != own[feature]:
                    add(left, own[feature] - code, loadings[feature])
                    own[feature] = code
        places[row] = place
