"""A sketch that prints its sensors' values as text, in the columns that the config reads."""

import math
from typing import Any

from upwind.controller.perception.frames import compose, wrap
from upwind.emulation.device import Device, Probe


class Sketch(Device):
    """Numbered columns make one row and named ones another. A row waits for all its sensors."""

    banner = b"Sniffer sketch v1.2\r\nHeating the sensor, R0 is 9.83 kohm\r\n"

    def boot(self, t: float) -> bytes:
        self._booted_t = t
        self._unprinted: set[str] = set()
        return self.banner

    def step(self, heard: bytes, t: float) -> bytes:
        self._unprinted |= {name for name, probe in self.probes.items() if probe.fresh}
        lines = []
        for framing in ("bare", "tagged"):
            row = {name: probe for name, probe in self.probes.items() if probe.driver.framing() == framing}
            if row and self._unprinted >= row.keys() and all(probe.latest for probe in row.values()):
                self._unprinted -= row.keys()
                values = {
                    column: value for probe in row.values() for column, value in _columns(probe).items()
                }
                if framing == "tagged":
                    lines.append(", ".join(f"{name}={value:.10g}" for name, value in values.items()))
                else:
                    millis = round(1000 * (t - self._booted_t))  # fills the columns that nobody reads
                    lines.append(",".join(f"{values.get(at, millis):.10g}" for at in range(max(values) + 1)))
        return "".join(f"{line}\r\n" for line in lines).encode()


def _columns(probe: Probe) -> dict[Any, float]:
    setup, sample = probe.driver, probe.latest
    if probe.sensor.measures == "gas":
        return {setup.column: round(sample.value, 4)}
    x, y, yaw = compose((sample.x, sample.y, sample.yaw), probe.sensor.mount)
    columns = {setup.x: round(x / setup.scale, 4), setup.y: round(y / setup.scale, 4)}
    if setup.yaw is not None:
        columns[setup.yaw] = round(math.degrees(wrap(yaw)) if setup.yaw_unit == "deg" else wrap(yaw), 4)
    return columns
