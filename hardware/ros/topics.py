"""Subscribing to a topic whose type is learnt from its publisher."""

from collections.abc import Callable
from difflib import get_close_matches
from importlib import import_module
from typing import TYPE_CHECKING, Any

from upwind.hardware import ros_messages
from upwind.hardware.driver import Rejected
from upwind.hardware.drivers.ros2 import GasSettings, PoseSettings, WindSettings
from upwind.hardware.readings import Fix, Reading, WorldWind

if TYPE_CHECKING:
    from rclpy.node import Node

Say = Callable[..., bool]  # a device's name, the kind of line, and its fields


def message_class(name: str) -> Any:
    package, _, kind = name.split("/")
    return getattr(import_module(f"{package}.msg"), kind)


def likely_meant(node: "Node", topic: str, types: tuple[str, ...]) -> str:
    fitting = [name for name, kinds in node.get_topic_names_and_types() if set(kinds) & set(types)]
    own = node.resolve_topic_name("~")
    others = [name for name in fitting if name != topic and not name.startswith(f"{own}/")]
    if nearest := get_close_matches(topic, others, n=3, cutoff=0):
        return f"topics of a fitting type: {', '.join(nearest)}"
    return "is its node running, with the same ROS_DOMAIN_ID?"


class Topic:
    """Tells the I/O process what `decode` makes of each message."""

    def __init__(
        self, node: "Node", say: Say, name: str, topic: str, quantity: str, decode: Callable[[Any], Reading]
    ) -> None:
        self.name = name
        self._node = node
        self._say = say
        self._topic = node.resolve_topic_name(topic)
        self._quantity = quantity
        self._decode = decode
        self._subscribed = False

    def survey(self) -> str:
        """Subscribe once there is a publisher. Until then, say why not."""
        from rclpy.qos import qos_profile_sensor_data  # it takes from any publisher, and nothing stale

        if self._subscribed:
            return ""
        trouble = ""
        for publisher in self._node.get_publishers_info_by_topic(self._topic):
            try:
                ros_messages.check_type(publisher.topic_type, self._quantity)
                kind = message_class(publisher.topic_type)
            except Rejected as error:
                trouble = str(error)
            except (ImportError, AttributeError):
                trouble = f"{publisher.topic_type} cannot be imported; source the workspace that built it"
            else:
                self._node.create_subscription(kind, self._topic, self._take, qos_profile_sensor_data)
                self._subscribed = True
                return ""
        hint = likely_meant(self._node, self._topic, ros_messages.TYPES[self._quantity])
        return trouble or f"nothing publishes {self._topic}; {hint}"

    def _take(self, message: Any) -> None:
        try:
            reading = self._decode(message)
        except Rejected as error:
            self._say(self.name, "rejected", error)
        else:
            self._say(self.name, type(reading).__name__, *reading[1:])


class Sensor(Topic):
    def __init__(
        self,
        node: "Node",
        say: Say,
        name: str,
        quantity: str,
        settings: dict[str, Any],
        falls_with_gas: bool | None,
    ) -> None:
        model, decode = {
            "gas": (GasSettings, self._gas),
            "wind": (WindSettings, self._wind),
            "pose": (PoseSettings, self._pose),
        }[quantity]
        self.frame: str | None = None  # of a pose sensor's positions
        self._settings: Any = model(**settings)
        self._falls_with_gas = falls_with_gas
        super().__init__(node, say, name, self._settings.topic, quantity, decode)

    def _gas(self, message: Any) -> Reading:
        if self._falls_with_gas is None and ros_messages.in_ohms(message, self._settings.index):
            raise Rejected(f"it is a resistance, so set sensors.{self.name}.falls_with_gas, usually to true")
        return ros_messages.gas(message, 0.0, self.name, self._settings.index)

    def _wind(self, message: Any) -> Reading:
        wind = ros_messages.wind(message, 0.0, self.name, self._settings)
        return WorldWind(*wind) if self._settings.frame == "world" else wind

    def _pose(self, message: Any) -> Reading:
        fix = ros_messages.position(message, 0.0, self.name, self._settings.sigma)
        if isinstance(fix, Fix):
            self.frame = message.header.frame_id
        return fix
