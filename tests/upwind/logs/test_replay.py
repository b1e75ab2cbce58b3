"""Replay and export as a user runs them."""

import csv
import json
import math
import time
import tracemalloc
from collections import deque
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.replay_forms import AS_TABLES, samples_of, write_bag, write_tables
from upwind import InputError, load_config, replay, simulate
from upwind.logs.outside.opening import open_logs
from upwind.logs.outside.records import Intake
from upwind.logs.outside.store import Span, Store
from upwind.logs.outside.ticks import Recording
from upwind.logs.reader import MissionLog


def test_a_mission_as_three_tables_at_different_rates_gives_its_estimate(finished, tmp_path):
    again = replay(write_tables(tmp_path, samples_of(finished.log)), load_config("default", [AS_TABLES]))
    assert math.dist(again.estimate[:2], finished.estimate[:2]) < 0.1
    counts = again.samples_by_sensor
    assert (
        counts["nose"] == pytest.approx(2 * counts["vane"], abs=2) == pytest.approx(5 * counts["pose"], abs=5)
    )


def test_an_export_replays_with_its_own_config(finished, run_cli):
    files = json.loads(run_cli("export", finished.log, "--json")[1])["files"]
    status, out, _ = run_cli(
        "replay", files["pose"], files["gas"], files["wind"], "--config", files["config"], "--json"
    )
    assert (status, json.loads(out)["estimate"]) == (0, pytest.approx(finished.estimate._asdict(), abs=1e-3))
    rows = {
        name: list(csv.DictReader(Path(files[name]).read_text().splitlines()))
        for name in ("commands", "estimates", "events")
    }
    assert [float(row["v"]) for row in rows["commands"]] == [
        tick.decided.v for tick in MissionLog(finished.log).ticks()
    ]
    assert (float(rows["estimates"][-1]["x_source"]), rows["events"][-1]["name"]) == (
        finished.estimate.x,
        "found",
    )


def test_an_exported_name_is_no_formula(make_config, run_cli):
    config = make_config(sensors={"=cmd()": {"measures": "gas"}, "x": {"measures": "gas"}}, time_limit_s=5)
    files = json.loads(run_cli("export", simulate(config, out="runs").log, "--json")[1])["files"]
    assert Path(files["gas"]).read_text().startswith("t,'=cmd(),x_gas\n")
    assert replay([files["gas"], files["pose"]], load_config(files["config"])).samples_by_sensor["x"] > 50


def test_a_window_holds_only_its_own_readings_and_finds_the_sensor_warm(finished, tmp_path):
    start = replay(finished.log, to_s=20)
    assert (start.commands_match, start.time_s) == (True, 20)
    middle = replay(finished.log, overrides=["sensors.nose.warmup_s=25"], from_s=20, to_s=40, out=tmp_path)
    assert (middle.commands_match, middle.samples_by_sensor["nose"]) == (None, 201)
    assert MissionLog(middle.log).mission["config"]["sensors"]["nose"]["warmup_s"] == 5
    assert replay(middle.log).estimate == middle.estimate
    for window in ({"from_s": 1e4}, {"from_s": 5, "to_s": 5}, {"from_s": math.nan}):
        with pytest.raises(InputError, match="--from"):
            replay(finished.log, **window)


def test_two_short_missions_together_know_more_than_either(tmp_path):
    config = load_config("default", ["time_limit_s=30"])
    alone = [simulate(config, seed, tmp_path) for seed in (1, 2)]
    together = replay([result.log for result in alone])
    assert together.covered > max(result.covered for result in alone)
    assert together.path_m == pytest.approx(sum(result.path_m for result in alone), rel=0.02)
    elsewhere = simulate(config.changed(["arena.bounds=[0, 0, 30, 30]", "time_limit_s=1"]), out=tmp_path)
    with pytest.raises(InputError, match="its 'arena' is not that of"):
        replay([alone[0].log, elsewhere.log])


