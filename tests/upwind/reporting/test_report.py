import json
import math
from pathlib import Path

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer
from PIL import Image

from upwind import Estimate, Event, Gas, InputError, Pose, Wind, load_config, replay, report, simulate
from upwind.controller.loop import Timing
from upwind.controller.settings import OccupancyMap
from upwind.hardware.pose.geodesy import east_north
from upwind.logs.reader import MissionLog
from upwind.reporting import animation
from upwind.reporting.reading import read_account
from upwind.reporting.site_map import SiteMap

NOT_CLEAR = "does not show that the site is free of leaks"


def edited(log, to, topic, edit):
    """A copy of a log, with `edit` applied in place to the messages of one channel."""
    with log.open("rb") as source, to.open("wb") as copy:
        writer, channels = Writer(copy), {}
        writer.start()
        for _, channel, message in make_reader(source).iter_messages(log_time_order=False):
            if channel.id not in channels:
                channels[channel.id] = writer.register_channel(channel.topic, "json", 0)
            data = json.loads(message.data)
            if channel.topic == topic:
                edit(data)
            writer.add_message(channels[channel.id], message.log_time, json.dumps(data).encode(), 0)
        writer.finish()
    return to


def standing(seconds, gas=lambda t: 1.0, at=(2.0, 3.0)):
    times = (np.arange(10 * seconds) / 10).tolist()
    return [(t, [Pose(t, *at, 0.0), Gas(t, "nose", gas(t)), Wind(t, "vane", 1.0, 0.0)]) for t in times]


def test_the_finding_comes_first_with_its_radius_and_degrees(found, read):
    page, (x, y, radius95) = read(found.log), found.estimate
    assert (page.status, page.estimate, page.notes) == ("found", found.estimate, [])
    assert east_north(page.latitude, page.longitude, (51.4769, -0.0005)) == pytest.approx((x, y), abs=1e-3)
    top = page.text[: page.text.index("Map in metres")]
    for words in (
        "This is a simulation",
        "A gas source was found",
        f"within {radius95:.2f} m",
        f"x {x:.2f} m, y {y:.2f} m",
        f"{page.latitude:.6f}, {page.longitude:.6f}",
        f"{found.error_m:.2f} m from the marked point",
    ):
        assert words in top
    for words in ("Wind speed", "Wind direction", "Kernel DM+V", "There may be other leaks", "Control loop"):
        assert words in page.text
    assert "worked out again" not in page.text


def test_the_belief_is_drawn_where_the_source_is(found):
    site = SiteMap(read_account(found.log))
    shade = site.beliefs()[-1]
    row, column = np.unravel_index(shade.argmax(), shade.shape)
    darkest = (column + 0.5) / shade.shape[1] * 20, (row + 0.5) / shade.shape[0] * 12
    assert math.dist(darkest, found.estimate[:2]) < found.estimate.radius95


def test_the_recorded_finding_stands_when_this_version_would_differ(found, read, tmp_path):
    recorded = Estimate(15.0, 1.0, 0.5)
    log = edited(found.log, tmp_path / "old.mcap", "/result", lambda r: r.update(estimate=recorded._asdict()))
    page = read(log)
    assert page.estimate == recorded
    assert "x 15.00 m, y 1.00 m" in page.text
    assert "worked out again" in page.text
    assert page.data["moments"]["items"][-1]["place"]["x"] == pytest.approx(75, abs=2)


def test_a_log_from_a_policy_that_is_not_installed(found, read, tmp_path):
    theirs = {"name": "their-own", "gain": 3}
    page = read(
        edited(found.log, tmp_path / "x.mcap", "/mission", lambda m: m["config"].update(policy=theirs))
    )
    assert page.estimate == found.estimate
    assert "their-own" in page.text
    assert "worked out again" not in page.text


@pytest.mark.parametrize("harm", ["cut", "overwritten", "senseless"])
def test_a_damaged_log_gives_what_is_readable_and_says_where_it_ends(harm, found, read, tmp_path):
    data, log = found.log.read_bytes(), tmp_path / "damaged.mcap"
    middle = len(data) * 2 // 3
    if harm == "senseless":
        edited(found.log, log, "/command", lambda m: m["t"] > 30 and m.update(t=0))
    else:
        log.write_bytes(data[:middle] + bytes(len(data) - middle) * (harm == "overwritten"))
    page = read(log)
    ends_s = page.data["span"][1]
    assert 5 < ends_s < found.time_s
    assert (page.status, page.headline) == (None, "The record ends before a finding")
    assert f"after {ends_s:.1f} s" in page.notes[0]
    assert page.notes[0] in page.text
    assert NOT_CLEAR in page.text


