"""Getting from here to a point, round whatever is in the way."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from upwind.controller.arena import Arena, free_run
from upwind.controller.kernels import Matrix, Vector, kernel, shared
from upwind.controller.perception.frames import Placement, wrap
from upwind.controller.samples import STOP, Command
from upwind.controller.settings import RobotSettings

Point = tuple[float, float]
MAX_CORNERS = 300
TURN_GAIN = 3.0  # 1/s


class Navigator:
    """Routes are shortest paths over the corners of the space in which the robot's centre can move."""

    def __init__(self, arena: Arena, robot: RobotSettings, rate_hz: float) -> None:
        self.arena = arena
        self.robot = robot
        self.slack = min(
            max(0.003 * arena.diagonal, 0.03), 0.1
        )  # room beyond the fence's, so that it seldom has to act
        self._pose_margin = 0.0
        # As quick a turn as can be ended without overshoot, when commands take a tick or two to act.
        self._turn_gain = min(TURN_GAIN, 0.6 * rate_hz)
        self.survey()

    def survey(self) -> None:
        """Work out the corners again, after the arena or the margin has changed."""
        self.drivable = self.arena.free.buffer(-(self.keep_out + self.slack / 2), quad_segs=2)
        self.corners = _inner_corners(self.drivable, self.slack)
        if len(self.corners):
            from scipy.sparse.csgraph import shortest_path

            direct = np.array([self.sight(corner) for corner in self.corners])
            self._between, self._previous = shortest_path(direct, directed=False, return_predecessors=True)

    def allow_for(self, pose_margin: float) -> None:
        """Keep this much further from walls, for the pose's uncertainty."""
        if not self._pose_margin - 3 * self.slack < pose_margin <= self._pose_margin:
            self._pose_margin = pose_margin + self.slack
            self.survey()

    @property
    def keep_out(self) -> float:
        """The distance from walls at which paths are planned."""
        return self.robot.radius + self.slack + self._pose_margin

    @property
    def has_room(self) -> bool:
        return not self.drivable.is_empty

    def run(self, x: float, y: float, heading: float) -> float:
        """How far the robot can go straight along a heading."""
        return min(self.arena.run(x, y, heading, self.keep_out), 2 * self.arena.diagonal)

    def nearest_drivable(self, x: float, y: float) -> Point:
        if self.arena.clearance(x, y) >= self.keep_out or self.drivable.is_empty:
            return x, y
        x, y = shapely.get_coordinates(shapely.shortest_line(self.drivable, shapely.Point(x, y)))[0].tolist()
        return x, y

    def routes(self, start: Point, goals: Sequence[Point]) -> Iterator[list[Point]]:
        """For each drivable goal, the points to pass on the way, ending with it; none if there is no way."""
        in_sight = self.sight(start, np.array(goals, float).reshape(-1, 2))
        via = None
        for goal, distance in zip(goals, in_sight, strict=True):
            if distance < math.inf or not len(self.corners):
                yield [goal] if distance < math.inf else []
                continue
            if via is None:
                via = self.sight(start)[:, None] + self._between
                firsts, to_corner = via.argmin(axis=0), via.min(axis=0)
            lengths = to_corner + self.sight(goal)
            chain = [int(lengths.argmin())]
            if lengths[chain[0]] == math.inf:
                yield []
                continue
            first = firsts[chain[0]]
            while chain[-1] != first:
                chain.append(self._previous[first, chain[-1]])
            yield [*map(tuple, self.corners[chain[::-1]].tolist()), goal]

    def route(self, start: Point, goal: Point) -> list[Point]:
        """The way to the drivable point nearest to `goal`."""
        return next(self.routes(start, [self.nearest_drivable(*goal)]))

    def follow(self, pose: Placement, route: list[Point]) -> Command:
        """Drive along a route, taking from it the points that have been reached or can be cut off."""
        here = pose[:2]
        while route and math.dist(here, route[0]) < 0.6 * self.robot.max_speed:
            arrived = math.dist(here, route[0]) < (
                self.slack / 2 if route[1:] else 0.3 * self.robot.max_speed
            )
            if not (arrived or (route[1:] and self.sight(here, np.array(route[1:2], float))[0] < math.inf)):
                break
            del route[0]
        if route:
            dx, dy = route[0][0] - here[0], route[0][1] - here[1]
            if self.arena.run(*here, math.atan2(dy, dx), self.keep_out - self.slack) < math.hypot(dx, dy):
                route.clear()  # a bump or a wider margin has blocked it since it was planned
        return self.steer(pose, route[0]) if route else STOP

    def steer(self, pose: Placement, point: Point) -> Command:
        """Head straight for a point, slowing for a sharp turn and so as not to circle it."""
        dx, dy = point[0] - pose[0], point[1] - pose[1]
        error = wrap(self._clear_of_walls(pose[0], pose[1], math.atan2(dy, dx)) - pose[2])
        robot = self.robot
        return Command(
            *steering(error, math.hypot(dx, dy), robot.max_speed, robot.max_turn_rate, self._turn_gain)
        )

    def _clear_of_walls(self, x: float, y: float, heading: float) -> float:
        """A robot that has strayed near a wall edges away from it, or the fence would halt it there."""
        clearance = self.arena.clearance(x, y)
        crowding = (self.keep_out - clearance) / self.slack
        if crowding <= 0.2:
            return heading
        away = math.atan2(
            self.arena.clearance(x, y + 1e-4) - clearance, self.arena.clearance(x + 1e-4, y) - clearance
        )
        widest = math.pi / 2 - 0.5 * min(crowding, 1.0)
        return away + min(max(wrap(heading - away), -widest), widest)

    def sight(self, start: Sequence[float], points: Matrix | None = None) -> Vector:
        points = self.corners if points is None else points
        distances = np.empty(len(points))
        _sight(
            self.arena.edges,
            float(start[0]),
            float(start[1]),
            points,
            self.keep_out - self.slack / 2,
            distances,
        )
        return distances


@shared
def steering(
    error: float, distance: float, fastest: float, turn_limit: float, gain: float
) -> tuple[float, float]:
    """Speed and turn rate toward a point that lies `error` radians to the left."""
    circling = turn_limit * distance / (2 * abs(math.sin(error)) + 1e-9)
    speed = min(fastest * min(max(1.3 * math.cos(error), 0.0), 1.0), 0.8 * circling)
    return speed, min(max(gain * error, -turn_limit), turn_limit)


def _inner_corners(drivable: shapely.Geometry, slack: float) -> Matrix:
    """The corners that stick into the drivable space: only those can lie on a shortest path."""
    corners = [np.empty((0, 2))]
    for part in shapely.get_parts(drivable.simplify(slack / 2)):
        for ring in shapely.get_rings(shapely.orient_polygons(part)):
            points = shapely.get_coordinates(ring)[:-1]
            into, out = points - np.roll(points, 1, axis=0), np.roll(points, -1, axis=0) - points
            corners.append(points[into[:, 0] * out[:, 1] < into[:, 1] * out[:, 0]])
    found = np.concatenate(corners)
    return np.ascontiguousarray(found[:: len(found) // MAX_CORNERS + 1])


@kernel
def _sight(edges: Matrix, x: float, y: float, points: Matrix, room: float, distances: Vector) -> None:
    """The straight distance to each point, or infinity where the robot cannot drive it."""
    for point in range(len(points)):
        dx, dy = points[point, 0] - x, points[point, 1] - y
        distance = math.hypot(dx, dy)
        clear = distance < 1e-9 or free_run(edges, x, y, dx / distance, dy / distance, room) >= distance
        distances[point] = distance if clear else np.inf
