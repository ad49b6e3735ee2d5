"""Draw the pictures of docs/processes.md: python docs/images/make_processes.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import betabern as bb

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#777777"


def figure(columns=1, rows=1, height=2.6, **options):
    return plt.subplots(rows, columns, figsize=(7.5, height), layout="constrained", **options)


def save(name):
    plt.savefig(Path(__file__).with_name(f"processes-{name}.png"), dpi=100)
    plt.close()


def dots(axes, draws):
    """One row of points a unit."""
    units, features = draws.matrix.nonzero()
    axes.plot(np.array(draws.features)[features], units + 1, "o", color=BLUE, markersize=3)
    axes.set(ylim=(draws.n_units + 1, 0), yticks=[1, draws.n_units])


def billiards(n=9, games=20_000):
    rng = np.random.default_rng(0)
    grey = rng.random((games, 1))
    before = (np.asarray(bb.BinomialProcess(n).sample(games, rng)) < grey).sum(axis=1)
    balls = np.asarray(bb.BinomialProcess(n + 1).sample(games, rng))
    picked = balls[np.arange(games), rng.integers(n + 1, size=games), None]
    after = (balls < picked).sum(axis=1)
    _, axes = figure()
    for shift, counts, colour, when in (
        (-0.2, before, BLUE, "before"),
        (0.2, after, ORANGE, "after"),
    ):
        shares = np.bincount(counts) / games
        axes.bar(
            np.arange(n + 1) + shift, shares, 0.4, color=colour, label=f"grey ball picked {when}"
        )
    axes.axhline(1 / (n + 1), color="black", linestyle="--", label="1/(n + 1)")
    axes.set(xlabel="white balls left of the grey one", ylabel="share of games")
    axes.set(xticks=range(n + 1), ylim=(0, 0.135))
    axes.legend(ncols=3, loc="upper center")
    save("billiards")


def coin():
    _, axes = figure()
    chances = np.linspace(0, 1, 400)
    for heads, tosses, colour in ((0, 0, GREY), (7, 10, BLUE), (70, 100, ORANGE)):
        posterior = bb.Beta(1, 1).update(heads, tosses)
        label = f"{heads} heads in {tosses} tosses" if tosses else "prior"
        axes.plot(chances, posterior.pdf(chances), color=colour, label=label)
    axes.set(xlabel="chance of heads", ylabel="density", xlim=(0, 1), ylim=(0, None))
    axes.legend()
    save("coin")


def points(n_draws=15):
    _, (fixed, free) = figure(2, sharex=True, sharey=True)
    drawn = np.asarray(bb.BinomialProcess(5, stats.norm()).sample(n_draws, rng=0))
    fixed.plot(drawn, np.arange(1, n_draws + 1), "o", color=BLUE, markersize=3)
    fixed.set(title="Binomial: always 5 points", xlabel="location", ylabel="draw")
    hazard = bb.Measure(2, stats.norm(), {-2.0: 0.3, 1.5: 0.9})
    dots(free, bb.BernoulliProcess(hazard).sample(n_draws, rng=0))
    for location in hazard.atoms:
        free.axvline(location, color=ORANGE, linewidth=6, alpha=0.25)
    free.set(title="Bernoulli: mass 2, and atoms of 0.3 and 0.9", xlabel="location")
    save("points")


def conjugacy():
    process = bb.BetaProcess(2, bb.Measure(5))
    hazard = process.sample(rng=1)
    draws = bb.BernoulliProcess(hazard).sample(30, rng=2)
    posterior = process.update(draws).base
    _, (top, middle, bottom) = figure(rows=3, height=5, sharex=True)
    top.vlines(hazard.locations, 0, hazard.weights, color=GREY)
    top.set(title="A hazard drawn from the prior", ylabel="weight", ylim=(0, 1), xlim=(0, 1))
    dots(middle, draws)
    middle.set(title="30 units drawn from that hazard", ylabel="unit")
    bottom.vlines(hazard.locations, 0, hazard.weights, color=GREY, label="the hazard")
    bottom.plot(posterior.locations, posterior.weights, "o", color=ORANGE, label="posterior atoms")
    bottom.set(title="The posterior's base", xlabel="location", ylabel="weight", ylim=(0, 1))
    bottom.legend(ncols=2, loc="upper left")
    save("conjugacy")


def buffets():
    _, panels = figure(3, sharey=True, sharex=True)
    for axes, discount in zip(panels, (-0.5, 0, 0.5), strict=True):
        process = bb.BetaProcess(2, bb.Measure(5), discount)
        draws = process.left_ordered(process.sample_incidence(50, rng=0))
        axes.imshow(draws.matrix.toarray(), cmap="Blues", aspect="auto", interpolation="none")
        axes.set(title=f"Discount {discount}", xlabel="feature")
    panels[0].set_ylabel("unit")
    save("buffets")


if __name__ == "__main__":
    plt.rcdefaults()
    plt.rcParams.update({"font.size": 9, "axes.titlesize": 10, "legend.frameon": False})
    plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    for draw in (billiards, coin, points, conjugacy, buffets):
        draw()
