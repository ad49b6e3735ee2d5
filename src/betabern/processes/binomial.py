"""`BinomialProcess`: a fixed number of independent points."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from betabern.common.checks import Floats, Seed, require
from betabern.common.errors import InputError
from betabern.incidence.region import as_labels, as_region, check_dimension, contains
from betabern.processes.draws import as_draw_count
from betabern.processes.location_law import LocationLaw
from betabern.processes.locations import Locations, as_locations, joined
from betabern.processes.measure import Measure


@dataclass(frozen=True, repr=False, eq=False)
class Points:
    """One draw of a binomial process, or a row for each of several. A location may repeat.

    `numpy.asarray` gives them as an array, with multivariate points along a last axis.
    """

    locations: NDArray[Any]

    def count(self, region: Any = None) -> Any:
        """X(A): for each draw, how many of its points lie in `region`, repeats included."""
        counts = contains(region, self.locations.ravel()).reshape(self.locations.shape).sum(-1)
        return counts if counts.ndim else int(counts)

    def to_measure(self) -> Measure:
        """An atom at each location, whose weight is the number of points there."""
        return Measure(atoms=Counter(self.locations.ravel().tolist()))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        boxed = self.locations.dtype == object
        vectors = boxed and all(isinstance(point, tuple) for point in self.locations.flat)
        return np.array(self.locations.tolist() if vectors else self.locations, dtype=dtype)

    def __len__(self) -> int:
        return len(self.locations)

    def __getitem__(self, index: Any) -> Any:
        chosen = self.locations[index]
        return Points(chosen) if isinstance(chosen, np.ndarray) else chosen

    def __iter__(self) -> Iterator[Any]:
        return iter(
            self.locations.tolist() if self.locations.ndim == 1 else map(Points, self.locations)
        )

    def __repr__(self) -> str:
        return f"Points({np.array2string(np.asarray(self), separator=', ', prefix='Points(')})"


class BinomialProcess:
    """n independent points from a distribution P. The count in a set A is Binomial(n, P(A)).

    Args:
        n: The number of points.
        distribution: A SciPy distribution, continuous or discrete, or a `Measure`, which is
            normalised. By default uniform on [0, 1].

    >>> balls = BinomialProcess(n=10)
    >>> float(balls.count_distribution((0, 0.3)).mean()), balls.sample(rng=0).count()
    (3.0, 10)
    """

    def __init__(self, n: int, distribution: Any = None) -> None:
        self.n = as_draw_count(n, "n", 1)
        self.distribution = Measure(mass=1) if distribution is None else distribution
        is_measure = isinstance(self.distribution, Measure)
        self._law = _Normalised(self.distribution) if is_measure else LocationLaw(distribution)

    def __repr__(self) -> str:
        return f"BinomialProcess(n={self.n}, distribution: {self._law})"

    def sample(self, size: int | None = None, rng: Seed = None) -> Points:
        """One draw of n points, or `size` draws."""
        shape = (self.n,) if size is None else (as_draw_count(size, "size", self.n), self.n)
        return Points(self._law.draw(math.prod(shape), np.random.default_rng(rng)).reshape(shape))

    def count_distribution(self, region: Any = None) -> Any:
        """The law of X(A), the number of points in `region`, as a SciPy distribution."""
        from scipy.stats import binom

        region = as_region(region)
        if isinstance(self._law, LocationLaw):
            check_dimension(region, {self._law.dimension})
        return binom(self.n, min(self._law.probability(region), 1))

    def log_probability(self, points: Any) -> Any:
        """For each draw, the log of its probability or density, whatever the order of its points.

        That is n! Π f(ω)^m / m! over its locations ω, where m points lie at ω.

        Args:
            points: What `sample` gave, or a list of the points of one draw.
        """
        if not isinstance(points, Points):
            points = Points(as_locations(points))
        locations = points.locations
        if locations.shape[-1] != self.n:
            raise InputError(
                f"The draw has {locations.shape[-1]:,} points, but it must have n, {self.n:,}."
            )
        densities = self._law.log_density(locations.ravel()).reshape(locations.shape).sum(-1)
        orders = np.reshape([_log_orders(row) for row in np.atleast_2d(locations)], densities.shape)
        return densities + orders if densities.ndim else float(densities + orders)


def _log_orders(points: Locations) -> float:
    """The log of the number of different orders in which these points could have come."""
    repeats = Counter(as_labels(points)).values()
    return math.lgamma(len(points) + 1) - sum(math.lgamma(times + 1) for times in repeats)


class _Normalised:
    """A measure divided by its total, with the methods of `LocationLaw`."""

    def __init__(self, measure: Measure) -> None:
        require(measure.total > 0, measure.total, "The total of the distribution", "above 0")
        self.measure = measure / measure.total

    def __repr__(self) -> str:
        return self.measure.summary()

    def probability(self, region: Any) -> float:
        return self.measure(region)

    def draw(self, size: int, rng: np.random.Generator) -> Locations:
        measure = self.measure
        repeats = rng.multinomial(size, np.r_[measure.weights, measure.mass] / measure.total)
        atoms = measure.locations.repeat(repeats[:-1])
        return rng.permutation(joined(atoms, measure.draw_continuous(repeats[-1], rng)))

    def log_density(self, locations: Locations) -> Floats:
        atoms, logs = self.measure.atom_positions(locations), self.measure.log_density(locations)
        with np.errstate(divide="ignore"):
            logs[atoms >= 0] = np.log(self.measure.weights[atoms[atoms >= 0]])
        return logs
