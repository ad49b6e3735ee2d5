import warnings

import pytest
from sklearn.exceptions import ConvergenceWarning


@pytest.fixture(autouse=True)
def short_chains_may_disagree():
    warnings.simplefilter("ignore", ConvergenceWarning)
