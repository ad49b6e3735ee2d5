"""Labels as dates."""

from betabern.incidence.units.dates import looks_dated as looks_dated
