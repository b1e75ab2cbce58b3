"""`upwind learn-home`"""

import json
import sys
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from upwind.cli.options import DEFAULT_OUT, ConfigName, Json, Out, Overrides, Seed
from upwind.controller.errors import InputError

if TYPE_CHECKING:
    from upwind.config import Config
    from upwind.home import Home


def learn_home(
    config: ConfigName,
    seconds: Annotated[float, typer.Option(metavar="S", help="How long to measure, once warm.")] = 120.0,
    simulated: Annotated[
        bool, typer.Option("--sim", help="Use the simulated site. A config with no drivers always does.")
    ] = False,
    seed: Seed = 0,
    overrides: Overrides = None,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Measure what home smells like, for the homing policy. Stand the robot there; it will not move."""
    from upwind.cli.progress import announce_compiling
    from upwind.config import load_config
    from upwind.files.output import reserved_file
    from upwind.missions.home_simulation import visit_home

    if not 1 <= seconds <= 86_400:
        raise InputError(f"--seconds {seconds:g}: it must be between 1 and 86400")
    announce_compiling()
    loaded = load_config(config, overrides or ())
    simulated = simulated or not loaded.devices()
    with reserved_file(out.absolute(), "home", ".yaml") as path:
        home = visit_home(loaded, seed, seconds) if simulated else _measure(loaded, seconds)
    path.write_text(home.as_yaml(), encoding="utf-8")
    if as_json:
        print(json.dumps(home.model_dump(mode="json") | {"file": str(path), "simulated": simulated}))
        return
    if simulated:
        print(f"This is the simulated home of seed {seed}.")
    for name, mean in home.home.items():
        noise = home.noise[name][name] ** 0.5
        error, drift = home.standard_error[name], home.drift[name] * 60**0.5
        print(f"{name}: mean {mean:.6g} +- {error:.2g}, noise {noise:.3g}, drift {drift:.2g} in a minute")
    print(f"To use it: policy: {{name: homing, home: {path}}}")


def _measure(config: "Config", seconds: float) -> "Home":
    from upwind.checking.recording import record, wake
    from upwind.driving.devices import serial_robot
    from upwind.home import measure_home, settling_s

    with config.blamed():
        wait_s = settling_s(config)
    robot = serial_robot(config, time.monotonic(), dry_run=True)
    with config.blamed(), robot:
        print(f"Settling for {wait_s:g} s, then measuring for {seconds:g} s ...", file=sys.stderr)
        wake(robot)
        record(robot, wait_s)
        home = measure_home(config, record(robot, seconds))
    return home.model_copy(update={"learnt_at": datetime.now(UTC)})
