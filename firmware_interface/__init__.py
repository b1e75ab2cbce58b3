"""The wire protocol between the host and a microcontroller; see docs/firmware.md.

Nothing here does I/O. A driver builds on `HostLink` and an emulator on `DeviceLink`.
"""

from pathlib import Path

from upwind.firmware_interface.clock import ClockMapper
from upwind.firmware_interface.device import DeviceLink
from upwind.firmware_interface.framing import (
    BAUD,
    MAX_FRAME_BYTES,
    PROTOCOL_VERSION,
    Decoder,
    Encoder,
    Frame,
    encode,
)
from upwind.firmware_interface.host import DEFAULT_LIFETIME_S, HostLink, Reading, Rebooted
from upwind.firmware_interface.messages import (
    MAX_CHANNELS,
    MAX_WHEEL_SPEED,
    Drive,
    Hello,
    HelloRequest,
    Message,
    Stop,
    Telemetry,
)

SKETCH_DIR = Path(__file__).resolve().parent / "upwind_robot"  # the reference firmware

__all__ = [
    "BAUD",
    "DEFAULT_LIFETIME_S",
    "MAX_CHANNELS",
    "MAX_FRAME_BYTES",
    "MAX_WHEEL_SPEED",
    "PROTOCOL_VERSION",
    "SKETCH_DIR",
    "ClockMapper",
    "Decoder",
    "DeviceLink",
    "Drive",
    "Encoder",
    "Frame",
    "Hello",
    "HelloRequest",
    "HostLink",
    "Message",
    "Reading",
    "Rebooted",
    "Stop",
    "Telemetry",
    "encode",
]
