"""The rover network's inputs and actions. The controller and the training task both call these kernels.

The network decides once a stride, which grows with the site. Lengths are in strides or diagonals, directions
are from the prevailing wind, and gas is in multiples of the least that the nose can detect. So one network
serves any loop rate, speed, site and sensor.
"""

import math
from typing import Annotated, Any

import numpy as np

from upwind.controller.arena import free_run
from upwind.controller.kernels import Matrix, Vector32, inlined, kernel
from upwind.controller.perception.pipeline import CLEAR_RISE

RAYS = 8
INPUTS = (
    *("whiff", "strength", "rise", "level", "masked"),
    *("heading_downwind", "heading_across", "recent_wind_along", "recent_wind_across"),
    *("meander", "wind_speed", "stride_time", "site_size", "travelled"),
    *("whiffs", "since_whiff", "last_rise", "last_downwind", "last_across"),
    *("strongest_rise", "strongest_downwind", "strongest_across"),
    *(f"fence_{360 * ray // RAYS}" for ray in range(RAYS)),
    *(f"fence_near_{360 * ray // RAYS}" for ray in range(0, RAYS, 2)),
)
FIRST_RAY = INPUTS.index("fence_0")
FADING = 0.97  # of the strongest whiff's rise, for each stride
LOOK_AHEAD = 2.0  # strides, to the point that the robot heads for
PULL = 2.5  # of a full action, against 1 for going straight on

SENSES = np.dtype(
    [
        *[(name, "f8") for name in ("stride", "stride_s", "diagonal", "keep_out")],
        *[(name, "f8") for name in ("x", "y", "yaw", "mean_u", "mean_v", "recent_u", "recent_v", "meander")],
        *[(name, "f8") for name in ("strength", "rise", "level", "masked")],  # in this stride
        *[(name, "f8") for name in ("strides", "whiffs", "whiff_stride")],
        *[(name, "f8", 3) for name in ("last", "strongest")],  # a whiff's rise, x and y
    ],
    align=True,
)
Senses = Annotated[Any, SENSES, 0]


@kernel
def note_gas(
    s: Senses, x: float, y: float, strength: float, rise: float, level: float, masked: float
) -> None:
    s.strength, s.rise, s.level, s.masked = max(s.strength, strength), max(s.rise, rise), level, masked
    if rise > CLEAR_RISE:
        s.whiffs, s.whiff_stride = s.whiffs + 1, s.strides
        s.last[0], s.last[1], s.last[2] = rise, x, y
        if rise > s.strongest[0]:
            s.strongest[0], s.strongest[1], s.strongest[2] = rise, x, y


@inlined
def _amount(multiple: float) -> float:
    return min(math.log(1 + multiple), 9.0) / 3


@inlined
def _recall(s: Senses, whiff: Any, cos: float, sin: float, out: Vector32) -> None:
    dx, dy = (whiff[1] - s.x) / s.stride, (whiff[2] - s.y) / s.stride
    distance = math.sqrt(dx * dx + dy * dy) + 1e-9
    scale = 0.7 * math.log(1 + distance) / distance if s.whiffs else 0.0
    out[0], out[1], out[2] = _amount(whiff[0]), scale * (dx * cos + dy * sin), scale * (dy * cos - dx * sin)


@kernel
def end_stride(s: Senses, fence: Matrix, out: Vector32) -> None:
    """Fill `out` with the inputs. The pose and the wind must have been set."""
    toward = math.atan2(s.mean_v, s.mean_u)
    cos, sin, wind = math.cos(toward), math.sin(toward), math.hypot(s.mean_u, s.mean_v) + 0.05
    out[0], out[1], out[2] = s.rise > CLEAR_RISE, _amount(s.strength), _amount(s.rise)
    out[3], out[4] = _amount(s.level), _amount(s.masked)
    out[5], out[6] = math.cos(s.yaw - toward), math.sin(s.yaw - toward)
    out[7] = min(max((s.recent_u * cos + s.recent_v * sin) / wind - 1, -1.0), 1.0)
    out[8] = 2 * min(max((s.recent_v * cos - s.recent_u * sin) / wind, -1.0), 1.0)
    out[9], out[10] = 2 * s.meander, min(max(math.log(wind), -1.3), 1.3)
    out[11] = min(max(math.log(s.stride_s / 2), -1.2), 1.2)
    out[12], out[13] = (
        max(math.log(s.diagonal / s.stride / 25), -1.2),
        min(s.strides * s.stride / s.diagonal / 4, 3.0),
    )
    out[14], out[15] = _amount(s.whiffs), _amount(min(s.strides - s.whiff_stride, 400.0)) if s.whiffs else 0.0
    _recall(s, s.last, cos, sin, out[16:])
    _recall(s, s.strongest, cos, sin, out[19:])
    for ray in range(RAYS):
        run = min(free_run(fence, s.x, s.y, cos, sin, s.keep_out), s.diagonal)
        out[FIRST_RAY + ray] = 3 * run / s.diagonal - 1
        if ray % 2 == 0:
            out[FIRST_RAY + RAYS + ray // 2] = math.exp(-run / s.stride / 2)
        cos, sin = (cos - sin) * math.sqrt(0.5), (cos + sin) * math.sqrt(0.5)
    s.strength = s.rise = 0.0
    s.strongest[0] *= FADING
    s.strides += 1


@kernel
def step_ahead(s: Senses, downwind: float, across: float) -> tuple[float, float]:
    """From the robot to the point to head for. The two actions pull its heading along and across the wind."""
    toward = math.atan2(s.mean_v, s.mean_u)
    heading = toward + math.atan2(
        math.sin(s.yaw - toward) + PULL * across, math.cos(s.yaw - toward) + PULL * downwind
    )
    return LOOK_AHEAD * s.stride * math.cos(heading), LOOK_AHEAD * s.stride * math.sin(heading)
