from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

from betabern import Incidence, InputError


def log(labels, heading="date", **options):
    rows = {heading: labels, "feature": list(range(len(labels)))}
    return Incidence.from_pairs(rows, unit=heading, **options)


def days(first, count):
    return np.arange(np.datetime64(first), np.datetime64(first) + count).astype(str).tolist()


@pytest.mark.parametrize(
    "labels",
    [
        "Marsh-2001 Marina-2001 Marsh-2002",
        "SEPSIS-1001 SEPSIS-1002",
        "SEP-1001 DEC-1002",
        "SET-2001 SET-2002 SET-2004",
        "3-Junction-2020 4-Decker-2020",
        "2019-20 2020-21",
    ],
)
def test_labels_that_resemble_dates_stay_as_they_are(labels):
    data = log(labels.split(), "plot")
    assert (data.units, data.dated, data.times) == (labels.split(), False, None)


def test_labels_that_become_dates_are_pointed_out_and_an_option_stops_it():
    labels = ["Jun-2001", "May-2001"]
    assert (
        "Jun-2001 is 2001-06-01. If they are not, give --no-dates" in log(labels, "plot").notes[0]
    )
    assert log(labels, "plot", dates=False).units == labels
    assert log(["2024-02", "2024-01"], "plot", dates=True).units == ["2024-01", "2024-02"]


def test_distinct_labels_merge_only_where_dates_are_expected():
    labels = ["1-May-2001", "01-May-2001", "2-May-2001"]
    with pytest.raises(InputError, match=r"Row 1.*one unit if they are dates.*--no-dates"):
        log(labels, "plot")
    assert log(labels, "plot", dates=True).n_units == log(labels).n_units == 2


@pytest.mark.parametrize(
    ("labels", "heading", "period", "first", "n_units"),
    [
        ("2024-01 2024-02 2024-05", "week", "week", "2024-01-01", 5),
        ("2020-53 2021-01", "when", "week", "2020-12-28", 2),
        ("202401 202402 202405", "month", "month", "2024-01", 5),
        ("2024-W10-1 2024-W10-3 2024W121", "time", "day", "2024-03-04", 15),
        ("20240314T101500Z 20240314T1330+0100", "time", "hour", "2024-03-14 10:00", 4),
        ("03/2024 05/2024", "when", "month", "2024-03", 3),
        ("14.März.2024 1.avril.2024", "Datum", "day", "2024-03-14", 19),
        ("2001 2004", "year", "year", "2001", 4),
        ("1/3/68 13/3/69", "date", "year", "1968", 2),
        ("2024年3月1日 2024:03:03", "date", "day", "2024-03-01", 3),
    ],
)
def test_forms_of_a_date(labels, heading, period, first, n_units):
    data = log(labels.split(), heading, period=period)
    assert (data.units[0], data.n_units, data.period) == (first, n_units, period)
    assert (data.times[0], data.words.unit) == (np.datetime64(first), period)


@pytest.mark.parametrize("hold", [list, pl.Series, pd.Series, lambda times: list(map(str, times))])
def test_a_zoned_time_belongs_to_the_day_on_its_own_clock(hold):
    london = ZoneInfo("Europe/London")
    midnights = [
        datetime.fromisoformat(day).replace(tzinfo=london) for day in days("2024-03-29", 5)
    ]
    frame = (pl.DataFrame if hold is pl.Series else pd.DataFrame if hold is pd.Series else dict)(
        {"unit": hold(midnights), "feature": list("abcde")}
    )
    assert Incidence.from_pairs(frame).period == "day"
    assert Incidence.from_pairs(frame, period="day").count().tolist() == [1] * 5
    assert Incidence.from_pairs(frame, period="day", timezone="UTC").count().tolist() == [
        1,
        1,
        2,
        1,
    ]


def test_the_hour_that_a_clock_repeats_holds_two_moments():
    labels = ["2024-10-27T01:30:00+00:00", "2024-10-27T01:30:00+01:00"]
    assert log(labels).units == labels[::-1]


def test_unix_time_takes_a_zone():
    stamp = datetime(2024, 1, 1, 20, tzinfo=UTC).timestamp()
    assert log([stamp], period="day", timezone="Asia/Tokyo").units == [date(2024, 1, 2)]


