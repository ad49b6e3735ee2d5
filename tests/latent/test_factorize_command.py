import json
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from betabern import InputError, latent
from betabern.cli.app import app
from betabern.latent.holdout import Holdout
from betabern.readers.measurements import read_matrix
from tests.latent import planted

RNG = np.random.default_rng(0)
SUMS, SUM_MEMBERS = planted.sums(RNG, 150, 12, 2, 0.3, 0.2, missing=0.05)
UNIONS, UNION_MEMBERS, _ = planted.unions(RNG, 150, 40, 2, 0.35, 0.03, 0.03)
ROWS = pd.Index([f"r{index}" for index in range(150)], name="sample")
REAL = pd.DataFrame(SUMS.round(4), ROWS).add_prefix("x")
BINARY = pd.DataFrame(UNIONS.astype(int), ROWS).add_prefix("x")
FEW_REAL, FEW_BINARY = REAL[:9], BINARY[:9]  # too few for a trial, so quick
COUNTS = pd.DataFrame(np.arange(240).reshape(30, 8) % 7).add_prefix("s").add_prefix("t", axis=0)


@pytest.fixture
def factorize(tmp_path, monkeypatch):
    """Run the command on a file with this text."""
    monkeypatch.chdir(tmp_path)

    def run(text, *options):
        Path("in.csv").write_text(text, encoding="utf-8")
        arguments = ["factorize", "in.csv", "--draws", "20", *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return run


@pytest.fixture
def read(tmp_path):
    def run(text, **options):
        (tmp_path / "in.csv").write_text(text, encoding="utf-8")
        return read_matrix(tmp_path / "in.csv", **options)

    return run


def written(name, folder="in-factorized"):
    return pd.read_csv(Path(folder, f"{name}.csv"), index_col=0)


def test_numbers_get_the_linear_model(factorize):
    text = " ".join(factorize(REAL.to_csv()).split())
    assert text.startswith(
        f"Read 150 rows and 12 columns of numbers, with {np.isnan(SUMS).sum()} mi"
    )
    assert "Found 2 hidden features" in text
    assert "against 1.000 for the columns' means" in text
    assert "IBP" not in text
    members, features = written("memberships"), written("features")
    assert list(members.index) == list(ROWS)
    assert planted.is_exact(SUM_MEMBERS, members.to_numpy())
    rebuilt = members @ features[members.columns].T + features["offset"]
    assert np.nanstd((REAL - rebuilt).to_numpy()) == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (BINARY.to_csv(), ()),
        (BINARY.replace({0: "", 1: "x"}).to_csv(), ()),
        (BINARY.mask(RNG.random(BINARY.shape) < 0.1).to_csv(na_rep="NA"), ()),
        (BINARY.T.rename_axis("gene").to_csv(), ()),
        ((BINARY * 7).to_csv(), ("--model", "boolean")),
        (BINARY.rename_axis(columns="word").stack().rename("count").to_csv(), ()),
    ],
    ids=["wide", "marks", "missing", "turned", "counts", "long"],
)
def test_presences_get_the_boolean_model(factorize, text, options):
    result = json.loads(factorize(text, "--json", "--out", "found", *options))
    assert (result["model"], result["n_rows"], result["n_components"]) == ("BooleanIBP", 150, 2)
    members = written("memberships", "found").loc[ROWS]
    assert planted.is_exact(UNION_MEMBERS, members.to_numpy())
    assert [feature["rows"] for feature in result["features"]] == list(members.sum())
    scores = result["held_out"]["scores"]
    assert scores["boolean"] < 0.5 * scores["baseline"]
    assert set(written("features", "found").stack()) == {0, 1}


def test_factors_have_weights(factorize):
    result = json.loads(factorize(REAL.to_csv(), "--json", "--model", "factors", "--chains", "1"))
    assert result["model"] == "BetaProcessFactorAnalysis"
    assert written("memberships").nunique().min() > 10


def test_continuous_factors_get_the_factor_model_for_predicting_better(factorize):
    table = pd.DataFrame(planted.factors(np.random.default_rng(1), 200, 16, 2, 1, 0.3)[0])
    result = json.loads(factorize(table.add_prefix("x").to_csv(), "--json"))
    scores = result["held_out"]["scores"]
    assert scores["factors"] < scores["linear"] < scores["baseline"] == 1
    assert (result["model"], result["n_components"]) == ("BetaProcessFactorAnalysis", 2)
    assert [feature["stability"] for feature in result["features"]] == [1, 1]


