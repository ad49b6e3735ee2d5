"""The posterior of one parameter at a time, with the others integrated out.

A parameter is moved outward from the joint peak, and at each node Laplace's approximation stands
for the integral over the others. So the result follows skew and long tails, and for the mean of
normal data it would be Student's t exactly.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.rates.pooling.newton import Objective, Summits, ascend

_REACH, _SPACING = 13, 0.4
_INDEX = np.arange(-_REACH, _REACH + 1)
OFFSETS = np.sinh(_SPACING * _INDEX)
"""The nodes, in standard deviations. Steps that grow suit both a narrow peak and a long tail."""

_LOG_WIDTHS = np.log(np.cosh(_SPACING * _INDEX))
_DEPTH = 9.0
"""A walk ends where the log posterior has fallen by this much."""

_LEAST_PRECISION = 0.1
_TOLERANCE = 3e-3
_REFINEMENT = 16


class Marginals(NamedTuple):
    """Walks × nodes.

    Attributes:
        points: The best point with the walk's parameter at each node.
        covariances: That of β there, if it was asked for.
        logs: The log posterior density of the parameter, but for a constant; −∞ past the end.
        log_priors: The part of that which is the prior's.
    """

    points: Floats
    covariances: Floats
    logs: Floats
    log_priors: Floats

    def weights(self) -> Floats:
        """The probability that each node stands for."""
        logs = self.logs + _LOG_WIDTHS
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def quantiles(self, parameters: Ints, probabilities: list[float]) -> Floats:
        """Walks × `probabilities`, where each walk moved one of `parameters`."""
        # Cubics follow ln(1 + the fall) even where the log density falls exponentially.
        logs = self.logs + _LOG_WIDTHS
        falls = np.log1p(np.minimum(logs.max(axis=1, keepdims=True) - logs, 1e3))
        for side in (falls[:, _REACH:], falls[:, _REACH::-1]):
            for node in range(2, _REACH + 1):
                beyond = np.maximum(2 * side[:, node - 1] - side[:, node - 2], side[:, node - 1])
                is_past = side[:, node] == np.log1p(1e3)
                side[is_past, node] = np.minimum(beyond[is_past] + 0.1, np.log1p(1e3))
        masses = np.exp(-np.expm1(falls @ _cubics()))
        below = np.cumsum(masses, axis=1) / masses.sum(axis=1, keepdims=True)
        walks, places = np.arange(len(logs)), []
        for p in probabilities:
            cell = np.minimum((below < p).sum(axis=1), below.shape[1] - 1)
            start = np.where(cell > 0, below[walks, cell - 1], 0)
            places.append(cell + (p - start) / np.maximum(below[walks, cell] - start, 1e-300))
        offsets = np.sinh(_SPACING * (np.column_stack(places) / _REFINEMENT - _REACH))
        centre, beside = (self.points[walks, node, parameters] for node in (_REACH, _REACH + 1))
        return centre[:, None] + ((beside - centre) / OFFSETS[_REACH + 1])[:, None] * offsets


def deviations(peaks: Summits) -> Floats:
    """Tables × parameters: the standard deviations of the normal approximation at the peaks."""
    within = np.diagonal(peaks.covariance, axis1=1, axis2=2)
    of_strength = 1 / np.maximum(peaks.precision, 1)[:, None]
    return np.sqrt(np.hstack([within + peaks.drift**2 * of_strength, of_strength]))


def walk(
    objective: Objective, peaks: Summits, tables: Ints, parameters: Ints, is_normal: Any
) -> Marginals:
    """The marginal of each of `parameters`, in the matching one of `tables`.

    One that `is_normal` is taken from the peak's curvature, and its rows are not read again.
    """
    walks, last = np.arange(len(tables)), peaks.point.shape[1] - 1
    along = np.column_stack([peaks.drift[tables], np.ones(len(tables))])
    column = along * (along[walks, parameters] / np.maximum(peaks.precision[tables], 1))[:, None]
    is_coefficient = parameters < last
    column[is_coefficient, :-1] += peaks.covariance[
        tables[is_coefficient], parameters[is_coefficient]
    ]
    column /= np.sqrt(column[walks, parameters])[:, None]
    points = peaks.point[tables, None] + OFFSETS[:, None] * column[:, None]
    logs = np.where(is_normal[:, None] & (OFFSETS**2 < 4 * _DEPTH), -(OFFSETS**2) / 2, -np.inf)
    kept = slice(0) if is_coefficient.any() else slice(None)
    covariances = peaks.covariance[:, kept, kept][tables, None].repeat(len(OFFSETS), axis=1)
    log_priors = np.zeros(logs.shape)

    # The first round has the peak itself as well, and both its neighbours.
    going = np.repeat(walks[~is_normal], 3)
    nodes = _REACH + np.tile([-1, 0, 1], len(going) // 3)
    while len(going):
        held = parameters[going]
        found = ascend(objective, tables[going], points[going, nodes], _TOLERANCE, held)
        volume = np.linalg.slogdet(found.covariance)[1]
        volume -= np.log(np.maximum(found.precision, _LEAST_PRECISION)) * is_coefficient[going]
        points[going, nodes], logs[going, nodes] = found.point, found.value + volume / 2
        covariances[going, nodes] = found.covariance[:, kept, kept]
        log_priors[going, nodes] = found.log_prior
        floors = (logs[going] + _LOG_WIDTHS).max(axis=1) - _DEPTH
        goes_on = (logs[going, nodes] + _LOG_WIDTHS[nodes] > floors) & (nodes % _REACH != 0)
        going, nodes = going[goes_on], nodes[goes_on]
        outward = np.sign(nodes - _REACH)
        inner, outer = nodes - outward, nodes + outward
        growth = (OFFSETS[outer] - OFFSETS[nodes]) / (OFFSETS[nodes] - OFFSETS[inner])
        # What is held moves by growing steps. Of the rest only the coefficients keep pace with it.
        stride = points[going, nodes] - points[going, inner]
        stride[:, :-1] *= np.where(is_coefficient[going], growth, 1)[:, None]
        stride[:, -1] *= np.where(is_coefficient[going], 1, growth)
        points[going, outer] = points[going, nodes] + stride
        nodes = outer
    return Marginals(points, covariances, logs, log_priors)


def _cubics() -> Floats:
    """Values at the nodes → values at the middles of finer cells, by the four nearest nodes."""
    places = (np.arange(2 * _REACH * _REFINEMENT) + 0.5) / _REFINEMENT
    first = np.clip(places.astype(int) - 1, 0, len(OFFSETS) - 4)
    shares = np.vander(places - first, 4) @ np.linalg.inv(np.vander(np.arange(4.0)))
    matrix = np.zeros((len(OFFSETS), len(places)))
    matrix[first[:, None] + np.arange(4), np.arange(len(places))[:, None]] = shares
    return matrix
