"""MiniRAE Lite photoionisation detector, in ppm."""

from upwind.controller.samples import Gas
from upwind.hardware.driver import Baud, Framing, PollRate, PortSettings
from upwind.hardware.framing import LineDriver, number
from upwind.hardware.readings import Reading


class MiniRae(LineDriver):
    class Settings(PortSettings):
        baud: Baud = 9600
        poll_hz: PollRate = 10.0
        """How often it is asked."""

        def framing(self) -> Framing:
            return "bare"

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self.poll_period_s = 1 / settings.poll_hz

    def polling(self, t: float) -> bytes:
        return b"R"

    def decode(self, line: str, t: float) -> list[Reading]:
        return [Gas(t, self.name, number(line, "the reply") / 1000)]