def test_an_outlier_is_named_and_spoils_neither_the_trial_nor_the_fit(factorize):
    frame = REAL.copy()
    frame.loc["r7", "x3"] = 1e6
    result = json.loads(factorize(frame.to_csv(), "--json"))
    assert result["reading_notes"][-1].endswith("1e+06 in 'x3'.")
    assert 0.2 < result["held_out"]["scores"]["linear"] < 0.5
    assert written("features").loc["x3", "noise_std"] == pytest.approx(0.2, abs=0.05)


@pytest.mark.parametrize(("excess", "winner"), [(0.001, "linear"), (0.5, "factors")])
def test_the_simpler_model_wins_a_tie_and_the_text_says_so(excess, winner):
    wobble = np.tile([-0.3, 0.3], 50)
    losses = {"linear": 1 + excess + wobble, "factors": np.ones(100)}
    trial = Holdout(losses, np.full(100, 2), is_binary=False, shape=(100, 10))
    assert trial.winner() == winner
    assert ("Too close to call" in str(trial)) == (winner == "linear")


def test_noise_is_called_noise(factorize):
    assert "Found no hidden feature" in factorize(pd.DataFrame(RNG.normal(size=(60, 5))).to_csv())
    assert written("memberships").shape == (60, 0)


def test_files_of_different_years_keep_their_own_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("sales.2023.csv", "sales.2024.csv.gz"):
        FEW_REAL.to_csv(name)
        CliRunner().invoke(app, ["factorize", name, "--draws", "8"], catch_exceptions=False)
    assert len(written("memberships", "sales.2023-factorized")) == 9
    assert len(written("memberships", "sales.2024-factorized")) == 9


def test_by_default_nothing_is_replaced(factorize):
    factorize(FEW_REAL.to_csv())
    before = Path("in-factorized/features.csv").read_bytes()
    assert "in-factorized-2/features.csv" in factorize(FEW_BINARY.to_csv())
    assert Path("in-factorized/features.csv").read_bytes() == before
    assert "offset" not in written("features", "in-factorized-2")


def test_out_replaces_the_results_of_an_earlier_run(factorize):
    for frame in (FEW_REAL, FEW_BINARY):
        factorize(frame.to_csv(), "--out", ".")
        assert ("offset" in written("features", ".")) == (frame is FEW_REAL)


@pytest.mark.parametrize("name", ["features.csv", "memberships.csv"])
def test_out_spares_other_files_of_the_same_name(factorize, name):
    Path(name).write_text("column,feature_1\nmine,1\n")
    with pytest.raises(InputError, match=f"{name}: it exists"):
        factorize(FEW_REAL.to_csv(), "--out", ".")
    assert Path(name).read_text() == "column,feature_1\nmine,1\n"


@pytest.mark.parametrize("name", ["features.csv", "memberships.csv"])
def test_out_spares_results_that_were_edited(factorize, name):
    factorize(FEW_BINARY.to_csv(), "--out", ".")
    Path(name).write_text(edited := Path(name).read_text() + "mine\n")
    with pytest.raises(InputError, match=f"{name}: it exists"):
        factorize(FEW_BINARY.to_csv(), "--out", ".")
    assert Path(name).read_text() == edited


def test_a_run_that_fails_while_writing_replaces_nothing(factorize, monkeypatch):
    factorize(FEW_REAL.to_csv(), "--out", "found")
    before = {path: path.read_bytes() for path in Path("found").iterdir()}
    monkeypatch.setattr(
        "polars.DataFrame.write_csv", Mock(side_effect=[0, 0, OSError(28, "Disk full")])
    )
    with pytest.raises(InputError, match="Disk full"):
        factorize(FEW_BINARY.to_csv(), "--out", "found")
    assert {path: path.read_bytes() for path in Path("found").iterdir()} == before