@pytest.mark.parametrize(
    ("labels", "period"),
    [
        (days("2024-02-27", 4), "day"),
        (days("2024-01-03", 15)[::7], "week"),
        (["2023-12-31", "2024-01-31", "2024-02-29"], "month"),
        (["2023-07-01", "2024-07-01"], "year"),
        (["2024-01-01 23:00", "2024-01-02 00:00"], "hour"),
        (["2024-01-01", "2024-01-02", "2024-01-04"], None),
        (["2024-01-31", "2024-02-03", "2024-03-20"], None),
    ],
)
def test_consecutive_dates_have_a_period(labels, period):
    assert log(labels).period == log(labels, units=labels).period == period


def test_the_record_runs_from_since_through_its_last_day():
    data = log(days("2024-03-01", 5), period="day", since="2024-03-03", through=date(2024, 3, 8))
    assert (data.count().tolist(), data.features) == ([1, 1, 1, 0, 0, 0], [2, 3, 4])
    assert "Left out the rows of 2 days" in data.notes[0]
    assert log(days("2024-03-01", 5), through="2024-03").n_units == 31
    assert log(days("2024-03-04", 7), period="week", through="2024-03-12").unfinished
    assert not log(days("2024-03-04", 8), period="week", through="2024-03-17").unfinished


@pytest.mark.parametrize("period", ["day", None])
@pytest.mark.parametrize("stray", ["2025-03-15", "2023-01-20", "1970-01-01", "9999-12-31"])
def test_a_stray_date_is_refused_with_its_row(stray, period):
    labels = days("2024-01-01", 80)
    option, bound = ("through", labels[-1]) if stray > "2024" else ("since", labels[0])
    rows = [*labels[:7], stray, *labels[7:]]
    with pytest.raises(
        InputError, match=rf"Row 7 .*'{stray}'.*leave it out with --{option} {bound}"
    ):
        log(rows, period=period)
    assert log(rows, period=period, **{option: bound}).units == labels
    if stray < "9":
        assert stray in log(rows, period=period, **{option: stray}).units


@pytest.mark.parametrize(
    "labels",
    [
        [day for year in (2021, 2022, 2023) for day in days(f"{year}-05-01", 60)] + ["2024-05-01"],
        days("2023-05-01", 100) + days("2024-05-01", 3),
        [*days("2024-01-01", 200), "2024-08-30"],
        ["1969-12-20", "1970-01-01", "1970-01-15"],
    ],
    ids=["seasons", "a second season begins", "a pause", "a real 1970"],
)
def test_real_gaps_are_no_strays(labels):
    assert log(labels, period="day").n_presences == len(labels)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (days("2024-01-01", 2), {"period": "day", "through": "9999-01-01"}, "1,000,000 days"),
        (days("2024-01-01", 2), {"period": "hour"}, "needs times of day"),
        (days("2024-01-01", 2), {"through": "soon"}, "--through is 'soon'"),
        (days("2024-01-01", 2), {"through": "2023-01-01"}, "no row between"),
        (days("2024-01-01", 2), {"timezone": "Mars"}, "must name a zone"),
        (days("2024-01-01", 2), {"period": "day", "dates": False}, "--no-dates rules them out"),
        (["2024-01-01", "2024-01-05"], {"through": "2024-02-01"}, "Give --period day"),
        (["a", "b"], {"through": "2024-02-01"}, "'a' is not a date"),
    ],
)
def test_refusals(labels, options, message):
    with pytest.raises(InputError, match=message):
        log(labels, **options)


@pytest.mark.parametrize(
    ("labels", "period", "whole"),
    [
        ("2024-01 2024-03", "day", "month"),
        ("Jan-2024 Mar-2024", "week", "month"),
        ("2024-W01 2024-W03", "day", "week"),
    ],
)
def test_a_period_cannot_be_shorter_than_the_dates(labels, period, whole):
    with pytest.raises(InputError, match=f"is a whole {whole}, .* --period {whole}"):
        log(labels.split(), period=period)


def test_of_two_dates_the_placeholder_is_the_stray():
    with pytest.raises(InputError, match=r"Row 1 .* '9999-12-31' is"):
        log(["2024-03-01", "9999-12-31"], period="day")
