"""Tables in the forms that people save them, down to the samples that the controller gets."""

import math
from datetime import datetime, timedelta
from random import Random

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from upwind import InputError
from upwind.controller.perception.frames import true_wind

GAS = "time: t, gas: {nose: gas}"
POSED = GAS + ", pose: {x: x, y: y}"
START = datetime(2026, 1, 31, 23, 59, 55)
many = settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])


def table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [[header], *rows])


def steady(header, *values, rows=10):
    return table(f"t,gas,{header}", [(t, 1, *values) for t in range(rows)])


@pytest.mark.parametrize(
    ("time", "spell"),
    [
        ("t", lambda at: at.timestamp()),
        ("{column: t, unit: ms}", lambda at: round(at.timestamp() * 1e3)),
        ("{column: t, unit: ns}", lambda at: round(at.timestamp() * 1e3) * 10**6),
        ("{column: t, unit: day}", lambda at: (at - datetime(1899, 12, 30)) / timedelta(1)),
        ("t", datetime.isoformat),
        ("t", lambda at: f"{at:%Y/%m/%d %H:%M:%S.%f}"),
        ("t", lambda at: f"{at:%d.%m.%Y %H:%M:%S.%f}"),
        ("t", lambda at: f"{at:%d-%b-%y %I:%M:%S.%f %p}"),
        ("t", lambda at: f'"{at:%B %d, %Y %H:%M:%S,%f} UTC"'),
        ("t", lambda at: f"{at:%a %b %d %H:%M:%S.%f %Y}"),
        ("t", lambda at: f"{at:%H:%M:%S.%f}"),
        (
            "t",
            lambda at: f"{at}Z" if at.second % 2 else f"{at + timedelta(hours=2):%Y/%m/%d %H:%M:%S.%f}+02:00",
        ),
        ("{column: t, format: '%H.%M.%S.%f'}", lambda at: f"{at:%H.%M.%S.%f}"),
        ("{column: t, format: '%m/%d/%y %H:%M:%S.%f'}", lambda at: f"{at:%m/%d/%y %H:%M:%S.%f}"),
    ],
)
def test_time_in_any_spelling_passes_midnight(samples, time, spell):
    text = table("t,gas", [(spell(START + timedelta(seconds=row / 2)), row) for row in range(30)])
    read = samples(f"time: {time}, gas: {{nose: gas}}", text)
    assert read.times() == pytest.approx(np.arange(30) / 2, abs=1e-5)
    assert (read.values(), read.skipped) == (list(range(30)), 0)


def test_the_day_may_have_its_own_column(samples):
    moments = [START + timedelta(seconds=row) for row in range(10)]
    text = table("Day,t,gas", [(at.date(), at.time(), 1) for at in moments])
    assert samples("time: {column: t, date: day}, gas: {nose: gas}", text).times() == list(range(10))


@many
@given(
    separator=st.sampled_from([",", ";", "\t", "|", "  ", ", "]),
    commas=st.booleans(),
    quoted=st.booleans(),
    title=st.sampled_from(["", "\ufeff", "Run 3, gas in ppm\n\n", "# t is time\n# gas\n", "# ", "sep=;\n"]),
    units=st.booleans(),
    case=st.sampled_from([str.upper, str.title, str]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    columns=st.permutations(range(5)),
    rows=st.sampled_from(
        [range(40), range(39, -1, -1), Random(0).sample(range(40), 40), [*range(40), *range(20, 40)]]
    ),
)
def test_every_way_of_saving_gives_the_same_samples(
    samples, separator, commas, quoted, title, units, case, ending, columns, rows
):
    quoted = quoted or (commas and "," in separator)

    def line(cells):
        texts = [str(cells[index]).replace(".", "," if commas else ".") for index in columns]
        return separator.join(f'"{text}"' if quoted else text for text in texts) + ending

    text = title + case(line(["t", "x", "y", "gas", "note"])) + units * line(["s", "m", "m", "ppm", "-"])
    read = samples(POSED, text + "".join(line([n / 4, n / 8, -1.5, 1000.5 + n, "ok"]) for n in rows))
    assert [gas[::2] for gas in read["nose"]] == [(n / 4, 1000.5 + n) for n in range(40)]
    assert [pose[:4] for pose in read["pose"]] == [(n / 4, n / 8, -1.5, 0) for n in range(40)]
    assert read.skipped == len(rows) - 40


CLEAN = table("t,x,y,gas", [(n / 2, n / 10, 2, 500 + n) for n in range(60)])


@many
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(CLEAN)),
            st.integers(0, 30),
            st.binary(max_size=6)
            | st.sampled_from([b"\n", b",", b"1e300", b"-", b'"', b":", b"1:1:1", b"99999999999"]),
        ),
        max_size=4,
    )
)
def test_a_damaged_table_is_read_in_order_or_refused_by_name(samples, edits):
    data = CLEAN.encode()
    for at, removed, added in edits:
        data = data[:at] + added + data[at + removed :]
    try:
        read = samples(POSED, data)
    except InputError as error:
        read = str(error)
    if isinstance(read, str):
        assert "a.csv" in read
    else:
        assert read.ticks == sorted(set(read.ticks))
        assert len(set(read.values()) & set(range(500, 560))) >= 60 - 5 * len(edits)


