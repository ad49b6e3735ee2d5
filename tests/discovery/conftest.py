import numpy as np
import pytest

import betabern as bb


@pytest.fixture(scope="session")
def pool():
    """The features' chances at full detection, and 80 units that detect half."""
    rng = np.random.default_rng(7)
    chances = -np.expm1(-rng.lognormal(-4, 1.5, 3000))
    return chances, bb.Incidence.from_matrix(rng.random((80, 3000)) < chances / 2)
