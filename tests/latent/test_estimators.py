"""The estimators as their users meet them."""

import _thread
import itertools
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.sparse import coo_array, csr_array
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from betabern import Incidence, InputError
from betabern.latent import BetaProcessFactorAnalysis, BooleanIBP, Diagnostics, LinearGaussianIBP
from betabern.latent.linear.chain import LinearChain
from betabern.latent.outliers import find_outliers
from tests.latent import planted

RNG = np.random.default_rng(0)
SUMS, MEMBERS = planted.sums(RNG, 300, 20, 3, 0.3, 0.3)
UNIONS = planted.unions(RNG, 300, 70, 3, 0.3, 0.05, 0.1)[0]
DATA = {
    LinearGaussianIBP: SUMS,
    BetaProcessFactorAnalysis: planted.factors(RNG, 300, 20, 3, 0.3, 0.3)[0],
    BooleanIBP: UNIONS,
}
SHORT = {"n_chains": 2, "n_warmup": 5, "n_draws": 20, "random_state": 0}
every_model = pytest.mark.parametrize("model", DATA)


@every_model
def test_threads_do_not_change_the_result(model):
    one, two = (model(n_jobs=n_jobs, **SHORT).fit(DATA[model]) for n_jobs in (1, 2))
    assert np.array_equal(one.components_, two.components_)
    assert np.array_equal(one.transform(DATA[model]), two.transform(DATA[model]))


@every_model
def test_new_rows_are_imputed_with_honest_uncertainty(model):
    fitted, truth = model(**SHORT).fit(DATA[model][:200]), DATA[model][200:]
    data = planted.hide(np.random.default_rng(1), truth, 0.25)
    data[0] = np.nan
    filled, std = fitted.impute(data, return_std=True)
    missing = np.isnan(data)
    assert np.array_equal(filled[~missing], truth[~missing])
    assert not std[~missing].any()
    errors = (filled - truth)[missing]
    assert errors.std() < 0.75 * (truth - truth.mean(axis=0)).std()
    assert np.std(errors / std[missing]) == pytest.approx(1, abs=0.15)
    assert std[0].mean() > 1.2 * np.median(std[missing])


@every_model
def test_rows_like_the_data_score_higher_than_shuffled_ones(model):
    fitted, rows = model(**SHORT).fit(DATA[model][:200]), DATA[model][200:]
    assert fitted.score(rows) > fitted.score(np.random.default_rng(0).permuted(rows, axis=0)) + 5


@every_model
def test_membership_probabilities_follow_the_row_or_else_the_prior(model):
    fitted, rows = model(**SHORT).fit(DATA[model][:200]), DATA[model][200:]
    chances = fitted.membership_proba(rows)
    assert chances.shape == (100, 3)
    assert ((chances >= 0) & (chances <= 1)).all()
    assert np.mean((chances > 0.5) == (fitted.transform(rows) != 0)) > 0.98
    unseen = fitted.membership_proba(np.full_like(rows[:1], np.nan))
    assert unseen[0] == pytest.approx(fitted.prevalence_)


@every_model
def test_a_masked_value_is_missing(model):
    gappy = planted.hide(np.random.default_rng(1), DATA[model], 0.1)
    masked = np.ma.masked_equal(np.nan_to_num(gappy, nan=999), 999)
    from_masks, from_nans = (model(**SHORT).fit(data).impute(data) for data in (masked, gappy))
    assert np.array_equal(from_masks, from_nans)


def test_constant_and_unseen_columns_are_filled_for_what_they_are():
    data = np.column_stack([SUMS, np.full(300, 7.1), np.full(300, np.nan)])
    fitted = LinearGaussianIBP(**SHORT).fit(data)
    filled, std = fitted.impute(np.full((1, 22), np.nan), return_std=True)
    assert filled[0, 20:].tolist() == [7.1, 0]
    assert std[0, 20:].tolist() == [0, np.inf]
    assert not fitted.components_[:, 20:].any()


@every_model
def test_a_pipeline_survives_noise(model):
    noise = np.random.default_rng(2).normal(size=(100, 8))
    pipeline = make_pipeline(model(**SHORT), LogisticRegression()).fit(noise, np.arange(100) < 70)
    fitted = pipeline[0]
    assert fitted.components_.shape == (0, 8)
    assert pipeline.predict(noise).all()
    assert len(fitted.get_feature_names_out()) == 1
    assert np.array_equal(fitted.membership_proba(noise), np.zeros((100, 1)))
    assert fitted.inverse_transform(fitted.transform(noise)).shape == noise.shape


