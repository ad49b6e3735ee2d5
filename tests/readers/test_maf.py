"""The Mutation Annotation Format."""

import pytest

from tests.readers.shown import shown

HEADER = (
    "Hugo_Symbol Chromosome Start_Position Reference_Allele Tumor_Seq_Allele1 Tumor_Seq_Allele2 "
    "Tumor_Sample_Barcode t_alt_count"
)


def maf(*rows):
    return " / ".join(row.replace(" ", "\t") for row in (HEADER, *rows))


def test_unknown_is_no_gene(read):
    text = maf("TP53 17 9 C C T T1 4", "Unknown 1 5 A A G T1 4", "Unknown 9 7 A A G T2 4")
    assert shown(read("#version gdc-1.0.0 / " + text)) == "T1: TP53; T2:"
    assert read(text, feature="variant").n_features == 3


def test_the_first_allele_stands_in_for_the_second(read):
    text = maf("A 1 9 C T  T1 4", "A 1 9 C A NA T2 4", "A 1 9 C G C T3 4", "A 1 9 C C - T4 4")
    expected = "T1: 1:9:C>T; T2: 1:9:C>A; T3: 1:9:C>G; T4: 1:9:C>-"
    assert shown(read(text, feature="variant")) == expected


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_sequenced_samples_are_the_units(read, gap):
    listed = gap.join(f"T{n}" for n in range(1, 13))
    data = read(f"#Sequenced_Samples: {listed} / " + maf("A 1 9 C C T T2 4", "B 1 5 C C T U 4"))
    assert shown(data).startswith("T1:; T2: A; T3:;")
    assert (data.n_units, data.n_presences) == (13, 2)


def test_a_value_of_zero_is_no_mutation(read):
    text = maf("A 1 9 C C T T1 4", "B 1 5 C C T T2 0")
    data = read(text, value="t_alt_count")
    assert (shown(data), data.values.sum()) == ("T1: A; T2:", 4)


def test_a_row_with_no_position_is_no_variant(read):
    text = maf("A 1 9 C C T T1 4", "B      T2 4")
    assert shown(read(text, feature="variant")) == "T1: 1:9:C>T; T2:"
