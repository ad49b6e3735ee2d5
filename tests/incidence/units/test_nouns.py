import pytest

from betabern import Incidence, InputError
from betabern.incidence.units.nouns import both_forms


@pytest.mark.parametrize(
    "forms",
    ["plot plots", "species species", "taxon taxa", "city cities", "day days", "virus viruses",
     "batch batches", "movie movies", "OTU OTUs", "house houses", "class classes", "cause causes"],
)  # fmt: skip
def test_either_form_gives_both(forms):
    one, many = forms.split()
    assert both_forms(one) == both_forms(many) == (one, many)


@pytest.mark.parametrize(
    ("headings", "options", "summary"),
    [
        (("Site", "user_id"), {}, "2 sites, 2 users"),
        (("a", "latin_name"), {}, "2 units, 2 features"),
        (("Site", "b"), {"words": "trap night,taxa"}, "2 trap nights, 2 taxa"),
        (("Site", "b"), {"words": ("", "ox/oxen")}, "2 sites, 2 oxen"),
    ],
)
def test_words_come_from_headings_or_the_option(headings, options, summary):
    unit, feature = headings
    data = Incidence.from_pairs(
        {unit: [1, 2], feature: [1, 2]}, unit=unit, feature=feature, **options
    )
    assert data.summary() == f"{summary}, 2 presences"


@pytest.mark.parametrize("words", ["plot", "a,b,c", "a,\x1b[31m"])
def test_words_are_two_printable_nouns(words):
    with pytest.raises(InputError, match="two nouns"):
        Incidence.from_matrix([[1]], words=words)


def test_otus_are_found_in_samples():
    data = Incidence.from_matrix([[1, 0], [1, 1]], units=["a", "b"], features=["OTU_1", "OTU_2"])
    assert data.summary() == "2 samples, 2 OTUs, 3 presences"


def test_the_counts_of_sequenced_features_are_reads():
    table = {
        "sample": ["a", "a", "b"],
        "OTU": ["x", "y", "x"],
        "plane": ["p", "q", "p"],
        "n": [3, 1, 2],
    }
    for feature, summary in [("OTU", "6 reads"), ("plane", "6 individuals")]:
        data = Incidence.from_pairs(table, unit="sample", feature=feature, value="n")
        assert data.abundance().summary() == f"{summary} pooled from 2 samples, 2 {feature}s"
