"""A config's devices, wired to a simulated world and to one cable a port. It does no I/O."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from upwind.config import Config
from upwind.controller.errors import InputError
from upwind.controller.interfaces import Sensor
from upwind.controller.kernels import compile_kernels
from upwind.controller.settings import SensorSettings
from upwind.emulation import anemometers, bases, gas_meters
from upwind.emulation.autopilot import Rover
from upwind.emulation.cable import Cable
from upwind.emulation.chassis import Chassis
from upwind.emulation.device import Device, Probe
from upwind.emulation.gps import GpsReceiver
from upwind.emulation.settings import Fault
from upwind.emulation.sketch import Sketch
from upwind.hardware.catalog import BASES, DRIVERS
from upwind.hardware.driver import BASE
from upwind.missions.simulation import Referee, build_world
from upwind.sim.sensors import Anemometer, GasSensor, PoseSensor
from upwind.sim.settings import SensorModel

# By what is measured and the driver's name: the device, and how often it measures in Hz.
EMULATORS: dict[tuple[str, str], tuple[type[Device], float]] = {
    ("gas", "lines"): (Sketch, 10),
    ("gas", "sprintir"): (gas_meters.SprintIR, 20),
    ("gas", "minirae"): (gas_meters.MiniRae, 10),
    ("gas", "mhz19"): (gas_meters.MhZ19, 0.2),
    ("gas", "arduino_bridge"): (bases.Bridge, 50),
    ("gas", "upwind"): (bases.Firmware, 50),
    ("wind", "nmea"): (anemometers.NmeaVane, 2),
    ("wind", "windsonic"): (anemometers.WindSonic, 1),
    ("wind", "trisonica"): (anemometers.TriSonica, 5),
    ("pose", "lines"): (Sketch, 20),
    ("pose", "nmea"): (GpsReceiver, 1),
    ("pose", "mavlink"): (Rover, 50),
    (BASE, "mavlink"): (Rover, 100),
    (BASE, "arduino_bridge"): (bases.Bridge, 100),
    (BASE, "create2"): (bases.Create2, 100),
    (BASE, "upwind"): (bases.Firmware, 100),
}
SIMULATED: dict[str, Callable[..., Sensor]] = {"gas": GasSensor, "wind": Anemometer, "pose": PoseSensor}


@dataclass
class _Box:
    device: Device
    cable: Cable
    names: list[str]
    running: bool = True


class Bench:
    """Call `advance_to` every few milliseconds, and carry bytes to and from `cables`, which are by port."""

    def __init__(self, config: Config, seed: int) -> None:
        self.faults = list(config.hil.faults)
        self.cables: dict[str, Cable] = {}
        self.ports: dict[str, str] = {}  # by the name of each sensor and the base
        self.chassis: Chassis | None = None
        self._config = config
        self._bumps_done: set[int] = set()
        self.world = build_world(config, seed)
        with config.blamed():
            self._boxes = self._assemble()
        compile_kernels()
        self.referee = Referee(self.world, config)

    def advance_to(self, t: float) -> None:
        if self.chassis:
            self.chassis.advance_to(t)
        self.world.advance_to(t)
        self.referee.watch(t)
        in_force = self._faults_at(t)
        for port, cable in self.cables.items():
            cable.faults = {fault.kind: fault for fault in in_force if self.ports[fault.device] == port}
            heard = cable.to_device(t)
            for box in self._boxes:
                if box.cable is cable:
                    down = any(fault.kind == "reboot" and fault.device in box.names for fault in in_force)
                    cable.from_device(_step(box, heard, t, down), t)

    def _faults_at(self, t: float) -> list[Fault]:
        in_force = []
        first_move_t = self.chassis.first_move_t if self.chassis else None
        for number, fault in enumerate(self.faults):
            zero = 0.0 if fault.counted_from == "start" else first_move_t
            if zero is None or t < zero + fault.at_s:
                continue
            if fault.kind == "bump":
                if self.chassis and number not in self._bumps_done:
                    self._bumps_done.add(number)
                    self.chassis.meet_a_post(t)
            elif t < zero + fault.at_s + fault.for_s:
                in_force.append(fault)
        return in_force

    def _assemble(self) -> list[_Box]:
        config = self._config
        members: defaultdict[tuple[str, type[Device]], list[str]] = defaultdict(list)
        probes = {}
        for name, choice in config.devices().items():
            role = BASE if name == BASE else config.sensors[name].measures
            if (role, choice.name) not in EMULATORS:
                place = BASE if name == BASE else f"sensors.{name}.driver"
                if choice.name == "ros2":
                    raise InputError(f"{place}: 'ros2' is on the network, and there is no emulator for it")
                raise InputError(
                    f"{place}: '{choice.name}' is a plug-in, and there is no emulator for it. To rehearse, "
                    f"--set {place} to one of {', '.join(known for its, known in EMULATORS if its == role)}"
                )
            kind, rate_hz = EMULATORS[role, choice.name]
            setup = (BASES if name == BASE else DRIVERS[role]).settings(choice)
            self.ports[name] = setup.port
            self.cables.setdefault(setup.port, Cable(setup.baud, Random(f"{self.world.seed} {name} cable")))
            members[setup.port, kind].append(name)
            if name == BASE:
                drift = config.world.sensors.get("pose", SensorModel()).odometry_drift
                model = SensorModel(rate_hz=rate_hz, odometry_drift=drift)
                wheels = PoseSensor("wheels", SensorSettings(measures="pose"), model, self.world)
                self.chassis = Chassis(self.world, wheels, setup, config.robot.radius)
            else:
                noise = {"noise": setup.sigma} if (role, kind) == ("pose", Sketch) else {}
                given = config.world.sensors.get(name, SensorModel()).model_dump(exclude_unset=True)
                model = SensorModel.model_validate({"rate_hz": rate_hz} | noise | given)
                if kind is Rover:  # a filter's error wanders, which the emulator sees to
                    setup = setup.model_copy(update={"sigma": model.noise or setup.sigma})
                    model = model.model_copy(update={"noise": None})
                source = SIMULATED[role](name, config.sensors[name], model, self.world)
                probes[name] = Probe(config.sensors[name], setup, source, model.rate_hz)
        return [self._box(port, kind, names, probes) for (port, kind), names in members.items()]

    def _box(self, port: str, kind: type[Device], names: list[str], probes: dict[str, Probe]) -> _Box:
        inside = {name: probes[name] for name in names if name != BASE}
        device = kind(inside, self.chassis if BASE in names else None)
        device.origin = self._config.arena.origin or device.origin
        device.rng = Random(f"{self.world.seed} {names[0]} sky")
        for number, fault in enumerate(self.faults):
            if fault.kind == "bump" and fault.device in names and not (device.chassis and device.has_bumper):
                raise InputError(f"hil.faults.{number}: '{fault.device}' has no bumper")
            if fault.kind in ("disarm", "mode") and fault.device in names and not device.has_modes:
                raise InputError(f"hil.faults.{number}: '{fault.device}' is not an autopilot")
        try:
            self.cables[port].from_device(device.boot(0.0), 0.0)
        except InputError:
            raise
        except ValueError as error:  # such as a channel name that the firmware cannot have
            raise InputError(f"sensors.{next(iter(inside))}.driver: {error}") from None
        return _Box(device, self.cables[port], names)


def _step(box: _Box, heard: bytes, t: float, down: bool) -> bytes:
    device, was_running, box.running = box.device, box.running, not down
    device.faults = box.cable.faults
    for probe in device.probes.values():
        probe.advance_to(t)
    if down:
        if device.chassis:
            device.chassis.power_off()
        return b""
    return device.step(heard, t) if was_running else device.boot(t)
