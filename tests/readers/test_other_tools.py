"""One made-up survey, as other programs and people would have written it."""

import numpy as np
import pytest

from betabern import InputError
from betabern.common.doubt import DoubtError
from tests.readers.advice import follow

PLACES = ["Ashby", "Bexley", "Corfe", "Deal", "Epping", "Frome"]
BIRDS = ["robin", "wren", "jay", "rook", "swift", "heron", "coot", "teal"]
LATIN = [
    f"{genus} {epithet}" for genus in ("Poa", "Acer", "Bufo") for epithet in ("major", "minor")
]
COUNTS = np.array(
    [
        [3, 0, 7, 0, 1, 0, 0, 12],
        [0, 5, 2, 0, 0, 9, 0, 1],
        [4, 0, 0, 6, 0, 0, 2, 0],
        [0, 1, 8, 0, 3, 0, 0, 5],
        [2, 0, 0, 11, 0, 4, 0, 0],
        [6, 2, 0, 0, 0, 0, 7, 3],
    ]
)
SIZE = (6, 8, 22)
PAIRS = list(zip(*np.nonzero(COUNTS), strict=True))


def table(header, rows):
    return "\n".join("\t".join(map(str, row)) for row in [header, *rows] if row)


def wide(corner, labels, headings, cells):
    return table([corner, *headings], [[x, *row] for x, row in zip(labels, cells, strict=True)])


def long(header, row):
    return table(header.split(), [row(unit, feature) for unit, feature in PAIRS])


def loci(header, first, absent):
    rows = [
        [*first(gene), *(f"G{at}_{gene:04}" if n else absent for at, n in enumerate(counts))]
        for gene, counts in enumerate(COUNTS.T)
    ]
    return table([*header.split(), *PLACES], rows)


def series(pattern, size):
    return [pattern.format(at + 1) for at in range(size)]


def size(data):
    return data.n_units, data.n_features, data.n_presences


def seen(unit):
    return [bird for bird, count in zip(BIRDS, COUNTS[unit], strict=True) if count]


READ = {
    "OrthoFinder": loci("Orthogroup", lambda g: [f"OG{g:07}"], ""),
    "PIRATE": loci("allele_name product threshold", lambda g: [f"g{g}_1", "kinase", 50], ""),
    "Proteinortho": loci("#Species Genes", lambda g: [g % 3 + 1, g % 4 + 1], "*"),
    "accessions": wide("", series("x{}y", 8), series("SRR10{}", 6), COUNTS.T),
    "files": wide("#FILE", series("S{}.fa", 6), series("tem-{}", 8), COUNTS),
    "hosts": wide("", LATIN, series("OTU{}", 8), COUNTS),
    "compound corner": wide("Artname", BIRDS, PLACES, COUNTS.T),
    "Python's lists": table(["id", "tags"], [[at, seen(at)] for at in range(6)]),
    "plots last": long("lintu ruutu", lambda u, f: [BIRDS[f], f"Plot {u}"]),
    "one site": long(
        "siteID plotID date species", lambda u, f: ["A", f"A_{u}", f"2020-05-1{u}", BIRDS[f]]
    ),
    "NA for none": long("site species n", lambda u, f: [u, LATIN[0] + BIRDS[f], 2]) + "\n1\tNA\tNA",
}


@pytest.mark.parametrize("name", READ)
def test_no_option_is_needed(read, name):
    assert size(read(READ[name])) == SIZE


ASKED = {
    "common nouns in rows": wide("", BIRDS, PLACES, COUNTS.T),
    "codes last": long("lintu ruutu", lambda u, f: [BIRDS[f], f"S{u}"]),
    "catalogue": table(
        ["movieId", "title", "genres"], [[at, PLACES[at], "|".join(seen(at))] for at in range(6)]
    ),
}


@pytest.mark.parametrize("name", ASKED)
def test_a_doubt_is_settled_by_its_advice(read, write, name):
    with pytest.raises(DoubtError) as caught:
        read(ASKED[name])
    assert size(follow(write(ASKED[name]), caught.value, {})) == SIZE


def test_the_visitor_of_web_analytics_is_the_feature(read):
    text = long(
        "event time distinct_id", lambda u, f: [f % 2 * "un" + "seen", 1.7e9 + u * 86400, f]
    )
    assert size(read(text, period="day")) == SIZE


def test_a_heading_with_capitals_is_no_word_of_a_vocabulary(read):
    cells = np.column_stack([np.arange(6), COUNTS])
    with pytest.raises(DoubtError) as caught:
        read(wide("site", PLACES, ["Unnamed: 0", *sorted(BIRDS)], cells))
    assert caught.value.options == {"ignore": ["Unnamed: 0"]}


def test_measurements_are_no_presences(read):
    text = wide("plot", PLACES, ["Na", "P", "K", "Ca", "Mg"], COUNTS[:, :5] + 0.5)
    with pytest.raises(InputError, match="hardly an absence"):
        read(text)
    assert size(read(text, format="wide")) == (6, 5, 30)


def test_distances_are_no_presences(read):
    with pytest.raises(InputError, match="hardly an absence"):
        read(table([], (np.abs(COUNTS[:, None] - COUNTS).sum(axis=2) / 100).tolist()))


def test_mothur_s_cutoffs_are_no_samples(read):
    rows = [[label, PLACES[at], 8, *COUNTS[at]] for label in ("unique", 0.03) for at in range(6)]
    with pytest.raises(InputError, match="cutoffs"):
        read(table(["label", "Group", "numOtus", *series("Otu{}", 8)], rows))


def test_rare_labels_in_the_first_column_may_be_features(read):
    rows = [[f"x{n}y", f"{(n + at) % 20}b"] for n in range(90) for at in range(1 + 19 * (n < 9))]
    with pytest.raises(DoubtError) as caught:
        read(table(["a", "b"], rows))
    assert caught.value.options == {"unit": ["b"], "feature": "a"}


def test_a_tree_of_taxa_is_refused(read):
    rows = [
        [reads * (2 - at % 2 * (at == 5)), rank, f"taxon {reads} {at}"]
        for reads in (40, 9, 17)
        for at, rank in enumerate("PCOFGS")
    ]
    with pytest.raises(InputError, match="tree of taxa"):
        read(table([], rows))


def test_a_three_way_table_gets_no_command_that_counts_its_zeros(read):
    rows = [[PLACES[u], BIRDS[f], n % 2, n // 4, n // 6] for (u, f), n in np.ndenumerate(COUNTS)]
    with pytest.raises(DoubtError, match="several columns of amounts") as caught:
        read(table(["site", "species", "May", "June", "July"], rows))
    assert not caught.value.options


@pytest.mark.parametrize(("extra", "is_hinted"), [(BIRDS, False), (range(1, 9), True)])
def test_only_unused_numbers_are_offered_as_abundances(read, extra, is_hinted):
    data = read(long("site species other", lambda u, f: [PLACES[u], BIRDS[f], extra[f]]))
    assert "Not used: 'other'" in data.notes[0]
    assert ("--value" in data.notes[0]) == is_hinted


def test_a_histogram_gets_no_note_on_its_header(read):
    data = read("1 40 / 2 9 / 3 2", format="spectrum", n_units=5)
    assert "--header" not in " ".join(data.notes)
