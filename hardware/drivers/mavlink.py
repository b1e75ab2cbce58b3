"""ArduPilot Rover over MAVLink 2: guided velocity, and the autopilot's own pose.

It never arms the vehicle or changes its mode. MAVLink's axes are north, east and down; yaw is clockwise.
"""

import math
from importlib import import_module
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from upwind.controller.errors import InputError
from upwind.controller.perception.frames import wrap
from upwind.controller.samples import STOP, Command, Event
from upwind.controller.schema import Positive
from upwind.hardware.driver import BASE, BaseDriver, Baud, Framing, PortSettings, Rejected
from upwind.hardware.drivers.nmea import SIGMA_BY_QUALITY
from upwind.hardware.framing import PacketDriver
from upwind.hardware.readings import Fix, GeoFix, Heartbeat, Reading

FRAME_OVERHEAD = 12  # bytes of header and checksum
VELOCITY_AND_YAW_RATE = 1511  # a mask of the fields to ignore
POSE_HZ, STATE_HZ, GPS_HZ = 10, 5, 1
POSITIONS = {"global": "GLOBAL_POSITION_INT", "local": "LOCAL_POSITION_NED"}
STALE_S = 1.5
UNKNOWN_HEADING = 65535
GGA_QUALITY = {4: "2", 5: "5", 6: "4"}  # by GPS_FIX_TYPE: differential, RTK float and RTK fixed


def dialect() -> Any:
    try:
        return import_module("pymavlink.dialects.v20.ardupilotmega")
    except ImportError:
        raise InputError("the driver 'mavlink' needs pymavlink: pip install 'upwind[mavlink]'") from None


class _LinkSettings(PortSettings):
    link_keys: ClassVar = ("port", "baud", "system")

    baud: Baud = 57600
    system: Annotated[int, Field(ge=1, le=255, strict=True)] = 1
    """The vehicle's MAVLink system id."""

    def framing(self) -> Framing:
        return "binary"


class PoseSettings(_LinkSettings):
    frame: Literal["global", "local"] = "global"
    """Latitude and longitude, placed by `arena.origin`; or metres east and north of the autopilot's origin,
    which is wherever it got its first fix unless you set it."""
    sigma: Positive | None = None
    """In metres. By default as for GPS, or the receiver's own accuracy if that is worse. Give it for a
    position that is not from satellites."""

    def needs_origin(self) -> bool:
        return self.frame == "global"


class _Autopilot(PacketDriver):
    start_byte = 0xFD

    def __init__(self, name: str, settings: _LinkSettings) -> None:
        super().__init__(name, settings)
        self._mav = mav = dialect()
        self._link = mav.MAVLink(None, settings.system, mav.MAV_COMP_ID_ONBOARD_COMPUTER)
        self._pose: tuple[str, PoseSettings] | None = None
        self._message: Any = None  # the frame that `is_intact` has just passed
        self._latest: dict[str, tuple[float, Any]] = {}
        self._counts: dict[str, int] = {}  # since the last poll
        self.adopt(name, settings)

    def adopt(self, sensor: str, settings: PortSettings) -> bool:
        if self._pose or not isinstance(settings, PoseSettings) or settings.system != self.settings.system:
            return False
        self._pose = sensor, settings
        return True

    def polling(self, t: float) -> bytes:
        """Ask for each message that is too slow. A reboot, or a ground station, undoes a request."""
        mav, rates = self._mav, {"HEARTBEAT": STATE_HZ}
        if self._pose:
            frame = self._pose[1].frame
            places = [*["ATTITUDE"] * (frame == "local"), POSITIONS[frame]]
            rates |= dict.fromkeys(places, POSE_HZ) | {"EKF_STATUS_REPORT": STATE_HZ, "GPS_RAW_INT": GPS_HZ}
        messages = [
            self._link.heartbeat_encode(
                mav.MAV_TYPE_ONBOARD_CONTROLLER, mav.MAV_AUTOPILOT_INVALID, 0, 0, mav.MAV_STATE_ACTIVE
            )
        ]
        for kind, hz in rates.items():
            if self._counts.get(kind, 0) < 0.7 * hz * self.poll_period_s:
                wish = getattr(mav, f"MAVLINK_MSG_ID_{kind}"), 1e6 / hz, 0, 0, 0, 0, 0
                messages.append(
                    self._link.command_long_encode(*self._target, mav.MAV_CMD_SET_MESSAGE_INTERVAL, 0, *wish)
                )
        self._counts.clear()
        return b"".join(map(self._pack, messages))

    def frame_length(self, second_byte: int) -> int:
        return second_byte + FRAME_OVERHEAD

    def is_intact(self, frame: bytes) -> bool:
        try:
            self._message = self._link.decode(bytearray(frame))
        except self._mav.MAVError:
            return False
        return bool(self._message.get_msgId() >= 0)  # an unknown message's checksum cannot be checked

    def decode(self, frame: bytes, t: float) -> list[Reading] | None:
        message, kind = self._message, self._message.get_type()
        if (sender := (message.get_srcSystem(), message.get_srcComponent())) != self._target:
            if kind == "HEARTBEAT" and message.autopilot != self._mav.MAV_AUTOPILOT_INVALID:
                self.problem = f"the autopilot heard is system {sender[0]}, not {self.settings.system}"
            return None
        self._latest[kind] = t, message
        self._counts[kind] = self._counts.get(kind, 0) + 1
        if kind == "HEARTBEAT":
            return self._on_heartbeat(message, t)
        if self._pose and kind == POSITIONS[self._pose[1].frame]:
            return self._place(message, t, *self._pose)
        return []

    @property
    def _target(self) -> tuple[int, int]:
        return self.settings.system, self._mav.MAV_COMP_ID_AUTOPILOT1

    def _pack(self, message: Any) -> bytes:
        frame = bytes(message.pack(self._link))
        self._link.seq = (self._link.seq + 1) % 256
        return frame

    def _recent(self, kind: str, t: float, within_s: float = STALE_S) -> Any:
        heard_at, message = self._latest.get(kind, (-math.inf, None))
        return message if t - heard_at <= within_s else None

    def _on_heartbeat(self, heartbeat: Any, t: float) -> list[Reading]:
        return []

    def _place(self, message: Any, t: float, sensor: str, settings: PoseSettings) -> list[Reading]:
        mav, is_global = self._mav, settings.frame == "global"
        filter_status = self._recent("EKF_STATUS_REPORT", t)
        attitude = self._recent("ATTITUDE", t, 2 / POSE_HZ)
        if not (filter_status and (is_global or attitude)):
            self.problem = "the autopilot does not send its attitude and the state of its filter"
            return []
        # Without a source of position it goes on sending the last one. Rover makes this test itself.
        placed = mav.EKF_POS_HORIZ_ABS if is_global else mav.EKF_POS_HORIZ_ABS | mav.EKF_POS_HORIZ_REL
        if not filter_status.flags & placed or filter_status.flags & mav.EKF_CONST_POS_MODE:
            raise Rejected("the autopilot has no position estimate")
        sigma = settings.sigma or self._satellite_sigma(t)
        if is_global:
            yaw = None if message.hdg == UNKNOWN_HEADING else _yaw(math.radians(message.hdg / 100))
            fix = GeoFix(t, sensor, message.lat / 1e7, message.lon / 1e7, sigma, yaw)
            if not fix.is_on_earth:
                raise Rejected("the position is out of range")
            return [fix]
        if not math.isfinite(message.x + message.y + attitude.yaw):
            raise Rejected("the position is not finite")
        return [Fix(t, sensor, message.y, message.x, _yaw(attitude.yaw), sigma)]

    def _satellite_sigma(self, t: float) -> float:
        if gps := self._recent("GPS_RAW_INT", t, 3 / GPS_HZ):
            typical = SIGMA_BY_QUALITY[GGA_QUALITY.get(gps.fix_type, "1")]
            return max(typical, float(gps.h_acc) / 1000) if gps.fix_type >= 3 else typical
        return SIGMA_BY_QUALITY["1"]


