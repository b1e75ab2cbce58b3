"""ROS 1 and ROS 2 bags, read by `rosbags` without ROS."""

from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from upwind.controller.errors import InputError

try:
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore
    from rosbags.typesys.store import Typestore
except ImportError:
    raise InputError("reading a ROS bag needs the extra 'bags': pip install 'upwind[bags]'") from None

from upwind.logs.outside.bag_salvage import Salvaged, Topic, salvage

# Bags from before ROS 2 Iron carry no definitions.
_HEADER = "std_msgs/Header header\n"
OLFACTION_MSGS = {
    "Anemometer": _HEADER + "string sensor_label\nfloat32 wind_speed\nfloat32 wind_direction",
    "GasSensor": _HEADER + "uint8 technology\nuint8 manufacturer\nuint8 mpn\nfloat64 raw\nuint8 raw_units\n"
    "float64 raw_air\nfloat64 calib_a\nfloat64 calib_b",
    "GasSensorArray": _HEADER + "olfaction_msgs/GasSensor[] sensors",
}


def usual_types() -> Typestore:
    types = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in OLFACTION_MSGS.items():
        types.register(get_types_from_msg(fields, f"olfaction_msgs/msg/{name}"))
    return types


class Bag:
    """A bag's file or folder. `damage` is known once `messages` has been read to its end."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: str | None = None
        self._is_whole = True
        try:
            with self._reader() as reader:
                self.types = {connection.topic: connection.msgtype for connection in reader.connections}
        except Exception:  # rosbags passes on those of SQLite, YAML and the decompressors
            self._is_whole, self.types = False, {}
            with suppress(Exception):
                for topic, _, _ in salvage(path):
                    self.types[topic.name] = topic.type
        if not self.types:
            raise InputError(f"{path}: it is a ROS bag with no readable message")

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, float, Any]]:
        """Each with its topic and the time at which it was recorded. One that cannot be decoded is None."""
        first = last = None
        self.damage = None
        try:
            with closing(self._whole(topics) if self._is_whole else self._salvaged(topics)) as messages:
                for topic, last, message in messages:
                    first = last if first is None else first
                    yield topic, last / 1e9, message
        except Exception:
            self.damage = f"the bag is cut short or damaged after {((last or 0) - (first or 0)) / 1e9:.1f} s"

    def _reader(self) -> AnyReader:
        return AnyReader([self.path], default_typestore=usual_types())

    def _whole(self, topics: Collection[str]) -> Any:
        with self._reader() as reader:
            connections = [connection for connection in reader.connections if connection.topic in topics]
            for connection, nanoseconds, data in reader.messages(connections):
                yield connection.topic, nanoseconds, _decoded(reader.deserialize, data, connection.msgtype)

    def _salvaged(self, topics: Collection[str]) -> Any:
        decoders: dict[Topic, Any] = {}
        found: Salvaged = salvage(self.path)
        for topic, nanoseconds, data in found:
            if topic.name in topics:
                if topic not in decoders:
                    decoders[topic] = _decoder(topic)
                yield topic.name, nanoseconds, _decoded(decoders[topic], data, topic.type)


def _decoder(topic: Topic) -> Any:
    if topic.ros1_definition is None:
        return usual_types().deserialize_cdr
    types = get_typestore(Stores.EMPTY)
    types.register(get_types_from_msg(topic.ros1_definition, topic.type))
    return types.deserialize_ros1


def _decoded(decode: Any, data: bytes, kind: str) -> Any:
    try:
        return decode(data, kind)
    except Exception:
        return None
