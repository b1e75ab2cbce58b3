import json
import math
from collections import Counter
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from pydantic_core import from_json, to_json

from upwind import Event, Gas, InputError, Pose, Wind, load_config, replay, simulate
from upwind.controller.settings import OccupancyMap
from upwind.files.output import new_file
from upwind.logs import recorder
from upwind.logs.format import decode_sample, encode_sample
from upwind.logs.playback import Playback
from upwind.logs.reader import MissionLog
from upwind.missions.simulation import build_world
from upwind.sim.sensors import simulate_sensors


@pytest.fixture(scope="module")
def mission(tmp_path_factory):
    rough = [
        "world.sensors.nose={dropout: 0.1, latency_s: 0.13, rate_hz: 7}",
        "world.sensors.vane.outages=[[9, 11]]",
    ]
    return simulate(load_config("default", rough), seed=3, out=tmp_path_factory.mktemp("runs"))


def test_every_message_fits_its_channels_schema(mission):
    with mission.log.open("rb") as file:
        messages = [
            (schema, channel.topic, json.loads(m.data))
            for schema, channel, m in make_reader(file).iter_messages()
        ]
    counts = Counter(topic for _, topic, _ in messages)
    assert counts["/samples"] == counts["/command"] == round(mission.time_s * 10) + 1
    assert set(counts) == {"/mission", "/samples", "/command", "/estimate", "/event", "/result"}
    for schema, _, message in messages[:60] + messages[-30:]:
        jsonschema.validate(message, json.loads(schema.data))
    assert {"vane is silent"} <= {message["detail"] for _, topic, message in messages if topic == "/event"}


def test_replay_reproduces_every_command(mission):
    again = replay(mission.log)
    assert again.commands_match
    assert (again.status, again.estimate, again.time_s) == (mission.status, mission.estimate, mission.time_s)


def test_other_settings_show_where_the_decisions_part(mission):
    slower = replay(mission.log, overrides=["robot.max_speed=0.3"])
    assert not slower.commands_match
    assert (
        slower.first_difference.v <= 0.3 < slower.first_difference.logged_v or slower.first_difference.t < 6
    )
    assert not replay(mission.log, policy="spiral").commands_match


def test_a_log_carries_its_map(make_config, tmp_path):
    free = np.ones((30, 50), bool)
    free[10:20, 20:25] = False
    config = make_config(arena={"map": OccupancyMap.of(free, 0.2, (0, 0, 0))}, time_limit_s=20)
    assert replay(simulate(config, out=tmp_path).log).commands_match


def test_a_log_cut_short_gives_what_it_holds(mission, tmp_path):
    data = mission.log.read_bytes()
    (tmp_path / "cut.mcap").write_bytes(data[: len(data) * 2 // 3])
    (tmp_path / "stub.mcap").write_bytes(data[:200])
    cut = replay(tmp_path / "cut.mcap")
    assert cut.commands_match
    assert 0 < cut.time_s < mission.time_s
    assert "cut short" in cut.notes[0]
    with pytest.raises(InputError, match=r"stub\.mcap: not an upwind mission log"):
        replay(tmp_path / "stub.mcap")


def test_a_later_format_is_refused(make_config, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "FORMAT_VERSION", 99)
    with pytest.raises(InputError, match="version 99; upgrade"):
        replay(simulate(make_config(time_limit_s=1), out=tmp_path).log)


def test_a_stored_log_of_format_1_opens_whole():
    stored = replay(Path(__file__).with_name("format-1.mcap"))
    assert (stored.ticks, stored.samples_used, stored.notes) == (61, 183, ())


def test_a_spiral_logged_before_it_had_a_first_walk_still_has_none(make_config, tmp_path):
    old = Path(__file__).with_name("spiral-0.1.0.mcap")
    new = simulate(make_config(policy="spiral", time_limit_s=1), out=tmp_path).log
    walks = [MissionLog(path).mission["config"]["policy"]["explore"] for path in (old, new)]
    assert walks == [None, {"name": "lawnmower", "lanes": 5}]
    assert replay(old).notes == ()


def test_no_file_is_overwritten(tmp_path):
    assert len({new_file(tmp_path, "sim", ".mcap") for _ in range(5)}) == 5


number, text = st.floats(), st.text()


@given(
    st.builds(Gas, number, text, number)
    | st.builds(Wind, number, text, number, number)
    | st.builds(Pose, number, number, number, number, text, number)
    | st.builds(Event, number, st.just("note"), text, text)
)
def test_any_sample_survives_the_log_exactly(sample):
    assert repr(decode_sample(from_json(to_json(encode_sample(sample), inf_nan_mode="strings")))) == repr(
        sample
    )


@pytest.mark.parametrize("kind", ["gas", "wind", "pose", "logged"])
def test_the_sensor_contract(kind, mission, make_config):
    """Samples have arrived by the time asked, come in order, and come once."""
    if kind == "logged":
        sensor = Playback((tick.t, tick.samples) for tick in MissionLog(mission.log).ticks())
        times = sensor.ticks()
    else:
        config = make_config()
        sensors = simulate_sensors(config.sensors, {}, build_world(config, 0))
        sensor, times = sensors[["pose", "gas", "wind"].index(kind)], np.arange(0, 5, 0.37).tolist()
    latest = {}
    for t in times:
        for sample in sensor.poll(t):
            assert latest.get(sample.sensor, -math.inf) < sample.t <= t + 1e-6
            latest[sample.sensor] = sample.t
        assert not sensor.poll(t)
    assert latest
