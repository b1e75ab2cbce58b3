"""The usual survey: parallel lanes across the wind, from the downwind side up."""

import itertools
from collections.abc import Iterator
from typing import Annotated

import numpy as np
import shapely
from pydantic import Field

from upwind.controller.navigation import Point
from upwind.controller.policies.base import Situation
from upwind.controller.policies.reactive import Walk
from upwind.controller.schema import Settings


class LawnmowerSettings(Settings):
    lanes: Annotated[int, Field(ge=1, le=1000)] = 5
    """In the first pass. Later ones fall between them."""


class Lawnmower(Walk):
    Settings = LawnmowerSettings
    settings: LawnmowerSettings

    def goals(self, now: Situation) -> Iterator[Point]:
        """Each place where a lane meets a wall or the fence, so that it goes on past an obstacle."""
        lanes, rings = self.settings.lanes, shapely.get_rings(shapely.get_parts(now.navigator.arena.free))
        coordinates, ring_of = shapely.get_coordinates(rings, return_index=True)
        corners, is_edge = coordinates @ [1, 1j], np.diff(ring_of) == 0
        for sweep in itertools.count():
            for lane in range(lanes) if sweep % 2 == 0 else reversed(range(lanes)):
                wind = np.exp(1j * now.airflow.toward)
                along = (corners / wind).real
                level = along.max() - np.ptp(along) * (lane + (0.25 + 0.618 * sweep) % 1) / lanes
                crossing = is_edge & ((along[:-1] < level) != (along[1:] < level))
                share = (level - along[:-1][crossing]) / np.diff(along)[crossing]
                stops = corners[:-1][crossing] + share * np.diff(corners)[crossing]
                stops, here = stops[np.argsort((stops / wind).imag)].tolist(), complex(*now.pose[:2])
                if stops and abs(stops[-1] - here) < abs(stops[0] - here):
                    stops.reverse()
                yield from ((stop.real, stop.imag) for stop in stops)
