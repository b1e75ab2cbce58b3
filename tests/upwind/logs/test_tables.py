import cmath
import csv
import math
from datetime import timedelta
from statistics import median

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from upwind import Config, InputError, replay
from upwind.logs.outside.columns import TimeColumn
from upwind.logs.outside.table import read_table

CLEAN = "Time,X,Gas\n0,0.5,100\n100,0.75,101.5\n200,1.25,99\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text, **time):
        path = tmp_path / "log.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, TimeColumn(**{"column": "Time", "unit": "ms"} | time), ["X", "Gas"])

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("101.5", "1\u00a001.5"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , ").upper(),
        "Flight 3, Time of day: noon\n\n# " + CLEAN.replace("\n", "\n,,\n"),
        CLEAN.replace("Gas\n", "Gas\nms,m,counts\n") + "300,1.",
        '"Time","X","Gas"\n"0","0,5","100"\n"100","0,75","101,5"\n"200","1,25","99"',
        'Gas,Note,X,Time\n99,,1.25,200\n100,"a, b",0.5,0\n101.5,,0.75,100\n',
        b"Time,X,Gas,T \xb0C\n0,0.5,100,1\n100,0.75,101.5,1\n200,1.25,99,1\n",
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(read, text):
    table = read(text)
    assert table.seconds == pytest.approx([0, 0.1, 0.2])
    assert (list(table.columns["X"]), list(table.columns["Gas"])) == ([0.5, 0.75, 1.25], [100, 101.5, 99])


def test_a_missing_value_is_absent_and_a_bad_row_is_counted(read):
    table = read(CLEAN + "300,1.5,\n400,1.5,NAN\n500,oops,3\n")
    assert np.isnan(table.columns["Gas"][3:]).all()
    assert (table.skipped, table.examples) == (1, ["line 7: 'oops' is not a number"])


def test_dates_are_iso_or_of_a_stated_form(read):
    assert (
        np.diff(read("Time,X,Gas\n2026-01-31 23:59:59.5,0,0\n2026-02-01T00:00:01,0,0", unit="date").seconds)
        == 1.5
    )
    ambiguous = "Time,X,Gas\n01/02/2026,0,0\n02/02/2026,0,0"
    assert np.diff(read(ambiguous, unit="date", format="%d/%m/%Y").seconds) == 86400
    with pytest.raises(InputError, match=r"line 2: .* log\.time\.format"):
        read(ambiguous, unit="date")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("Gas", "Gaz"), "no column 'Gas'; did you mean 'Gaz'"),
        (CLEAN.replace("Gas", "Gas,Gas"), "more than one column"),
        (CLEAN + '300,1.5,"18,996"', "which mark is the decimal one"),
        ("", "no header line"),
        ("Time,X,Gas\n", "no row can be read"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text('0123456789,;.\t"\n -enax#', max_size=60))
def test_garbage_after_good_rows_never_spoils_them(read, garbage):
    try:
        outcome = read(CLEAN + garbage).columns["Gas"]
    except InputError as error:
        outcome = [100, 101.5, 99] if "log.csv" in str(error) else []
    assert {100, 101.5, 99} <= set(outcome)


def survey_config(outline, toward_deg, gases, time=None, **nose):
    return Config(
        arena={"polygon": [(corner.real, corner.imag) for corner in outline]},
        time_limit_s=10,
        sensors={name: {"measures": "gas", "warmup_s": 5} | nose for name in gases},
        wind={"toward_deg": toward_deg},
        log={
            "time": time or {"column": "Time", "unit": "ms"},
            "pose": {"x": "X", "y": "Y"},
            "gas": {g: g for g in gases},
        },
    )


