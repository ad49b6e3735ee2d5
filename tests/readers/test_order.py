"""A file, a data frame and a lazy frame agree on when the order of the units means something."""

import numpy as np
import polars as pl
import pytest

from betabern import Incidence, forecast, read_incidence
from betabern.discovery.cautions import order_p_value


@pytest.fixture(scope="module")
def growing():
    """Every pair of unit and feature, unit by unit. Later units show more."""
    rng = np.random.default_rng(0)
    shows = rng.random((40, 200)) < np.linspace(0.002, 0.15, 40)[:, None]
    units, features = np.indices(shows.shape).reshape(2, -1)
    frame = pl.DataFrame({"unit": units, "feature": features, "n": shows.ravel().astype(int)})
    return frame.with_columns(unit=pl.format("s{}", "unit"))


@pytest.mark.parametrize(
    ("rows", "is_tested"),
    [
        (lambda frame: frame.filter(n=1), True),
        (lambda frame: frame.sort("feature", maintain_order=True), True),
        (lambda frame: frame.filter(n=1).sort("feature"), False),
        (lambda frame: frame.filter(n=1).sample(fraction=1, shuffle=True, seed=0), False),
    ],
    ids=["by unit", "melted", "by feature", "shuffled"],
)
def test_first_appearance_is_tested_only_if_units_come_in_turn(growing, tmp_path, rows, is_tested):
    frame = rows(growing)
    frame.write_csv(tmp_path / "pairs.csv")
    for data in (
        read_incidence(tmp_path / "pairs.csv"),
        Incidence.from_pairs(frame, value="n"),
        Incidence.from_pairs(frame.lazy(), value="n"),
    ):
        assert order_p_value(data) < 0.01 if is_tested else order_p_value(data) == 1


def test_an_ordered_forecast_says_when_the_order_is_an_accident(growing):
    frame = growing.filter(n=1)
    for rows, is_accident in ((frame, False), (frame.sort("feature"), True)):
        notes = forecast(Incidence.from_pairs(rows), ordered=True).notes
        assert any("may mean nothing" in note for note in notes) == is_accident


def test_numbered_units_have_an_order_however_the_rows_run(growing):
    frame = growing.filter(n=1).sort("feature").with_columns(pl.col("unit").str.slice(1))
    assert order_p_value(Incidence.from_pairs(frame)) < 0.01
