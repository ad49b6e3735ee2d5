from datetime import UTC, datetime

import numpy as np
import pytest

from betabern import InputError
from betabern.readers.read import read_groups, read_incidence
from tests.readers.shown import shown

TIMES = [datetime(2024, 3, 14, 15, 30), datetime(2024, 1, 2, 0, 5), datetime(2023, 12, 31, 9)]


def log(stamps, header="date"):
    return " / ".join([f"{header};user", *(f"{s};u{n}" for n, s in enumerate(stamps))])


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %B %Y", "%Y%m%d", "%Y-%m-%d 00:00:00"),
    ],
)
def test_spellings_of_a_date(read, spelling):
    data = read(log(time.strftime(spelling) for time in TIMES))
    assert shown(data) == "2023-12-31: u2; 2024-01-02: u1; 2024-03-14: u0"
    assert data.dated


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda time: time.isoformat() + ".250Z",
        lambda time: time.strftime("%m/%d/%Y %I:%M %p"),
        lambda time: time.replace(tzinfo=UTC).timestamp(),
        lambda time: int(time.replace(tzinfo=UTC).timestamp() * 1000),
        lambda time: (time - datetime(1899, 12, 30)).total_seconds() / 86400,
    ],
)
def test_timestamps_by_period(read, spell):
    data = read(log(map(spell, TIMES), "when"), period="month")
    assert shown(data) == "2023-12: u2; 2024-01: u1; 2024-02:; 2024-03: u0"


@pytest.mark.parametrize("months", ["10.2023 12.2023", "2023M10 2023M12"])
def test_spellings_of_a_month(read, months):
    assert shown(read(log(months.split()), period="month")) == "2023-10: u0; 2023-11:; 2023-12: u1"


def test_only_a_period_makes_gaps_empty_units(read):
    text = log(["2024-01-07", "2024-01-09", "2024-01-22", "9 Jan 2024"])
    assert shown(read(text)) == "2024-01-07: u0; 2024-01-09: u1 u3; 2024-01-22: u2"
    assert read(text, period="day").n_units == 16
    weeks = "2024-01-01: u0; 2024-01-08: u1 u3; 2024-01-15:; 2024-01-22: u2"
    assert shown(read(text, period="week")) == weeks


def test_a_zoned_time_counts_on_its_own_clock(read):
    data = read(log(["2024-01-02T01:00:00+05:30", "2024-01-01T23:00:00-0400"]), period="day")
    assert shown(data) == "2024-01-01: u1; 2024-01-02: u0"


def test_a_period_picks_the_column_of_dates(read):
    text = "session,user,seen,page / s1,al,2024-01-01 10:00,home / s2,bo,2024-01-03 11:00,home"
    assert shown(read(text, period="day")) == "2024-01-01: al; 2024-01-02:; 2024-01-03: bo"
    wide = "date,oak,elm / 2024-01-01,1,0 / 2024-01-20,0,1 / 2024-03-01,1,0"
    assert shown(read(wide, period="month")) == "2024-01: elm oak; 2024-02:; 2024-03: oak"


def test_an_open_order_needs_the_option(read):
    text = log(["01/02/2024", "03/01/2024"])
    with pytest.raises(InputError, match=r"line 2.*2024-02-01 or 2024-01-02.*--date-order dmy"):
        read(text)
    assert read(text, date_order="dmy").units == ["2024-01-03", "2024-02-01"]
    assert read(text, date_order="mdy").units == ["2024-01-02", "2024-03-01"]


def test_groups_share_the_order_of_the_whole_file(write):
    path = write("shop,date,user / N,01/02/2024,al / S,13/02/2024,bo / N,03/02/2024,al")
    groups = read_groups(path, "shop", period="day")
    assert shown(groups["N"]) == "2024-02-01: al; 2024-02-02:; 2024-02-03: al"


@pytest.mark.parametrize("labels", ["1.2.10 1.2.11", "2024-01 2024-02", "45292 45293", "1-1 2-1"])
def test_codes_are_not_dates(read, labels):
    data = read(log(labels.split(), "plot"))
    assert (data.units, data.dated) == (labels.split(), False)


@pytest.mark.parametrize(
    ("stamps", "options", "message"),
    [
        (["2024-01-30", "2024-01-31", "2024-02-30"], {}, "line 4.*'2024-02-30' is not a date"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], {}, "line 4.*is not a date"),
        (["1", "2"], {"period": "day"}, "'1' is not a date. --period needs dates"),
        (["2024-01-01 10:00", "2024-01-01 10:01"], {}, "time of day.*--period"),
    ],
)
def test_refusals_name_the_cause(read, stamps, options, message):
    with pytest.raises(InputError, match=message):
        read(log(stamps), **options)


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("Feb-24", "Jan-24"),
        ("01FEB2024", "01JAN2024"),
        ("2024-W05", "2024-W01"),
        ("01/Feb/2024:00:00:00 +0000", "01/Jan/2024:00:00:00 +0000"),
    ],
)
def test_dates_as_other_programs_write_them(read, later, earlier):
    data = read(f"date,user / {later},a / {earlier},a / {earlier},b")
    assert data.dated
    assert data.units[0] == "2024-01-01"


def test_labels_that_fail_to_be_dates_are_pointed_out(read):
    data = read("date,user / spring,a / spring,b / autumn,a")
    assert "'spring', were not read as dates" in data.notes[-1]


@pytest.mark.parametrize(
    ("first", "last", "step", "period", "partial"),
    [
        ("2024-01-04", "2024-02-07", "1 D", "week", ["first week", "last week"]),
        ("2024-01-01", "2024-04-10", "1 D", "month", ["last month"]),
        ("2024-01-01T00", "2024-01-05T07", "1 h", "day", ["last day"]),
        ("2024-01-01", "2024-03-01", "1 D", "month", []),
        ("2024-01-03", "2024-03-01", "7 D", "week", []),
    ],
)
def test_a_partly_covered_period_is_pointed_out(read, first, last, step, period, partial):
    size, kind = step.split()
    times = np.arange(np.datetime64(first), np.datetime64(last), np.timedelta64(int(size), kind))
    rows = [f"{time},a" for time in times.astype("datetime64[s]")]
    notes = read(" / ".join(["time,user", *rows]), period=period).notes
    assert [" ".join(note.split()[1:3]) for note in notes if "partly" in note] == partial


def test_a_partly_covered_last_period_is_unfinished(write):
    days = np.arange(np.datetime64("2024-01-01"), np.datetime64("2024-01-30"))
    rows = [f"{day},a,late" for day in days] + [f"{day},a,early" for day in days[:21]]
    path = write(" / ".join(["date,user,arm", *rows]))
    data = read_incidence(path, period="week")
    assert data.unfinished
    assert "does not take it for a drop" in data.notes[-1]
    groups = read_groups(path, "arm", period="week")
    assert (groups["late"].unfinished, groups["early"].unfinished) == (True, False)
    assert not read_incidence(path, period="week", unit=["arm", "date"]).unfinished
