"""The I/O process's rules, in stepped time."""

import math
import os
from itertools import pairwise

import pytest

from upwind.controller.samples import Event, Gas, Pose, Wind
from upwind.controller.settings import RobotSettings
from upwind.firmware_interface import DeviceLink
from upwind.hardware.messages import Order, Plan, decode
from upwind.hardware.outbox import Outbox
from upwind.hardware.rig import Rig

GEOMETRY = {"port": "wheels", "wheel_base": 0.3, "ticks_per_meter": 3000}  # a tick a loop is 1 cm/s
BRIDGE = {"name": "arduino_bridge", **GEOMETRY}
STOPPED = (0, 0)


def sensor(measures, name, port, **options):
    return {"measures": measures, "mount": (0, 0, 0), "driver": {"name": name, "port": port, **options}}


class Bench:
    def __init__(self, base=BRIDGE, start=(1, 2, 0), rate_hz=10, dry_run=False, origin=None, **sensors):
        self.ms, self.written, self.samples = 0, [], []
        robot = RobotSettings(start=start)
        plan = Plan(sensors=sensors, base=base, robot=robot, rate_hz=rate_hz, dry_run=dry_run, origin=origin)
        self.rig = Rig(plan, lambda port, data: self.written.append((self.t, data)), self.samples.append)
        for port in self.rig.ports:
            self.rig.opened(port, 0.0)

    @property
    def t(self):
        return self.ms / 1000

    def run(self, seconds, command=None, every_ms=100, **feeds):
        """`feeds` gives, for a port, a period in milliseconds and the bytes that arrive that often."""
        for _ in range(round(seconds * 1000)):
            self.ms += 1
            for port, (period_ms, data) in feeds.items():
                if self.ms % period_ms == 0:
                    self.rig.received(port, data() if callable(data) else data, self.t)
            if command and self.ms % every_ms == 0:
                self.rig.order(Order(self.t, *command), self.t)
            self.rig.tick(self.t)

    def speeds(self, since=0.0):
        sent = [(t, data.split()) for t, data in self.written if t >= since and data.startswith(b"m ")]
        return [(t, (int(left), int(right))) for t, (_, left, right) in sent]

    def stopped_at(self):
        """When the stop that still holds was first sent."""
        assert self.speeds()[-1][1] == STOPPED
        return [t for (_, old), (t, new) in pairwise(self.speeds()) if old != new][-1]

    def of(self, kind):
        return [sample for sample in self.samples if isinstance(sample, kind)]

    def faults(self):
        return [(event.name, event.source) for event in self.of(Event) if event.name != "note"]


COUNTS = (50, b"0 0\r\n")


