"""Gibbs sweeps for X = (Z∘S)A + noise.

`weights` is Z∘S, with a column for every feature that there is room for, and `residual` is what
the model leaves of the data. Both sweeps keep it up to date.
"""

import math

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.latent.compiled import Flags, add, free_slots, kernel, project, shuffle_shared


@kernel
def sweep_rows(
    residual: Floats,
    seen: Flags,
    weights: Floats,
    loadings: Floats,
    counts: Ints,
    noise: Floats,
    spread: float,
    seats: float,
    proposals: Ints,
    rng: np.random.Generator,
) -> None:
    """Draw each row's features and weights.

    Args:
        noise: The variance of the noise in each column.
        spread: The prior variance of a loading.
        seats: A feature of m other rows has prior probability m / seats.
        proposals: For each row, a draw from the prior of how many features it has to itself.
    """
    n_rows, n_columns = residual.shape
    room = len(counts)
    order, precision, proposed = np.empty(room, np.int64), np.empty(n_columns), np.empty(room)
    for row in range(n_rows):
        left, own = residual[row], weights[row]
        for column in range(n_columns):
            precision[column] = seen[row, column] / noise[column]
        alone = False
        for feature in range(room):
            if own[feature] != 0:
                counts[feature] -= 1
                alone |= counts[feature] == 0
        for place in range(shuffle_shared(order, counts, room, rng)):
            feature = order[place]
            pull, norm = project(left, loadings[feature], precision)
            pull += own[feature] * norm
            # The weight is integrated out of the odds, and drawn afterwards.
            mean, weight, uniform = pull / (1 + norm), 0.0, rng.random()
            against = (seats / counts[feature] - 1) * math.sqrt(1 + norm)
            # Most features stay absent, which exp(−x) ≥ (1 − x/4)⁴ shows without an exponential.
            root = max(1 - pull * mean / 8, 0.0)
            if (
                uniform * (1 + against * (root * root) * (root * root)) < 1
                and uniform * (1 + against * math.exp(-0.5 * pull * mean)) < 1
            ):
                weight = mean + rng.standard_normal() / math.sqrt(1 + norm)
            if weight != own[feature]:
                add(left, own[feature] - weight, loadings[feature])
                own[feature] = weight
        if (alone or proposals[row]) and free_slots(order, counts, proposals[row]):
            # Metropolis–Hastings on the row's own features, with their loadings integrated out.
            before = after = 0.0
            for feature in range(room):
                if own[feature] != 0 and counts[feature] == 0:
                    add(left, own[feature], loadings[feature])
                    before += spread * own[feature] ** 2
            for place in range(proposals[row]):
                proposed[place] = rng.standard_normal()
                after += spread * proposed[place] ** 2
            if math.log(rng.random()) < _log_ratio(left, seen[row], noise, after, before):
                for feature in range(room):
                    if counts[feature] == 0:
                        own[feature] = 0.0
                for place in range(proposals[row]):
                    own[order[place]] = proposed[place]
            _draw_own_loadings(left, seen[row], own, loadings, counts, noise, spread, rng)
        for feature in range(room):
            counts[feature] += own[feature] != 0


@kernel
def _log_ratio(left: Floats, seen: Flags, noise: Floats, after: float, before: float) -> float:
    """The change in a row's log-likelihood when the variance added to its noise changes."""
    total = 0.0
    for column in range(len(left)):
        if seen[column]:
            new, old = noise[column] + after, noise[column] + before
            total += math.log(old / new) + left[column] ** 2 * (1 / old - 1 / new)
    return total / 2


@kernel
def _draw_own_loadings(
    left: Floats,
    seen: Flags,
    own: Floats,
    loadings: Floats,
    counts: Ints,
    noise: Floats,
    spread: float,
    rng: np.random.Generator,
) -> None:
    """Draw the loadings of a row's own features in turn, the later ones counting as noise."""
    for feature in range(len(own)):
        weight = own[feature]
        if weight == 0 or counts[feature]:
            continue
        later = 0.0
        for other in range(feature + 1, len(own)):
            later += spread * own[other] ** 2 * (counts[other] == 0)
        for column in range(len(left)):
            precision = seen[column] / (noise[column] + later)
            variance = 1 / (1 / spread + weight * weight * precision)
            mean = variance * precision * weight * left[column]
            loadings[feature, column] = mean + math.sqrt(variance) * rng.standard_normal()
        add(left, -weight, loadings[feature])


@kernel
def sweep_loadings(
    residual: Floats,
    seen: Flags,
    weights_by_feature: Floats,
    loadings: Floats,
    noise: Floats,
    spread: float,
    normals: Floats,
) -> None:
    """Draw each feature's loadings in turn. With `normals` of 0 they take their means."""
    n_rows, n_columns = residual.shape
    pull, norm, change = np.empty(n_columns), np.empty(n_columns), np.empty(n_columns)
    for feature in range(len(loadings)):
        weights = weights_by_feature[feature]
        for column in range(n_columns):
            pull[column] = norm[column] = 0.0
        for row in range(n_rows):
            weight = weights[row]
            if weight != 0:
                for column in range(n_columns):
                    pull[column] += weight * seen[row, column] * residual[row, column]
                    norm[column] += weight * seen[row, column] * weight
        for column in range(n_columns):
            old = loadings[feature, column]
            variance = 1 / (1 / spread + norm[column] / noise[column])
            mean = variance * (pull[column] + old * norm[column]) / noise[column]
            loadings[feature, column] = mean + math.sqrt(variance) * normals[feature, column]
            change[column] = old - loadings[feature, column]
        for row in range(n_rows):
            if weights[row] != 0:
                add(residual[row], weights[row], change)
