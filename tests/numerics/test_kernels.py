import os
import subprocess
import sys

import pytest

from betabern import Beta, compare, fit_prior
from betabern.numerics.kernels import interpreting


@pytest.mark.parametrize(
    "job",
    [
        lambda: compare(successes=[0, 10, 3], trials=[200, 10**5, 9]).to_dict(),
        lambda: fit_prior([0, 1, 3, 5], 5, covariates=[1, 2, 3, 5]).rank().to_dict(),
        lambda: Beta([1e-100, 2], [1e100, 1]).logpdf(0).tolist(),  # Python raises at ln 0
    ],
    ids=["compare", "rates", "infinities"],
)
def test_interpreted_kernels_give_what_compiled_ones_do(job):
    with interpreting():
        interpreted = job()
    assert interpreted == job()


def test_a_small_command_needs_no_compiler_and_a_kernel_no_cache():
    program = (
        "import sys, betabern as bb; from betabern.cli.app import app;"
        "app(['compare', '12/100', '15/90'], standalone_mode=False);"
        "assert 'numba' not in sys.modules;"
        "assert bb.Beta(2, 1).pdf(0.5) == 1"
    )
    # This locator serves only zip archives, so numba finds no folder, as in a read-only container.
    settings = {**os.environ, "NUMBA_CACHE_LOCATOR_CLASSES": "ZipCacheLocator"}
    subprocess.run([sys.executable, "-c", program], check=True, env=settings, capture_output=True)
