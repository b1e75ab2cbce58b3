"""Covers an area as a learnt forager eats a patch, with the ground not yet visited as its food."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any

import numpy as np
import shapely
from PIL import Image, ImageDraw
from pydantic import Field

from upwind.controller.errors import InputError
from upwind.controller.kernels import Matrix, Matrix32
from upwind.controller.navigation import Point
from upwind.controller.policies.base import Situation
from upwind.controller.policies.reactive import Walk
from upwind.controller.schema import Settings
from upwind.controller.settings import Ring
from upwind.controller.walks.foraging import RADIUS, STEP, Forager, round_patch
from upwind.controller.walks.ground import reachable

PUPILS, EPISODES = 4, 80
STRIDE = round(RADIUS / STEP)  # of the forager's steps, between the robot's goals
CRUMB = RADIUS  # pixels of food; a stride that takes fewer has lost the patch
EATEN = 0.97  # share of the food, after which it all grows again


class ForageSettings(Settings):
    area: Ring | None = None
    """A polygon, `[[x, y], ...]`; by default all of the arena."""
    tracks: Annotated[int, Field(ge=2, le=50)] = 8
    """Side by side, along the area's longer side."""


@cache
def _learnt_values() -> Matrix:
    """Those of the best of a few foragers. They do not depend on the site, so every mission has the same."""
    patch, pupils = round_patch(), [Forager(np.random.default_rng(seed)) for seed in range(PUPILS)]
    intakes = [[pupil.episode(patch)[:, 2].sum() for _ in range(EPISODES)] for pupil in pupils]
    return pupils[int(np.array(intakes)[:, -20:].sum(axis=1).argmax())].values


class Forage(Walk):
    Settings = ForageSettings
    settings: ForageSettings

    def __init__(self, settings: ForageSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._forager = Forager(np.random.default_rng(seed), rate=0.0)
        self._forager.values = _learnt_values().copy()

    def goals(self, now: Situation) -> Iterator[Point | None]:
        while (ground := reachable(now.navigator, now.pose[:2])).is_empty:
            yield None
        if self.settings.area:
            ground &= shapely.Polygon(self.settings.area)
            if not ground.area:
                raise InputError("forage's area holds no ground that the robot can reach")
        origin, far = np.reshape(ground.bounds, (2, 2))
        pixel = (far - origin).max() / (self.settings.tracks * 2 * RADIUS)
        patch = _raster(shapely.transform(ground, lambda corners: (corners - origin) / pixel))
        body = np.array([*(now.pose[:2] - origin) / pixel, now.pose[2]])
        while True:
            food = patch.copy()
            while food.sum() > (1 - EATEN) * patch.sum():
                if self._forager.graze(food, body, STRIDE)[:, 2].sum() < CRUMB and food.any():
                    offsets = np.argwhere(food) @ [1j, 1] - complex(*body[:2])
                    nearest = offsets[abs(offsets).argmin()]
                    body[:] = body[0] + nearest.real, body[1] + nearest.imag, np.angle(nearest)
                yield tuple((origin + pixel * body[:2]).tolist())


def _raster(shape: Any) -> Matrix32:
    """Outlines count as inside, so that no passage is too thin to hold food."""
    image = Image.new("F", [int(side) + 2 for side in shape.bounds[2:]])
    pen = ImageDraw.Draw(image)
    for part in shapely.get_parts(shape):
        for index, ring in enumerate(shapely.get_rings(part)):
            pen.polygon(
                (shapely.get_coordinates(ring) + 0.5).ravel().tolist(), fill=int(not index), outline=1
            )
    return np.array(image)
