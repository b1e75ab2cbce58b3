"""The last word on every command: speed limits, and room to stop before a wall.

A command passes only if the robot could follow it for one reaction time and then brake to a halt without
touching anything. So a stop is always safe on the next tick, whatever the policy asks for then.
"""

import math

from upwind.controller.arena import Arena, signed_distance
from upwind.controller.kernels import Matrix, kernel
from upwind.controller.perception.frames import Placement
from upwind.controller.samples import STOP, Command
from upwind.controller.settings import RobotSettings

ACTUATION_S = 0.1  # from a command to the wheels
TURN_LAG_S = 0.4  # for the turn rate to follow a command
POSE_SIGMAS = 2.5
HEMMED_IN_S = 60.0
SPARE_M = 0.015
DRAWING_AWAY = 0.1  # m of clearance gained for each m driven
SLOWINGS = (1.0, 0.8, 0.6, 0.4, 0.2, 0.1, 0.0)


class Fence:
    def __init__(self, arena: Arena, robot: RobotSettings, rate_hz: float) -> None:
        self._arena = arena
        self._robot = robot
        self._reaction_s = 1 / rate_hz + ACTUATION_S
        self._speed = 0.0  # what the wheels have reached, given the commands so far
        self._halted_s = 0.0

    @property
    def hemmed_in(self) -> bool:
        """Whether the robot has long got nowhere, while its pose is less certain than its own size."""
        return self._halted_s > HEMMED_IN_S

    def limit(
        self, wanted: Command, pose: Placement, turning: float, pose_sigma: float, dt: float
    ) -> Command:
        """Speed builds up within its limit, and may be cut at once. `turning` is the measured turn rate."""
        robot, speed = self._robot, self._speed
        fastest = min(abs(speed) + robot.max_accel * dt, robot.max_speed)
        v = min(max(wanted.v, -fastest if speed <= 0 else 0.0), fastest if speed >= 0 else 0.0)
        w = min(max(wanted.w, -robot.max_turn_rate), robot.max_turn_rate)

        room = robot.radius + POSE_SIGMAS * pose_sigma + SPARE_M
        clearance = self._arena.clearance(pose[0], pose[1])
        command = Command(v + 0.0, w)
        if clearance < room + fastest * self._reaction_s + fastest**2 / (2 * robot.max_accel):
            slowed = (Command(share * v + 0.0, w) for share in SLOWINGS)
            command = next(
                (trial for trial in slowed if self._can_stop(pose, turning, trial, room)),
                STOP,
            )
        halted = abs(command.v) < 0.05 * robot.max_speed and POSE_SIGMAS * pose_sigma > robot.radius
        self._halted_s = self._halted_s + dt if halted else 0.0
        return command

    def coast(self, v: float, dt: float) -> float:
        """Call on every tick with the speed that was commanded. Returns the speed reached."""
        change = self._robot.max_accel * dt
        self._speed = min(max(v, self._speed - change), self._speed + change)
        return self._speed

    def _can_stop(self, pose: Placement, turning: float, command: Command, room: float) -> bool:
        """The turn may follow the command at once, late, or not at all."""
        # Braking from the present speed, with time out at the commanded one, bounds every case.
        fastest = max(abs(command.v), abs(self._speed))
        held_s = ACTUATION_S + (self._reaction_s - ACTUATION_S) * abs(command.v) / (fastest + 1e-12)
        v = math.copysign(fastest, self._speed or command.v)
        return all(
            _stays_clear(self._arena.edges, *pose, v, w, held_s, self._robot.max_accel, room)
            for w in (command.w, turning, 0.0)
        )


@kernel
def _stays_clear(
    edges: Matrix,
    x: float,
    y: float,
    yaw: float,
    v: float,
    w: float,
    held_s: float,
    accel: float,
    room: float,
) -> bool:
    """Along the path of holding (v, w), and then braking. A robot that is too near must draw away."""
    total_s = held_s + abs(v) / accel
    steps = 4 + int(abs(v) * total_s / 0.05)
    needed = signed_distance(edges, x, y)
    for step in range(steps):
        t, dt = (step + 0.5) / steps * total_s, total_s / steps
        speed = v - math.copysign(accel * max(t - held_s, 0.0), v)
        heading = yaw + w * min(t, held_s + TURN_LAG_S)
        x, y = x + speed * dt * math.cos(heading), y + speed * dt * math.sin(heading)
        needed = min(needed + DRAWING_AWAY * abs(speed) * dt, room)
        if signed_distance(edges, x, y) < needed:
            return False
    return True
