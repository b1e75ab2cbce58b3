"""Does a simulated mission give its own estimate again, as a ROS 2 bag and as three tables?

python benchmarks/replay_forms.py [MISSIONS]

The bag holds olfaction_msgs and Odometry. The tables hold gas at 10 Hz, wind at 5 Hz and the pose at 2 Hz,
each with its own separator and way of telling the time.
"""

import csv
import math
import sys
import tempfile
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from upwind import Gas, Pose, Wind, load_config, replay, simulate
from upwind.logs.outside.bag import OLFACTION_MSGS
from upwind.logs.reader import MissionLog

EPOCH = 1_750_000_000
AS_BAG = "log={pose: /odom, gas: {nose: /gas}, wind: {vane: {topic: /wind, direction: from, frame: sensor}}}"
AS_TABLES = (
    "log={time: {column: stamp}, pose: {x: x, y: y, yaw_deg: yaw, time: {column: ms, unit: ms}}, "
    "gas: {nose: reading}, wind: {vane: {speed: speed, angle: bearing, frame: sensor, direction: from, "
    "unit: km/h, angle_unit: compass_deg}}}"
)


def samples_of(log: Path) -> Iterator[Any]:
    return (sample for tick in MissionLog(log).ticks() for sample in tick.samples)


class Messages:
    """Builds ROS messages whose other fields are zero."""

    def __init__(self, ros1: bool) -> None:
        self.store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
        for name, fields in OLFACTION_MSGS.items():
            self.store.register(get_types_from_msg(fields, f"olfaction_msgs/msg/{name}"))

    def blank(self, kind: str, t: float = 0.0) -> Any:
        def zero(form: int, detail: Any) -> Any:
            if form == 1:
                return "" if detail[0] == "string" else 0
            return self.blank(detail) if form == 2 else np.zeros(detail[1])

        message = self.store.types[kind](*(zero(*field) for _, field in self.store.fielddefs[kind][1]))
        if hasattr(message, "header"):
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(round(t * 1e9), 10**9)
        return message

    def of(self, sample: Gas | Wind | Pose) -> tuple[str, float, Any]:
        t = EPOCH + sample.t
        if isinstance(sample, Gas):
            topic, message = "/gas", self.blank("olfaction_msgs/msg/GasSensor", t)
            message.raw = sample.value
        elif isinstance(sample, Wind):
            topic, message = "/wind", self.blank("olfaction_msgs/msg/Anemometer", t)
            message.wind_speed, message.wind_direction = (
                math.hypot(*sample[2:]),
                math.atan2(-sample.v, -sample.u),
            )
        else:
            topic, message = "/odom", self.blank("nav_msgs/msg/Odometry", t)
            place, turn = message.pose.pose.position, message.pose.pose.orientation
            place.x, place.y, turn.z, turn.w = (
                sample.x,
                sample.y,
                math.sin(sample.yaw / 2),
                math.cos(sample.yaw / 2),
            )
        return topic, t + 0.02, message

    def write(self, path: Path, messages: Iterable[tuple[str, float, Any]], mcap: bool = False) -> Path:
        ros1, plugins = path.suffix == ".bag", rosbag2.StoragePlugin
        plugin, connections = plugins.MCAP if mcap else plugins.SQLITE3, {}
        serialize = self.store.serialize_ros1 if ros1 else self.store.serialize_cdr
        with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8, storage_plugin=plugin) as bag:
            for topic, t, message in messages:
                if topic not in connections:
                    connections[topic] = bag.add_connection(topic, message.__msgtype__, typestore=self.store)
                bag.write(connections[topic], round(t * 1e9), serialize(message, message.__msgtype__))
        return path


def write_bag(path: Path, samples: Iterable[Any], mcap: bool = False) -> Path:
    messages = Messages(path.suffix == ".bag")
    return messages.write(path, map(messages.of, samples), mcap)


def write_tables(folder: Path, samples: Iterable[Any]) -> list[Path]:
    gas, wind, pose = [], [], []
    for sample in samples:
        t = EPOCH + sample.t
        if isinstance(sample, Gas):
            gas.append((datetime.fromtimestamp(t, UTC).isoformat(), sample.value))
        elif isinstance(sample, Wind):
            wind.append(
                (t, 3.6 * math.hypot(*sample[2:]), math.degrees(math.atan2(sample.v, -sample.u)) % 360)
            )
        else:
            pose.append((round(1000 * t), sample.x, sample.y, math.degrees(sample.yaw)))
    tables = {
        "gas.csv": (",", [("Stamp", "Reading"), *gas]),
        "wind.csv": (";", [("stamp", "speed", "bearing"), *wind[::2]]),
        "pose.csv": ("\t", [("ms", "x", "y", "yaw"), *pose[::5]]),
    }
    for name, (separator, rows) in tables.items():
        with (folder / name).open("w", newline="") as file:
            csv.writer(file, delimiter=separator).writerows(rows)
    return [folder / name for name in tables]


def main(missions: int) -> None:
    shifts: dict[str, list[float]] = {"bag": [], "tables": []}
    for seed in range(10_000, 10_000 + missions):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            original = simulate(load_config(), seed, folder)
            forms = {
                "bag": (write_bag(folder / "bag", samples_of(original.log)), AS_BAG),
                "tables": (write_tables(folder, samples_of(original.log)), AS_TABLES),
            }
            for name, (logs, section) in forms.items():
                again = replay(logs, load_config("default", [section]))
                shifts[name].append(math.dist(again.estimate[:2], original.estimate[:2]))
    for name, moved in shifts.items():
        within = sum(shift <= 0.1 for shift in moved)
        print(
            f"{name}: moved by {median(moved):.4f} m, at most {max(moved):.4f} m; "
            f"{within} of {missions} within 0.1 m"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
