"""The last word on every command: speed limits, and room to stop before a wall."""

import math

from upwind.controller.arena import Arena
from upwind.controller.frames import Placement
from upwind.controller.samples import Command
from upwind.controller.settings import RobotSettings

ACTUATION_S = 0.15  # from a command to the wheels
POSE_SIGMAS = 2.0


class Fence:
    def __init__(self, arena: Arena, robot: RobotSettings, rate_hz: float) -> None:
        self._arena = arena
        self._robot = robot
        self._reaction_s = 1 / rate_hz + ACTUATION_S
        self._speed = 0.0  # what the wheels can have reached, given the commands so far

    def limit(self, wanted: Command, pose: Placement, pose_sigma: float, dt: float) -> Command:
        """Speed builds up within the acceleration limit. It may be cut at once."""
        robot = self._robot
        change = robot.max_accel * dt
        w = min(max(wanted.w, -robot.max_turn_rate), robot.max_turn_rate)
        fastest = min(max(self._speed, 0.0) + change, robot.max_speed)
        fastest_back = max(min(self._speed, 0.0) - change, -robot.max_speed)
        v = min(max(wanted.v, fastest_back), fastest)

        room = robot.radius + POSE_SIGMAS * pose_sigma + 0.01
        speed = max(abs(v), abs(self._speed))
        stopping = speed * self._reaction_s + speed**2 / (2 * robot.max_accel)
        if speed and self._arena.clearance(pose[0], pose[1]) < room + stopping:
            if self._speed and self._safe_speed(pose, self._speed, w, room) < abs(self._speed) - change:
                w = 0.0  # this turn would swing the robot at a wall faster than it can brake
            v = math.copysign(min(abs(v), self._safe_speed(pose, v, w, room)), v)
        self.coast(v, dt)
        return Command(v + 0.0, w)

    def coast(self, v: float, dt: float) -> None:
        change = self._robot.max_accel * dt
        self._speed = min(max(v, self._speed - change), self._speed + change)

    def _safe_speed(self, pose: Placement, v: float, w: float, room: float) -> float:
        """The speed from which the robot can stop along any heading that it will soon have."""
        x, y, yaw = pose
        heading = yaw if v >= 0 else yaw + math.pi
        turn = w * self._reaction_s
        run = min(self._arena.run(x, y, heading + share * turn, room) for share in (0.0, 0.7, 1.4))
        accel = self._robot.max_accel
        return math.sqrt((accel * self._reaction_s) ** 2 + 2 * accel * run) - accel * self._reaction_s
