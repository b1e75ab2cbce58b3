"""The site from above: what the page's map and the animation both draw."""

import math
from typing import Any

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter
from scipy.spatial import cKDTree

from upwind.controller.kernels import Matrix, Vector
from upwind.missions.shading import belief_shade
from upwind.reporting.plot import Axis, Plot, extremes
from upwind.reporting.story import Account

MAX_PATH_POINTS, MAX_DETECTIONS = 20_000, 4000
SIMPLIFIED_TOGETHER = 500  # points; on a whole path that loops, simplifying takes quadratic time
NARROWEST, WIDEST = 0.7, 2.4  # width over height
BEYOND_FENCE = 0.35  # of the diagonal: as far as the belief reaches, and the view with it
MAX_BELIEF_PIXELS = 240
WIND_ARROWS_ACROSS = 9


class SiteMap:
    def __init__(self, account: Account) -> None:
        story = self._story = account.story
        self.diagonal = story.controller.arena.diagonal
        poses = story.poses.columns()[:3]
        self.path = poses if story.survey else _simplified(poses, self.diagonal / 2000)  # t, x, y
        detections = story.detections.columns()
        detections = detections[:, np.argsort(detections[0], kind="stable")]
        self.detections = detections[:, extremes(detections[0], detections[3], MAX_DETECTIONS // 2)]
        self.source = account.finding and account.finding.source
        marks = [mark[:2] for mark in (account.place, self.source) if mark]
        self.plot = self._view(np.vstack([self.path[1:].T, np.reshape(marks, (-1, 2))]))
        self.aspect = self.plot.x.span / self.plot.y.span

    def _view(self, points: Matrix) -> Plot:
        corners = np.reshape(self._story.controller.arena.bounds, (2, 2))
        reach = BEYOND_FENCE * self.diagonal
        points = np.vstack([corners, np.clip(points, corners[0] - reach, corners[1] + reach)])
        x, y = (points.min(axis=0) + points.max(axis=0)) / 2
        width, height = np.ptp(points, axis=0) + 0.05 * self.diagonal
        width, height = max(width, NARROWEST * height), max(height, width / WIDEST)
        return Plot(Axis(x - width / 2, x + width / 2), Axis(y + height / 2, y - height / 2))

    def outline(self) -> str:
        """The free space as an SVG path."""
        free = self._story.free.simplify(self.diagonal / 4000)
        rings = shapely.get_rings(shapely.get_parts(free))
        return "".join(self.plot.line(*shapely.get_coordinates(ring).T) + "z" for ring in rings)

    def grid(self, pixel_m: float) -> tuple[Vector, Vector]:
        """The centres of pixels that tile the arena's bounds."""
        xmin, ymin, xmax, ymax = self._story.controller.arena.bounds
        return _centres(xmin, xmax, pixel_m), _centres(ymin, ymax, pixel_m)

    def beliefs(self) -> list[Matrix]:
        """How dark each of the story's beliefs is drawn over the arena's bounds, from 0 to 1."""
        if not (search := self._story.search):
            return []
        belief = search.belief
        pixels = np.stack(
            np.meshgrid(*self.grid(max(belief.cell / 2, self.diagonal / MAX_BELIEF_PIXELS))), -1
        )
        nearest = cKDTree(belief.centres).query(pixels, distance_upper_bound=belief.cell)[1]
        return [
            gaussian_filter(np.append(belief_shade(chances, len(chances)), 0.0)[nearest], 0.7)
            for chances in self._story.beliefs.items
        ]

    def wind_arrows(self) -> list[dict[str, Any]]:
        """The measured wind along the path, at places that are well apart."""
        arrows: list[dict[str, Any]] = []
        times, apart = self._story.winds.columns()[0], self.plot.x.span / WIND_ARROWS_ACROSS
        for t, (pose, wind, *_) in zip(self._story.moments.times, self._story.moments.items, strict=True):
            measured = np.searchsorted(times, t, "right") > np.searchsorted(times, t - 1)
            if pose and measured and all(math.dist(pose[1:3], arrow["at"]) > apart for arrow in arrows):
                arrows.append({"t": t, "at": pose[1:3], "wind": wind})
        return arrows


def _centres(low: float, high: float, pixel_m: float) -> Vector:
    count = max(round((high - low) / pixel_m), 2)
    return low + (np.arange(count) + 0.5) * (high - low) / count


def _simplified(path: Matrix, tolerance_m: float) -> Matrix:
    """Rows of t, x and y, with every corner kept that can be seen. Shapely carries t along as z."""
    if path.shape[1] < 3:
        return path
    points = path[[1, 2, 0]].T
    starts = range(0, len(points) - 1, SIMPLIFIED_TOGETHER)
    pieces = [shapely.linestrings(points[start : start + SIMPLIFIED_TOGETHER + 1]) for start in starts]
    most = max(MAX_PATH_POINTS, 4 * len(pieces))
    while True:
        pieces = shapely.simplify(pieces, tolerance_m, preserve_topology=False)
        if shapely.get_num_coordinates(pieces).sum() <= most:
            return np.asarray(shapely.get_coordinates(pieces, include_z=True).T[[2, 0, 1]])
        tolerance_m *= 2
