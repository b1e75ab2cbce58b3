"""A ROS 2 robot's own config says what its bags hold, so it needs no `log` section."""

from typing import Any

from upwind.config import Config
from upwind.logs.outside.columns import TableColumns

DRIVER = "ros2"
_KEYS = {"gas": ("topic", "index"), "wind": ("topic", "direction", "frame", "speed_squared")}


def live_topics(config: Config) -> TableColumns | None:
    section: dict[str, Any] = {"gas": {}, "wind": {}}
    for name, driver in config.drivers().items():
        sensor, options = config.sensors[name], driver.options
        if driver.name == DRIVER and sensor.measures == "pose":
            section.setdefault(
                "pose", {"topic": options["topic"], "sigma_m": options.get("sigma"), "mount": sensor.mount}
            )
        elif driver.name == DRIVER:
            section[sensor.measures][name] = {
                key: options[key] for key in _KEYS[sensor.measures] if key in options
            }
    if config.base and config.base.name == DRIVER and (topic := config.base.options.get("odometry")):
        section.setdefault("pose", {"topic": topic, "start": config.robot.start})
    return TableColumns.model_validate(section) if section["gas"] and "pose" in section else None
