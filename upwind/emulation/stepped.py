"""The drivers against the bench in simulated time: the same bytes as `upwind hil`, repeatable and quick."""

from upwind.config import Config
from upwind.controller.samples import Command, Sample
from upwind.driving.devices import serial_robot
from upwind.emulation.bench import Bench
from upwind.hardware.messages import Order
from upwind.hardware.rig import Rig

STEP_S = 0.01


class SteppedRobot:
    """A `Sensor` and a `Base`, like `SerialRobot` but with no port or process."""

    def __init__(self, config: Config, seed: int = 0) -> None:
        self.bench = Bench(config, seed)
        self._steps = 0
        self._samples: list[Sample] = []
        self.rig = Rig(serial_robot(config, epoch=0.0).plan, self._write, self._samples.append)

    def poll(self, t: float) -> list[Sample]:
        while (self._steps + 1) * STEP_S <= t + 1e-9:
            self._steps += 1
            self._step(min(self._steps * STEP_S, t))
        arrived = sorted(self._samples, key=lambda sample: sample.t)
        self._samples.clear()
        return arrived

    def send(self, t: float, command: Command) -> Command:
        self.rig.order(Order(t, *command), t)
        self.rig.tick(t)
        return self.rig.limits().apply(command)

    def _step(self, t: float) -> None:
        self.bench.advance_to(t)
        for port, cable in self.bench.cables.items():
            if not cable.plugged:
                self.rig.lost(port, t, "the connection was lost")
            elif self.rig.ports[port].problem:
                self.rig.opened(port, t)
            if data := cable.to_host(t):
                self.rig.received(port, data, t)
        self.rig.tick(t)

    def _write(self, port: str, data: bytes) -> None:
        self.bench.cables[port].from_host(data, self._steps * STEP_S)
