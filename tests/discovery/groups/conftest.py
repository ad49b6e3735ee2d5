from dataclasses import dataclass

import numpy as np
import pytest

import betabern as bb


@dataclass
class World:
    """Groups drawn from known probabilities, and their fit."""

    chances: dict
    sizes: dict

    def __post_init__(self):
        self.rng = np.random.default_rng(0)
        units = {name: self.draw(name, n) for name, n in self.sizes.items()}
        self.seen = {name: matrix.any(axis=0) for name, matrix in units.items()}
        self.known = np.any(list(self.seen.values()), axis=0)
        self.groups = {name: bb.Incidence.from_matrix(matrix) for name, matrix in units.items()}
        self.joint = bb.forecast_groups(self.groups)

    def draw(self, name, n):
        return self.rng.random((n, len(self.chances[name]))) < self.chances[name]

    def shows(self, name, more):
        return 1 - (1 - self.chances[name]) ** more

    def new_to_study(self, more):
        missed = np.prod([1 - self.shows(name, m) for name, m in more.items()], axis=0)
        return (1 - missed)[~self.known].sum()


@pytest.fixture(scope="session")
def world():
    """Two habitats on one pool, with a tiny and an unvisited one, and a poor cave apart."""
    land, none = np.minimum(2 / np.arange(1, 4001), 0.9), np.zeros(4000)
    chances = dict.fromkeys(("wood", "copse", "pair", "unvisited"), np.append(land, none))
    chances["cave"] = np.append(none, land / 4)
    return World(chances, {"wood": 50, "copse": 30, "pair": 2, "unvisited": 0, "cave": 40})
