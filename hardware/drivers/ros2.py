"""ROS 2 topics as sensors and a base. The device on their port is our own node, `upwind.hardware.ros`."""

import json
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter

from upwind.controller.samples import Command, Gas, Wind
from upwind.controller.schema import Positive
from upwind.hardware.driver import BASE, BaseDriver, Framing, PortSettings, Rejected
from upwind.hardware.framing import LineDriver
from upwind.hardware.messages import Finding
from upwind.hardware.readings import Fix, GeoFix, Heartbeat, Reading, Reckoning, WorldWind
from upwind.hardware.ros.wire import SCHEME, check_node, check_topic, line
from upwind.hardware.ros_messages import Index, WindConvention

Topic = Annotated[str, AfterValidator(check_topic)]
_KINDS: dict[str, list[type]] = {
    "gas": [Gas],
    "wind": [Wind, WorldWind],
    "pose": [Fix, GeoFix],
    BASE: [Reckoning, Heartbeat],
}
_FINITE = ConfigDict(allow_inf_nan=False)


class _NodeSettings(PortSettings):
    link_keys: ClassVar = ("port",)

    port: Annotated[str, AfterValidator(check_node)] = f"{SCHEME}upwind"
    """The node, as `ros2://NAME` or `ros2://NAMESPACE/NAME`. Sensors take the base's."""
    baud: Annotated[Literal[0], Field(exclude=True)] = 0  # there is no wire

    def framing(self) -> Framing:
        return "binary"


class GasSettings(_NodeSettings):
    topic: Topic
    """Of [these types](ros.md#sensors)."""
    index: Index | None = None
    """From 0, in an array."""


class WindSettings(_NodeSettings, WindConvention):
    topic: Topic
    """Of [these types](ros.md#sensors)."""


class PoseSettings(_NodeSettings):
    topic: Topic
    """Of [these types](ros.md#sensors)."""
    sigma: Positive | None = None
    """In metres; by default from the message's covariance."""


class BaseSettings(_NodeSettings):
    topic: Topic = "/cmd_vel"
    """Where velocities are published."""
    stamped: bool | None = None
    """True for TwistStamped and false for Twist. By default, what the base subscribes to."""
    odometry: Topic | None = "/odom"
    """Its changes are counted from `robot.start`, so its frame does not matter. `null` if there is none."""


class _Ros(LineDriver):
    trusts_first_line = True

    def __init__(self, name: str, settings: _NodeSettings) -> None:
        super().__init__(name, settings)
        self._prefix = line(name).decode().removesuffix("]\n") + ","
        self._kinds: dict[str, TypeAdapter[Any]] = {
            kind.__name__: TypeAdapter(kind, config=_FINITE)
            for kind in _KINDS[BASE if isinstance(self, BaseDriver) else self.measures]
        }

    def announce(self, finding: Finding) -> bytes:
        return line("finding", *finding)

    def decode(self, text: str, t: float) -> list[Reading] | None:
        if not text.startswith(self._prefix):
            return None
        try:
            _, kind, *fields = json.loads(text)
            if kind in self._kinds:
                return [self._reading(kind, t, fields)]
            (words,) = map(str, fields)
        except (ValueError, TypeError) as error:
            raise Rejected("a damaged line from the ROS node") from error
        if kind != "trouble":
            raise Rejected(words)
        self.problem = words
        # A sensor's own name is the source of its watchdog's faults.
        return self.set_fault(t, words, BASE if self.name == BASE else self.settings.topic)

    def _reading(self, kind: str, t: float, fields: list[Any]) -> Reading:
        reading: Reading = self._kinds[kind].validate_python((t, *fields))
        if getattr(reading, "sensor", self.name) != self.name or not getattr(reading, "is_on_earth", True):
            raise ValueError(reading)
        return reading


class _RosSensor(_Ros):
    def opening(self, t: float) -> bytes:
        request = line("sensor", self.name, self.measures, self.settings.model_dump(), self.falls_with_gas)
        return super().opening(t) + request


class RosGas(_RosSensor):
    Settings = GasSettings


class RosWind(_RosSensor):
    measures = "wind"
    Settings = WindSettings


class RosPose(_RosSensor):
    measures = "pose"
    Settings = PoseSettings


class RosBase(_Ros, BaseDriver):
    Settings = BaseSettings

    def __init__(self, name: str, settings: BaseSettings) -> None:
        super().__init__(name, settings)
        self.reckons = settings.odometry is not None

    def opening(self, t: float) -> bytes:
        return super().opening(t) + self.closing()

    def closing(self) -> bytes:
        """A node stops every base that it knows of as it ends, so this alone makes a fresh one stop ours."""
        return line(BASE, self.settings.model_dump(), self.dry_run)

    def drive(self, command: Command) -> bytes:
        return b"" if self.dry_run else line("drive", *command)  # zeros would fight whoever is driving
