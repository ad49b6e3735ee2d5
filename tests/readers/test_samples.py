import gzip

import numpy as np
import pytest

from betabern.common.errors import InputError
from betabern.readers.abundance import read_abundance, read_abundances, read_inext, read_samples

COUNTS = [1, 1, 1, 2, 2, 7]
OTUS = "#OTU ID\tS1\tS2\tS3\nOTU1\t5\t0\t2\nOTU2\t1\t1\t0\nOTU3\t0\t3\t0\nOTU4\t0\t0\t1\n"


@pytest.fixture
def save(tmp_path):
    def save(text, name="counts.csv"):
        packed = gzip.compress(text.encode()) if name.endswith(".gz") else text.encode()
        (tmp_path / name).write_bytes(packed)
        return tmp_path / name

    return save


def counts_of(samples):
    return {name: sorted(sample.counts.tolist()) for name, sample in samples.items()}


ONE_SAMPLE = {
    "a bare column": "7\n2\n2\n1\n1\n1\n",
    "a headed column": "reads\n7\n2\n0\n2\n1\n1\n1\n",
    "one line": "7,2,2,1,1,1\n",
    "one headed line": "oak,elm,ash,fir,yew,box\n7,2,2,1,1,1\n",
    "labels": "species,count\noak,7\nelm,2\nash,2\nfir,1\nyew,1\nbox,1\nTotal,14\n",
    "labels last, semicolons": "n;Art\n7;oak\n2;elm\n2;ash\n1;fir\n1;yew\n1;box\n",
    "labels with no header": "oak\t7\nelm\t2\nash\t2\nfir\t1\nyew\t1\nbox\t1\n",
    "repeated labels": "species,count\noak,4\nelm,2\nash,2\nfir,1\noak,3\nyew,1\nbox,1\n",
    "with family and notes": "family,species,n,notes\n"
    + "".join(f"Rosaceae,tree {at},{n},ok\n" for at, n in enumerate(COUNTS)),
    "numbered features": "otu,reads\n1,7\n2,2\n3,2\n4,1\n5,1\n6,1\n",
    "R's vector": '"","x"\n"1",7\n"2",2\n"3",2\n"4",1\n"5",1\n"6",1\n',
    "R's frame": ",species,n\n1,oak,7\n2,elm,2\n3,ash,2\n4,fir,1\n5,yew,1\n6,box,1\n",
    "a row an individual": "species\n" + "oak\n" * 7 + "elm\nash\n" * 2 + "fir\nyew\nbox\n",
    "preseq": "1\t3\n2\t2\n7\t1\n",
    "jellyfish": "1 3\n2 2\n7 1\n",
    "breakaway": "index,frequency\n1,3\n2,2\n7,1\n",
    "a spectrum with zeros": "times,features\n0,9\n1,3\n2,2\n3,0\n7,1\n",
    "a spectrum turned round": "species,times\n3,1\n2,2\n1,7\n",
    "R's table": '"","Var1","Freq"\n"1","1",3\n"2","2",2\n"3","7",1\n',
    "one site": "site,oak,elm,ash,fir,yew,box\np,7,2,2,1,1,1\n",
    "sites, pooled": "site,oak,elm,ash,fir,yew,box\np,3,2,1,1,0,0\nq,4,0,1,0,1,1\n",
}


@pytest.mark.parametrize("text", ONE_SAMPLE.values(), ids=ONE_SAMPLE)
def test_every_form_of_one_sample_gives_the_same_counts(save, text):
    assert sorted(read_abundance(save(text)).counts.tolist()) == COUNTS


def test_counts_pass_32_bits(save):
    sample = read_abundance(save(f"1\t{2**33}\n{2**32}\t3\n", "histogram.txt.gz"))
    assert (sample.n_individuals, sample.n_features) == (5 * 2**32, 2**33 + 3)


def test_a_table_gives_each_sample_or_groups_or_the_pool(save):
    table, sheet = save(OTUS, "otus.tsv"), save("sample,soil\nS1,clay\nS2,peat\nS3,clay\n")
    assert counts_of(read_abundances(table)) == {"S1": [1, 5], "S2": [1, 3], "S3": [1, 2]}
    groups = read_abundances(table, "soil", metadata=sheet)
    assert counts_of(groups) == {"clay": [1, 1, 7], "peat": [1, 3]}
    assert (groups["clay"].pooled_from.n_units, groups["peat"].pooled_from) == (2, None)
    pool = read_abundance(table)
    assert dict(zip(pool.features, pool.counts, strict=True))["OTU1"] == 7


