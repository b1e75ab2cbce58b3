"""Moving between the sensor's, the body's and the world's frames."""

import math

from upwind.controller.samples import Command

Placement = tuple[float, float, float]  # x, y, yaw


def wrap(angle: float) -> float:
    """The same angle in [-pi, pi]."""
    return math.remainder(angle, math.tau)


def rotate(x: float, y: float, angle: float) -> tuple[float, float]:
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * x - sin * y, sin * x + cos * y


def compose(frame: Placement, inside: Placement) -> Placement:
    """Where something placed `inside` a frame lies in that frame's parent."""
    dx, dy = rotate(inside[0], inside[1], frame[2])
    return frame[0] + dx, frame[1] + dy, frame[2] + inside[2]


def drive_arc(start: Placement, command: Command, duration: float) -> Placement:
    """Where a differential-drive robot ends after holding a command."""
    half_turn = command.w * duration / 2
    chord = command.v * duration * (math.sin(half_turn) / half_turn if half_turn else 1.0)
    x, y, yaw = start
    return x + chord * math.cos(yaw + half_turn), y + chord * math.sin(yaw + half_turn), yaw + 2 * half_turn


def _mount_velocity(yaw: float, velocity: Placement, mount: Placement) -> tuple[float, float]:
    arm_x, arm_y = rotate(mount[0], mount[1], yaw)
    return velocity[0] - velocity[2] * arm_y, velocity[1] + velocity[2] * arm_x


def true_wind(u: float, v: float, yaw: float, velocity: Placement, mount: Placement) -> tuple[float, float]:
    """The world's wind from an anemometer's reading. `velocity` is the body's (vx, vy, turn rate)."""
    felt_x, felt_y = rotate(u, v, yaw + mount[2])
    own_x, own_y = _mount_velocity(yaw, velocity, mount)
    return felt_x + own_x, felt_y + own_y


def apparent_wind(
    u: float, v: float, yaw: float, velocity: Placement, mount: Placement
) -> tuple[float, float]:
    """What an anemometer reads in the world's wind: the inverse of `true_wind`."""
    own_x, own_y = _mount_velocity(yaw, velocity, mount)
    return rotate(u - own_x, v - own_y, -yaw - mount[2])