def test_frames_keep_their_names():
    frame = pd.DataFrame(SUMS).add_prefix("x")
    fitted = LinearGaussianIBP(**SHORT).set_output(transform="pandas").fit(frame)
    assert list(fitted.transform(frame)) == [f"lineargaussianibp{index}" for index in range(3)]
    assert list(fitted.feature_names_in_) == list(frame)


@every_model
def test_the_limit_and_fixed_parameters_hold(model):
    fitted = model(max_components=2, min_stability=0, mass=1.5, concentration=3, **SHORT).fit(
        DATA[model]
    )
    assert (fitted.n_components_, fitted.mass_, fitted.concentration_) == (2, 1.5, 3)


def test_every_form_of_binary_data_gives_the_same():
    expected = BooleanIBP(**SHORT).fit_transform(UNIONS)
    for data in (
        UNIONS > 0,
        csr_array(UNIONS * 9),
        coo_array(UNIONS),
        Incidence.from_matrix(UNIONS),
    ):
        assert np.array_equal(BooleanIBP(**SHORT).fit_transform(data), expected)
    assert np.array_equal(BooleanIBP(binarize=2.5, **SHORT).fit_transform(UNIONS + 2), expected)
    assert np.array_equal(BooleanIBP(binarize=None, **SHORT).fit_transform(UNIONS), expected)


def test_an_incidence_is_matched_by_its_labels():
    labels = [f"word{index}" for index in range(70)]
    fitted = BooleanIBP(**SHORT).fit(Incidence.from_matrix(UNIONS, features=labels))
    rows = np.column_stack([UNIONS[:5, ::-1], np.ones(5)])
    other = Incidence.from_matrix(rows, features=[*labels[::-1], "unknown"])
    expected = fitted.transform(pd.DataFrame(UNIONS[:5], columns=labels))
    assert np.array_equal(fitted.transform(other), expected)
    with pytest.raises(InputError, match="share no label"):
        fitted.transform(Incidence.from_matrix(UNIONS))


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (LinearGaussianIBP(n_chains=0), SUMS, "n_chains is 0"),
        (LinearGaussianIBP(n_draws=3), SUMS, "n_draws is 3"),
        (LinearGaussianIBP(mass=-1), SUMS, "mass is -1"),
        (LinearGaussianIBP(mass=[1, 2]), SUMS, "mass must be one number"),
        (LinearGaussianIBP(min_stability=80), SUMS, "min_stability is 80"),
        (LinearGaussianIBP(n_jobs=0), SUMS, "n_jobs is 0"),
        (LinearGaussianIBP(), Incidence.from_matrix(UNIONS), "Use BooleanIBP"),
        (LinearGaussianIBP(max_components=10**6), SUMS, "at most 2,000"),
        (LinearGaussianIBP(), [[1, 2], [np.nan, np.nan]], "1 sample with an observed"),
        (LinearGaussianIBP(), [[1, 2], [3, 1e300]], r"X\[1, 1\] is 1e\+300"),
        (BooleanIBP(binarize=None), [[0, 1], [2, 0]], r"X\[1, 0\] is 2"),
        (BooleanIBP(binarize=None), csr_array([[0, 1], [2, 0]]), "is 2"),
        (BooleanIBP(binarize=-1), csr_array(UNIONS), "every zero"),
        (BooleanIBP(), csr_array((40_000, 40_000)), "40,000 × 40,000 cells"),
    ],
)
def test_bad_input_is_named(model, data, message):
    with pytest.raises(InputError, match=message):
        model.fit(data)


@every_model
@settings(derandomize=True, deadline=None, max_examples=15)
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=9),
        elements=st.sampled_from([0, 1, np.nan]) | st.floats(-1e6, 1e6),
    ).filter(lambda data: np.isfinite(data).any(axis=1).sum() > 1)
)
def test_any_small_matrix_is_fitted_and_filled(model, data):
    fitted = model(n_chains=1, n_warmup=0, n_draws=8, random_state=0).fit(data)
    assert np.isfinite(fitted.impute(data)).all()
    assert np.isfinite(fitted.score(data))
    assert fitted.inverse_transform(fitted.transform(data)).shape == data.shape