def test_a_log_with_nothing_readable_is_refused_and_nothing_is_written(found, run_cli):
    Path("stub.mcap").write_bytes(found.log.read_bytes()[:200])
    Path("empty.mcap").touch()
    for name in ("stub.mcap", "empty.mcap", "missing.mcap"):
        status, _, errors = run_cli("report", name)
        assert status == 2
        assert name in errors
    assert not Path("runs").exists()


def test_a_stored_log_of_format_1(read):
    page = read(Path(__file__).parents[1] / "logs" / "format-1.mcap")
    assert (page.status, page.estimate, page.latitude, page.notes) == ("not_found", None, None, [])
    assert "Time ran out" in page.text
    assert NOT_CLEAR in page.text
    assert "61 steps" in page.text


def test_a_fault_that_ends_the_mission(read, tmp_path):
    config = load_config("default", ["world.sensors.vane.outages=[[6, 9], [12, 900]]", "fault_limit_s=5"])
    page = read(simulate(config, 0, tmp_path).log)
    assert page.headline == "A fault ended the search"
    assert page.text.count("vane is silent") == 3
    assert "stood still for 5.0 s" in page.text


def test_a_real_run_is_not_called_a_simulation_and_shows_its_timing(make_config, record, read):
    ticks = standing(8)
    del ticks[30:32]
    page = read(
        record(make_config(), ticks, timing=Timing(78, 1, 0.25), reason="area covered", covered=0.978)
    )
    assert page.headline == "No leak was found"
    assert "This is a simulation" not in page.text
    for words in ("over 97 % of the area", "overran 1", "within 0.25 ms", "steps 300 ms", "own drift"):
        assert words in page.text


def test_a_guess_beyond_the_fence_is_in_view_and_called_a_guess(make_config, record, read):
    guess = {"estimate": Estimate(-2.0, 3.0, 1.5), "reason": "gas smelt but not located"}
    page = read(record(make_config(), standing(3), **guess))
    assert "It is not confirmed. It lies outside the area" in page.text
    assert 0 < page.data["moments"]["items"][-1]["place"]["x"] < 10


def test_homing(read, tmp_path):
    result = simulate(load_config("homing"), 1, tmp_path)
    page = read(result.log)
    assert (page.headline, page.estimate) == ("The robot found its way home", result.way_home[:3])
    assert "Distance to home" in page.text
    assert "leak" not in page.text


FURNISHED = np.ones((30, 50), bool)
FURNISHED[10:20, 20:25] = False


@pytest.mark.parametrize(
    "arena",
    [
        {"map": OccupancyMap.of(FURNISHED, 0.2, (0, 0, 0.3))},
        {"polygon": [[0, 0], [9, 3], [5, 8]], "holes": [[[4, 3], [5, 3], [5, 4]]]},
        {"bounds": [500_000, 5_400_000, 500_300, 5_400_002]},
    ],
)
def test_any_arena_with_a_stated_wind(arena, make_config, read, tmp_path):
    sensors = {"nose": {"measures": "gas"}}
    config = make_config(arena=arena, sensors=sensors, wind={"toward_deg": 90}, time_limit_s=5)
    page = read(simulate(config, 0, tmp_path).log)
    end = page.data["moments"]["items"][-1]
    assert 0 < end["robot"]["x"] < 100
    assert 0 < end["robot"]["y"] < 100
    assert end["wind"] == {"turn": -90, "says": "as stated"}
    assert "The wind was not measured" in page.text
    assert "Wind speed" not in page.text


@pytest.mark.parametrize(
    ("ticks", "expected"),
    [
        ([(0.0, [])], "0 usable readings"),
        (standing(1)[:1], "no usable readings"),
        ([(t, samples[1:]) for t, samples in standing(40)], "pose has sent nothing"),
        (standing(5, lambda t: math.nan), "no usable readings"),
        (standing(5, lambda t: 0.0), "50 usable readings"),
        (standing(5, lambda t: 1e-12 * t), "50 usable readings"),
        (standing(5, lambda t: 1e99 if t == 2 else math.inf if t == 3 else 1.0), "49 usable readings"),
        (standing(5, at=(1e8, -1e8)), "50 usable readings"),
    ],
)
def test_sparse_or_wild_samples(ticks, expected, make_config, record, read, monkeypatch):
    monkeypatch.setattr(animation, "FRAMES", 2)
    page = read(record(make_config(), ticks), animation=True)
    assert expected in page.text
    assert Image.open(page.animation).format == "GIF"


