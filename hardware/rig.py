"""Every device of the robot together, without I/O or a clock: what the I/O process runs."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from upwind.controller.perception.frames import apparent_wind
from upwind.controller.perception.motion import Track
from upwind.controller.samples import STOP, Event, Pose, Sample, Wind
from upwind.hardware.catalog import BASES, DRIVERS
from upwind.hardware.driver import BASE, BaseDriver, Driver, PortSettings
from upwind.hardware.messages import STANDSTILL, DeviceStats, Finding, Limits, Order, Plan
from upwind.hardware.pose.geodesy import east_north
from upwind.hardware.pose.localiser import Localiser, Motion
from upwind.hardware.pose.odometry import ReckonedOdometry, Travel, WheelOdometry
from upwind.hardware.readings import Encoders, Fix, GeoFix, Heartbeat, Reading, Reckoning, WorldWind
from upwind.hardware.throttle import Throttle
from upwind.hardware.watchdog import Watchdog

BASE_LINK = "base link"  # the source of a silent base's fault; its driver's own faults come from `base`
CRAWL_SPEED = 0.15  # m/s; while the heading is unknown the fence cannot tell which way is out
WATCHFUL_RATE_HZ = 5.0  # a slower loop would notice a silent gas or wind sensor too late
RECKONING_PERIOD_S = 0.05  # of poses from a base without odometry
FIRST_ANSWER_S = 10.0

UNTRIED = "not opened yet"


@dataclass
class Port:
    baud: int
    poll_due: dict[Driver, float] = field(default_factory=dict)  # holds every driver of the port
    problem: str = UNTRIED
    bytes_received: int = 0


class Rig:
    """Calls `write(port, data)` and `emit(sample)`, neither of which may block."""

    def __init__(
        self, plan: Plan, write: Callable[[str, bytes], None], emit: Callable[[Sample], None]
    ) -> None:
        self._plan = plan
        self._write = write
        self._emit = emit
        self.ports: dict[str, Port] = {}
        self._drivers: dict[str, Driver] = {}
        self._readings: Counter[str] = Counter()
        self._faults: set[str] = set()

        self.base: BaseDriver | None = None
        self._odometry: WheelOdometry | None = None
        self._reckoned_odometry = ReckonedOdometry(plan.robot)
        if plan.base:
            self.base = BASES.load(plan.base.name)(BASE, BASES.settings(plan.base))
            self._connect(self.base)
            self._odometry = WheelOdometry(self.base.wheels, plan.robot) if self.base.wheels else None
        mounts, all_fused = {}, True
        for name, sensor in plan.sensors.items():
            registry = DRIVERS[sensor.measures]
            kind = registry.load(sensor.driver.name)
            self._add_sensor(name, kind, registry.settings(sensor.driver))
            if sensor.measures == "pose":
                mounts[name], all_fused = sensor.mount, all_fused and kind.is_fused

        self.has_fixes = bool(mounts)
        self.has_odometry = bool(self.base and (self.base.wheels or self.base.reckons))
        # In a dry run the commands say nothing: the robot may be pushed, or driven by hand.
        commanded = self.base and not plan.dry_run and not all_fused
        self._motion: Motion = "wheels" if self.has_odometry else "commands" if commanded else "none"
        self._track = Track()
        self._localiser = Localiser(plan.robot.start, mounts, self._motion)
        self._reckoned_at: float | None = None
        self._crawling = False
        watched = [BASE_LINK, *(plan.sensors if plan.rate_hz < WATCHFUL_RATE_HZ else ())]
        self._watchdogs = {name: Watchdog() for name in watched} | self._localiser.watchdogs
        self._throttle = Throttle(plan.rate_hz, self.base.command_period_s if self.base else 0.0)

    def _add_sensor(self, name: str, kind: type[Driver], settings: PortSettings) -> None:
        for driver in self._drivers.values():
            if driver.settings.port == settings.port and driver.adopt(name, settings):
                self._drivers[name] = driver
                return
        self._connect(kind(name, settings))
        self._drivers[name].falls_with_gas = self._plan.sensors[name].falls_with_gas

    def _connect(self, driver: Driver) -> None:
        driver.dry_run = self._plan.dry_run
        self._drivers[driver.name] = driver
        self.ports.setdefault(driver.settings.port, Port(driver.settings.baud)).poll_due[driver] = -math.inf

    def limits(self) -> Limits:
        if self._plan.dry_run or self.base is None or self._faults:
            return STANDSTILL
        robot = self._plan.robot
        speed = robot.max_speed if self._localiser.knows_heading else min(robot.max_speed, CRAWL_SPEED)
        return Limits(speed, robot.max_turn_rate)

    def stats(self) -> list[DeviceStats]:
        stats = []
        for name, driver in self._drivers.items():
            url = driver.settings.port
            port = self.ports[url]
            counts = port.bytes_received, driver.good, driver.rejected, self._readings[name]
            stats.append(DeviceStats(name, url, port.problem, *counts, driver.problem))
        return stats

    def opened(self, url: str, t: float) -> None:
        self.ports[url].problem = ""
        for driver in self.ports[url].poll_due:
            self._send(driver, driver.opening(t))
            if driver is self.base:
                self.stop()
                if self.base.must_answer:
                    self._watchdogs[BASE_LINK].expect_by(t + FIRST_ANSWER_S)
        if url in self._faults:
            self._report(Event(t, "fault_cleared", url))

    def lost(self, url: str, t: float, reason: str) -> None:
        self.ports[url].problem = reason
        if url not in self._faults:
            self._report(Event(t, "fault", url, reason))

    def received(self, url: str, data: bytes, t: float) -> None:
        self.ports[url].bytes_received += len(data)
        for driver in self.ports[url].poll_due:
            good = driver.good
            readings = driver.feed(data, t)
            if driver is self.base and driver.good > good:
                self._watchdogs[BASE_LINK].feed(t)
            for reading in readings:
                self._take(reading)

    def order(self, order: Order, t: float) -> None:
        if self.limits() != STANDSTILL:  # or it would take effect when the fault clears
            self._throttle.order(order, t)

    def announce(self, finding: Finding) -> None:
        for port in self.ports.values():
            driver = next(iter(port.poll_due))
            self._send(driver, driver.announce(finding))

    def tick(self, t: float) -> None:
        """Do what has come due. Call it every few milliseconds."""
        self._watch(t)
        if self._motion == "commands" and self.has_fixes:
            self._reckon(t)
        if self.base and (command := self._throttle.due(t, self.limits())) is not None:
            self._send(self.base, self.base.drive(command))
        for port in self.ports.values():
            for driver, due in port.poll_due.items():
                if t >= due and not port.problem:
                    on_time = t - due < driver.poll_period_s
                    port.poll_due[driver] = (due if on_time else t) + driver.poll_period_s
                    self._send(driver, driver.polling(t))

    def stop(self) -> None:
        self._throttle.cancel()
        if self.base:
            self._send(self.base, self.base.drive(STOP))

    def close(self) -> None:
        for port in self.ports.values():
            for driver in port.poll_due:
                self._send(driver, driver.closing())

    def _send(self, driver: Driver, data: bytes) -> None:
        if data and not self.ports[driver.settings.port].problem:
            self._write(driver.settings.port, data)

    def _take(self, reading: Reading) -> None:
        if isinstance(reading, Event):
            self._report(reading)
            return
        if isinstance(reading, GeoFix):
            if self._plan.origin is None:
                self._drivers[reading.sensor].reject("it gives latitude and longitude, so set arena.origin")
                return
            x, y = east_north(reading.latitude_deg, reading.longitude_deg, self._plan.origin)
            reading = Fix(reading.t, reading.sensor, x, y, reading.yaw, reading.sigma)
        self._readings[getattr(reading, "sensor", BASE)] += 1
        if isinstance(reading, Fix):
            for pose in self._localiser.fix(reading):
                self._emit_pose(pose)
        elif isinstance(reading, Encoders):
            if self._odometry and (travel := self._odometry.update(reading)):
                self._move(reading.t, travel)
        elif isinstance(reading, Reckoning):
            self._move(reading.t, self._reckoned_odometry.update(reading))
        elif not isinstance(reading, Heartbeat):
            if watchdog := self._watchdogs.get(reading.sensor):
                watchdog.feed(reading.t)
            if not isinstance(reading, WorldWind):
                self._emit(reading)
            elif self._track.latest or not (self.has_odometry or self.has_fixes):
                self._emit(self._as_felt(reading))

    def _as_felt(self, wind: WorldWind) -> Wind:
        """The controller takes only what an anemometer on the robot would read."""
        t, sensor, u, v = wind
        yaw, velocity = (self._plan.robot.start or (0.0, 0.0, 0.0))[2], (0.0, 0.0, 0.0)
        if self._track.latest:
            yaw, velocity = self._track.at(t)[2], self._track.velocity(t)
        return Wind(t, sensor, *apparent_wind(u, v, yaw, velocity, self._plan.sensors[sensor].mount))

    def _emit_pose(self, pose: Pose) -> None:
        self._track.add(pose)
        self._emit(pose)

    def _move(self, t: float, travel: Travel) -> None:
        if travel.unseen is not None:
            self._report(Event(t, "note", BASE, "it rebooted: its wheel counts have started anew"))
        for pose in self._localiser.move(t, travel):
            self._emit_pose(pose)
            if self._crawling == self._localiser.knows_heading:
                self._crawling = not self._crawling
                detail = (
                    "heading unknown: crawling until motion shows it" if self._crawling else "heading found"
                )
                self._report(Event(t, "note", pose.sensor, detail))

    def _reckon(self, t: float) -> None:
        if self._reckoned_at is None:
            self._reckoned_at = t
        elif (elapsed := t - self._reckoned_at) >= RECKONING_PERIOD_S:
            self._reckoned_at = t
            self._move(t, Travel(self._throttle.sent.v * elapsed, self._throttle.sent.w * elapsed))

    def _watch(self, t: float) -> None:
        for name, watchdog in self._watchdogs.items():
            if t > watchdog.deadline and name not in self._faults:
                detail = "it has stopped giving good frames" if watchdog.was_fed else "it does not answer"
                self._report(Event(t, "fault", name, detail))
            elif t <= watchdog.deadline and name in self._faults:
                self._report(Event(t, "fault_cleared", name))

    def _report(self, event: Event) -> None:
        if event.name == "fault":
            self._faults.add(event.source)
        elif event.name == "fault_cleared":
            self._faults.discard(event.source)
        if event.name in ("fault", "bump"):
            self._throttle.cancel()  # a slow loop would push on until its next tick
        self._emit(event)