@pytest.mark.parametrize(
    ("text", "by"),
    [
        ("bog,wood\n5,3\n1,3\n1,\n", None),
        ('"","bog","wood"\n"1",5,3\n"2",1,3\n"3",1,NA\n', None),
        ("site,species,count\nbog,a,5\nbog,b,1\nbog,c,1\nwood,a,3\nwood,d,3\n", None),
        ("site,species\n" + "bog,a\n" * 5 + "bog,b\nbog,c\n" + "wood,a\nwood,d\n" * 3, None),
        ("habitat,species,count\nbog,a,5\nwood,a,3\nbog,b,1\nbog,c,1\nwood,d,3\n", "habitat"),
        ("bog,wood,Remarks\n5,3,\n1,3,wet\n1,,\n", None),
        ("site,count\nbog,5\nbog,1\nwood,3\nbog,1\nwood,3\n", None),
        ("habitat,times,features\nbog,1,2\nbog,5,1\nwood,3,2\n", "habitat"),
    ],
)
def test_every_form_of_several_samples(save, text, by):
    assert counts_of(read_abundances(save(text), by)) == {"bog": [1, 1, 5], "wood": [3, 3]}


def test_incidence_frequencies_in_columns_of_unequal_length(save):
    groups = read_inext(save("low,high\n9,4\n7,4\n2,1\n1,\n"))
    found = {name: (data.n_units, data.counts.tolist()) for name, data in groups.items()}
    assert found == {"low": (9, [7, 2, 1]), "high": (4, [4, 1])}
    with pytest.raises(InputError, match="--abundance"):
        read_inext(save("low,high\n2,4\n7,4\n"))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("species,count\noak,62.5\nelm,37.5\n", "line 2.*62.5.*Percentages, cover"),
        ("species,share\noak,60%\nelm,40%\n", "Percentages, cover"),
        ("species,cover\noak,60\nelm,5\n", "called 'cover'"),
        ("plot,species,cover\np,oak,60\np,elm,5\nq,oak,20\n", "called 'cover'"),
        ("site,oak,elm\np,0.25,3\nq,1,2\n", "0.25.*Percentages, cover"),
        ("site,oak,elm,ash\np,60,39,1\nq,50,25,24\nr,10,90,0\n", "add up to about 100"),
        ("site,oak,elm\np,1,1\nq,1,0\n", "not how many individuals"),
        ("species,count\noak,3\nelm,-1\n", "line 3.*-1"),
        ("species,count\noak,3\n,4\nelm,1\n", "line 3.*blank"),
        ("species,count\noak,3\nash,NA\nelm,1\n", "line 3.*--blank absent"),
        ("kind,count\nbog,5\nbog,1\nwood,3\n", "--by.*--feature"),
        ("n/a\t9\n2\t4\n3\t2\n7\t1\n", "line 1"),
        ("times,features\n1,3\n1,2\n", "listed twice"),
        ("1,4\n2,9\n3,1\n4,7\n", "--format spectrum.*--format counts"),
        ("bog,wood\n5,3\n1,3\n1,2\n", "--units-in"),
    ],
)
def test_refusals_name_the_cause(save, text, reason):
    with pytest.raises(InputError, match=reason):
        read_samples(save(text))


def _otu_table(path, change):
    rng = np.random.default_rng(0)
    shares = rng.lognormal(0, 2, 300)
    reads = rng.poisson(np.outer(rng.uniform(500, 3000, 12), shares / shares.sum()))
    rows = [f"s{at}," + ",".join(map(str, row)) for at, row in enumerate(change(reads, rng))]
    path.write_text("\n".join(["sample," + ",".join(f"OTU_{k}" for k in range(300)), *rows]))
    return path


@pytest.mark.parametrize("total", [100, 10**6])
def test_rounded_shares_are_refused_but_rarefied_reads_are_not(total, tmp_path):
    def scaled(reads, _):
        return np.round(total * reads / reads.sum(axis=1, keepdims=True)).astype(int)

    with pytest.raises(InputError, match=f"add up to about {total:,},"):
        read_abundances(_otu_table(tmp_path / "scaled.csv", scaled))
    rarefied = _otu_table(
        tmp_path / "rarefied.csv",
        lambda reads, rng: [rng.multinomial(10 * total, row / row.sum()) for row in reads],
    )
    assert read_abundances(rarefied)["s0"].n_individuals == 10 * total


def test_a_table_without_singletons_gets_a_caution(tmp_path):
    for least in (1, 2):
        path = _otu_table(tmp_path / "otus.csv", lambda reads, _, k=least: reads * (reads >= k))
        notes = read_abundances(path)["s0"].notes
        assert any("--min-count 2" in note for note in notes) == (least == 2)
