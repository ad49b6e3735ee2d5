import pandas as pd
import pytest

from betabern.incidence.abundance import Abundance


@pytest.mark.parametrize("wrap", [dict, pd.Series])
def test_labels_follow_the_features_seen(wrap):
    sample = Abundance.from_counts(wrap({"oak": 7, "elm": 0, "ash": 1}))
    assert (sample.features, sample.counts.tolist()) == (["oak", "ash"], [7, 1])
    assert (sample.n_individuals, sample.n_features) == (8, 2)


def test_a_spectrum_past_32_bits_stays_a_spectrum():
    sample = Abundance.from_spectrum({2**33: 3, 1: 10**12, 0: 5, 7: 0})
    assert (sample.n_individuals, sample.n_features) == (3 * 2**33 + 10**12, 10**12 + 3)
    assert sample.spectrum.times.tolist() == [1, 2**33]


@pytest.mark.parametrize(
    ("counts", "reason"),
    [
        ({"oak": 62.5, "ash": 37.5}, "'oak' has the count 62.5.*Percentages, cover"),
        ([3, -1], "Feature 1 has the count -1"),
        ([3, float("nan")], "Feature 1 has the count nan"),
        ([[3, 1], [2, 2]], "shape"),
        ([2**53, 2**53], "the limit"),
    ],
)
def test_what_is_no_count_is_refused(counts, reason):
    with pytest.raises(ValueError, match=reason):
        Abundance.from_counts(counts)