def write_rows(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def lawnmower(t, side, lanes, speed):
    lane, along = divmod(t * speed, side)
    return complex(along if lane % 2 == 0 else side - along, (lane % lanes + 0.5) * side / lanes)


def made_up_survey(path, move=lambda z: z):
    """A slow sensor carried through a steady plume that blows from 3 + 2.2j toward +y."""
    rng, level, rows = np.random.default_rng(0), 0.0, []
    for t in np.arange(0, 199, 0.1):
        at = lawnmower(t, 6, 10, 0.3)
        downwind, width = at.imag - 2.2, 0.1 + 0.15 * abs(at.imag - 2.2)
        gas = (downwind > 0) * 40 / width * math.exp(-((at.real - 3) ** 2) / (2 * width**2))
        level += (gas - level) * (0.07 if gas > level else 0.015)
        rows.append((round(1000 * t), move(at).real, move(at).imag, 500 + level + rng.normal()))
    return write_rows(path, ["Time", "X", "Y", "Gas"], rows)


SQUARE = np.array([0, 1, 1 + 1j, 1j])


def test_a_survey_is_read_past_the_time_limit_and_its_answer_moves_with_the_data(tmp_path):
    def move(z):
        return z * cmath.exp(0.7j) + (500_000 + 4_000_000j)

    result = replay(made_up_survey(tmp_path / "a.csv"), survey_config(6 * SQUARE, 90, ["Gas"]), out=tmp_path)
    moved = replay(
        made_up_survey(tmp_path / "b.csv", move),
        survey_config(move(6 * SQUARE), 90 + math.degrees(0.7), ["Gas"]),
    )
    assert (result.status, result.samples_used) == ("found", 2 * 1990)
    assert abs(complex(*result.estimate[:2]) - (3 + 2.2j)) < min(result.estimate.radius95, 0.4)
    assert abs(complex(*moved.estimate[:2]) - move(complex(*result.estimate[:2]))) < 0.02
    again = replay(result.log)
    assert (again.status, again.estimate) == (result.status, result.estimate)


@pytest.mark.parametrize(
    ("outline", "unit", "message"),
    [(6 * SQUARE + 100, "ms", "misses the arena"), (6 * SQUARE, "s", "log.time.unit")],
)
def test_a_config_that_does_not_fit_the_table_is_refused(tmp_path, outline, unit, message):
    with pytest.raises(InputError, match=message):
        replay(
            made_up_survey(tmp_path / "a.csv"),
            survey_config(outline, 90, ["Gas"], {"column": "Time", "unit": unit}),
        )


@pytest.mark.parametrize("falls", [False, True])
def test_a_wrong_falls_with_gas_is_pointed_out(tmp_path, falls):
    config = survey_config(6 * SQUARE, 90, ["Gas"], falls_with_gas=falls)
    notes = replay(made_up_survey(tmp_path / "a.csv"), config).notes
    assert any("falls_with_gas" in note for note in notes) == falls


def test_real_drone_flights_locate_their_source(shared, tmp_path):
    errors, radii = [], []
    for path in sorted(shared("data/drone-flights").glob("*.csv")):
        toward, gases = -90 if "invers" in path.name else 90, ["Gas1L", "Gas1R"]
        x, y, radius = replay(path, survey_config(2 * SQUARE, toward, gases, falls_with_gas=True)).estimate
        errors.append(math.dist((x, y), (1.5, 0.4 if path.name[0] == "A" else 0.9)))
        radii.append(radius)
    assert median(errors) <= 0.22
    assert median(radii) <= 0.6
    assert sum(np.less_equal(errors, radii)) >= 7

    rows = np.loadtxt(path, delimiter=",", skiprows=1)
    turned = (rows[:, 1] + 1j * rows[:, 2]) * cmath.exp(2j) + 30
    table = write_rows(
        tmp_path / "turned.csv",
        ["Time", "X", "Y", *gases],
        zip(rows[:, 0], turned.real, turned.imag, *rows[:, 4:].T, strict=True),
    )
    config = survey_config(
        2 * SQUARE * cmath.exp(2j) + 30, toward + math.degrees(2), gases, falls_with_gas=True
    )
    assert abs(complex(*replay(table, config).estimate[:2]) - (complex(x, y) * cmath.exp(2j) + 30)) < 0.02


def drift_is_declared(path, seconds, values, side):
    places = [lawnmower(t, side, 12, 0.2) for t in seconds]
    rows = [(1000 * t, at.real, at.imag, value) for t, at, value in zip(seconds, places, values, strict=True)]
    config = survey_config(side * SQUARE, 30, ["Gas"], warmup_s=300)
    return replay(write_rows(path, ["Time", "X", "Y", "Gas"], rows), config).status == "found"


def test_made_up_drift_is_not_a_leak(tmp_path):
    seconds = np.arange(0, 5000, 2.5)
    values = np.round(
        np.random.default_rng(0).normal(0, 0.05, len(seconds)).cumsum() + np.sin(seconds / 90), 2
    )
    assert not drift_is_declared(tmp_path / "drift.csv", seconds, values, 10)


@pytest.mark.parametrize("side", [6, 25])
@pytest.mark.parametrize("column", ["CO2_PPM", "CH4_PPM", "H2_PPM"])
def test_real_drift_is_not_a_leak(shared, tmp_path, column, side):
    time = TimeColumn(column="datetime", unit="date", format="%m/%d/%Y %H:%M:%S")
    table = read_table(shared("data/arduino-mq/DAY2.CSV"), time, [column])
    assert table.seconds[-1] - table.seconds[0] > timedelta(hours=6).total_seconds()
    assert not drift_is_declared(
        tmp_path / "drift.csv", table.seconds - table.seconds[0], table.columns[column], side
    )
