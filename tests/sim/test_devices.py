import math

import numpy as np
import pytest

from upwind import Command, Gas, Pose, Wind, load_config
from upwind.missions.simulation import build_world, site_for_seed
from upwind.sim.sensors import simulate_sensors

STEADY = {"speed": 1.0, "toward_deg": 90, "meander_deg": 0, "gust": 0, "eddies": 0, "stirring": 0}


@pytest.fixture
def rig(make_config):
    def make(models=None, seed=0, **changes):
        world = {"wind": STEADY, "source": {"rate": 0}, "sensors": models or {}}
        config = make_config(**{"world": world, "robot": {"start": [5, 3, 0]}} | changes)
        world = build_world(config, seed)
        return world, {
            sensor.name: sensor for sensor in simulate_sensors(config.sensors, config.world.sensors, world)
        }

    return make


def test_the_robot_keeps_to_its_limits(rig):
    world, _ = rig()
    world.send(0, Command(9, 0))
    world.advance_to(3)
    assert world.robot.pose == pytest.approx(
        (5 + 0.25 + 1.0, 3, 0)
    )  # a second to reach 0.5 m/s, then two at it
    world.send(3, Command(0, 0))
    world.advance_to(5)
    assert world.robot.path_m == pytest.approx(1.5)


def test_the_anemometer_feels_the_robots_motion(rig):
    world, sensors = rig({"vane": {"noise": 0}})
    world.send(0, Command(0.5, 0))
    assert sensors["vane"].poll(2)[-1] == pytest.approx(Wind(2, "vane", -0.5, 1.0))


def test_rate_latency_dropouts_and_outages(rig):
    world, sensors = rig(
        {"pose": {"rate_hz": 4, "latency_s": 1}, "nose": {"dropout": 0.3}, "vane": {"outages": [[5, 50]]}}
    )
    world.send(0, Command(0.5, 0))
    poses = sensors["pose"].poll(3)
    assert [pose.t for pose in poses] == pytest.approx(np.arange(1, 3.1, 0.25))
    assert poses[-1] == pytest.approx(Pose(3, 5.75, 3, 0))
    assert len(sensors["nose"].poll(100)) == pytest.approx(700, abs=45)
    assert len(sensors["vane"].poll(100)) == pytest.approx(551, abs=1)


def test_a_mox_sensor_follows_its_power_law_and_two_time_constants(rig):
    model = {"rise_s": 2, "recovery_s": 10, "exponent": 0.5, "noise": 0, "drift": 0, "step": 0}
    world, sensors = rig({"nose": model})
    world.streakiness = 0.0
    world.plume.exposure = lambda x, y, dt, out: out.fill(8.0 if world.t <= 20.001 else 0.0)
    readings = [sample.value for sample in sensors["nose"].poll(30)]
    assert readings[20] == pytest.approx(150 + 200 * (1 - math.exp(-1)))
    assert readings[300] == pytest.approx(150 + 200 * math.exp(-1), abs=0.01)


def test_streaks_keep_the_mean_and_the_converter_steps_and_clips(rig):
    linear = {"rise_s": 1, "recovery_s": 1, "exponent": 1, "drift": 0, "step": 2, "ceiling": 5000}
    world, sensors = rig({"nose": linear})
    world.plume.exposure = lambda x, y, dt, out: out.fill(3.0 if world.t < 4000 else 1e6)
    readings = np.array([sample.value for sample in sensors["nose"].poll(4010)])
    assert readings[100:39_000].mean() == pytest.approx(450, rel=0.05)
    assert (readings % 2 == 0).all()
    assert sensors["nose"].poll(4010.1) == [Gas(pytest.approx(4010.1), "nose", 5000)]


def test_odometry_reports_its_true_uncertainty(rig):
    errors = []
    for seed in range(60):
        world, sensors = rig({"pose": {"odometry_drift": 0.05, "rate_hz": 2}}, seed)
        world.send(0, Command(0.5, 0.02))
        pose = sensors["pose"].poll(100)[-1]
        errors += [(pose.x - world.robot.pose[0]) / pose.sigma, (pose.y - world.robot.pose[1]) / pose.sigma]
    assert np.std(errors) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_the_default_mission_starts_in_clean_air(seed):
    world = build_world(load_config("default"), seed)
    assert math.dist(world.robot.pose[:2], world.sources[0]) > 5
    assert world.plume.concentration(*world.robot.pose[:2]) < 1e-4


def test_the_field_suite_spans_its_ranges():
    sites = [site_for_seed(load_config("field"), seed) for seed in range(150)]
    lengths = np.array([site.arena.bounds[2] for site in sites])
    assert 6 <= lengths.min() < 8 < 57 < lengths.max() <= 60
    assert [site.time_limit_s for site in sites] == pytest.approx(15 * lengths / 0.5)
    assert {site.sensors["nose"].kind for site in sites} == {"mox", "pid"}
    assert site_for_seed(load_config("field"), 3) == sites[3]


def test_the_weakest_release_shows_about_five_noises_three_metres_downwind():
    weakest = load_config("field", ["world.random_site.release_range=1", "world.random_site.pid_share=1"])
    shown = []
    for seed in range(6):
        site = site_for_seed(weakest, seed)
        world, toward = build_world(site, seed), math.radians(site.world.wind.toward_deg)
        x, y = np.add(world.sources[0], (3 * math.cos(toward), 3 * math.sin(toward)))
        shown.append(
            np.mean([world.plume.advance(0.25) or world.plume.concentration(x, y) for _ in range(6000)])
            / 0.01
        )
    assert np.median(shown) == pytest.approx(5, rel=0.25)
