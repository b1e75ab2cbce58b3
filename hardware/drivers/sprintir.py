"""GSS SprintIR and CozIR carbon dioxide sensors, in ppm."""

import re
from typing import Literal

from upwind.controller.samples import Gas
from upwind.hardware.driver import Baud, PortSettings, Rejected
from upwind.hardware.framing import LineDriver
from upwind.hardware.readings import Reading

ASK_MULTIPLIER = b".\r\n"
STREAM = b"K 1\r\n"
SILENT_S = 1.5  # longer than its start-up; polled mode survives a power cycle
_FIELD = r"([A-Za-z.]) ([0-9]{5})"


def parse_fields(line: str) -> dict[str, int]:
    if not re.fullmatch(rf"{_FIELD}( {_FIELD})*", line):
        raise Rejected(f"not a SprintIR line: {line[:40]!r}")
    return {letter: int(digits) for letter, digits in re.findall(_FIELD, line)}


class SprintIR(LineDriver):
    poll_period_s = 0.25

    class Settings(PortSettings):
        baud: Baud = 9600
        multiplier: Literal[1, 10, 100] | None = None
        """Of its readings; by default the sensor is asked."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._multiplier: int | None = settings.multiplier
        self._field = "Z"
        self._streamed_at = 0.0

    def opening(self, t: float) -> bytes:
        self._streamed_at = t
        return super().opening(t)

    def polling(self, t: float) -> bytes:
        if self._multiplier is None:
            return ASK_MULTIPLIER
        return STREAM if t - self._streamed_at > SILENT_S else b""

    def decode(self, line: str, t: float) -> list[Reading] | None:
        fields = parse_fields(line)
        if fields.get(".") in (1, 10, 100):
            self._multiplier = self.settings.multiplier or fields["."]
            return []
        if "z" in fields:
            self._field = "z"  # the filtered Z lags by seconds, so the two are never mixed
        if self._field not in fields:
            return None
        self._streamed_at = t
        if self._multiplier is None:
            raise Rejected("the sensor has not given its multiplier; connect its Rx pin or set 'multiplier'")
        return [Gas(t, self.name, float(fields[self._field] * self._multiplier))]