def test_of_very_many_events_the_first_and_last_are_listed(make_config, record, read):
    ticks = [(t, [*samples, Event(t, "note", "base", f"number {t}.")]) for t, samples in standing(50)]
    text = read(record(make_config(), ticks)).text
    assert "number 0.0." in text
    assert "number 49.9." in text
    assert "300 more are left out" in text


def test_an_outside_table_is_replayed_first(found, run_cli):
    samples = [sample for tick in MissionLog(found.log).ticks() for sample in tick.samples]
    poses, gases = ({s.t: s for s in samples if isinstance(s, kind)} for kind in (Pose, Gas))
    u, v = read_account(found.log).story.winds.columns()[1:].mean(axis=1)
    rows = [f"{t},{poses[t].x},{poses[t].y},{gases[t].value}" for t in poses]
    Path("walk.csv").write_text("\n".join(["t,x,y,gas", *rows]))
    site = {
        "arena": {"bounds": [0, 0, 20, 12], "origin": [10, 20]},
        "sensors": {"nose": {"measures": "gas"}},
        "wind": {"toward_deg": math.degrees(math.atan2(v, u))},
        "log": {"time": {"column": "t"}, "pose": {"x": "x", "y": "y"}, "gas": {"nose": "gas"}},
    }
    Path("site.yaml").write_text(json.dumps(site))
    replayed, reported = (
        json.loads(run_cli(command, "walk.csv", "--config", "site.yaml", "--json")[1])
        for command in ("replay", "report")
    )
    assert (reported["status"], reported["estimate"]) == (replayed["status"], replayed["estimate"])
    assert reported["latitude"] == pytest.approx(10, abs=1e-3)
    direct = Path(reported["page"]).read_text("utf-8")
    from_its_log = report(replayed["log"]).page.read_text("utf-8")
    for page in (direct, from_its_log):
        assert "None were recorded" in page
        assert "This is a simulation" not in page
        assert "The robot confirmed" not in page
    assert run_cli("report", "walk.csv")[0] == 2


def test_a_mission_log_is_not_reported_under_another_config(found, run_cli):
    with pytest.raises(InputError, match="leave out --config"):
        report(found.log, load_config())
    assert run_cli("report", found.log, "--set", "declare.within=2")[0] == 2


def test_the_command_writes_a_page_and_an_animation(found, run_cli, monkeypatch):
    monkeypatch.setattr(animation, "FRAMES", 8)
    status, output, _ = run_cli("report", found.log, "--animation", "--out", "sent")
    (page,), (gif,) = Path("sent").glob("*.html"), Path("sent").glob("*.gif")
    assert (status, output.split()) == (0, f"A gas source was found. Report: {page} Animation: {gif}".split())
    with Image.open(gif) as frames:
        assert (frames.n_frames, frames.info["loop"]) == (8, 0)
        frames.seek(7)
        red, green, blue = np.array(frames.convert("RGB"), int)[40:-40].T
    assert ((red > 230) & (green < red - 15) & (blue < green - 25)).sum() > 500


def test_no_plume_is_drawn_unless_it_gives_the_logs_readings(found, tmp_path):
    def plumes(log):
        return animation.simulated_plumes(read_account(log).story, np.array([5.0]), *[np.arange(12.0)] * 2)

    assert len(plumes(found.log)) == 1
    assert not plumes(edited(found.log, tmp_path / "x.mcap", "/mission", lambda m: m.update(seed=5)))


@pytest.mark.parametrize("leaking", [True, False])
def test_a_survey_without_times(leaking, make_config, read, tmp_path):
    x, y = np.mgrid[0.25:10:0.5, 0.25:6:0.5].reshape(2, -1)
    width = 0.2 + 0.15 * np.abs(x - 2)
    gas = leaking * (x > 2) * np.exp(-(((y - 3) / width) ** 2) / 2) / width
    gas += np.random.default_rng(0).normal(0, 0.02, len(x))
    np.savetxt(table := tmp_path / "survey.csv", np.column_stack([x, y, gas]), header="x y gas")
    columns = {"pose": {"x": "x", "y": "y"}, "gas": {"nose": "gas"}}
    config = make_config(sensors={"nose": {"measures": "gas"}}, wind={"toward_deg": 0}, log=columns)
    result = replay(table, config, out=tmp_path)
    for page in (read([table], config), read(result.log)):
        assert page.estimate == (result.estimate if leaking else None)
        assert (page.headline == "The survey shows no source") != leaking
        assert "Places sampled 240" in page.text
        assert "Kernel DM+V" in page.text
        for absent in ("Play", "Timing", "ruled out", "worked out again"):
            assert absent not in page.text
    with pytest.raises(InputError, match="no time to animate"):
        read(result.log, animation=True)
