"""`BooleanIBP` beside low-rank peers, on real presences with 10% of the cells hidden.

    pip install cmfrec logisticpca
    python -m benchmarks.presences FOLDER [METHOD]...

FOLDER holds incidence/NAME.csv.gz and grouped/NAME.csv.gz, with the columns unit and feature.
Each peer gets, set by set, the settings that do best on the hidden cells themselves.
"""

import sys
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.sparse import coo_array
from scipy.special import expit

from betabern.latent import BooleanIBP

MOST_ROWS, MOST_COLUMNS, RANKS = 1000, 300, (1, 2, 4, 8, 16, 32)
DEVELOPED_ON = (
    "incidence/bci_trees",
    "incidence/jss_abstract_words",
    "incidence/movielens_users_films",
    "incidence/kg1000_chr2",
    "incidence/tcga_gbm_genes",
    "incidence/salmonella_pangenome",
    "incidence/namibia_ciliates",
    "incidence/soilrep_otus",
    "grouped/bristol_channel_fish",
    "grouped/costa_rica_trees",
    "grouped/honeysuckle_herbs",
)
LEFT_OUT = (
    "incidence/portal_plants",
    "incidence/globalpatterns_otus",
    "incidence/pneumo_snps",
    "incidence/austen_paragraph_words",
    "incidence/journey_days_households",
    "incidence/flavor_ingredients_compounds",
    "incidence/flask_weeks_authors",
    "grouped/cattle_tank_invertebrates",
    "grouped/mouse_flu_tcr_epitopes",
    "grouped/ibd_stool_otus",
    "grouped/hmp_body_site_otus",
    "grouped/giftware_invoices_products",
)


def load(folder, name):
    """The commonest features that vary, in a sample of the units; and the cells to hide."""
    pairs = pl.read_csv(Path(folder, f"{name}.csv.gz"), infer_schema=False).drop_nulls("feature")
    rows, columns = (pairs[key].rank("dense").to_numpy() - 1 for key in ("unit", "feature"))
    matrix, rng = coo_array((np.ones(len(rows)), (rows, columns))).tocsr(), np.random.default_rng(0)
    matrix = matrix[rng.permutation(matrix.shape[0])[:MOST_ROWS]] > 0
    counts = matrix.sum(axis=0) % matrix.shape[0]
    kept = np.argsort(-counts, kind="stable")[: min(MOST_COLUMNS, np.count_nonzero(counts))]
    truth = matrix[:, kept].toarray().astype(float)
    return truth, rng.random(truth.shape) < 0.1


def frequencies(data):
    yield (np.nansum(data, axis=0) + 0.5) / (np.isfinite(data).sum(axis=0) + 1) + np.zeros(
        data.shape
    )


def boolean_ibp(data):
    yield BooleanIBP(random_state=0).fit(data).impute(data)


def cmfrec(data):
    """Least squares with a ridge and both kinds of bias, clipped to be a probability."""
    from cmfrec import CMF

    for rank, ridge in product(RANKS, (1.0, 3.0, 10.0)):
        fit = CMF(rank, ridge, verbose=False, nthreads=1, precompute_for_predictions=False).fit(
            data
        )
        fitted = fit.A_ @ fit.B_.T + fit.user_bias_[:, None] + fit.item_bias_ + fit.glob_mean_
        yield from (fitted.clip(edge, 1 - edge) for edge in (0.001, 0.003, 0.01, 0.03))


def logisticpca(data):
    """It cannot fit missing cells, so they get their column's commoner value until the scoring."""
    from logisticpca import LogisticPCA

    seen = np.isfinite(data)
    filled = np.where(seen, data, next(frequencies(data)) > 0.5)
    for rank in RANKS[:-1]:
        fit = LogisticPCA(rank, max_iter=60).fit(filled)
        for ridge in (0.01, 0.1):
            yield fit.inverse_transform(fit.transform_partial(filled, seen, ridge=ridge))


def ridge_logistic(data):
    """No package: a logistic factorization with a ridge and both kinds of bias, written here."""
    seen, ones, n_rows = np.isfinite(data), np.nan_to_num(data), len(data)

    def log_odds(flat):
        rows, columns = np.split(flat.reshape(sum(data.shape), -1), [n_rows])
        return rows[:, 1:] @ columns[:, 1:].T + rows[:, :1] + columns[:, 0], rows, columns

    def loss(flat, penalties):
        odds, rows, columns = log_odds(flat)
        chances = expit(odds)
        errors = (chances - ones) * seen
        slope = np.vstack([errors @ columns, errors.T @ rows])
        slope[:, 0] = np.append(errors.sum(axis=1), errors.sum(axis=0))
        misfit = -np.log(np.abs(1 - ones - chances) + 1e-300)[seen].sum()
        return misfit + penalties @ flat**2 / 2, slope.ravel() + penalties * flat

    for rank, ridge in product(RANKS[1::2], (1.0, 3.0, 8.0)):
        penalties = np.full((sum(data.shape), rank + 1), ridge)
        penalties[:n_rows, 0], penalties[n_rows:, 0] = 1.0, 0.1
        start = np.random.default_rng(0).normal(0, 0.1, penalties.size)
        settings = {"jac": True, "method": "L-BFGS-B", "options": {"maxiter": 60}}
        yield expit(log_odds(minimize(loss, start, penalties.ravel(), **settings).x)[0])


def least_loss(method, truth, hidden):
    """The mean log-loss on the hidden cells, for the best of the method's settings."""
    return min(
        -np.log(np.abs(1 - truth - chances)[hidden].clip(1e-12)).mean()
        for chances in method(np.where(hidden, np.nan, truth))
    )


def main(folder, *chosen):
    methods = [frequencies, boolean_ibp, cmfrec, logisticpca, ridge_logistic]
    methods = [method for method in methods if method.__name__ in chosen] or methods
    print("log-loss (CPU seconds):", *(method.__name__ for method in methods))
    for title, names in (("developed on", DEVELOPED_ON), ("left out", LEFT_OUT)):
        losses = np.zeros((len(names), len(methods)))
        for name, row in zip(names, losses, strict=True):
            truth, hidden = load(folder, name)
            print(f"{Path(name).name:30}{truth.shape!s:12}", end="")
            for at, method in enumerate(methods):
                start = time.process_time()
                row[at] = least_loss(method, truth, hidden)
                print(f"{row[at]:8.4f} ({time.process_time() - start:4.1f})", end="")
            print(flush=True)
        print(f"Mean of the sets {title}:", losses.mean(axis=0).round(4))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
