"""Suites of random sites: a seed turns `world.random_site` into one plain config."""

import math
from typing import Any

import numpy as np
import shapely

from upwind.sim.sensors import GAS_DEFAULTS
from upwind.sim.settings import PlumeSettings, RandomSite, WindSettings

WEAKEST_AT_M = 3.0
WEAKEST_NOISES = 5.0
REFERENCE_WIND = 0.8  # m/s at which the plume's settings hold as written


def draw_site(config: dict[str, Any], seed: int) -> dict[str, Any]:
    """`config` is a whole resolved config as plain data; it is changed and returned."""
    world = config["world"]
    suite = RandomSite.model_validate(world.pop("random_site"))
    rng = np.random.default_rng([seed, 3])

    length = rng.uniform(*suite.arena_m)
    width = length * rng.uniform(0.5, 1.0)
    crossing_s = length / config["robot"]["max_speed"]
    if suite.crossings:
        config["time_limit_s"] = suite.crossings * crossing_s
    config["arena"] = {"bounds": [0, 0, length, width]}

    speed = _log_uniform(rng, *suite.wind_speed) if suite.wind_speed[0] else rng.uniform(*suite.wind_speed)
    toward_deg = rng.uniform(0, 360)
    world["wind"] |= {
        "speed": speed,
        "toward_deg": toward_deg,
        "meander_deg": rng.uniform(*suite.meander_deg),
    }
    if config["wind"]:
        config["wind"] = {"toward_deg": toward_deg + rng.normal(0, suite.stated_wind_error_deg)}
    # Turbulence scales with the wind, so a plume's shape in space changes little with its speed.
    for key in ("puffs_per_s", "growth", "diffusivity"):
        world["plume"][key] *= max(speed, 0.3) / REFERENCE_WIND

    kind = "pid" if rng.uniform() < suite.pid_share else "mox"
    lags = {"rise_s": rng.uniform(*suite.rise_s), "recovery_s": rng.uniform(*suite.recovery_s)}
    for name, sensor in config["sensors"].items():
        if sensor["measures"] == "gas":
            sensor["kind"] = kind
            world["sensors"][name] = world["sensors"].get(name, {}) | (lags if kind == "mox" else {})
    strength = _log_uniform(rng, 1, suite.release_range)
    if world["source"]["rate"]:
        # Unchecked here, since the caller validates the whole site and can name the file.
        wind = WindSettings.model_construct(**world["wind"])
        plume = PlumeSettings.model_construct(**world["plume"])
        world["source"]["rate"] = strength * weakest_rate(kind, wind, plume)

    turn_deg, at = rng.choice([-1, 1]) * rng.uniform(*suite.shift_deg), rng.uniform(0.2, 2.0)
    if turn_deg:
        world["wind"]["shifts"] = [{"at_s": at * crossing_s, "turn_deg": turn_deg}]
    gap = 2 * config["robot"]["radius"] + 0.8
    config["arena"]["holes"] = _obstacles(length, width, suite.obstacles, gap, rng)
    return config


def weakest_rate(kind: str, wind: WindSettings, plume: PlumeSettings) -> float:
    """The release whose mean concentration 3 m downwind would read five times the sensor's noise."""
    traits = GAS_DEFAULTS[kind]
    ppm = (1 + WEAKEST_NOISES * traits["noise"] / traits["gain"]) ** (1 / traits["exponent"]) - 1
    speed = max(wind.speed or 0.0, 0.3)
    vertical2 = plume.radius**2 + (plume.growth + 2 * plume.diffusivity) * WEAKEST_AT_M / speed
    crosswind2 = vertical2 + WEAKEST_AT_M**2 * (math.radians(wind.meander_deg) ** 2 + wind.eddies**2)
    return float(ppm * math.tau * speed * math.sqrt(vertical2 * crosswind2))


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _obstacles(length: float, width: float, count: int, gap: float, rng: np.random.Generator) -> list[Any]:
    """Boxes and walls at any angle, with room for the robot to pass each."""
    inside = shapely.box(gap, gap, length - gap, width - gap)
    boxes: list[Any] = []
    for _ in range(30 * count):
        half = length * rng.uniform(0.04, 0.12) + 1j * length * rng.uniform(0.01, 0.05)
        corners = np.array([half, -half.conjugate(), -half, half.conjugate()]) * np.exp(
            1j * rng.uniform(0, 6.3)
        )
        corners += complex(rng.uniform(0, length), rng.uniform(0, width))
        box = shapely.Polygon(np.column_stack([corners.real, corners.imag]))
        if len(boxes) < count and inside.contains(box) and all(box.distance(other) > gap for other in boxes):
            boxes.append(box)
    return [shapely.get_coordinates(box)[:-1].tolist() for box in boxes]
