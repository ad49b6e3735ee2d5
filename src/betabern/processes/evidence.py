"""The probability of units under a beta process, with the hazard integrated out."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.incidence.data import Incidence
from betabern.numerics.rising import log_rising
from betabern.processes.concentration import Concentration
from betabern.processes.formulas import expected_new, log_pattern_rate
from betabern.processes.left_order import log_symmetries
from betabern.processes.locations import Locations, as_locations
from betabern.processes.measure import Measure

FORMS = ("matrix", "left_ordered", "locations")


class Split(NamedTuple):
    """The counts of a base's atoms, and the features that are not among them."""

    atom_counts: Ints
    is_new: Any
    new_locations: Locations
    new_counts: Ints


def split(data: Incidence, base: Measure) -> Split:
    """Tell the features of `data` that are atoms of `base` from the new ones."""
    atoms = base.atom_positions(data.features)
    is_new, atom_counts = atoms < 0, np.zeros(len(base.atoms), dtype=np.int64)
    atom_counts[atoms[~is_new]] = data.counts[~is_new]
    return Split(atom_counts, is_new, as_locations(data.features)[is_new], data.counts[is_new])


def log_evidence(data: Incidence, base: Measure, concentration: Concentration, form: str) -> float:
    """The log of e^(−γ g(n)) Πₖ γ w(n, yₖ) over new features, times a factor for each atom.

    The form "matrix" divides that by K!, and "left_ordered" by Πₕ Kₕ!. The form "locations" puts
    the base's density in place of each γ.
    """
    n, discount, seen = data.n_units, concentration.discount, split(data, base)
    expected = concentration.weigh(base, partial(expected_new, 0, n, sigma=discount)).mass
    at_atoms = concentration.at(base.locations)
    shared = _log_atoms(n, seen.atom_counts, base.weights, at_atoms) - expected
    if form == "locations":
        densities = base.log_density(seen.new_locations)
        if np.any(densities == -np.inf):
            return -math.inf
        levels = concentration.at(seen.new_locations)
        return shared + float(
            np.sum(densities + log_pattern_rate(n, seen.new_counts, levels, discount))
        )
    counts, repeats = np.unique(seen.new_counts, return_counts=True)
    if len(counts) and not base.mass:
        return -math.inf
    patterns = float(repeats @ _log_pattern_masses(n, counts, base, concentration))
    if form == "matrix":
        return shared + patterns - math.lgamma(repeats.sum() + 1)
    return shared + patterns - log_symmetries(data, seen.is_new)


def _log_atoms(n: int, counts: Ints, weights: Floats, c: Floats) -> float:
    """ln Π (cq)ᵧ (c − cq)ₙ₋ᵧ / (c)ₙ over the atoms."""
    total = -np.sum(log_rising(c, n))
    for shapes, times in ((c * weights, counts), (c * (1 - weights), n - counts)):
        if np.any((shapes == 0) & (times > 0)):
            return -math.inf
        total += np.sum(log_rising(shapes[times > 0], times[times > 0]))
    return float(total)


def _log_pattern_masses(n: int, counts: Ints, base: Measure, concentration: Concentration) -> Any:
    """ln ∫ w(n, y) B₀(dω) for each count y."""
    discount = concentration.discount
    if concentration.function is None or not len(counts):
        rates = log_pattern_rate(n, counts, concentration.constant, discount)
        return rates + math.log(base.mass or 1)
    typical = concentration.at(base.draw_continuous(64, np.random.default_rng(0)))

    def log_mass(count: int) -> float:
        # w(n, y) is below every double for large n, so it is integrated against a typical value.
        shift = log_pattern_rate(n, count, typical, discount).max()
        scaled = concentration.weigh(
            base, lambda c: np.exp(log_pattern_rate(n, count, c, discount) - shift)
        )
        return shift + math.log(scaled.mass)

    return np.array([log_mass(count) for count in counts])
