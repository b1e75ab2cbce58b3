"""Wallraff's reactive rule (Adorisio 2018, eq. 14): go against each odour's excess over home."""

import numpy as np

from upwind.controller.errors import InputError
from upwind.controller.homing.settings import HomeSettings
from upwind.controller.kernels import Matrix, Vector
from upwind.controller.navigation import Point
from upwind.controller.policies.base import HomingPolicy, HomingSituation
from upwind.controller.samples import Command
from upwind.controller.schema import Number, Positive


def wallraff_move(directions: Matrix, excess: Vector) -> Vector:
    """`directions` has a unit column for each odour, along which it is believed to grow."""
    return -directions @ excess


class WallraffSettings(HomeSettings):
    toward_deg: dict[str, Number] | None = None
    """By channel, the direction in which its reading rises."""
    gain: Positive = 1.0
    """Metres driven for each standard deviation of a sniff."""


class Wallraff(HomingPolicy):
    """Each excess is counted in its channel's noise, so that no channel rules by its units alone."""

    Settings = WallraffSettings

    def __init__(self, settings: WallraffSettings, seed: int) -> None:
        super().__init__(settings, seed)
        if not (settings.toward_deg and settings.home):
            raise InputError("policy.toward_deg: is missing; give the direction in which each reading rises")
        angles = np.radians([settings.toward_deg[name] for name in settings.home])
        self._directions = np.array([np.cos(angles), np.sin(angles)])
        self._route: list[Point] = []

    def decide(self, now: HomingSituation) -> Command:
        if now.fresh and now.fix:
            excess = now.levels * np.sqrt(now.fix.precision.diagonal())
            x, y = (now.pose[:2] + self.settings.gain * wallraff_move(self._directions, excess)).tolist()
            self._route = now.navigator.route(now.pose[:2], (x, y))
        return now.navigator.follow(now.pose, self._route)
