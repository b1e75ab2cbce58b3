"""Draws whatever a config leaves open: the wind's direction, the source and the start."""

import math

import numpy as np

from upwind.controller.arena import Arena
from upwind.controller.errors import InputError
from upwind.controller.perception.frames import Placement, rotate
from upwind.controller.settings import ControllerSettings
from upwind.sim.settings import LandscapeSettings, SourceSettings, WindSettings, WorldSettings

DEFAULT_WIND_SPEED = 0.8  # m/s
ATTEMPTS = 200


def draw_placement(
    site: ControllerSettings, world: WorldSettings, arena: Arena, rng: np.random.Generator
) -> tuple[SourceSettings, WindSettings, Placement]:
    """Given a choice, the start is outside the plume and a quarter of the diagonal from the source."""
    toward_deg, speed = world.wind.toward_deg, world.wind.speed
    if toward_deg is None:
        toward_deg = site.wind.toward_deg if site.wind else rng.uniform(0, 360)
    if speed is None:
        speed = (site.wind and site.wind.speed) or DEFAULT_WIND_SPEED

    if site.robot.start and arena.clearance(*site.robot.start[:2]) < 0:
        raise InputError(f"robot.start: {list(site.robot.start[:2])} is not in the arena's free space")
    room = _room(site, arena)
    half_angle = min(math.radians(2.5 * world.wind.meander_deg + 5), 1.3)
    for _ in range(ATTEMPTS):
        x, y = _free_point(arena, room, rng)
        x = x if world.source.x is None else world.source.x
        y = y if world.source.y is None else world.source.y
        start = site.robot.start or (*_free_point(arena, room, rng), rng.uniform(-math.pi, math.pi))
        downwind, crosswind = rotate(start[0] - x, start[1] - y, -math.radians(toward_deg))
        outside_plume = abs(math.atan2(crosswind, downwind)) > half_angle
        far = math.hypot(downwind, crosswind) > arena.diagonal / 4
        if world.start == "anywhere" or (outside_plume and far):
            break
    source = world.source.model_copy(update={"x": x, "y": y})
    return source, world.wind.model_copy(update={"toward_deg": toward_deg, "speed": speed}), start


def draw_home(
    site: ControllerSettings, landscape: LandscapeSettings, arena: Arena, rng: np.random.Generator
) -> tuple[tuple[float, float], Placement]:
    """Home and the start. On a site too small for the set distance, it shrinks until they fit."""
    room = _room(site, arena)
    if landscape.home and arena.clearance(*landscape.home) < 0 and not site.robot.start:
        raise InputError("world.landscape.home: it is outside the arena's free space, so give robot.start")
    if landscape.home and site.robot.start:
        return landscape.home, site.robot.start
    distance = min(landscape.distance, arena.diagonal)
    for attempt in range(20 * ATTEMPTS):
        given = landscape.home or site.robot.start or _free_point(arena, 2 * room, rng)
        dx, dy = rotate(distance * 0.8 ** (attempt // ATTEMPTS), 0.0, rng.uniform(0, math.tau))
        drawn = given[0] + dx, given[1] + dy
        if arena.clearance(*drawn) >= 2 * room:
            if site.robot.start:
                return drawn, site.robot.start
            return (given[0], given[1]), (*drawn, rng.uniform(-math.pi, math.pi))
    raise InputError("arena: there is no room in it for both home and the start")


def _room(site: ControllerSettings, arena: Arena) -> float:
    return site.robot.radius + min(0.3, 0.05 * arena.diagonal)


def _free_point(arena: Arena, room: float, rng: np.random.Generator) -> tuple[float, float]:
    xmin, ymin, xmax, ymax = arena.bounds
    for _ in range(10_000):
        x, y = rng.uniform(xmin, xmax), rng.uniform(ymin, ymax)
        if arena.clearance(x, y) >= room:
            return x, y
    raise InputError("arena: there is no room in it for a robot of this radius")
