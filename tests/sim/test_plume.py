import math

import numpy as np
import pytest
from scipy.integrate import quad

from upwind.controller.arena import Arena
from upwind.controller.settings import ArenaSettings
from upwind.sim.plume import Plume
from upwind.sim.settings import PlumeSettings, WindSettings
from upwind.sim.walls import Walls
from upwind.sim.wind import WindField

STEADY = WindSettings(speed=1.0, toward_deg=0, meander_deg=0, gust=0, eddies=0, stirring=0)
PUFFS = PlumeSettings(puffs_per_s=50, radius=0.1, growth=0.004, diffusivity=0.008)


def make_plume(wind=STEADY, walls=None, seed=0, duty=(1.0, 0.0)):
    field = WindField(wind, np.random.default_rng(seed), walls=walls)
    return Plume(np.array([[0.0, 0, 0, 2]]), PUFFS, field, (-3, -6, 7, 6), np.random.default_rng(seed), duty)


def history(plume, points, dt, seconds):
    plume.advance(dt, round(8 / dt))
    readings = []
    for _ in range(round(seconds / 0.4)):
        plume.advance(dt, round(0.4 / dt))
        readings.append([plume.concentration(*point) for point in points])
    return np.array(readings)


@pytest.mark.parametrize("dt", [0.02, 0.4])
def test_the_time_average_is_the_analytic_plume(dt):
    def analytic(x, y):
        def puff(age):
            variance = 0.1**2 + (0.004 + 2 * 0.008) * age
            return 2 * math.exp(-((x - age) ** 2 + y**2) / (2 * variance)) / (math.tau * variance) ** 1.5

        return quad(puff, 0, 30, points=[x])[0]

    points = [(1, 0), (3, 0), (3, 0.3), (5, -0.4)]
    means = history(make_plume(), points, dt, 1500).mean(axis=0)
    assert means == pytest.approx([analytic(*point) for point in points], rel=0.04)
    assert means[1] == pytest.approx(
        2 / (math.tau * (0.01 + 0.02 * 3)), rel=0.05
    )  # the textbook slender plume


def test_turbulent_statistics_do_not_depend_on_the_step():
    gusty = WindSettings(speed=1.0, toward_deg=0)
    fine, coarse = (history(make_plume(gusty), [(2, 0), (4, 0.5)], dt, 1500) for dt in (0.02, 0.2))
    assert coarse.mean(axis=0) == pytest.approx(fine.mean(axis=0), rel=0.08)
    assert coarse.std(axis=0) == pytest.approx(fine.std(axis=0), rel=0.08)


def test_a_seed_fixes_the_plume():
    first, again, other = (history(make_plume(seed=seed), [(2, 0)], 0.1, 4) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).all()


def test_a_source_can_turn_off():
    readings = history(make_plume(duty=(20.0, 20.0)), [(1, 0)], 0.1, 40)[:, 0]
    assert readings[:25].min() > 0 == readings[40:75].max()


def test_the_raster_agrees_with_point_readings():
    plume = make_plume()
    plume.advance(0.1, 60)
    assert plume.raster(np.array([1.0, 3.0]), np.array([0.1]))[0, 1] == pytest.approx(
        plume.concentration(3, 0.1), rel=1e-3
    )


def test_wind_has_the_meander_gusts_and_shift_asked_for():
    shift = {"at_s": 20_000, "turn_deg": 90}
    field = WindField(
        WindSettings(speed=2, toward_deg=30, eddies=0, shifts=[shift]), np.random.default_rng(0)
    )
    winds = np.array([field.advance(5.0) or complex(*field.at(0, 0)) for _ in range(8000)])
    before, after = np.degrees(np.angle(winds[:3990])), np.degrees(np.angle(winds[4010:]))
    assert (before.mean(), before.std(), after.mean()) == pytest.approx((30, 12, 120), abs=1.5)
    assert (np.abs(winds).mean(), np.abs(winds).std()) == pytest.approx((2, 0.3), rel=0.1)


def test_eddies_vary_in_space_and_have_no_divergence():
    field = WindField(STEADY.model_copy(update={"eddies": 0.2}), np.random.default_rng(0))
    u, v = np.array([[field.at(x, y) for x in np.arange(0, 25, 0.2)] for y in np.arange(0, 25, 0.2)]).T
    assert (u.mean(), u.std(), v.std()) == pytest.approx((1, 0.2, 0.2), rel=0.15)
    assert (np.gradient(u, axis=0) + np.gradient(v, axis=1)).std() < 0.25 * np.gradient(u, axis=0).std()


def test_recorded_wind_is_played_back():
    recording = np.column_stack([np.arange(100.0), np.zeros(100)])
    field = WindField(STEADY, np.random.default_rng(0), recording=recording)
    speeds = [field.advance(0.1) or field.at(0, 0)[0] for _ in range(100)]
    assert sorted(speeds) == pytest.approx(recording[:, 0])


def test_wind_round_a_cylinder_is_the_textbook_potential_flow():
    circle = [(math.cos(angle), math.sin(angle)) for angle in np.arange(48) * math.tau / 48]
    arena = Arena(ArenaSettings(bounds=(-6, -6, 6, 6), holes=[circle]))
    field = WindField(STEADY, np.random.default_rng(0), walls=Walls(arena))
    for z in (1.6j, -1.8, 1.3 + 1.3j):
        exact = (1 - 1.05**2 / z**2).conjugate()  # the grid thickens a wall by half a cell
        assert field.at(z.real, z.imag) == pytest.approx((exact.real, exact.imag), abs=0.06)


def test_gas_goes_round_a_wall_but_not_into_a_closed_room():
    sides = [(2, -1, 2.05, 1), (4, -1, 4.05, 1), (2, -1, 4.05, -0.95), (2, 0.95, 4.05, 1)]
    holes = [[(a, b), (c, b), (c, d), (a, d)] for a, b, c, d in sides]
    walls = Walls(Arena(ArenaSettings(bounds=(-3, -6, 7, 6), holes=holes)))
    readings = history(make_plume(walls=walls), [(2.2, 0), (3, 1.3), (3, -1.3)], 0.2, 100)
    assert readings[:, 0].max() == 0
    assert readings[:, 1:].mean(axis=0).min() > 0.1
