import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from betabern import fit_prior
from betabern.present import plots


def test_a_funnel_of_many_rows_marks_and_names_those_past_the_limits():
    rng = np.random.default_rng(0)
    n = rng.integers(200, 600, 5000)
    k = rng.binomial(n, 0.2)
    k[[17, 2345]] = 0, n[2345] // 2
    ax = plots.funnel(fit_prior(k, n), [f"r{row}" for row in range(5000)], ax=Figure().subplots())
    (marked,) = (line for line in ax.lines if line.get_marker() == "D")
    marked = set(zip(*marked.get_data(), strict=True))
    is_marked = np.array([point in marked for point in zip(n, k / n, strict=True)])
    law = stats.binom(n, k.sum() / n.sum())
    assert is_marked[np.minimum(law.cdf(k), law.sf(k - 1)) < 0.001].all()
    assert not is_marked[np.minimum(law.cdf(k - 1), law.sf(k)) > 0.001].any()
    assert {"r17", "r2345"} <= {text.get_text() for text in ax.texts}
