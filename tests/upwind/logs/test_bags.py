import math
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from benchmarks.replay_forms import AS_BAG, EPOCH, Messages, samples_of, write_bag
from upwind import Gas, InputError, Pose, load_config, replay
from upwind.logs.outside.starter import starter


@pytest.fixture(scope="module")
def bags(finished, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    forms = {"sqlite": False, "mcap": True, "ros1.bag": False}
    return {name: write_bag(folder / name, samples_of(finished.log), mcap) for name, mcap in forms.items()}


def stored_file(bag):
    return bag if bag.is_file() else next(file for file in bag.iterdir() if file.suffix != ".yaml")


@pytest.mark.parametrize("form", ["sqlite", "mcap", "ros1.bag"])
def test_a_mission_as_a_bag_gives_its_estimate(finished, bags, form):
    again = replay(bags[form], load_config("default", [AS_BAG]))
    assert (again.status, again.notes) == ("found", ())
    assert math.dist(again.estimate[:2], finished.estimate[:2]) < 0.01


def test_a_ros_robots_own_config_replays_its_bag_from_its_start(finished, make_config, tmp_path):
    def in_odometry_frame(sample):
        return (
            Pose(sample.t, 70 - sample.y, sample.x, sample.yaw + math.pi / 2)
            if isinstance(sample, Pose)
            else sample
        )

    recorded = list(samples_of(finished.log))
    site = load_config().model_dump(include={"arena", "sensors"})
    site["sensors"]["nose"]["driver"] = {"name": "ros2", "topic": "/gas"}
    site["sensors"]["vane"]["driver"] = {
        "name": "ros2",
        "topic": "/wind",
        "direction": "from",
        "frame": "sensor",
    }
    start = next(sample for sample in recorded if isinstance(sample, Pose))[1:4]
    config = make_config(**site, robot={"start": start}, base={"name": "ros2", "odometry": "/odom"})
    again = replay(write_bag(tmp_path / "bag", map(in_odometry_frame, recorded)), config)
    assert math.dist(again.estimate[:2], finished.estimate[:2]) < 0.01


def test_a_bag_without_definitions_or_metadata_is_read(finished, bags, tmp_path):
    bare = shutil.copy(stored_file(bags["sqlite"]), tmp_path / "old_0.db3")
    with closing(sqlite3.connect(bare, isolation_level=None)) as database:
        database.execute("DELETE FROM message_definitions")
    for path in (bare, tmp_path):
        assert (
            math.dist(replay(path, load_config("default", [AS_BAG])).estimate[:2], finished.estimate[:2])
            < 0.01
        )


@pytest.mark.parametrize(("form", "written"), [("sqlite", 600), ("mcap", 2600), ("ros1.bag", 600)])
def test_a_bag_cut_short_gives_what_it_holds(samples, tmp_path, form, written):
    poses = (Pose(n / 10, n / 1000, 0, 0) for n in range(written))
    file = stored_file(write_bag(tmp_path / form, poses, form == "mcap"))
    data = file.read_bytes()
    file.write_bytes(data[: len(data) * 3 // 5])
    read = samples("pose: /odom", tmp_path / form)
    count = len(read["pose"])
    assert written / 2 < count < written
    assert [pose.x for pose in read["pose"]] == [n / 1000 for n in range(count)]
    assert f"cut short or damaged after {(count - 1) / 10:.1f} s" in read.notes
    file.write_bytes(data[:40])
    with pytest.raises(InputError, match="no readable message"):
        samples("pose: /odom", tmp_path / form)


def test_fixes_numbers_and_a_simulated_clock(samples, tmp_path):
    ros, messages = Messages(False), []
    for n in range(10):
        fix, number = ros.blank("sensor_msgs/msg/NavSatFix", 5 + n), ros.blank("std_msgs/msg/Float32")
        fix.latitude, fix.longitude, fix.status.status, number.data = 46.5 + n * 1e-5, 8.0, -(n == 4), n
        messages += [("/fix", EPOCH + n, fix), ("/ppm", EPOCH + n, number)]
    read = samples("pose: fix, gas: {nose: ppm}", ros.write(tmp_path / "bag", messages))
    assert read.values() == read.times() == list(range(10))
    assert read["pose"][-1][:4] == pytest.approx((9, 0, 10.005, math.pi / 2), abs=1e-3)
    assert read.intake.origin == (46.5, 8.0)
    assert "/fix at 4.0 s: the receiver has no fix" in read.notes


def test_a_resistance_falls_with_gas_unless_the_config_says(samples, tmp_path):
    ros = Messages(False)
    messages = [ros.of(Gas(n, "", 5e4)) for n in range(9)]
    for _, _, message in messages:
        message.raw_units = 5
    bag = ros.write(tmp_path / "bag", messages)
    assert samples("gas: {nose: /gas}", bag).intake.settled({}).sensors["nose"].falls_with_gas
    assert "falls_with_gas: true" in starter([bag])[1]
    rising = {"nose": {"measures": "gas", "falls_with_gas": False}}
    assert (
        not samples("gas: {nose: /gas}", bag, sensors=rising)
        .intake.settled({})
        .sensors["nose"]
        .falls_with_gas
    )


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("pose: /odometry, gas: {nose: /gas}", "no topic '/odometry'; did you mean '/odom'"),
        ("gas: {nose: /odom}", "nav_msgs/msg/Odometry holds no gas"),
        ("gas: {nose: {topic: /gas, index: 2}}", "/gas gives no reading: .* index 2"),
        ("pose: {x: x, y: y}, gas: {nose: /gas}", "for 'pose', none of the files"),
    ],
)
def test_a_config_that_does_not_fit_the_bag_is_refused(samples, bags, log, message):
    with pytest.raises(InputError, match=message):
        samples(log, bags["sqlite"])


def test_real_odometry_is_read_unedited(samples, shared):
    husky = shared("data/ros-bags/husky_test1.bag")
    wheels = samples("pose: /husky_velocity_controller/odom", husky)["pose"]
    assert len(wheels) == 3952
    assert np.array([wheels[0][1:3], wheels[-1][1:3]]).ravel() == pytest.approx(
        [8.25, -0.3, -15.79, -19.67], abs=0.01
    )
    assert len(samples("pose: /fix", husky)["pose"]) == 989
    turtlebot = shared("data/ros-bags/nav2_turtlebot.mcap")
    assert [len(samples(f"pose: {topic}", turtlebot)["pose"]) for topic in ("/odom", "/amcl_pose")] == [
        2639,
        135,
    ]
