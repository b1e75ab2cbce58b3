"""The robots of these tests, and reading their wires."""

from pathlib import Path

import yaml

from upwind import load_config

PLUGINS = Path(__file__).with_name("plugins")
WHEELS = {"wheel_base": 0.25, "ticks_per_meter": 5000}
BASES = {
    "create2": {"name": "create2", "port": "/dev/wheels"},  # it never stops by itself
    "arduino_bridge": {"name": "arduino_bridge", "port": "/dev/wheels", **WHEELS},
    "upwind": {"name": "upwind", "port": "/dev/wheels", **WHEELS},
}
CLEAN_AIR = {"source": {"x": 1.5, "y": 2, "rate": 0}}
# Whole missions test the path from the wire to the wheels, so the search is made as sure as it can be.
STEADY_PLUME = {
    "wind": {"speed": 0.8, "toward_deg": 0, "meander_deg": 3, "eddies": 0.05},
    "plume": {"streakiness": 0.5},
}
ROBOT = {"max_speed": 0.45, "max_accel": 1.0, "radius": 0.15, "start": [3.5, 2, 3.14]}
EASY_SITE = {
    "arena": {"bounds": [0, 0.5, 4, 3.5], "origin": [52.0, -4.3]},
    "robot": ROBOT | {"start": [3.2, 2, 3.14]},
    "world": STEADY_PLUME,
}
NEAR_ENOUGH_M = 1.0


def sensor(measures, name, port=None, settings=None, **options):
    driver = {"name": name, **({"port": f"/dev/{port}"} if port else {}), **options}
    return {"measures": measures, "driver": driver, **(settings or {})}


NOSE = sensor("gas", "lines", "nose")
VANE = sensor("wind", "trisonica", "vane")
MOCAP = sensor("pose", "lines", "mocap", yaw=2, sigma=0.005)


def write_config(folder, base="create2", sensors=None, world=None, faults=(), **changes):
    """A small room, with the robot two metres downwind of the source."""
    data = {
        "time_limit_s": 600,
        "arena": {"bounds": [0, 0, 6, 4], "origin": [52.0, -4.3]},
        "robot": ROBOT,
        "sensors": sensors or {"nose": NOSE, "vane": VANE},
        "base": BASES.get(base) if isinstance(base, str) else base,
        "world": {"source": {"x": 1.5, "y": 2}, "wind": {"speed": 0.8, "toward_deg": 0}} | (world or {}),
        "hil": {"faults": list(faults)},
    }
    path = folder / "robot.yaml"
    path.write_text(yaml.safe_dump(data | changes, sort_keys=False))
    return path


def config_of(folder, *arguments, **changes):
    return load_config(write_config(folder, *arguments, **changes))


def fault(kind, device="base", at_s=1.0, **more):
    return {"kind": kind, "device": device, "at_s": at_s, "counted_from": "first_move", **more}


def stop_after(chassis, t):
    """When the first zero velocity came over the wire after time `t`, or None."""
    return next((heard.t for heard in chassis.heard if heard.t >= t and not heard.moving), None)


def moves_between(chassis, begin, end=float("inf")):
    return [heard for heard in chassis.heard if begin < heard.t < end and heard.moving]
