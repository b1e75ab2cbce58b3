"""ArduPilot Rover, as far as a companion computer sees it."""

import math
from importlib import import_module
from typing import Any

from upwind.controller.errors import InputError
from upwind.emulation.chassis import Heard
from upwind.emulation.device import Device, Metronome
from upwind.emulation.gps import PLAIN_SIGMA, Sky, geodetic

WHEEL_BASE = 0.4  # m
GUIDED_TIMEOUT_S = 3.0
HOLD, GUIDED = 4, 15
IGNORE_VELOCITY, IGNORE_YAW_RATE = 0b11000, 1 << 11
IGNORE_POSITION_ACCELERATION_AND_YAW = 0b10111000111
HEALTHY_FILTER, LOST_FILTER = 0b11111, 0b10000001
FIX_TYPES = ((0.1, 6), (0.7, 5), (1.5, 4), (math.inf, 3))  # up to this sigma: RTK fixed, float, DGPS, plain


class Rover(Device):
    """It begins armed and in GUIDED, as its operator would have left it, and reboots disarmed and in HOLD.

    It sends only a heartbeat until it is asked for more, and drives on for 3 s after its last command.
    """

    has_modes = True
    _boots = 0

    def boot(self, t: float) -> bytes:
        try:
            self._mav = import_module("pymavlink.dialects.v20.ardupilotmega")
        except ImportError:
            raise InputError(
                "the emulated autopilot needs pymavlink: pip install 'upwind[mavlink]'"
            ) from None
        settings = self.chassis.settings if self.chassis else self.probe.driver
        self._link = self._mav.MAVLink(None, settings.system, 1)
        self._link.robust_parsing = True
        self._booted_t = t
        self._boots += 1
        self._streams = {self._mav.MAVLINK_MSG_ID_HEARTBEAT: Metronome(1.0, t)}
        self._stop_t = math.inf
        self._sigma = (self.probes and self.probe.driver.sigma) or PLAIN_SIGMA
        self._sky = Sky(self._sigma, self.rng)
        self._place: tuple[float, float, float] | None = None  # east, north and heading
        if self.chassis:
            self.chassis.wheel_base = WHEEL_BASE
        return b""

    def step(self, heard: bytes, t: float) -> bytes:
        said = [self._obey(message, t) for message in (heard and self._link.parse_buffer(heard)) or ()]
        if self.chassis and (t >= self._stop_t or not self._armed or self._mode != GUIDED):
            self.chassis.run(0.0, 0.0)
        for pose in self.probe.fresh if self.probes else ():
            self._place = (
                *self._sky.place(pose, self.probe),
                (math.pi / 2 - pose.yaw - self.probe.sensor.mount[2]) % math.tau,
            )
        said += [self._report(kind, t) for kind, stream in self._streams.items() if stream.beats(t)]
        return b"".join(message.pack(self._link) for message in said if message)

    @property
    def _armed(self) -> bool:
        return self._boots == 1 and "disarm" not in self.faults

    @property
    def _mode(self) -> int:
        return GUIDED if self._boots == 1 and "mode" not in self.faults else HOLD

    def _obey(self, message: Any, t: float) -> Any:
        mav = self._mav
        if getattr(message, "target_system", None) not in (0, self._link.srcSystem):
            return None
        if message.get_type() == "COMMAND_LONG":
            known = message.command == mav.MAV_CMD_SET_MESSAGE_INTERVAL and message.param2 > 0
            if known:
                self._streams[int(message.param1)] = Metronome(message.param2 / 1e6, t)
            result = mav.MAV_RESULT_ACCEPTED if known else mav.MAV_RESULT_UNSUPPORTED
            return self._link.command_ack_encode(message.command, result)
        if message.get_type() == "SET_POSITION_TARGET_LOCAL_NED" and self.chassis:
            mask, needed = message.type_mask, IGNORE_POSITION_ACCELERATION_AND_YAW
            if mask & needed == needed and not mask & (IGNORE_VELOCITY | IGNORE_YAW_RATE):
                speed = math.copysign(math.hypot(message.vx, message.vy), message.vx)
                rims = speed + message.yaw_rate * WHEEL_BASE / 2, speed - message.yaw_rate * WHEEL_BASE / 2
                self.chassis.note(Heard(t, *rims))
                self.chassis.run(*rims)
                self._stop_t = t + GUIDED_TIMEOUT_S
        return None

    def _report(self, kind: int, t: float) -> Any:
        mav, link, ms = self._mav, self._link, int(1000 * (t - self._booted_t))
        if kind == mav.MAVLINK_MSG_ID_HEARTBEAT:
            flags = mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mav.MAV_MODE_FLAG_SAFETY_ARMED * self._armed
            vehicle = mav.MAV_TYPE_GROUND_ROVER, mav.MAV_AUTOPILOT_ARDUPILOTMEGA
            return link.heartbeat_encode(*vehicle, flags, self._mode, mav.MAV_STATE_ACTIVE)
        if self._place is None:
            return None
        east, north, heading = self._place  # which stands still during an outage
        latitude, longitude = (round(1e7 * angle) for angle in geodetic(east, north, self.origin))
        match kind:
            case mav.MAVLINK_MSG_ID_EKF_STATUS_REPORT:
                return link.ekf_status_report_encode(
                    HEALTHY_FILTER if self.probe.latest else LOST_FILTER, 0, 0, 0, 0, 0
                )
            case mav.MAVLINK_MSG_ID_GPS_RAW_INT:
                fix = next(fix for most, fix in FIX_TYPES if self._sigma <= most)
                return link.gps_raw_int_encode(1000 * ms, fix, latitude, longitude, 0, 90, 150, 0, 0, 12)
            case mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT:
                centidegrees = round(100 * math.degrees(heading)) % 36000
                return link.global_position_int_encode(ms, latitude, longitude, 0, 0, 0, 0, 0, centidegrees)
            case mav.MAVLINK_MSG_ID_LOCAL_POSITION_NED:
                return link.local_position_ned_encode(ms, north, east, 0, 0, 0, 0)
            case mav.MAVLINK_MSG_ID_ATTITUDE:
                return link.attitude_encode(ms, 0, 0, math.remainder(heading, math.tau), 0, 0, 0)
        return None
