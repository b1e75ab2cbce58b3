"""The unchanged sketch, built for an ATmega328P and run under simavr in simulated time."""

import os
from pathlib import Path

import pytest

from upwind.firmware_interface import SKETCH_DIR, Hello, HostLink, Reading, Rebooted

ARDUINO = Path(os.environ.get("ARDUINO_AVR_DIR", "/usr/share/arduino/hardware/arduino/avr"))
OFF = (0, 0)


@pytest.fixture(scope="module")
def firmware(toolchain, tmp_path_factory):
    toolchain.require_program("avr-g++", "gcc-avr")
    toolchain.require_header("avr-gcc", "avr/wdt.h", "avr-libc")
    core = ARDUINO / "cores/arduino"
    toolchain.require(core.is_dir(), "arduino-core-avr")
    build = tmp_path_factory.mktemp("sketch")
    target = ["-mmcu=atmega328p", "-Os", "-flto"]
    common = [*target, "-c", "-DF_CPU=16000000L", "-ffunction-sections", "-fdata-sections"]
    common += ["-I", core, "-I", ARDUINO / "variants/standard"]
    c = ["avr-gcc", *common, "-std=gnu11"]
    cpp = ["avr-g++", *common, "-std=gnu++11", "-fno-exceptions", "-fno-threadsafe-statics", "-x", "c++"]
    strict = ["-Wall", "-Wextra", "-Werror"]
    core_c = ["hooks.c", "wiring.c", "wiring_analog.c", "wiring_digital.c"]
    core_cpp = ["abi.cpp", "main.cpp", "HardwareSerial.cpp", "HardwareSerial0.cpp", "Print.cpp"]
    toolchain.run(*c, *(core / name for name in core_c), cwd=build)
    toolchain.run(*cpp, *(core / name for name in core_cpp), cwd=build)
    toolchain.run(*c, *strict, *SKETCH_DIR.glob("*.c"), cwd=build)
    # The Arduino IDE opens a sketch only if it is named after its folder.
    toolchain.run(*cpp, *strict, SKETCH_DIR / f"{SKETCH_DIR.name}.ino", cwd=build)
    objects = sorted(build.glob("*.o"))
    toolchain.run("avr-gcc", *target, "-Wl,--gc-sections", *objects, "-lm", "-o", build / "sketch.elf")
    return build / "sketch.elf"


@pytest.fixture(scope="module")
def simulator(toolchain, tmp_path_factory):
    toolchain.require_program("cc", "gcc")
    toolchain.require_header("cc", "simavr/sim_avr.h", "libsimavr-dev")
    program = tmp_path_factory.mktemp("simavr") / "simavr_robot"
    toolchain.run("cc", "-O2", Path(__file__).with_name("simavr_robot.c"), "-lsimavr", "-lm", "-o", program)
    return program


