"""Choose the default forecast's constants by leaving whole data sets out.

python -m benchmarks.constants DATA_FOLDER

For each data set, every constant is lowered, kept or raised as the other sets prefer, and that
choice is scored on the set left out. The splits are not those of `benchmarks.accuracy`.
"""

import sys
from dataclasses import fields, replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.data_sets import real_sets
from betabern.discovery.models.arrivals import Arrivals
from betabern.discovery.models.bending import fit_bending
from betabern.discovery.models.constants import Bending, Drift
from betabern.discovery.models.drift import fit_drift
from betabern.discovery.models.rare_end import RareEnd
from betabern.discovery.scoring import error, interval_score, ordered_splits, random_splits

FACTORS = (1, 2 / 3, 3 / 2)
WORTHWHILE = 0.002  # a smaller gain in the loss is no reason to move a constant


def knobs(constants):
    """The path to each number: its name, after the position of its shape if it has one."""
    for field in fields(constants):
        if field.name == "shapes":
            for at, shape in enumerate(constants.shapes):
                yield from ((at, *path) for path in knobs(shape))
        elif not field.name.startswith("guess"):
            yield (field.name,)


def scaled(constants, path, factor):
    if len(path) == 1:
        return replace(constants, **{path[0]: getattr(constants, path[0]) * factor})
    shapes = list(constants.shapes)
    shapes[path[0]] = scaled(shapes[path[0]], path[1:], factor)
    return replace(constants, shapes=tuple(shapes))


def score(splits, fit, constants):
    """The mean error, coverage and interval score."""
    rows = []
    for pilot, more, truth in splits:
        new = Arrivals(fit(pilot, constants)).predict(np.array(more))
        low, high = new.interval(0.9)
        held = low <= truth <= high
        rows.append((error(new.median(), truth), held, interval_score(low, high, truth, 0.9)))
    return np.mean(rows, axis=0)


def leave_out(title, sets, fit, constants):
    paths, weights = list(knobs(constants)), np.array([1, 0, 1 / 8])
    kept = np.array([score(splits, fit, constants) for splits in sets])
    moved = [
        [[score(splits, fit, scaled(constants, path, f)) for splits in sets] for f in FACTORS[1:]]
        for path in paths
    ]
    losses = np.array([[kept, *rows] for rows in moved]) @ weights  # constants × factors × sets
    losses[:, 0] -= WORTHWHILE
    held_out = []
    for at, splits in enumerate(sets):
        chosen = constants
        for path, loss in zip(paths, np.delete(losses, at, axis=2).mean(axis=2), strict=True):
            chosen = scaled(chosen, path, FACTORS[loss.argmin()])
        held_out.append(score(splits, fit, chosen))
    print(f"{title}: error, coverage, interval score")
    print("  as shipped", kept.mean(axis=0).round(3))
    print("  chosen without the set", np.mean(held_out, axis=0).round(3))
    print(
        "  the worst loss from moving one constant",
        (losses.mean(axis=2).max() - (kept @ weights).mean()).round(3),
    )
    for path, loss in zip(paths, losses.mean(axis=2), strict=True):
        if loss.argmin():
            print(f"  all sets prefer {path} × {FACTORS[loss.argmin()]:.2f}")


def main(folder):
    sets = list(real_sets(folder))
    shuffled = [
        [(RareEnd.of(pilot), more, truth) for pilot, more, truth in random_splits(data, rng=7)]
        for _, data, _ in sets
    ]
    leave_out("Random splits", shuffled, fit_bending, Bending())
    in_order = [
        [((p, fit_bending(RareEnd.of(p), Bending())), m, t) for p, m, t in ordered_splits(data)]
        for _, data, ordered in sets
        if ordered
    ]
    leave_out("Ordered splits", in_order, lambda pair, drift: fit_drift(*pair, 1, drift), Drift())


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1])
