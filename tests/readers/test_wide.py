import numpy as np
import pytest
import xlsxwriter

from betabern import InputError
from betabern.readers.read import read_groups, read_incidence
from tests.readers.shown import shown

SURVEY = "A: elm oak; B: oak; C:; D: ash"


def rows(header, *extras, cells=("2,1,0", "3,0,0", "0,0,0", "0,0,4")):
    """The survey with a header, and with each row put into a pattern."""
    patterns = extras or ["{}"] * 4
    lines = (f"{u},{p.format(c)}" for u, p, c in zip("ABCD", patterns, cells, strict=True))
    return " / ".join([header, *lines])


PLAIN = rows("site,oak,elm,ash")


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        rows("site,oak,elm,ash / ,(%),(%),m2"),
        rows(",oak,elm,ash"),
        rows("oak,elm,ash"),
        rows("pond,oak,elm,ash"),
        rows("site,oak,elm,ash", cells=("x,X,", "x,,", ",,", ",,x")),
        rows("site,oak,elm,ash", cells=("x,x", "x", "", ",,x")),
        rows("site,oak,elm,ash", cells=("2,1,NA", "3,NA,NA", "NA,NA,NA", "NA,NA,4")),
        rows("site,oak,elm,ash", cells=("+,r,.", "2a,.,.", ".,.,.", ".,.,4")),
        rows("site,oak,elm,ash", cells=("TRUE,true,FALSE", "T,F,F", "no,no,no", "N,N,Y")),
        rows("site,oak,elm,ash", cells=("P,P,A", "P,A,A", "A,A,A", "A,A,P")),
        rows("site,oak,elm,ash,oak", "{},0", "{},1", "{},0", "{},0"),
        rows("site,habitat,oak,elm,ash", "wet,{}", "wet,{}", "dry,{}", "dry,{}"),
        rows("site,oak,elm,ash,sex", "{},F", "{},F", "{},F", "{},M"),
        rows("site,oak,elm,ash,Notes", "{},", "{},windy", "{},", "{},"),
        rows("site,oak,elm,ash,Notes", "{},", "{},", "{},", "{},"),
        rows("site,soil pH,oak,elm,ash", "6.5,{}", "7,{}", "NA,{}", "5.1,{}"),
        rows("site,slope,lon,oak,elm,ash", "0,-3,{}", "5,-3,{}", "0,-4,{}", "9,-2,{}"),
        rows("site,oak,elm,ash,Elevation (m)", "{},120", "{},300", "{},80", "{},95"),
        rows("site,oak,elm,ash,Total", "{},3", "{},3", "{},0", "{},4") + " / TOTAL,5,1,4,10",
        rows("site,Richness,oak,elm,ash", "2,{}", "1,{}", "0,{}", "1,{}"),
        rows("site,oak,elm,ash,All", "{},3", "{},3", "{},0", "{},4") + " / All,5,1,4,10",
        PLAIN + " / ,5,1,4",
        rows("site,oak,elm,ash,Summe", "{},3", "{},3", "{},0", "{},4") + " / Frequency,2,1,1,",
        rows("site,x,y,oak,elm,ash", "0,20,{}", "0,40,{}", "20,20,{}", "20,40,{}"),
        ",A,B,C,D,Class,Order,Genus / oak,2,3,0,0,Ma,Fa,Qu / elm,1,0,0,0,Ma,Ro,Ul"
        " / ash,0,0,0,4,Ma,La,Fr",
        "OTU,A,B,C,D,Order,Genus,Species / oak,2,3,0,0,Fa,Qu,NA / elm,1,0,0,0,Fa,Ul,minor"
        " / ash,0,0,0,4,La,Fr,NA",
        PLAIN + " / Total,5,1,4 / Mean,1.25,0.25,1",
        "site,oak,elm,ash / A,2,1,0 / B,3,0,0 / North total,5,1,0 / C,0,0,0 / D,0,0,4"
        " / South total,0,0,4 / Grand total,5,1,4",
        ",Fagaceae,Ulmaceae, / " + PLAIN,
        "species,A,B,C,D / oak,2,3,0,0 / elm,1,0,0,0 / ash,0,0,0,4 / yew,0,0,0,0",
        "family,species,A,B,C,D,Sum / F,oak,2,3,0,0,5 / U,elm,1,0,0,0,1 / U,ash,0,0,0,4,4",
        "taxon,A,B,C,D / habitat,wet,wet,dry,dry / pH,6.5,7,7,5 / oak,2,3,0,0 / elm,1,0,0,0"
        " / ash,0,0,0,4",
        "# Constructed from biom file / #OTU ID\tA\tB\tC\tD\ttaxonomy / oak\t2.0\t3.0\t0\t0\tk; p"
        " / elm\t1\t0\t0\t0\tk; q / ash\t0\t0\t0\t4\tUnassigned",
        ",A,B,C,D,taxonomy / oak,2,3,0,0,k1 / elm,1,0,0,0,k2 / ash,0,0,0,4,k3",
        "Geneid,Chr,Length,A,B,C,D / oak,c1,900,2,3,0,0 / elm,c1,80,1,0,0,0 / ash,c2,70,0,0,0,4",
        "Gene,Non-unique Gene name,Annotation,A,B,C,D / oak,,toxin,a_1,b_1;b_2,, / elm,e,,1,0,-,"
        " / ash,,pump,,,,NA",
        '"","site","oak","elm","ash" / "1","A",2,1,0 / "2","B",3,0,0 / "3","C",0,0,0'
        ' / "4","D",0,0,4',
    ],
)
def test_layouts_that_need_no_option(read, text):
    assert shown(read(text)) == SURVEY


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b,c / 1,0,1 / 0,0,0 / 1,1,0", "1: a c; 2:; 3: a b"),
        ("oak,elm,ash / 5,0,1 / 0,0,0 / 2,7,0", "1: ash oak; 2:; 3: elm oak"),
        ("1,0,1 / 0,0,0 / 1,1,0", "1: 1 3; 2:; 3: 1 2"),
        ("0,1,2 / 1,0,1 / 0,1,0", "1: 0 2; 2: 1"),
        ("A,1,0,1 / B,0,1,1", "A: 2 4; B: 3 4"),
        ("plot,oak,elm / 12,1,0 / 3,0,1", "3: elm; 12: oak"),
        ("pond,oak,elm / 1,3,0 / 2,0,4 / 3,1,1 / 4,0,0", "1: oak; 2: elm; 3: elm oak; 4:"),
        ("pond,oak,elm / 101,3,0 / 205,0,4 / 310,1,1", "101: oak; 205: elm; 310: elm oak"),
        ("site,101,102,103 / A,1,0,1 / B,0,0,1", "A: 101 103; B: 103"),
        ("pond,9,0,10,3,7,21 / B,0,0,1,0,0,2 / C,1,0,0,0,0,0", "B: 10 21; C: 9"),
        (
            "pond,(+)-pinene,b,c / 1,3,0,0 / 2,2,0,1 / 3,0,0,0 / 4,0,0,0",
            "1: (+)-pinene; 2: (+)-pinene c; 3:; 4:",
        ),
        (
            "site,a,b,S,N / P,1,4,2,5 / Q,2,1,2,3 / R,3,3,2,6 / U,0,7,1,7",
            "P: a b; Q: a b; R: a b; U: b",
        ),
        (
            "genus,species,P,Q / Acer,sp.,1,0 / Ilex,sp.,1,1 / Ilex,x,0,0",
            "P: Acer sp. Ilex sp.; Q: Ilex sp.",
        ),
        ("site,x,y,z / A,1,0,1 / B,0,2,0", "A: x z; B: y"),
        ("site,a,b / A,1,1 / B,1,1", "A: a b; B: a b"),
        ("site,a,b / A,0,0 / B,0,0", "A:; B:"),
        ("site,a,b / A,1,2", "A: a b"),
        ("site,a,b / A,x, / B,,", "A: a; B:"),
        ("soil,oak,elm,ash / wet,1,0,0 / wet,0,1,0", "1: oak; 2: elm"),
        ("site,visit,oak,elm,ash / A,1,1,0,0 / A,2,0,1,1", "A / 1: oak; A / 2: ash elm"),
        ("site,season,oak,elm / A,wet,1,0 / A,dry,0,1", "A / wet: oak; A / dry: elm"),
        ("doc,cat,total,year,zoo / d,1,2,0,0 / e,0,0,3,1", "d: cat total; e: year zoo"),
        ("user,2024-01-02,2024-01-01 / al,1,0 / bo,1,1", "2024-01-01: bo; 2024-01-02: al bo"),
        ("site,oak,elm / Plot 1,x, / Plot 2,,x / Plot 3,,", "Plot 1: oak; Plot 2: elm; Plot 3:"),
    ],
)
def test_labels_and_keys(read, text, expected):
    assert shown(read(text)) == expected


