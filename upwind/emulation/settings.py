"""The config's `hil` section: what goes wrong during a rehearsal."""

from typing import Annotated, Literal

from pydantic import Field

from upwind.controller.schema import NonNegative, Positive, Settings


class Fault(Settings):
    kind: Literal["corruption", "silence", "unplug", "reboot", "latency", "bump", "disarm", "mode"]
    """[What goes wrong](hil.md#faults)."""
    device: str = "base"
    """`base`, or a sensor's name."""
    at_s: NonNegative = 0.0
    """When it begins."""
    counted_from: Literal["start", "first_move"] = "start"
    """The first move is the first velocity that is not zero."""
    for_s: Positive = 2.0
    """How long it lasts."""
    share: Annotated[Positive, Field(le=1)] = 0.01
    """Of the bytes that `corruption` changes."""
    delay_s: Annotated[Positive, Field(le=60)] = 0.1
    """That `latency` adds each way."""


class HilSettings(Settings):
    faults: Annotated[list[Fault], Field(max_length=1000)] = []
    """A list. `drive` and `sim` ignore it."""