def _yaw(heading: float) -> float:
    """Counter-clockwise from east, of a heading clockwise from north."""
    return wrap(math.pi / 2 - heading)


class MavlinkPose(_Autopilot):
    measures = "pose"
    is_fused = True
    Settings = PoseSettings


class MavlinkBase(_Autopilot, BaseDriver):
    Settings = _LinkSettings
    must_answer = True
    command_period_s = 0.05  # 65 bytes each

    def __init__(self, name: str, settings: _LinkSettings) -> None:
        super().__init__(name, settings)
        self._is_rover: bool | None = None
        self._obstacle: str | None = None  # why it will not obey; None until it has been heard

    def opening(self, t: float) -> bytes:
        self._obstacle = None
        return super().opening(t)

    def drive(self, command: Command) -> bytes:
        if self.dry_run or self._is_rover is False:  # zeros would fight whoever is driving, or flying
            return b""
        v, w = command if self._obstacle == "" else STOP
        return self._pack(
            self._link.set_position_target_local_ned_encode(
                *(0, *self._target, self._mav.MAV_FRAME_BODY_OFFSET_NED, VELOCITY_AND_YAW_RATE),
                *(0, 0, 0, v, 0, 0, 0, 0, 0),  # position, velocity and acceleration
                *(0, 0.0 - w),
            )
        )

    def _on_heartbeat(self, heartbeat: Any, t: float) -> list[Reading]:
        mav = self._mav
        self._is_rover = heartbeat.autopilot == mav.MAV_AUTOPILOT_ARDUPILOTMEGA and heartbeat.type in (
            mav.MAV_TYPE_GROUND_ROVER,
            mav.MAV_TYPE_SURFACE_BOAT,
        )
        before, self._obstacle = self._obstacle, self._why_it_cannot_drive(heartbeat)
        if self.dry_run and self._is_rover:  # it may well be driven by hand
            state = self._obstacle or "it is armed and in GUIDED mode"
            return [*[Event(t, "note", BASE, state)] * (self._obstacle != before), Heartbeat(t)]
        return [*self.set_fault(t, self._obstacle), Heartbeat(t)]

    def _why_it_cannot_drive(self, heartbeat: Any) -> str:
        mav, reasons = self._mav, []
        if not self._is_rover:
            return "it is not an ArduPilot Rover"
        if not heartbeat.base_mode & mav.MAV_MODE_FLAG_SAFETY_ARMED:
            reasons.append("disarmed")
        if (number := heartbeat.custom_mode) != mav.ROVER_MODE_GUIDED:
            mode = mav.enums["ROVER_MODE"].get(number)
            reasons.append(f"in {mode.name.removeprefix('ROVER_MODE_') if mode else number} mode, not GUIDED")
        return f"it is {' and '.join(reasons)}" if reasons else ""
