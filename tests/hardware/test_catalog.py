import subprocess
import sys
from pathlib import Path

import pytest

from upwind.controller.errors import InputError
from upwind.controller.schema import Named
from upwind.controller.settings import SensorSettings
from upwind.hardware.catalog import resolve_devices

BRIDGE = {"name": "arduino_bridge", "port": "/dev/a", "wheel_base": 0.3, "ticks_per_meter": 5000}
MEASURES = {"nose": "gas", "vane": "wind", "gps": "pose"}


def resolve(base=None, **drivers):
    sensors = {name: SensorSettings(measures=MEASURES[name]) for name in drivers}
    return resolve_devices(sensors, {k: Named(**v) for k, v in drivers.items()}, base and Named(**base))


def test_defaults_are_written_out_and_resolve_to_themselves():
    devices = resolve(
        BRIDGE, nose={"name": "arduino_bridge", "pin": 2}, vane={"name": "nmea", "port": "/dev/b"}
    )
    assert devices.drivers["nose"].options == {"port": "/dev/a", "baud": 57600, "pin": 2}
    assert (devices.drivers["vane"].options["baud"], devices.base.options["loop_hz"]) == (4800, 30)
    assert resolve_devices(*devices) == devices


def test_an_mhz19_warms_up_unless_the_config_says_otherwise():
    drivers = {"nose": Named(name="mhz19", port="/dev/a")}
    for given, warmup_s in (({}, 180), ({"warmup_s": 0}, 0)):
        sensors = {"nose": SensorSettings(measures="gas", **given)}
        assert resolve_devices(sensors, drivers).sensors["nose"].warmup_s == warmup_s


def test_text_that_names_itself_can_share_the_port_of_a_bridge():
    link = {"port": "/dev/a", "baud": 57600}
    devices = resolve(BRIDGE, nose={"name": "lines", "column": "gas", **link}, vane={"name": "nmea", **link})
    assert set(devices.drivers) == {"nose", "vane"}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"nose": {"name": "line"}}, "sensors.nose.driver: unknown gas driver 'line'; did you mean 'lines'"),
        (
            {"vane": {"name": "mhz19"}},
            "unknown wind driver 'mhz19'; choose from nmea, ros2, trisonica, windsonic",
        ),
        ({"nose": {"name": "lines"}}, "sensors.nose.driver.port: 'lines' needs it"),
        ({"nose": {"name": "lines", "colum": 1}}, "driver.colum: unknown key; did you mean 'column'"),
        ({"nose": {"name": "lines", "port": "p", "column": -1}}, "driver.column: should be a column's"),
        ({"gps": {"name": "lines", "port": "p", "x": "east"}}, "sensors.gps.driver: x, y and yaw must"),
        ({"gps": {"name": "nmea", "port": "p"}}, "arena.origin: 'gps' needs"),
        ({"base": {**BRIDGE, "wheel_base": 0}}, "base.wheel_base: .* greater than 0"),
        (
            {"base": BRIDGE, "vane": {"name": "nmea", "port": "/dev/a"}},
            "4800, but base opens /dev/a at 57600",
        ),
        ({"base": BRIDGE, "vane": {"name": "nmea", "port": "/dev/../dev/a"}}, "give both the same name"),
        ({"base": BRIDGE, "nose": {"name": "lines", "port": "/dev/a", "baud": 57600}}, "cannot share"),
        (
            {"nose": {"name": "mhz19", "port": "p"}, "vane": {"name": "windsonic", "port": "p"}},
            "cannot share",
        ),
    ],
)
def test_mistakes_are_named(config, message):
    with pytest.raises(InputError, match=message):
        resolve(**config)


def test_the_io_process_imports_nothing_heavy():
    code = "import sys, upwind.hardware.io_process; print({'numba', 'scipy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2]) == b"set()\n"
