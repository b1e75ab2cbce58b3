"""A trained network chooses a heading once a stride, and the navigator drives it round any obstacle."""

import base64
import hashlib
import math
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

import numpy as np
import shapely
from pydantic import AfterValidator

from upwind.controller.arena import edges_of
from upwind.controller.errors import InputError
from upwind.controller.kernels import new_record
from upwind.controller.navigation import Point
from upwind.controller.neural.inference import Network
from upwind.controller.neural.senses import INPUTS, SENSES, Senses, end_stride, note_gas, step_ahead
from upwind.controller.neural.weights import Weights, parse_weights
from upwind.controller.policies.base import Policy, Situation
from upwind.controller.samples import Command
from upwind.controller.schema import Settings
from upwind.controller.searching.search import default_precision

if TYPE_CHECKING:
    from upwind.controller.settings import ControllerSettings

SLOWEST_TURN = 0.1  # of the turn rate in training


class PackedWeights(Settings):
    """A weights file, held inside the config so that a log replays without it."""

    name: str
    packed: str  # base64


@lru_cache(maxsize=8)
def _unpack(weights: PackedWeights) -> Weights:
    try:
        return parse_weights(base64.b64decode(weights.packed))
    except ValueError as error:
        raise InputError(f"{weights.name}: {error}") from None


def _readable(weights: PackedWeights) -> PackedWeights:
    _unpack(weights)
    return weights


class RnnSettings(Settings):
    weights: Annotated[PackedWeights, AfterValidator(_readable)]
    """A file from `upwind train`, or a shipped network's name."""


class Rnn(Policy):
    Settings = RnnSettings

    @classmethod
    def misfit(cls, settings: RnnSettings, site: "ControllerSettings") -> str | None:
        about, name = _unpack(settings.weights).about, settings.weights.name
        if about.task != "rover":
            return (
                f"{name} was trained as a fly, at {about.rate_hz:g} Hz and {about.limits.max_speed:g} m/s "
                "with an instant, calibrated nose. A robot needs weights from a recipe with 'task: rover'"
            )
        if tuple(about.inputs) != INPUTS:
            return f"{name} takes other inputs than this controller computes: {', '.join(about.inputs)[:200]}"
        if not (site.wind or site.measuring("wind")):
            return f"{name} needs the wind: add an anemometer, or give a steady 'wind'"
        if site.robot.max_turn_rate < SLOWEST_TURN * about.limits.max_turn_rate:
            return (
                f"{name} was trained to turn at {about.limits.max_turn_rate:g} rad/s, and this robot has "
                f"{site.robot.max_turn_rate:g}; train a network for it"
            )
        return None

    def __init__(self, settings: RnnSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self.weights_sha256 = hashlib.sha256(base64.b64decode(settings.weights.packed)).hexdigest()
        weights = _unpack(settings.weights)
        self._network = Network(weights)
        self._fastest = weights.about.limits.max_speed
        self._inputs = np.zeros((1, len(INPUTS)), np.float32)
        self._senses: Senses = new_record(SENSES)
        self._fence = np.zeros((5, 0))
        self._due_t = -math.inf
        self._route: list[Point] = []

    def decide(self, now: Situation) -> Command:
        for seen in now.observations:
            note_gas(self._senses, seen.x, seen.y, seen.strength, seen.rise, seen.level, seen.masked)
        if now.t >= self._due_t - 1e-6:
            self._route = self._next_route(now)
            # Strides keep their length on average at any loop rate, but none is made up after a pause.
            stride_s = self._senses["stride_s"]
            self._due_t = (self._due_t if now.t < self._due_t + stride_s else now.t) + stride_s
        v, w = now.navigator.follow(now.pose, self._route)
        return Command(min(v, self._fastest), w)

    def _next_route(self, now: Situation) -> list[Point]:
        senses, navigator, airflow = self._senses, now.navigator, now.airflow
        arena = navigator.arena
        if not self._fence.size:
            self._fence = edges_of(arena.outline)
            senses["diagonal"], senses["stride"] = arena.diagonal, default_precision(arena.diagonal)
            senses["stride_s"] = senses["stride"] / min(navigator.robot.max_speed, self._fastest)
        senses["x"], senses["y"], senses["yaw"] = x, y, _ = now.pose
        (senses["mean_u"], senses["mean_v"]), senses["meander"] = airflow.mean, airflow.meander
        (senses["recent_u"], senses["recent_v"]), senses["keep_out"] = airflow.recent, navigator.keep_out
        end_stride(senses, self._fence, self._inputs[0])
        dx, dy = step_ahead(senses, *self._network.act(self._inputs)[0].tolist())

        # The network knows only the fence. A goal in an obstacle moves on to its far side.
        for times in range(1, 20):
            goal = x + times * dx, y + times * dy
            if not shapely.contains_xy(arena.outline, *goal):
                break
            if arena.clearance(*goal) > 0 and (route := navigator.route((x, y), goal)):
                return route
        return navigator.route((x, y), (x + dx, y + dy))