def test_traces_come_as_a_datatree():
    fitted = LinearGaussianIBP(random_state=0).fit(SUMS)
    tree, diagnostics = fitted.to_datatree(), fitted.diagnostics_
    assert dict(tree.posterior.sizes) == {"chain": 2, "draw": 80}
    assert set(tree.posterior) == {"n_components", "mass", "concentration", "noise_std"}
    assert float(tree.posterior["noise_std"].mean()) == pytest.approx(0.3, rel=0.1)
    assert 50 < diagnostics.ess["noise_std"] < 400
    assert "The 2 chains agree" in repr(diagnostics)


@pytest.mark.parametrize(
    "draws", [[[3] * 10, [4] * 10], [np.arange(10), np.arange(10) + 20], [np.arange(11)]]
)
def test_chains_that_differ_disagree(draws):
    diagnostics = Diagnostics.of({"mass": np.array(draws)})
    assert not diagnostics.converged
    assert "disagree on the mass" in diagnostics.verdict()


def test_a_fit_warns_of_features_that_no_other_chain_vouches_for(monkeypatch, recwarn):
    step, drift = LinearChain.step, itertools.count()
    monkeypatch.setattr(LinearChain, "step", lambda chain: step(chain) | {"mass": next(drift)})
    assert not LinearGaussianIBP(**SHORT).fit(SUMS).diagnostics_.converged
    assert not recwarn
    with pytest.warns(ConvergenceWarning, match="disagree on the mass"):
        LinearGaussianIBP(**SHORT | {"n_chains": 1}).fit(SUMS)


@pytest.mark.parametrize("n_draws", [20, 80, 150])
def test_chains_that_never_move_have_an_infinite_r_hat(n_draws):
    diagnostics = Diagnostics.of({"n_components": np.repeat([[3], [4], [4]], n_draws, axis=1)})
    assert diagnostics.r_hat["n_components"] == np.inf
    assert "each keeps to one value" in diagnostics.verdict()


def test_only_the_datatree_needs_xarray(monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    fitted = LinearGaussianIBP(**SHORT).fit(SUMS)
    with pytest.raises(ImportError, match=r'needs xarray: pip install "betabern\[arviz\]"'):
        fitted.to_datatree()


def test_progress_is_shown_only_when_wanted(capsys):
    LinearGaussianIBP(**SHORT).fit(SUMS)
    assert capsys.readouterr() == ("", "")
    LinearGaussianIBP(verbose=True, **SHORT).fit(SUMS)
    assert "Chain 2: sampling" in capsys.readouterr().err


def test_ctrl_c_stops_every_chain(monkeypatch):
    step, first = LinearChain.step, threading.Lock()

    def interrupting(chain):
        if first.acquire(blocking=False):
            _thread.interrupt_main()
        return step(chain)

    model = LinearGaussianIBP(**SHORT).fit(SUMS).set_params(n_chains=3, n_jobs=2, n_warmup=10**9)
    monkeypatch.setattr(LinearChain, "step", interrupting)
    with pytest.raises(KeyboardInterrupt):
        model.fit(SUMS)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("betabern")]
    with pytest.raises(NotFittedError):
        model.transform(SUMS)


@pytest.mark.parametrize("model", [LinearGaussianIBP, BetaProcessFactorAnalysis])
def test_a_slip_or_a_code_counts_as_missing_but_keeps_its_value(model):
    gappy = planted.hide(np.random.default_rng(1), DATA[model], 0.1)
    wild, cells = gappy.copy(), ([0, 1, 2, 3], [0, 5, 5, 5])
    wild[cells], gappy[cells] = [3500, -999, -999, -999], np.nan
    fitted, clean = (model(**SHORT).fit(data) for data in (wild, gappy))
    assert pd.Series(fitted.outliers_).dropna().to_dict() == {0: 3500, 5: -999}
    assert np.array_equal(fitted.components_, clean.components_)
    assert np.array_equal(fitted.transform(wild), clean.transform(gappy))
    assert np.array_equal(fitted.impute(wild), np.where(np.isnan(wild), clean.impute(gappy), wild))
    assert fitted.score_samples(wild)[:4].max() < -1e4


@pytest.mark.parametrize(
    "column",
    [[0] * 98 + [1, 50], [0, 1, 2] * 30 + [99] * 10, [0, 1, 2] * 30 + [98, 99], [0, 1, 2, 99]],
    ids=["spiky", "common", "a rare cluster", "short"],
)
def test_extreme_values_that_may_be_real_are_no_outliers(column):
    assert np.isnan(find_outliers(np.array(column, float)[:, None])).all()
