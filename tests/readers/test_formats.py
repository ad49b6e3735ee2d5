"""Baskets, counts, spectra, Matrix Market and MAF."""

import pytest

from betabern import InputError
from betabern.readers.read import read_groups, read_incidence
from tests.readers.shown import shown

BASKETS = "tea,jam / oat milk / jam,tea,egg / egg,tea"


def test_baskets(read):
    expected = "1: jam tea; 2: oat milk; 3: egg jam tea; 4: egg tea"
    assert shown(read(BASKETS)) == expected
    padded = "Item 1,Item 2,Item 3 / tea,jam, / oat milk,, /  / jam,tea,egg / egg,tea,tea"
    assert shown(read(padded, format="baskets")) == expected
    assert shown(read("1 2 3 / 2 / 3 1 / 4 2 1 ")) == "1: 1 2 3; 2: 2; 3: 1 3; 4: 1 2 4"
    assert shown(read("a b / c a", format="baskets", n_units=3)) == "1: a b; 2: a c; 3:"


def test_a_leading_identifier_is_no_feature(read):
    data = read("t1,a,b / t2,a / t3,b,c / t4 / t5,a,c,d", format="baskets")
    assert shown(data) == "t1: a b; t2: a; t3: b c; t4:; t5: a c d"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("4 / 2 / 1 / 1 / 0", {}),
        ("count / 4 / 2 / 1 / 1", {}),
        ("Tree counts, 2024 /  / count / 4 / 2 / 1 / 1", {}),
        ("4,2,1,1", {}),
        ("5 / 4 / 2 / 1 / 1", {"format": "inext"}),
        ("4 2 1 1", {"format": "counts"}),
        ("species,n_sites / oak,4 / elm,2 / ash,1 / yew,1 / Total,8", {}),
        ('"","x" / "oak",4 / "elm",2 / "ash",1 / "yew",1', {}),
        ("oak,4 / elm,2 / ash,1 / yew,1", {"format": "counts"}),
        ("a,b,c / oak,4,9 / elm,2,9 / ash,1,9 / yew,1,9", {"format": "counts", "value": "b"}),
        ("times,features / 1,2 / 2,1 / 3,0 / 4,1", {}),
        ("features,r / 2,1 / 1,2 / 1,4", {}),
        ("1 2 / 2 1 / 4 1", {"format": "spectrum"}),
    ],
)
def test_counts_and_spectra(read, text, options):
    data = read(text, n_units=5, **options)
    assert (data.n_units, sorted(data.counts)) == (5, [1, 1, 2, 4])


@pytest.mark.parametrize(
    ("text", "n_units", "message"),
    [
        ("4 / 2 / 1", None, "--n-units"),
        ("species,count / oak,4 / elm,9", 5, "line 3, column 'count' is 9.*only 5 units"),
        ("species,count / oak,4 / elm,1.5", 5, "line 3.*whole number"),
        ("r,q / 1,4 / 6,1", 5, "line 3, column 'r' is 6"),
    ],
)
def test_bad_counts(read, text, n_units, message):
    with pytest.raises(InputError, match=message):
        read(text, n_units=n_units)


def test_an_empty_inext_column_is_refused(read):
    with pytest.raises(InputError, match="how many units"):
        read("low,high / NA,3", format="inext", value="low")


def test_an_inext_list_states_its_units(read):
    assert read("6,4,2,1", format="inext").summary() == "6 units, 3 features, 7 presences"


MATRIX = "%%MatrixMarket matrix coordinate integer general / % note / 3 2 3 / 1 1 5 / 2 1 0 / 3 2 1"


def test_matrix_market(read, write):
    data = read(MATRIX)
    assert shown(data) == "1: 1; 2:; 3: 2"
    assert "--units-in columns" in data.notes[0]
    assert shown(read(MATRIX, units_in="columns")) == "1: 1; 2: 3"
    assert shown(read("%%MatrixMarket matrix array real general / 2 1 / 0 / 0.5")) == "1:; 2: 1"
    write("AAC / AAG", "run/barcodes.tsv")
    write("g1\tX / g2\tY / g3\tZ", "run/features.tsv")
    assert shown(read_incidence(write(MATRIX, "run/matrix.mtx").parent)) == "AAC: g1; AAG: g3"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (" / 3 2 1", "", "not valid Matrix Market"),
        ("3 2 3", "3 2 99999999999", "too short"),
        ("3 2 3", "99999999999 2 3", "rows with no entry, which is the limit"),
        ("1 1 5", "1 1 -5", "row 1, column 1 is -5"),
        ("1 1 5", "9 1 5", "not valid Matrix Market"),
    ],
)
def test_bad_matrices(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(MATRIX.replace(old, new))


MAF = (
    "#version 2.4 / Hugo_Symbol,Chromosome,Start_position,Reference_Allele,Tumor_Seq_Allele1,"
    "Tumor_Seq_Allele2,Tumor_Sample_Barcode,Center,t_alt_count"
    " / TP53,17,10,C,C,T,S1,X,0 / TP53,17,25,G,G,A,S1,X,4 / TP53,17,10,C,T,C,S2,Y,7"
).replace(",", "\t")


def test_maf(read, write):
    assert shown(read(MAF)) == shown(read(MAF, feature="gene")) == "S1: TP53; S2: TP53"
    assert shown(read(MAF, feature="variant")) == "S1: 17:10:C>T 17:25:G>A; S2: 17:10:C>T"
    assert shown(read_groups(write(MAF), "center", feature="variant")["Y"]) == "S2: 17:10:C>T"


def test_options_that_a_format_cannot_use_are_refused(read, write):
    with pytest.raises(InputError, match="Matrix Market, to which --period does not apply"):
        read(MATRIX, period="day")
    with pytest.raises(InputError, match="baskets, to which --by does not apply"):
        read_groups(write(BASKETS), "shop")


def test_a_vcf_is_told_by_its_contents(read):
    pytest.importorskip("cyvcf2")
    text = (
        "##fileformat=VCFv4.2 / ##contig=<ID=1>"
        ' / ##FORMAT=<ID=GT,Number=1,Type=String,Description="">'
        " / #CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS1\tS2"
        " / 1\t5\t.\tA\tG\t.\tPASS\t.\tGT\t0/1\t0/0"
    )
    assert read(text, n_units=3).summary() == "3 samples, 1 variant, 1 presence"


def test_the_only_column_cannot_hold_both_labels_and_counts(read):
    with pytest.raises(InputError, match="--feature leaves no column"):
        read("sp / 5 / 2 / 3", feature="sp", format="inext")