@pytest.mark.parametrize("cut", range(1, 14))
def test_a_cut_off_last_line_is_never_a_reading(samples, cut):
    read = samples(POSED, CLEAN[:-cut])
    assert read.values() == list(range(500, 560 if cut == 1 else 559))
    assert read.skipped == (cut not in (1, 4))  # after the last comma, it is a missing value


def test_toa5_with_missing_values(samples):
    head = '"TOA5","mast","CR1000"\n"TIMESTAMP","RECORD","CO2"\n"TS","RN","ppm"\n"","","Smp"\n'
    cells = ['"NAN"', -7999, *range(400, 408)]
    text = head + "".join(f'"2018-06-05 12:03:0{n}",{n},{cell}\n' for n, cell in enumerate(cells))
    read = samples("time: timestamp, gas: {nose: co2}", text)
    assert (read.values(), read.skipped) == (list(range(400, 408)), 2)
    assert "a.csv, line 5: it holds no reading" in read.notes


def test_columns_go_by_number_where_there_is_no_header(samples):
    assert samples("time: 0, gas: {nose: 3}", CLEAN.partition("\n")[2]).values() == list(range(500, 560))
    assert samples("time: 0, gas: {nose: 2}", CLEAN).values() == [2] * 60


def test_a_header_in_another_order_is_followed(samples):
    text = CLEAN + table("gas,y,x,t", [(560 + n, 2, 6, 30 + n) for n in range(3)])
    assert samples(POSED, text).values() == list(range(500, 563))


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [("18,996", ".", 18996), ("18,996", ",", 18.996), ("1.018.500", ",", 1018500)],
)
def test_thousands_are_read_once_the_decimal_mark_is_stated(samples, cell, decimal, value):
    text = table("t,gas", [(t, f'"{cell}"') for t in range(9)])
    assert samples(f"{GAS}, decimal: '{decimal}'", text).values() == [value] * 9
    with pytest.raises(InputError, match=r"log\.decimal"):
        samples(GAS, text)


