"""The config's `hil` section: what goes wrong during a rehearsal."""

from typing import Annotated, Literal

from pydantic import Field

from upwind.controller.schema import NonNegative, Positive, Settings


class Fault(Settings):
    kind: Literal["corruption", "silence", "unplug", "reboot", "latency", "bump", "disarm", "mode"]
    device: str = "base"  # or a sensor's name
    at_s: NonNegative = 0.0
    counted_from: Literal["start", "first_move"] = "start"
    for_s: Positive = 2.0
    share: Annotated[Positive, Field(le=1)] = 0.01  # of bytes that corruption changes
    delay_s: Annotated[Positive, Field(le=60)] = 0.1  # of latency, each way


class HilSettings(Settings):
    faults: Annotated[list[Fault], Field(max_length=1000)] = []
