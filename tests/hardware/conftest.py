import json
import os
import select
import time
import tty
from pathlib import Path

import pytest

from upwind.controller.schema import Named
from upwind.hardware.catalog import BASES, DRIVERS

FRAMES = {frame["id"]: frame for frame in json.loads(Path(__file__).with_name("frames.json").read_text())}


def pytest_generate_tests(metafunc):
    """A test that takes `gill_frame` runs for each example frame that such a device sends, and so on."""
    for argument in metafunc.fixturenames:
        if argument.endswith("_frame"):
            kind = (argument.removesuffix("_frame"), "from_device")
            chosen = {k: f for k, f in FRAMES.items() if (f["protocol"], f["direction"]) == kind}
            assert chosen
            cases = [(bytes.fromhex(frame["hex"]), frame["decoded"]) for frame in chosen.values()]
            metafunc.parametrize(argument, cases, ids=list(chosen))


@pytest.fixture(scope="session")
def example():
    return lambda name: bytes.fromhex(FRAMES[name]["hex"])


@pytest.fixture(scope="session")
def driver():
    """Makes a driver whose port has just opened, by default between two lines."""

    def make(role, name, between_lines=True, **options):
        registry = BASES if role == "base" else DRIVERS[role]
        made = registry.load(name)(role, registry.settings(Named(name=name, **{"port": "loop://"} | options)))
        made.opening(0.0)
        if between_lines and made.settings.framing() != "binary":
            made.feed(b"\n", 0.0)
        return made

    return make


class Wire:
    """The device's end of a pseudo-terminal, behind a name that survives unplugging."""

    def __init__(self, path):
        self.path = path
        self.port = str(path)
        self.plug()

    def plug(self):
        self.master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self.master, False)
        self.path.symlink_to(os.ttyname(self._slave))

    def unplug(self):
        if self.path.is_symlink():
            self.path.unlink()
            os.close(self.master)
            os.close(self._slave)

    def write(self, data):
        return os.write(self.master, data)

    def read(self, wait=0.005):
        return os.read(self.master, 65536) if select.select([self.master], [], [], wait)[0] else b""

    def read_until(self, wanted, timeout=15.0):
        data, deadline = b"", time.monotonic() + timeout
        while wanted not in data:
            assert time.monotonic() < deadline, f"{wanted!r} did not come; got {data[-80:]!r}"
            data += self.read()
        return data


@pytest.fixture
def wire(tmp_path):
    wires = []

    def make():
        wires.append(Wire(tmp_path / f"tty{len(wires)}"))
        return wires[-1]

    yield make
    for made in wires:
        made.unplug()
