import math

import numpy as np
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st

from upwind.controller.arena import Arena
from upwind.controller.navigation import Navigator
from upwind.controller.perception.frames import drive_arc
from upwind.controller.settings import ArenaSettings, OccupancyMap, RobotSettings

ELL = Arena(
    ArenaSettings(
        polygon=[(0, 0), (10, 0), (10, 4), (4, 4), (4, 9), (0, 9)], holes=[[(5, 1), (7, 1.5), (6, 3)]]
    )
)
coordinate = st.floats(-1, 11) | st.integers(0, 10).map(float)


@given(coordinate, coordinate)
def test_clearance_matches_shapely(x, y):
    point = shapely.Point(x, y)
    expected = ELL.free.boundary.distance(point) * (1 if ELL.free.contains(point) else -1)
    assert ELL.clearance(x, y) == pytest.approx(expected, abs=1e-6)


@given(st.floats(0.5, 3.5), st.floats(0.5, 8.5), st.floats(-4, 4), st.floats(0.05, 0.45))
def test_a_run_ends_where_the_disc_first_touches(x, y, heading, radius):
    run = ELL.run(x, y, heading, radius)
    assume(run > 1e-3)
    swept = shapely.LineString([(x, y), (x + run * math.cos(heading), y + run * math.sin(heading))])
    assert ELL.free.boundary.distance(swept) == pytest.approx(radius, abs=1e-6)


def test_a_disc_that_overlaps_a_wall_may_only_leave_it():
    assert ELL.run(0.1, 5, math.pi, 0.2) == 0
    assert ELL.run(0.1, 5, 0, 0.2) == pytest.approx(3.7)


def test_a_map_is_placed_by_its_origin_and_turn():
    free = np.ones((10, 20), bool)
    free[:5, :5] = False
    arena = Arena(ArenaSettings(map=OccupancyMap.of(free, 0.5, (100, 50, math.pi / 2))))
    assert arena.free.area == pytest.approx(50 - 6.25)
    assert arena.clearance(99, 51) < 0
    assert arena.clearance(97.5, 56) == pytest.approx(2.5)


def test_a_route_bends_round_the_corner_and_can_be_driven():
    navigator = Navigator(ELL, RobotSettings(), 10)
    pose, goal = (9.0, 3.4, 0.0), (3.0, 8.0)
    route = navigator.route(pose[:2], goal)
    length = shapely.LineString([pose[:2], *route]).length
    taut = math.dist(pose[:2], (4, 4)) + math.dist((4, 4), goal)
    assert taut < length < taut + 0.6
    for _ in range(400):
        pose = drive_arc(pose, navigator.follow(pose, route), 0.1)
        assert ELL.clearance(*pose[:2]) > 0.2
    assert math.dist(pose[:2], goal) < 0.2


def test_there_is_no_route_through_a_gap_narrower_than_the_robot():
    arena = Arena(ArenaSettings(bounds=(0, 0, 10, 4), holes=[[(5, -1), (5.2, -1), (5.2, 3.7), (5, 3.7)]]))
    assert Navigator(arena, RobotSettings(), 10).route((1, 1), (9, 1)) == []