def test_says_which_way_it_read(read):
    data = read(rows("pond,oak,elm,ash"))
    assert data.units_in == "rows"
    assert all(part in data.notes[0] for part in ("'A', 'B'", "'oak', 'elm'", "--units-in columns"))
    turned = read(PLAIN, units_in="columns")
    assert (turned.units_in, shown(turned)) == ("columns", "oak: A B; elm: A; ash: D")
    assert shown(read(rows("pond,oak,elm,ash"), feature="pond")) == shown(turned)


NITROGEN = rows("site,oak,elm,ash,nitrate", "{},0.5", "{},1.2", "{},0.7", "{},2")
GAP = rows("site,oak,elm,ash", cells=("2,1,0", "3,0,", "0,0,0", "0,0,4"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GAP, "line 3, column 'ash' is blank while other cells say 0.*--blank absent"),
        (PLAIN.replace("3,0,0", "3,NA,0"), "line 3, column 'elm' is 'NA'"),
        (PLAIN.replace("3,0,0", "3,0"), "line 3, column 'ash' is blank"),
        (PLAIN + " / E", "line 6, column 'oak' is blank"),
        (PLAIN.replace("3,0,0", "3,0,0,1"), "line 3 has 5 cells"),
        (PLAIN.replace("3,0,0", "3,-1,0"), "line 3, column 'elm': '-1' is negative"),
        (PLAIN.replace("3,0,0", "3,inf,0"), "'inf' is not a number"),
        (PLAIN.replace("2,1,0", "2,c. 5,0"), "line 2, column 'elm': 'c. 5' is not a number"),
        (rows("site,oak,elm,ash", cells=("x,,", "x,?,", ",,", ",,x")), "'\\?' is not a number"),
        (rows("site,oak,elm,ash", cells=("x,x,", "x,,", ",,", ",,?")), "'\\?' is not a number"),
        (PLAIN.replace("B", "A"), "line 3, column 'site': the unit 'A' occurs twice"),
        (PLAIN.replace("B", ""), "line 3, column 'site': the unit is blank"),
        (PLAIN.replace("elm", ""), "column 3: the feature has no name"),
        ("species,A,B,A / oak,1,0,0 / elm,0,1,1", "column 4: the unit 'A' occurs twice"),
        (
            rows("site,treatment,oak,elm,ash", "0,{}", "1,{}", "0,{}", "1,{}"),
            "--ignore 'treatment'",
        ),
        (NITROGEN, "--ignore 'nitrate'.*--keep 'nitrate'"),
        (rows("site,oak,elm,ash,burnt", "{},yes", "{},no", "{},no", "{},yes"), "--ignore 'burnt'"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_options_settle_what_is_open(read):
    assert shown(read(GAP, blank="absent")) == SURVEY
    assert "B: ash oak" in shown(read(GAP, blank="present"))
    assert shown(read(NITROGEN, ignore="Nitrate")) == SURVEY
    assert "C: nitrate" in shown(read(NITROGEN, keep="nitrate"))
    assert "C: pH" in shown(read(NITROGEN.replace("nitrate", "pH"), keep="pH"))
    assert shown(read(PLAIN.replace("B", "A"), unit="site")) == "A: elm oak; C:; D: ash"
    assert shown(read(PLAIN, ignore="site")) == "1: elm oak; 2: oak; 3:; 4: ash"
    assert shown(read(PLAIN, n_units=5)) == SURVEY.replace("C", "None:; C")
    assert shown(read("site,oak / A,1 / B,0", format="wide")) == "A: oak; B:"
    assert shown(read("7,3,9 / 1,0,12 / 0,1,0", header=1)) == "1: 7 9; 2: 3"
    with pytest.raises(InputError, match="no column 'pH' for --ignore"):
        read(PLAIN, ignore="pH")


@pytest.mark.parametrize(
    "text",
    [
        rows("site,soil,oak,elm,ash", "wet,{}", "wet,{}", "bare,{}", "dry,{}"),
        "species,A,B,C,D / Soil,wet,wet,bare,dry / oak,2,3,0,0 / elm,1,0,0,0 / ash,0,0,0,4",
    ],
)
def test_groups(write, text):
    groups = {name: shown(data) for name, data in read_groups(write(text), "soil").items()}
    assert groups == {"wet": "A: elm oak; B: oak", "bare": "C:", "dry": "D: ash"}


@pytest.mark.parametrize("way", ["rows", "columns"])
@pytest.mark.parametrize("side", ["first", "last"])
def test_a_summary_is_no_unit_or_feature_whatever_its_name(read, way, side):
    cells = np.random.default_rng(0).poisson(np.linspace(0.1, 3, 12), (10, 12))
    summaries = [cells.sum(axis=0), (100 * (cells > 0).mean(axis=0)).round(), cells.mean(axis=0)]
    lines = [[f"s{at}", *line] for at, line in enumerate(cells)]
    added = [[f"x{at}", *line.round(1)] for at, line in enumerate(summaries)]
    lines = added + lines if side == "first" else lines + added
    table = np.array([["", *(f"f{at}" for at in range(12))], *lines])
    text = " / ".join(map(",".join, table if way == "rows" else table.T))
    for units_in in ("rows", "columns"):
        assert read(text, units_in=units_in).n_presences == np.count_nonzero(cells)


@pytest.mark.parametrize(
    "text",
    [
        "species,oak,elm,ash / site,,, / A,1,0,2 / B,0,1,0 / C,1,1,0",
        "Species,A,B,C / Trees,,, / oak,1,0,1 / elm,0,1,1 / Saplings,,, / ash,2,0,0",
        "Geneid,Chr,Strand,Length,A,B,C / oak,c1,+,90,1,0,7 / elm,c1,-,80,0,4,1 / ash,c2,+,7,2,0,0",
        "IID SEX PHENOTYPE oak elm ash / A 1 -9 1 0 2 / B 2 -9 0 1 0 / C 2 -9 1 1 0",
        "Group,numOtus,oak,elm,ash / A,3,1,0,2 / B,3,0,1,0 / C,3,1,1,0",
    ],
    ids=["pandas pivot", "headings", "featureCounts", "PLINK", "mothur"],
)
def test_tables_as_other_programs_write_them(read, text):
    assert shown(read(text)) == "A: ash oak; B: elm; C: elm oak"


def test_an_index_of_diversity_is_no_feature(read):
    data = read("site,oak,elm,Shannon / A,1,3,0.56 / B,0,2,0 / C,1,1,0.69 / D,2,2,0.69")
    assert data.features == ["oak", "elm"]


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!"])
def test_a_failed_formula_is_no_absence_unasked(write, tmp_path, error):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["site", "oak", "elm"], ["A", 1], ["B", None, 2]]):
            sheet.write_row(at, 0, row)
        sheet.write_formula("C2", "=1/0", None, error)
    for path in (tmp_path / "book.xlsx", write(f"site,oak,elm / A,1,{error} / B,,2")):
        with pytest.raises(InputError, match=f"2, column 'elm' is '{error}'.*--blank absent"):
            read_incidence(path)
        assert shown(read_incidence(path, blank="absent")) == "A: oak; B: elm"