def test_the_help_gives_the_estimators_defaults(factorize):
    text = " ".join(factorize("", "--help").split())
    for name in ("max_components", "n_chains", "n_warmup", "n_draws"):
        usual, boolean, factors = (
            kind().get_params()[name]
            for kind in (
                latent.LinearGaussianIBP,
                latent.BooleanIBP,
                latent.BetaProcessFactorAnalysis,
            )
        )
        assert usual == boolean
        is_sweeps = name in ("n_warmup", "n_draws")
        assert f"[default: {usual}{'' if is_sweeps else f'; factors: {factors}'}]" in text


def test_leading_columns_are_in_order_of_size(factorize):
    result = json.loads(factorize((REAL * np.geomspace(1, 100, 12)).to_csv(), "--json"))
    assert len(result["features"]) == 2
    for feature in result["features"]:
        sizes = [abs(float(pair.split()[1])) for pair in feature["leading_columns"].split(", ")]
        assert sizes == sorted(sizes, reverse=True)


@pytest.mark.parametrize(
    ("frame", "options", "is_turned"),
    [
        (COUNTS.rename_axis("#OTU ID"), {}, True),
        (COUNTS.rename_axis("#OTU ID") + 0.25, {}, True),
        (COUNTS.rename_axis("gene"), {}, True),
        (COUNTS.assign(taxonomy="k__Bacteria"), {}, True),
        (COUNTS.rename_axis("#OTU ID"), {"units_in": "rows"}, False),
        (COUNTS.rename_axis("site"), {}, False),
        (COUNTS.rename_axis("species") + 0.25, {}, False),
        (COUNTS.set_axis(["setosa", "virginica"] * 15).rename_axis("species"), {}, False),
    ],
    ids=["QIIME", "QIIME shares", "genes", "taxonomy", "overruled", "sites", "traits", "classes"],
)
def test_a_table_that_says_which_way_it_runs_is_followed(read, frame, options, is_turned):
    matrix, numbers = read(frame.to_csv(sep="\t"), **options), frame.select_dtypes("number")
    expected = numbers.T if is_turned else numbers
    assert matrix.values.tolist() == expected.to_numpy().tolist()
    assert matrix.columns == list(expected)
    assert matrix.labels.to_series().to_list() == list(expected.index)


def test_one_column_of_fractions_is_a_measurement(read):
    assert read("x\n1.5\n2.5\n0.1\n").values.tolist() == [[1.5], [2.5], [0.1]]


def test_labels_stay_text(factorize):
    frame = REAL.rename(index={"r0": "=1+1"}, columns=lambda name: f"={name}\x1b[31m")
    assert "\x1b" not in factorize(frame.rename_axis("feature_1").to_csv())
    assert written("features").index[0].startswith("'=x0")
    assert written("memberships").index[0] == "'=1+1"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (REAL.to_csv(sep=";", decimal=","), {}),
        ("Trial of May\n\n" + REAL.to_csv(sep="\t", na_rep="NA") + "\n\n", {}),
        (REAL.reset_index(drop=True).to_csv(), {}),
        (REAL.to_csv(header=False, index=False), {}),
        (REAL.assign(patient_id=np.arange(150) * 3, Total=REAL.sum(axis=1)).to_csv(), {}),
        (REAL.assign(age=5).to_csv(), {"ignore": ["AGE"]}),
        (REAL.T.to_csv(), {"units_in": "columns"}),
    ],
    ids=["commas", "title", "row numbers", "no header", "id and total", "ignored", "turned"],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text, options):
    assert read(text, **options).values == pytest.approx(REAL.to_numpy(), nan_ok=True)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b\n1.5,2.5\n0.1,oops\n3.5,1.5\n", (), "line 3, column 'b': 'oops'"),
        ("a,b\n1.5,2.5\n0.1,1e200\n", (), "line 3, column 'b'"),
        ("a,b\n1.5,2.5\n", (), "1 row and 2 columns"),
        (REAL.to_csv(), ("--ignore", "y"), "no column 'y'"),
        (REAL.to_csv(), ("--out", "in.csv"), "Cannot write into in.csv"),
        (REAL.to_csv(), ("--chains", "0"), "--chains is 0, but it must be from 1 to"),
    ],
    ids=["typo", "huge", "one row", "unknown column", "not a folder", "no chain"],
)
def test_bad_input_is_named_and_nothing_is_written(factorize, text, options, message):
    with pytest.raises(InputError, match=message):
        factorize(text, *options)
    assert [path.name for path in Path().iterdir()] == ["in.csv"]
