"""The check before a source is declared: circle the estimate, and find gas below it and none above."""

import math

from upwind.controller.frames import rotate, wrap
from upwind.controller.perception import Observation
from upwind.controller.policies.base import Situation
from upwind.controller.samples import STOP, Command, Estimate

LEAD = 0.8  # rad ahead on the circle that the robot aims at
MAX_LAPS = 3.0
UPWIND_BEARINGS = (-0.6, 0.0, 0.6)  # rad from straight upwind; each must be sampled


class Confirmation:
    def __init__(self, now: Situation, estimate: Estimate, radius: float) -> None:
        self._radius = radius
        self._seen: list[Observation] = []
        robot = now.navigator.robot
        lap_s = math.tau * max(radius / robot.max_speed, 1 / robot.max_turn_rate)
        self.deadline_t = now.t + MAX_LAPS * lap_s + 10.0
        x, y, yaw = now.pose
        self._turn = 1.0 if math.sin(yaw - math.atan2(y - estimate.y, x - estimate.x)) >= 0 else -1.0

    def drive(self, now: Situation, estimate: Estimate) -> Command:
        x, y, _ = now.pose
        bearing = math.atan2(y - estimate.y, x - estimate.x)
        for steps in range(1, 8):  # a wall may take away part of the circle
            aim = bearing + self._turn * LEAD * steps
            radius = self._radius / math.cos(LEAD / 2)
            goal = now.navigator.nearest_drivable(
                estimate.x + radius * math.cos(aim), estimate.y + radius * math.sin(aim)
            )
            if math.dist(goal, (x, y)) > 0.4 * self._radius:
                return now.navigator.steer(now.pose, goal)
        return STOP

    def passed(self, now: Situation, estimate: Estimate) -> bool:
        self._seen += now.observations
        wind = math.atan2(now.airflow.mean[1], now.airflow.mean[0])
        gas_below = False
        clear: set[float] = set()
        for seen in self._seen:
            downwind, crosswind = rotate(seen.x - estimate.x, seen.y - estimate.y, -wind)
            distance, bearing = math.hypot(downwind, crosswind), math.atan2(crosswind, -downwind)
            if distance > 3 * self._radius:
                continue
            if seen.strength and downwind > 0:
                gas_below = True
            elif abs(bearing) < 0.9 and distance > 0.5 * self._radius:
                if seen.strength:
                    clear.clear()
                else:
                    clear.add(min(UPWIND_BEARINGS, key=lambda sector: abs(wrap(bearing - sector))))
        reachable = {
            sector
            for sector in UPWIND_BEARINGS
            if now.navigator.arena.clearance(
                estimate.x - self._radius * math.cos(wind - sector),
                estimate.y - self._radius * math.sin(wind - sector),
            )
            > now.navigator.keep_out
        }
        return gas_below and clear >= reachable
