"""Infotaxis (Vergassola, Villermaux and Shraiman 2007) for a plume that is not known in advance.

Straight runs in every direction are scored, at every length, by what they are expected to reveal about the
source and how much nearer they come to it, for each second that they take.
"""

import math
from random import Random
from typing import Any

import numpy as np

from upwind.controller.fastmath import exp32, f32, log32
from upwind.controller.hit_model import HitModel, dilution, log_distance, presence
from upwind.controller.kernels import Matrix32, inlined, kernel
from upwind.controller.policies.base import Policy, Situation
from upwind.controller.samples import STOP, Command
from upwind.controller.schema import NonNegative, Settings

DRAWS = 256
HEADINGS = 24
REPLAN_S = 1.0


class InfotaxisSettings(Settings):
    progress: NonNegative = 0.3  # nats that a second's travel straight at a sure source is worth
    explore_progress: NonNegative = 0.0
    pause_s: NonNegative = 2.0
    rate: NonNegative = 1.0
    stick: NonNegative = 0.15
    legs: NonNegative = 12.0
    near: NonNegative = 1.0
    mask: NonNegative = 1.0


class Infotaxis(Policy):
    Settings = InfotaxisSettings

    def __init__(self, settings: InfotaxisSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._rng = Random(seed)
        self._draws = np.empty((5, DRAWS), np.float32)
        self._scratch = np.empty((3, DRAWS), np.float32)
        self._goal: tuple[float, float] | None = None
        self._replan_t = -math.inf
        self._floor = 1.0

    def decide(self, now: Situation) -> Command:
        for seen in now.observations:
            self._floor = seen.floor
        arrived = self._goal and math.dist(self._goal, now.pose[:2]) < 0.3 * now.navigator.robot.max_speed
        if now.t >= self._replan_t or arrived or any(seen.strength for seen in now.observations):
            self._goal = self._plan(now)
            self._replan_t = now.t + REPLAN_S - 1e-6
        return now.navigator.steer(now.pose, self._goal) if self._goal else STOP

    def _plan(self, now: Situation) -> tuple[float, float] | None:
        belief, navigator, robot, (x, y, yaw) = now.belief, now.navigator, now.navigator.robot, now.pose
        belief.draw(self._rng.random(), self._draws)
        wind = math.atan2(now.airflow.mean[1], now.airflow.mean[0])
        smelt = max(2 * belief.leak_probability - 1, 0.0)
        progress = self.settings.progress * smelt + self.settings.explore_progress
        headings = [wind + math.tau * index / HEADINGS for index in range(HEADINGS)]
        if self._goal:
            headings.append(math.atan2(self._goal[1] - y, self._goal[0] - x))
        best, goal = -math.inf, None
        for index, heading in enumerate(headings):
            run = navigator.run(x, y, heading)
            if run < 0.5 * robot.max_speed:
                continue
            turn_s = abs(math.remainder(heading - yaw, math.tau)) / robot.max_turn_rate
            score, length = _score_run(
                self._draws,
                self._scratch,
                belief.model,
                x - belief.origin[0],
                y - belief.origin[1],
                heading,
                run,
                max(navigator.arena.diagonal / self.settings.legs, robot.max_speed),
                wind,
                now.airflow.meander,
                robot.max_speed,
                turn_s + self.settings.pause_s,
                progress,
                self.settings.rate,
                self.settings.near * max(0.75, 0.025 * navigator.arena.diagonal),
                1 + self.settings.mask * (self._floor - 1),
            )
            if index == HEADINGS:
                score += self.settings.stick * abs(score)
            if score > best:
                best, goal = score, (x + length * math.cos(heading), y + length * math.sin(heading))
        return goal


@inlined
def _entropy(chance: Any) -> Any:
    return -chance * log32(chance + f32(1e-12)) - (f32(1) - chance) * log32(f32(1.000001) - chance)


@kernel
def _score_run(
    draws: Matrix32,
    scratch: Matrix32,
    model: HitModel,
    x: float,
    y: float,
    heading: float,
    run: float,
    longest: float,
    wind: float,
    meander: float,
    speed: float,
    delay_s: float,
    progress: float,
    rate: float,
    near: float,
    floor: float,
) -> tuple[float, float]:
    count = draws.shape[1]
    unseen, start_distance, scale = scratch[0], scratch[1], scratch[2]
    for draw in range(count):
        unseen[draw] = 1
        start_distance[draw] = max(
            np.sqrt((draws[0, draw] - f32(x)) ** 2 + (draws[1, draw] - f32(y)) ** 2), f32(near)
        )
        scale[draw] = exp32(-f32(model.sharpness) * log32(draws[2, draw]))
    cos, sin = math.cos(heading), math.sin(heading)
    wind_x, wind_y = f32(math.cos(wind)), f32(math.sin(wind))
    done, leg, information = 0.0, speed, 0.0
    best, best_length = -np.inf, 0.0
    while done < run - 1e-6:
        leg = min(leg, run - done)
        middle_x, middle_y = f32(x + (done + leg / 2) * cos), f32(y + (done + leg / 2) * sin)
        done += leg
        end_x, end_y = f32(x + done * cos), f32(y + done * sin)
        sweep2 = f32((leg * math.sin(heading - wind)) ** 2 / 12)
        chances = f32(rate * leg / speed)
        masked = f32((1 + (floor - 1) * math.exp(-done / speed / 8)) ** model.sharpness)
        total = hits = doubt = nearer = f32(0)
        for draw in range(count):
            dx, dy = middle_x - draws[0, draw], middle_y - draws[1, draw]
            downwind = max(dx * wind_x + dy * wind_y, f32(0))
            miss2 = max(dx * dx + dy * dy - downwind * downwind, f32(0))
            plume2 = f32(model.blur**2) + (draws[4, draw] * downwind) ** 2
            swept2 = plume2 + (f32(meander) * downwind) ** 2 + sweep2
            diluted = dilution(model, log_distance(model, downwind), draws[3, draw], f32(0.5))
            each = (
                presence(model, miss2 / swept2)
                * np.sqrt(plume2 / swept2)
                / (f32(1) + scale[draw] * masked * diluted)
            )
            chance = f32(1) - exp32(-chances * each)
            total += unseen[draw]
            hits += unseen[draw] * chance
            doubt += unseen[draw] * _entropy(chance)
            unseen[draw] *= f32(1) - chance
            nearer += start_distance[draw] - max(
                np.sqrt((draws[0, draw] - end_x) ** 2 + (draws[1, draw] - end_y) ** 2), f32(near)
            )
        information += (total * _entropy(hits / (total + f32(1e-9))) - doubt) / count
        score = (information + progress * nearer / count / speed) / (done / speed + delay_s)
        if score > best:
            best, best_length = score, done
        leg = min(1.5 * leg, longest)
    return best, best_length