def test_a_paced_replay_waits_for_each_tick(finished, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.setattr(time, "monotonic", lambda: sum(waits))
    replay(finished.log, to_s=10, speed=4)
    assert waits == pytest.approx([0] + [0.025] * 100)


def test_a_damaged_stretch_of_a_log_is_passed_over(finished, tmp_path):
    data = bytearray(finished.log.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 20] = bytes(range(20))
    (tmp_path / "hurt.mcap").write_bytes(data)
    hurt = replay(tmp_path / "hurt.mcap")
    assert (hurt.time_s, hurt.commands_match) == (finished.time_s, True)
    assert hurt.notes[0].startswith("the log is damaged between")
    assert 0 < 10 * finished.time_s - hurt.ticks < 150


def test_without_an_origin_the_first_fix_is_stored_as_one(make_config, tmp_path):
    rows = "".join(f"{n},{46.5 + n * 1e-6 if n else 0},{8 if n else 0},1\n" for n in range(20))
    (tmp_path / "a.csv").write_text("t,lat,lon,gas\n" + rows)
    log = {"time": "t", "pose": {"latitude": "lat", "longitude": "lon"}, "gas": {"nose": "gas"}}
    result = replay(tmp_path / "a.csv", make_config(log=log, wind={"toward_deg": 0}), out=tmp_path)
    assert MissionLog(result.log).mission["config"]["arena"]["origin"] == [46.500001, 8]
    assert replay(result.log).estimate == result.estimate


@pytest.mark.parametrize(
    "text",
    [
        "Flight 3\nTime (ms);Pos X;Pos Y;MQ-3: raw #1\n"
        + "".join(f"{100 * n};{n},5;2,25;{400 + n}\n" for n in range(80)),
        "date,clock,lat,lon,ppm\n"
        + "".join(f"2026-03-04,10:{n // 60:02}:{n % 60:02},46.5{n:05},8.1,3\n" for n in range(80)),
        "# millis reading\n" + "".join(f"{250 * n} {n}\n" for n in range(80)),
        None,
    ],
    ids=["titled", "geographic", "bare", "bag"],
)
def test_the_config_offered_for_a_log_replays_it(run_cli, finished, text):
    if text:
        Path("log").write_text(text)
    else:
        write_bag(Path("log"), (sample for sample in samples_of(finished.log) if sample.t < 7.95))
    status, config, errors = run_cli("replay", "log")
    assert (status, "# log holds:" in config, "--config" in errors) == (2, True, True)
    assert json.loads(run_cli("replay", "log", "--json")[1])["config"] == config
    Path("site.yaml").write_text(config)
    assert replay("log", load_config("site.yaml")).samples_by_sensor["nose"] == 80
    if not text:
        Path("site.yaml").write_text(config.replace("# wind: {vane", "wind: {vane").replace("# vane", "vane"))
        with pytest.raises(InputError, match="should be 'from' or 'toward'"):
            load_config("site.yaml")


def test_the_summary_shows_what_was_left_out_and_that_it_is_open_loop(run_cli):
    Path("a.csv").write_text(
        "t,gas\n" + "".join(f"{n},{n if n != 4 else chr(27) + '[2J'}\n" for n in range(20))
    )
    Path("site.yaml").write_text(run_cli("replay", "a.csv")[1])
    out = run_cli("replay", "a.csv", "--config", "site.yaml")[1]
    for words in ("1 row could not be used", r"a.csv, line 6: '\x1b[2J' is not a number", "open loop"):
        assert words in out


def test_reading_takes_the_same_memory_for_a_log_of_any_length(make_config, tmp_path):
    config = make_config(
        wind={"toward_deg": 0}, log={"time": "t", "pose": {"x": "x", "y": "y"}, "gas": {"nose": "g"}}
    )
    peaks = []
    for rows in (6500, 13_000):
        (tmp_path / "a.csv").write_text(
            "t,x,y,g\n" + "".join(f"{n / 10},{n % 7},1,{n}\n" for n in range(rows))
        )
        tracemalloc.start()
        with closing(Store(["nose"])) as store:
            intake = Intake(config)
            deque(
                Recording(open_logs([tmp_path / "a.csv"], intake), intake, store, Span(0, 1e9)).batches(), 0
            )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 100_000


def test_a_window_on_a_tables_mission_log_does_not_turn_the_wind_twice(make_config, tmp_path):
    (tmp_path / "a.csv").write_text(
        "t,x,y,g,u,v\n" + "".join(f"{n / 10},1,{n / 50},1,2,0\n" for n in range(200))
    )
    wind = {"vane": {"u": "u", "v": "v", "frame": "world"}}
    config = make_config(log={"time": "t", "pose": {"x": "x", "y": "y"}, "gas": {"nose": "g"}, "wind": wind})
    log, seen = replay(tmp_path / "a.csv", config, out=tmp_path).log, []
    replay(log, from_s=1, watch=lambda controller, _: seen.append(controller.perception.airflow.recent))
    assert seen[-1] == pytest.approx((2, 0), abs=0.01)
    with pytest.raises(InputError, match="goes only with other mission logs"):
        replay([log, tmp_path / "a.csv"], config)


def test_neither_an_outage_nor_an_unlogged_vane_leaves_the_rest_marked_as_a_fault(make_config, tmp_path):
    (tmp_path / "a.csv").write_text(
        "t,x,y,g\n" + "".join(f"{n},1,1,{'' if 10 < n < 40 else 1}\n" for n in range(60))
    )
    config = make_config(
        wind={"toward_deg": 0}, log={"time": "t", "pose": {"x": "x", "y": "y"}, "gas": {"nose": "g"}}
    )
    reasons = []
    replay(tmp_path / "a.csv", config, watch=lambda controller, _: reasons.append(controller.reason))
    assert ("nose is silent" in reasons, reasons[-1]) == (True, "paused by the operator")