@pytest.mark.parametrize("rate_hz", [1, 10, 1000])
def test_any_loop_rate_drives_smoothly_and_stops_soon_after_a_missed_tick(rate_hz):
    bench = Bench(rate_hz=rate_hz)
    bench.run(4, (0.2, 0), every_ms=1000 // rate_hz)
    times, speeds = zip(*bench.speeds(since=1.001), strict=True)
    assert set(speeds) == {(20, 20)}
    assert max(later - earlier for earlier, later in pairwise(times)) < 0.11
    bench.run(2)
    assert 0 < bench.stopped_at() - (4 + 1 / rate_hz) < 0.35


def test_a_fast_loop_does_not_flood_the_wire_but_its_stop_goes_at_once():
    bench = Bench(rate_hz=1000)
    for n in range(1000):
        bench.run(0.001, (0.1 + n / 5000, 0), every_ms=1)
    assert len(bench.speeds()) <= 32
    bench.run(0.001, (0, 0), every_ms=1)
    assert bench.stopped_at() == bench.t


def test_a_command_decided_before_a_hang_is_not_obeyed():
    bench = Bench()
    bench.run(3)
    bench.rig.order(Order(1.0, 0.2, 0), bench.t)
    bench.run(0.2)
    assert {speed for _, speed in bench.speeds()} == {STOPPED}


@pytest.mark.parametrize("command", [(math.nan, 0), (0.1, math.inf)])
def test_a_command_that_is_not_finite_is_a_stop(command):
    bench = Bench()
    bench.run(1, (0.2, 0))
    bench.run(1, command)
    assert bench.stopped_at() == 1.1


def test_the_robots_limits_hold_along_the_same_arc():
    bench = Bench()
    bench.run(0.2, (5.0, 10.0))
    assert bench.speeds()[-1][1] == (35, 65)


def test_a_dry_run_only_ever_stops():
    bench = Bench(dry_run=True)
    bench.run(1, (0.2, 1))
    assert {speed for _, speed in bench.speeds()} == {STOPPED}


def test_a_reconnection_begins_with_a_stop_and_survives_silence_and_a_banner():
    bench = Bench(rate_hz=1, nose=sensor("gas", "arduino_bridge", "wheels", pin=0))
    bench.run(1, (0.2, 0), wheels=(50, lambda: b"400\r\n%d %d\r\n" % (bench.ms * 0.6, bench.ms * 0.6)))
    before = bench.of(Pose)[-1]
    bench.rig.lost("wheels", bench.t, "gone")
    bench.run(0.1, (0.2, 0))
    bench.rig.opened("wheels", bench.t)
    bench.run(2)
    bench.rig.received("wheels", b"\xf8\x00ROSArduinoBridge 1 2\r\nready\r\n", bench.t)
    bench.run(0.5, wheels=(50, b"410\r\n0 0\r\n"))
    assert bench.speeds(since=1.001)[0] == (1.1, STOPPED)
    assert {speed for _, speed in bench.speeds(since=1.001)} == {STOPPED}
    for source in ("wheels", "base link", "nose"):
        assert [name for name, at in bench.faults() if at == source] == ["fault", "fault_cleared"]
    assert ["rebooted" in event.detail for event in bench.of(Event) if event.name == "note"] == [True]
    assert bench.of(Pose)[-1][1:4] == before[1:4] == pytest.approx((1.19, 2, 0))
    assert bench.of(Pose)[-1].sigma > before.sigma
    assert {gas.value for gas in bench.of(Gas)} == {400, 410}


def test_a_base_that_falls_silent_is_stopped():
    bench = Bench()
    bench.run(1, (0.2, 0), wheels=COUNTS)
    bench.run(1, (0.2, 0))
    assert bench.stopped_at() < 1.45
    assert bench.faults() == [("fault", "base link")]


@pytest.mark.parametrize(("period_ms", "limit_s"), [(10, 0.5), (200, 0.6), (1000, 3.0)])
def test_a_silent_absolute_source_holds_the_robot_until_it_returns(period_ms, limit_s):
    bench = Bench(tag=sensor("pose", "lines", "uwb"))
    fixes = (period_ms, b"1,2\n")
    bench.run(4, (0.2, 0), wheels=COUNTS, uwb=fixes)
    assert bench.faults() == []
    bench.run(4, (0.2, 0), wheels=COUNTS, uwb=(period_ms, b"nan,nan\n"))
    assert 4 < bench.stopped_at() < 4 + limit_s - 0.05
    bench.run(1.2, (0.2, 0), wheels=COUNTS, uwb=fixes)
    assert bench.faults() == [("fault", "tag"), ("fault_cleared", "tag")]
    assert bench.speeds()[-1][1] == (20, 20)
    assert {pose.sensor for pose in bench.of(Pose)} == {"tag"}


def test_there_is_no_pose_before_the_absolute_source_gives_one():
    bench = Bench(tag=sensor("pose", "lines", "uwb"))
    bench.run(1, wheels=COUNTS)
    assert bench.of(Pose) == []


def test_a_base_without_odometry_crawls_until_its_heading_shows():
    base, board = {"name": "upwind", "encoders": False, **GEOMETRY}, DeviceLink([])
    bench = Bench(base, start=None, tag=sensor("pose", "lines", "uwb"))
    y, speeds = 0.0, []
    for _ in range(60):
        feeds = {"wheels": (50, lambda: board.telemetry(bench.ms, [], 0, 0)), "uwb": (50, b"3,%f\n" % y)}
        bench.run(0.05, (0.5, 0) if bench.of(Pose) else None, **feeds)
        while bench.written:
            board.feed(bench.written.pop(0)[1], bench.ms)
        speeds.append(board.wheel_speeds(bench.ms)[0] / 3000)
        y -= speeds[-1] * 0.05  # it faces south
    assert list(dict.fromkeys(speeds)) == [0, 0.15, 0.5]
    assert bench.of(Pose)[-1][1:4] == pytest.approx((3, y, -math.pi / 2), abs=0.06)


def test_a_bump_stops_the_base_before_a_slow_loop_can():
    bench = Bench({"name": "create2", "port": "wheels"}, rate_hz=1)
    bench.run(0.2, (0.2, 0))
    bench.run(0.001, wheels=(1, bytes([19, 4, 7, 1, 35, 2, 188])))
    assert [data for _, data in bench.written[-2:]] == [
        bytes([145, 0, 200, 0, 200]),
        bytes([145, 0, 0, 0, 0]),
    ]


def test_gas_wind_and_gps_share_one_port():
    bench = Bench(
        base=None,
        origin=(53.18, 5 + 25.7025 / 60),
        nose=sensor("gas", "lines", "hub"),
        vane=sensor("wind", "nmea", "hub"),
        gps=sensor("pose", "nmea", "hub"),
    )
    bench.run(0.1, hub=(100, b"\n412\n$GPGLL,5310.8115,N,00525.7025,E,195719,A,A*4D\r\n"))
    bench.run(
        0.1, hub=(100, b"$WIMWV,270.0,R,3.6,K,A*26\r\n$GPGLL,5310.8115,N,00525.7025,E,195720,A,A*47\r\n")
    )
    assert [type(sample) for sample in bench.samples] == [Gas, Wind, Pose]
    assert bench.samples[2][1:3] == pytest.approx((0, 0.0115 / 60 * 111_290), abs=0.01)


def test_statistics_show_bytes_that_arrive_but_never_parse():
    bench = Bench(base=None, nose=sensor("gas", "mhz19", "co2"))
    bench.run(1, co2=(100, b"\x42\x4d" + bytes(14)))
    (stats,) = bench.rig.stats()
    assert (stats.name, stats.bytes_received, stats.good, stats.readings) == ("nose", 160, 0, 0)


def test_an_unread_outbox_keeps_faults_and_the_newest_samples():
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    outbox, fault = Outbox(writer), Event(5000, "fault", "port")
    for n in range(10_000):
        outbox.put(fault if n == 5000 else Gas(n, "nose", 1.0))
        outbox.flush()
    data = b""
    with os.fdopen(reader, "rb", buffering=0) as pipe:
        while more := pipe.read():
            data += more
            outbox.flush()
    os.close(writer)
    messages = [decode(line) for line in data.splitlines()]
    assert fault in messages
    assert messages[-1].t == 9999
    assert len(messages) < 6000
