"""What a config must say about its devices, and how it is told when it does not."""

import pytest

from tests.hil.live import upwind
from tests.hil.robots import MOCAP, NOSE, config_of, sensor, write_config
from upwind import InputError, load_config, replay, simulate
from upwind.driving.devices import check_drivable

EXAMPLE = """
rate_hz: 10
time_limit_s: 8
arena: {bounds: [0, 0, 20, 12]}
robot: {max_speed: 0.5, max_turn_rate: 1.5, max_accel: 0.5, radius: 0.2, start: [18, 3, 0]}
policy: {name: infotaxis}
sensors:
  nose:
    measures: gas
    kind: mox
    falls_with_gas: false
    warmup_s: 60
    mount: [0.15, 0, 0]
    driver: {name: lines, port: /dev/ttyACM0, baud: 115200, column: 0}
  vane:
    measures: wind
    driver: {name: nmea, port: /dev/ttyUSB0, baud: 4800}
base: {name: arduino_bridge, port: /dev/ttyUSB1, wheel_base: 0.3, ticks_per_meter: 5000}
world: {}
"""


@pytest.fixture
def example(tmp_path):
    (tmp_path / "example.yaml").write_text(EXAMPLE)
    return tmp_path / "example.yaml"


def test_one_file_serves_the_simulator_the_emulators_and_replay(example, stepped, tmp_path):
    config = load_config(example)
    for result in (simulate(config, out=tmp_path), stepped(config, out=tmp_path).result):
        assert (result.reason, result.path_m > 0.1) == ("time limit", True)
        assert replay(result.log).commands_match


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "name: lines",
            "name: line",
            "line 14: sensors.nose.driver: unknown gas driver 'line'; did you mean",
        ),
        ("column: 0", "colunm: 0", "line 14: sensors.nose.driver.colunm: unknown key; did you mean 'column'"),
        ("wheel_base: 0.3, ", "", "line 18: base.wheel_base: 'arduino_bridge' needs it"),
        ("ttyUSB0", "ttyACM0", "line 17: sensors.vane.driver.baud: 4800, but"),
        (
            "world: {}",
            "hil: {faults: [{kind: silence, device: noze}]}",
            "faults.0.device: .* did you mean 'nose'",
        ),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(example, old, new, message):
    example.write_text(EXAMPLE.replace(old, new))
    with pytest.raises(InputError, match=f"example.yaml.*{message}"):
        load_config(example)


def test_a_devices_warm_up_reaches_the_controller_unless_the_config_gives_one(tmp_path):
    config = config_of(tmp_path, sensors={"nose": sensor("gas", "mhz19", "nose")})
    assert config.for_controller().sensors["nose"].warmup_s == 180
    assert config.changed(["sensors.nose.warmup_s=5"]).sensors["nose"].warmup_s == 5


def test_a_log_replays_where_its_driver_is_not_installed(example, tmp_path):
    config = load_config(example)
    devices = config.devices()
    elsewhere = config.with_drivers(devices | {"nose": devices["nose"].model_copy(update={"name": "theirs"})})
    assert replay(simulate(elsewhere, out=tmp_path).log).commands_match


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"robot": {"start": [1, 1, 0]}}, "robot.max_speed"),
        ({"robot": {"max_speed": 0.3}}, "robot.start"),
        ({"base": None}, "base"),
        ({"sensors": {"nose": {"measures": "gas"}}}, "sensors.nose.driver"),
    ],
)
def test_driving_needs_more_than_simulating(tmp_path, changes, key):
    with pytest.raises(InputError, match=f"robot.yaml: {key}: "):
        check_drivable(config_of(tmp_path, **changes), dry_run=False)


def test_a_pose_sensor_needs_no_start(tmp_path):
    config = config_of(tmp_path, sensors={"nose": NOSE, "mocap": MOCAP}, robot={"max_speed": 0.3})
    assert check_drivable(config, dry_run=False) is None


def test_a_missing_port_is_a_short_message_and_leaves_no_log(tmp_path):
    absent = {"name": "create2", "port": str(tmp_path / "absent")}
    sensors = {"nose": NOSE | {"driver": {"name": "lines", "port": "loop://"}}}
    run = upwind("drive", write_config(tmp_path, absent, sensors), "--out", tmp_path)
    assert (run.returncode, run.stdout) == (2, "")
    assert f"robot.yaml: no such port {tmp_path}/absent" in run.stderr
    assert "Traceback" not in run.stderr
    assert not list(tmp_path.glob("*.mcap"))
