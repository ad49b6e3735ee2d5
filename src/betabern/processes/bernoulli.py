"""`BernoulliProcess`: which features a unit shows, given the chance of each."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from betabern.common.checks import Floats, Seed
from betabern.incidence.data import Incidence
from betabern.incidence.region import as_region
from betabern.processes.draws import as_draw_count, as_hazard, as_incidence, draw_units
from betabern.processes.locations import as_locations, joined
from betabern.processes.measure import Measure


@dataclass(frozen=True, repr=False, eq=False)
class BernoulliProcess:
    """BeP(B): a random set of locations, with hazard measure B.

    An atom of B with weight p is present with probability p, independently of the rest. The
    continuous part of B adds a Poisson process, whose points never come again. In a hazard from
    `BetaProcess.sample` it stands for the atoms not listed, which units do share.

    >>> process = BernoulliProcess(Measure(atoms={"red": 0.5, "blue": 1.0}))
    >>> process.count_distribution().pmf([0, 1, 2]).tolist()
    [0.0, 0.5, 0.5]
    >>> process.sample(3, rng=0).count({"blue"}).tolist()
    [1, 1, 1]
    """

    hazard: Measure

    def __post_init__(self) -> None:
        as_hazard(self.hazard, "hazard")

    def __repr__(self) -> str:
        return f"BernoulliProcess(hazard: {self.hazard.summary()})"

    def sample(self, n_units: int = 1, rng: Seed = None) -> Incidence:
        """Independent units. The features of the result are their locations."""
        hazard, generator = self.hazard, np.random.default_rng(rng)
        n_units = as_draw_count(n_units, "n_units", hazard.total)
        diffuse = Measure.of(term for term in hazard.terms if not term.unlisted)
        units = np.arange(n_units).repeat(generator.poisson(diffuse.mass, n_units))
        found = [(diffuse.draw_continuous(len(units), generator), units, np.zeros(len(units)))]
        found += (
            term.unlisted.draw(n_units, term.thinning, generator)
            for term in hazard.terms
            if term.unlisted
        )
        points, firsts, weights = (joined(*column) for column in zip(*found, strict=True))
        others = points, firsts.astype(np.int64), weights
        return draw_units(n_units, hazard, hazard.weights, others, generator).incidence()

    def count_distribution(self, region: Any = None) -> Any:
        """The law of X(A), the number of a unit's features in `region`, as a SciPy distribution.

        It is a Poisson count from the continuous part, plus a Bernoulli count from each atom.
        """
        from betabern.processes.count_law import count_law

        region = as_region(region)
        weights = self.hazard.atoms_in(region)
        return count_law(self.hazard.continuous_in(region), weights)

    def log_probability(self, draws: Any) -> Floats:
        """For each unit, the log of its probability; a density in its continuous points.

        With b the density of the continuous part and γ its mass, that is
        e^(−γ) · Π b(ω) over those points · Π p over atoms shown · Π (1 − p) over the others.

        Args:
            draws: An `Incidence`, or a list with one set of locations for each unit.
        """
        data, weights = as_incidence(draws), self.hazard.weights
        atoms = self.hazard.atom_positions(data.features)
        is_atom, sure = atoms >= 0, weights == 1
        # Atoms of weight 1 are counted apart, since ln 0 cannot be subtracted again.
        absent = np.log1p(-np.where(sure, 0, weights))
        gains, is_sure = np.empty(len(atoms)), np.zeros(len(atoms), dtype=np.int64)
        with np.errstate(divide="ignore"):
            gains[is_atom] = (np.log(weights) - absent)[atoms[is_atom]]
        gains[~is_atom] = self.hazard.log_density(as_locations(data.features)[~is_atom])
        is_sure[is_atom] = sure[atoms[is_atom]]
        logs = data.matrix @ gains + absent.sum() - self.hazard.mass
        return np.where(data.matrix @ is_sure == sure.sum(), logs, -np.inf)