def test_coarse_stamps_are_spread_even_where_the_robot_stands(samples):
    read = samples(POSED, table("t,x,y,gas", [(n // 10, 1, 2, n) for n in range(7, 100)]))
    assert read.times() == read.times("pose") == pytest.approx(np.arange(7, 100) / 10)
    assert "spread" in read.notes


def test_a_clock_that_restarts_begins_another_run_with_its_own_warm_up(samples):
    rows = [(n, 100 + n) for n in range(50)] + [(n, 200 + n) for n in range(40)]
    read = samples(GAS, table("t,gas", rows), sensors={"nose": {"measures": "gas", "warmup_s": 10}})
    assert read.values() == [*range(100, 150), *range(210, 240)]
    assert read.times()[50] - read.times()[49] > 30
    assert "starts again" in read.notes


def test_late_rows_and_wild_stamps_do_not(samples):
    order = [*range(10), *range(11, 60), 10, *range(60, 120)]
    rows = [(0, 7), *((1.7e9 + n, n) for n in order)]
    rows.insert(100, (9e9, 7))
    read = samples(GAS, table("t,gas", rows))
    assert (read.values(), read.times(), read.skipped) == (list(range(120)), list(range(120)), 2)


def test_files_of_one_run_are_joined_by_time_and_files_that_clash_are_runs(samples):
    def gas(first, times):
        return table("t,gas", [(t, first + t) for t in times])

    def pose(y):
        return table("ms,x,y", [(1000 * t + 5000, t, y) for t in range(0, 21, 2)])

    log = GAS + ", pose: {x: x, y: y, time: {column: ms, unit: ms}, offset_s: -5}"
    one = samples(log, gas(0, range(10, 21)), pose(1), gas(0, range(10)))
    assert one.values() == one.times() == list(range(21))
    assert [pose.x for pose in one["filled in"]] == pytest.approx(one.times("filled in"))
    two = samples(log, gas(0, range(21)), gas(100, range(21)), pose(1), pose(2))
    assert two.values() == [*range(21), *range(100, 121)]
    assert [pose.y for pose in two["pose"]] == [1] * 11 + [2] * 11
    assert samples(log, gas(0, range(21)), gas(0, range(21)), pose(1)).values() == list(range(21))


def test_a_column_in_two_files_is_chosen_by_file(samples):
    other = table("t,gas", [(n, 7) for n in range(30)])
    with pytest.raises(InputError, match=r"b\.csv: there is no 'pose' .* 'file'"):
        samples(POSED, CLEAN, other)
    assert set(
        samples("time: t, pose: {x: x, y: y}, gas: {nose: {column: gas, file: 'B.*'}}", CLEAN, other).values()
    ) == {7}


@pytest.mark.parametrize(
    ("keys", "header", "values"),
    [
        ("", "lat,lon", (46.501, -117.251)),
        ("", "lat,lon", (46.501, 242.749)),
        (", degrees: ddmm", "lat,lon", (4630.06, -11715.06)),
        (", latitude_minutes: a, longitude_minutes: b", "lat,a,lon,b", (46, 30.06, -117, -15.06)),
        (
            ", latitude_minutes: a, longitude_minutes: b, hemisphere: NW",
            "lat,a,lon,b",
            (46, 30.06, 117, 15.06),
        ),
    ],
)
def test_latitude_and_longitude(samples, keys, header, values):
    arena = {"bounds": [-200, -200, 200, 200], "origin": [46.5, -117.25]}
    read = samples(
        f"{GAS}, pose: {{latitude: lat, longitude: lon{keys}}}", steady(header, *values), arena=arena
    )
    # At 46.5 degrees, one of latitude is 111.16 km and one of longitude 76.76 km.
    assert read["pose"][0][1:3] == pytest.approx((-76.76, 111.16), abs=0.02)


@pytest.mark.parametrize(("key", "value"), [("yaw", 2 * math.pi / 3), ("yaw_deg", 120), ("heading_deg", 330)])
def test_yaw_and_length_in_other_units(samples, key, value):
    pose = samples(f"{GAS}, pose: {{x: x, y: y, unit: cm, {key}: a}}", steady("x,y,a", 150, -20, value))[
        "pose"
    ][0]
    assert (pose.x, pose.y, pose.yaw % math.tau) == pytest.approx((1.5, -0.2, 2 * math.pi / 3))


POLAR = "speed: a, angle: b, unit: m/s"


@pytest.mark.parametrize(
    ("keys", "a", "b"),
    [
        ("u: a, v: b, frame: world", 2, 0),
        ("u: a, v: b, frame: world, direction: from, unit: km/h", -7.2, 0),
        ("u: a, v: b, frame: world, turn_deg: 180", -2, 0),
        ("u: a, v: b, frame: body", -1, -2),
        ("u: a, v: b, frame: sensor", -2, 1),
        (f"{POLAR}, frame: world, direction: from, angle_unit: compass_deg", 2, 270),
        (f"{POLAR}, frame: world, direction: toward, angle_unit: compass_deg", 2, 90),
        (f"{POLAR}, frame: world, direction: from, angle_unit: ccw_rad", 2, math.pi),
        (f"{POLAR}, frame: body, direction: from, angle_unit: compass_deg", 5**0.5, 296.565),
        (f"{POLAR}, frame: sensor, direction: toward, angle_unit: ccw_deg", 5**0.5, 153.435),
    ],
)
def test_a_west_wind_of_2_on_a_robot_going_north_at_1_with_its_vane_turned_left(samples, keys, a, b):
    mount = (0, 0, math.pi / 2)
    sensors = {"nose": {"measures": "gas"}, "vane": {"measures": "wind", "mount": mount}}
    text = table("t,gas,x,y,a,b", [(n / 10, 1, 0, n / 10, a, b) for n in range(80)])
    felt = samples(f"{POSED}, wind: {{vane: {{{keys}}}}}", text, sensors=sensors)["vane"][40]
    assert true_wind(felt.u, felt.v, math.pi / 2, (0, 1, 0), mount) == pytest.approx((2, 0), abs=1e-4)


@pytest.mark.parametrize(
    ("log", "files", "message"),
    [
        (
            GAS + ", wind: {vane: {speed: a, angle: b, frame: world}}",
            [],
            "never guessed; add direction.*unit.*angle_unit",
        ),
        (GAS + ", wind: {vane: {u: a, v: b}}", [], "log.wind.vane.frame: is missing"),
        (GAS + ", wind: {vane: {topic: /wind, frame: world}}", [], "add direction"),
        (GAS + ", pose: {x: x, latitude: y}", [], "give x and y, or latitude and longitude, or topic"),
        (GAS + ", pose: {x: x, y: x}", [], "named twice"),
        (GAS + ", captures: {other: a.txt}", [], "no such sensor with a driver"),
        (
            GAS + ", pose: {x: x, y: y, yaw: a}",
            [steady("x,y,a", 0, 0, 90)],
            "line 7: 90 in 'a' is not an angle in radians",
        ),
        (
            f"{GAS}, wind: {{vane: {{{POLAR}, frame: world, direction: from, angle_unit: ccw_rad}}}}",
            [steady("a,b", 1, 270)],
            "angle_unit",
        ),
        (GAS + ", pose: {latitude: a, longitude: b}", [steady("a,b", 4630.1, 11715.1)], "log.pose.degrees"),
        (
            GAS,
            [table("t,gas", [(f"01/02/2026 10:00:0{n}", 1) for n in range(9)])],
            "line 2: '01/02/2026' may begin with the day",
        ),
        (GAS, [table("t,gas", [(10 * n, 1) for n in range(99)])], "10 s apart; check log.time.unit"),
        (GAS, [table("t,gas", [(1.7e12 + 1000 * n, 1) for n in range(99)])], "log.time.unit"),
        (POSED, [steady("x,y", "NaN", 0)], "no number for 'pose'"),
        (POSED, [steady("x,why", 0, 0)], "a.csv: it has no column 'y'"),
        (POSED, [CLEAN, "a,b\n1,2\n"], "b.csv: it has no column 'x'"),
        (
            POSED,
            [steady("a", 0), table("t,x,y", [(1.7e9 + n, 0, 0) for n in range(9)])],
            "not from the same time.*offset_s",
        ),
        (
            "time: t, gas: {nose: {column: gas, file: gas.csv}}, pose: {x: x, y: y}",
            [CLEAN],
            "none of the files given matches 'gas.csv'",
        ),
        (GAS, [b"PK\x03\x04\x14\0\x06\0" + bytes(range(256))], "save a table as UTF-8 CSV"),
    ],
)
def test_what_would_be_misread_is_refused(samples, log, files, message):
    with pytest.raises(InputError, match=message):
        samples(log, *files)


ROOF = "time: TIMESTAMP, "


@pytest.mark.parametrize(
    ("file", "log", "sensor", "count", "mean"),
    [
        ("arduino-mq/DAY2.CSV", "time: datetime, gas: {nose: CO2_PPM}", "nose", 10067, 400.2),
        ("arduino-mq/PeroxideTest1.csv", "time: Seconds, gas: {nose: H2_PPM}", "nose", 63, 0.6),
        ("arduino-mq/soilGasSample1.csv", "time: Seconds, gas: {nose: CO2_PPM}", "nose", 18, 404),
        ("roof-wind/TOA5_tracer-stationary.tsdata.dat", ROOF + "gas: {nose: li840a_CO2}", "nose", 5633, 408),
        ("roof-wind/TOA5_tracer-stationary.minutely.dat", ROOF + "gas: {nose: li840a_CO2}", "nose", 96, 408),
    ],
)
def test_real_tables_are_read_unedited(samples, shared, file, log, sensor, count, mean):
    values = samples(log, shared(f"data/{file}")).values(sensor)
    assert (len(values), np.median(values)) == (count, pytest.approx(mean, rel=0.1))


def test_real_gas_and_wind_from_two_loggers(samples, shared):
    pose = ", ".join(
        f"{key}: m150wx_{key}_deg, {key}_minutes: m150wx_{key}_min" for key in ("latitude", "longitude")
    )
    read = samples(
        f"{ROOF}pose: {{{pose}, hemisphere: NW}}, gas: {{nose: li840a_analog_CO2}}, "
        "wind: {vane: {u: csat3b_Ux, v: csat3b_Uy, frame: sensor}}",
        shared("data/roof-wind/TOA5_tracer-mobile.tsdata.dat"),
        shared("data/roof-wind/TOA5_tracer-stationary.tsfast.dat"),
    )
    assert (len(read["nose"]), len(read["vane"]), round(max(read.values()))) == (2533, 57667, 1412)
    assert np.median(np.diff(read.times())) == pytest.approx(1)
    assert np.mean([wind[2:] for wind in read["vane"]], axis=0) == pytest.approx((0.12, -0.94), abs=0.01)
    assert read.intake.origin == pytest.approx((46.72945, -117.1547), abs=1e-4)
