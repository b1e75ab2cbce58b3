"""The simulated robot as a base's electronics see it: two motors, two encoders and a bumper."""

import math
from collections import deque
from typing import Any, NamedTuple

from upwind.controller.interfaces import Sensor
from upwind.controller.perception.frames import compose, rotate, wrap
from upwind.controller.samples import STOP, Command, Pose
from upwind.sim.world import World

POST_RADIUS = 0.05  # m
BUMPER_HELD_S = 0.1  # the switch's spring takes a moment


class Heard(NamedTuple):
    """A velocity that came over the wire, as rim speeds in m/s."""

    t: float
    left: float
    right: float

    @property
    def moving(self) -> bool:
        return bool(self.left or self.right)


class Chassis:
    """`reckoning` gives the poses that the wheels believe in, so their counts carry its drift."""

    def __init__(self, world: World, reckoning: Sensor, settings: Any, radius: float) -> None:
        self.settings = settings  # the base driver's
        self.wheel_base: float = getattr(settings, "wheel_base", 0.0)
        self.heard: deque[Heard] = deque(maxlen=10_000)
        self.first_move_t: float | None = None
        self.travel = (0.0, 0.0)  # m rolled by the left and right wheel since power-up
        self.bumper = False
        self.posts: list[tuple[float, float]] = []  # obstacles that are on no map
        self._world = world
        self._reckoning = reckoning
        self._reach = radius + POST_RADIUS
        self._pose = world.robot.pose
        self._wanted = STOP
        self._touched_t = -math.inf

    def note(self, heard: Heard) -> None:
        self.heard.append(heard)
        if heard.moving and self.first_move_t is None:
            self.first_move_t = heard.t

    def run(self, left: float, right: float) -> None:
        """Hold these rim speeds until told otherwise."""
        self._wanted = Command((left + right) / 2, (right - left) / self.wheel_base)

    def power_off(self) -> None:
        self._wanted, self.travel = STOP, (0.0, 0.0)

    def meet_a_post(self, t: float) -> None:
        self.posts.append(compose(self._world.robot.pose, (self._reach, 0.0, 0.0))[:2])
        self._touched_t = t

    def advance_to(self, t: float) -> None:
        robot = self._world.robot
        x, y, yaw = robot.pose
        offsets = [rotate(post_x - x, post_y - y, -yaw) for post_x, post_y in self.posts]
        blocked = any(ahead > 0 and math.hypot(ahead, left) <= self._reach for ahead, left in offsets)
        robot.target = self._wanted
        if blocked:
            self._touched_t = t
            robot.target = robot.target._replace(v=min(robot.target.v, 0.0))
            robot.motion = robot.motion._replace(v=min(robot.motion.v, 0.0))
        self.bumper = t - self._touched_t < BUMPER_HELD_S
        for pose in self._reckoning.poll(t):
            assert isinstance(pose, Pose)
            self._roll_to(pose)

    def _roll_to(self, pose: Pose) -> None:
        x, y, yaw = self._pose
        turn = wrap(pose.yaw - yaw)
        ahead, _ = rotate(pose.x - x, pose.y - y, -yaw - turn / 2)
        left, right = self.travel
        self.travel = left + ahead - turn * self.wheel_base / 2, right + ahead + turn * self.wheel_base / 2
        self._pose = pose.x, pose.y, pose.yaw