class Robot:
    def __init__(self, chip):
        self.chip = chip
        self.host = HostLink()
        self.events = []
        self.now_ms = 0
        self.true_ticks = (0, 0)

    def run(self, ms, send=b""):
        """Returns each motor's mean duty over that time, as seen on its pins."""
        received, left, right, *ticks = self.chip.ask("run", ms, "x" + send.hex())
        self.now_ms += ms
        self.events += self.host.feed(bytes.fromhex(received[1:]), self.now_ms / 1000)
        self.true_ticks = tuple(map(int, ticks))
        return float(left), float(right)

    def drive(self, left, right, ms):
        """Commands at 10 Hz, and returns the duties of the last 100 ms."""
        return [self.run(100, self.host.drive(left, right)) for _ in range(ms // 100)][-1]

    @property
    def readings(self):
        return [event for event in self.events if isinstance(event, Reading)]


@pytest.fixture
def robot(toolchain, simulator, firmware):
    with toolchain.start(simulator, firmware) as chip:
        robot = Robot(chip)
        assert robot.run(50) == OFF
        yield robot


def test_leaves_half_the_chip_free(toolchain, firmware):
    text, data, bss = map(int, toolchain.run("avr-size", firmware).splitlines()[1].split()[:3])
    assert text + data < 32768 / 2
    assert data + bss < 2048 / 2


def test_boots_with_a_hello_and_reports_at_50_hz_with_motors_off(robot):
    assert robot.host.hello == Hello(boot=0, period_ms=20, max_lifetime_ms=500, channels=("nose",))
    before = len(robot.readings)
    assert robot.run(500) == OFF
    assert len(robot.readings) - before == pytest.approx(25, abs=1)
    assert robot.host.lost == robot.host.reboots == robot.host.decoder.rejected == 0


def test_says_hello_on_request(robot):
    robot.host = HostLink()
    robot.run(50)
    assert robot.host.hello is None
    robot.run(50, robot.host.request_hello())
    assert robot.host.hello.channels == ("nose",)


def test_gas_is_in_counts_and_absent_at_the_rails(robot):
    for millivolts, gas in [(1000, {"nose": 204.8}), (0, {}), (4000, {"nose": 819.2}), (5000, {})]:
        robot.chip.ask("gas", millivolts)
        robot.run(50)
        assert robot.readings[-1].gas == pytest.approx(gas, abs=1.5)


def test_a_bump_shorter_than_a_period_is_reported_once(robot):
    robot.chip.ask("bumper", 1)
    robot.run(3)
    robot.chip.ask("bumper", 0)
    robot.run(100)
    assert sum(reading.bumper for reading in robot.readings) == 1


@pytest.mark.parametrize("speeds", [(2000, -1000), (-300, 2800)])
def test_wheels_reach_their_speeds_and_every_tick_is_counted(robot, speeds):
    robot.drive(*speeds, ms=700)
    before = robot.true_ticks
    robot.drive(*speeds, ms=300)
    reached = [(end - start) / 0.3 for start, end in zip(before, robot.true_ticks, strict=True)]
    assert reached == pytest.approx(speeds, rel=0.03)
    robot.run(300, robot.host.stop())
    assert (robot.readings[-1].left_ticks, robot.readings[-1].right_ticks) == robot.true_ticks


@pytest.mark.parametrize(("lifetime_s", "lasts_ms"), [(0.3, 300), (60, 500)])
def test_motors_stop_when_the_host_goes_silent(robot, lifetime_s, lasts_ms):
    robot.drive(2000, -2000, ms=200)
    # The lifetime runs from the newest telemetry, which is up to a period and a frame old.
    robot.run(lasts_ms - 40, robot.host.drive(2000, -2000, lifetime_s))
    left, right = robot.run(10)
    assert left > 0.4
    assert right < -0.4
    robot.run(30)
    assert robot.run(300) == OFF
    assert not robot.readings[-1].driving
    assert robot.host.reboots == 0


def test_stop_acts_within_3_ms(robot):
    assert min(robot.drive(2000, 2000, ms=200)) > 0.4
    robot.run(3, robot.host.stop())
    assert robot.run(100) == OFF


def test_silent_encoders_do_not_wind_the_motors_up_to_full_power(robot):
    robot.chip.ask("jam", 1)
    assert robot.drive(800, -800, ms=600) == pytest.approx((0.5, -0.5), abs=0.02)


@pytest.mark.parametrize("interrupts_off", [0, 1])
def test_watchdog_stops_a_hung_sketch_and_the_host_sees_the_reboot(robot, interrupts_off):
    robot.drive(2000, 2000, ms=200)
    from_before = robot.host.drive(2000, 2000)
    robot.chip.ask("hang", interrupts_off)
    assert min(robot.run(80)) > 0.4
    robot.run(60)
    assert robot.run(100) == OFF
    assert sum(isinstance(event, Rebooted) for event in robot.events) == 1
    assert robot.host.hello.boot == 1
    # By now the new clock has reached the old command's window: only its boot number tells them apart.
    robot.run(200)
    assert robot.run(100, from_before) == OFF
    assert min(robot.drive(2000, 2000, ms=200)) > 0.4
