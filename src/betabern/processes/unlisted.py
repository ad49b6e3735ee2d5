"""The atoms that a sampled hazard does not list.

Those that arrive after t units are again a beta process, the posterior after t empty units. So the
hazard keeps their mean as a term of its continuous part, marked with that process's concentration,
and units find them as they would in its buffet.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.processes.concentration import Concentration
from betabern.processes.continuous import Term
from betabern.processes.draws import waits
from betabern.processes.first_sightings import FirstSightings, unfound_share
from betabern.processes.locations import Locations
from betabern.processes.measure import Measure


def unlisted_after(time: float, base: Measure, concentration: Concentration) -> Measure:
    """The atoms of BP(`concentration`, `base`) that arrive after `time`.

    An atom of weight p outlasts t + f units, f < 1, with probability (1−f)(1−p)ᵗ + f(1−p)ᵗ⁺¹.
    """
    whole, part = divmod(time, 1)
    terms = list[Term]()
    for units, share in ((whole, 1 - part), (whole + 1, part)):
        mean = share * concentration.weigh(
            base, partial(unfound_share, units, concentration.discount)
        )
        terms += (
            replace(term, concentration=concentration.plus(units), thinning=1)
            for term in mean.terms
        )
    return Measure.of(terms)


def find_unlisted(
    term: Term, n_units: int, rng: np.random.Generator
) -> tuple[Locations, Ints, Floats]:
    """The location, first unit and weight of each atom of `term` that these units may show."""
    assert term.concentration is not None
    whole = Measure.of([Term(term.scale / term.thinning, term.distribution, term.weights)])
    points, times, weights, _ = FirstSightings(whole, term.concentration).draw(rng, until=n_units)
    weights *= term.thinning
    is_missed = rng.random(len(times)) >= term.thinning
    return points, times.astype(np.int64) + is_missed * waits(weights, n_units, rng), weights
