"""A real `upwind` process on the wall clock, against a bench that the test itself runs and watches."""

import gc
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import yaml
from mcap.reader import make_reader

from tests.hil.robots import PLUGINS, moves_between, stop_after
from upwind.emulation.bench import Bench
from upwind.emulation.settings import Fault
from upwind.emulation.terminals import Terminals, port_links

UPWIND = [sys.executable, "-m", "upwind"]
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join(map(str, [Path(__file__).parents[2], PLUGINS, *sys.path]))
}
PATIENCE_S = 90.0
STOP_LIMIT_S = 0.5
# What a busy machine may add, besides the longest time for which it held up the bench itself.
# test_faults.py holds the limit exactly, in simulated time.
SCHEDULING_S = 0.2


class Live:
    def __init__(self, config, folder):
        self.folder = folder
        self.bench = Bench(config, seed=0)
        self.chassis = self.bench.chassis
        self.links = port_links(self.bench, folder)
        self.terminals = Terminals(self.bench, self.links)
        self.config = folder / "served.yaml"
        served = config.on_ports(self.links).model_dump(mode="json", exclude_unset=True)
        self.config.write_text(yaml.safe_dump(served, sort_keys=False))
        self.process = None
        self._stalls = []
        gc.freeze()  # a full collection would silence every device for a moment

    def start(self, command="drive", *options, program=UPWIND, **popen):
        options = ["--json", *(["--out", self.folder] if command == "drive" else []), *options]
        with (self.folder / "stdout").open("w") as out, (self.folder / "stderr").open("w") as err:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err} | popen
            self.process = subprocess.Popen(
                [*program, command, self.config, *options], env=ENVIRONMENT, start_new_session=True, **streams
            )
        return self

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self.terminals.close()
        gc.unfreeze()

    @property
    def now(self):
        return time.monotonic() - self.terminals.epoch

    @property
    def stderr(self):
        return (self.folder / "stderr").read_text()

    @property
    def log(self):
        (path,) = self.folder.glob("*.mcap")
        return path

    def step(self):
        self.terminals.step()

    def until(self, happened):
        deadline = self.now + PATIENCE_S
        while not happened():
            before = self.now
            assert before < deadline, f"it never happened; the program said:\n{self.stderr}"
            self.step()
            if self.now - before > 0.02:
                self._stalls.append((before, self.now))

    def wait(self, seconds):
        end = self.now + seconds
        self.until(lambda: self.now > end)

    def until_moving(self):
        since = self.now
        self.until(
            lambda: self.chassis.heard and self.chassis.heard[-1].t > since and self.chassis.heard[-1].moving
        )
        return self.now

    def inject(self, kind, device="base", **more):
        self.bench.faults.append(Fault(kind=kind, device=device, at_s=self.now, **more))

    def assert_stops_in_time(self, cause_t):
        """Returns when the stop was seen on the wire."""
        self.until(lambda: stop_after(self.chassis, cause_t))
        stop_t = stop_after(self.chassis, cause_t)
        held_up_s = sum(end - begin for begin, end in self._stalls if end > cause_t and begin <= stop_t)
        print(f"zero on the wire after {stop_t - cause_t:.3f} s")
        assert stop_t - cause_t < STOP_LIMIT_S + SCHEDULING_S + held_up_s, f"after {stop_t - cause_t} s"
        return stop_t

    def assert_still_since(self, t):
        assert not (moves := moves_between(self.chassis, t)), f"after {t}: {moves[0]}"
        self.until(lambda: self.bench.world.robot.motion == (0, 0))

    def finish(self):
        """The exit status and the JSON that was printed."""
        self.until(lambda: self.process.poll() is not None)
        assert "Traceback" not in self.stderr, self.stderr
        return self.process.returncode, json.loads((self.folder / "stdout").read_text() or "null")


def logged_events(path):
    with Path(path).open("rb") as file:
        messages = make_reader(file).iter_messages("/event", log_time_order=False)
        return [
            " ".join(json.loads(m.data)[key] for key in ("name", "source", "detail")) for _, _, m in messages
        ]


def upwind(*arguments):
    return subprocess.run(
        [*UPWIND, *arguments],
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=700,
    )
