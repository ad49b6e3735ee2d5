"""Forecasts and plans by date, from the command line."""

import json

LOG = "examples/visits.csv.gz", "--period", "day"


def test_until_is_the_horizon_that_reaches_a_date(betabern):
    by_date, by_count = (
        json.loads(betabern("forecast", *LOG, *horizon, "--active", "--json")[1])
        for horizon in (("--until", "12 May 2013"), ("--more", 28))
    )
    assert by_date == by_count
    assert by_date["forecasts"][0]["through"] == "2013-05-12"
    assert by_date["active_features"][0]["median"] > by_date["forecasts"][0]["median"]


def test_a_date_that_has_passed_is_refused(betabern):
    status, _, error = betabern("forecast", *LOG, "--until", "2013-04-01")
    assert status == 2
    assert "14 April 2013" in " ".join(error.split())


def test_a_plan_is_drawn_in_dates(betabern, tmp_path):
    status, _, _ = betabern("plan", *LOG, "--features", 2200, "--plot", tmp_path / "goal.svg")
    assert status == 0
    assert "50% by" in (drawn := (tmp_path / "goal.svg").read_text())
    assert "April 2013" in drawn
