"""Time and peak memory of every command and Python call: first run, usual input, and ten times that.

python benchmarks/commands.py [WORD...]

With words, only the rows that contain one are run. Each figure is a whole process with one worker, on seeds
from 20000. A first run has an empty cache of compiled code. It needs Linux.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

UPWIND = [sys.executable, "-m", "upwind"]
# Too fine a tolerance ever to declare, so that a mission lasts as long as it is told to.
ENDLESS = "--seed 20000 --set declare.within=0.001 --set time_limit_s={n}"
WARM = "--set sensors.nose.warmup_s=0"

# Each with its usual size, {n}, and the unit of that.
COMMANDS = [
    ("--help", None, ""),
    (f"sim {ENDLESS}", 180, "s"),
    (f"sim --policy rnn {ENDLESS}", 180, "s"),
    ("compare field --seed 20000 --workers 1 --missions {n}", 20, "missions"),
    ("replay {n}.mcap", 600, "s"),
    ("report {n}.mcap", 600, "s"),
    ("report --animation {n}.mcap", 600, "s"),
    ("export {n}.mcap", 600, "s"),
    ("learn-home homing --seed 20000 --seconds {n}", 120, "s"),
    ("check served.yaml --seconds {n}", 4, "s"),
    (f"drive served.yaml {WARM} {ENDLESS}", 4, "s"),
    (f"hil uno-rover {WARM} {ENDLESS}", 4, "s"),
    ("lattice windy-medium --seed 20000 --workers 1 --episodes {n}", 1000, "episodes"),
    ("train fly --seed 20000 --set validations=1 --set steps={n}", 500_000, "steps"),
    *[
        (f"paper {name} --quick --seed 20000", None, "")
        for name in ("channel", "duque", "fossils", "homing", "maze", "singh", "vergassola")
    ],
]
CALLS = [
    ("load_config", "for _ in range({n}): upwind.load_config('field')", 1, "configs"),
    (
        "Controller.step",
        "controller = upwind.Controller(upwind.load_config('default'))\n"
        "for t in (tick / 10 for tick in range({n})): controller.step(t, "
        "[upwind.Gas(t, 'nose', 1 + t % 3), upwind.Wind(t, 'vane', 1, 0), upwind.Pose(t, 5, 3, 0)])",
        600,
        "ticks",
    ),
    (
        "simulate",
        "for seed in range({n}): upwind.simulate(upwind.load_config('field'), 20000 + seed)",
        2,
        "missions",
    ),
    ("compare", "upwind.compare('field', 'infotaxis', range(20000, 20000 + {n}), workers=1)", 20, "missions"),
    ("replay", "upwind.replay('{n}.mcap')", 600, "s"),
    ("report", "upwind.report('{n}.mcap')", 600, "s"),
    (
        "lattice.evaluate",
        "from upwind.lattice import evaluate, load_case\n"
        "evaluate(load_case('windy-medium'), 'infotaxis', {n}, 20000, workers=1)",
        1000,
        "episodes",
    ),
    *[
        (
            f"{name}-v0",
            f"import gymnasium, upwind.envs; envs = gymnasium.make_vec('upwind/{name}-v0', 512)\n"
            "envs.reset(seed=20000)\nfor _ in range({n}): envs.step(envs.action_space.sample())",
            200,
            "x 512 steps",
        )
        for name in ("Fly", "Rover")
    ],
]


def measured(command: list[str], **environment: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    began = time.perf_counter()
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | environment, text=True, **quiet) as process:
        errors, (_, status, usage) = process.stderr.read(), os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{shlex.join(command)} failed:\n{errors}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def rows() -> Iterator[tuple[str, list[str], int | None, str]]:
    for line, size, unit in COMMANDS:
        label = (
            line.split(" --seed")[0].split(" --se")[0].replace(" {n}.mcap", "").replace(" served.yaml", "")
        )
        yield f"upwind {label}", [*UPWIND, *line.split()], size, unit
    for label, code, size, unit in CALLS:
        yield label, [sys.executable, "-c", f"import upwind\n{code}"], size, unit


@contextmanager
def inputs() -> Iterator[None]:
    """Two logs, and emulated devices on pseudo-terminals."""
    for seconds in (600, 6000):
        command = [*UPWIND, "sim", "--json", *ENDLESS.format(n=seconds).split()]
        Path(json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))["log"]).rename(
            f"{seconds}.mcap"
        )
    with subprocess.Popen(
        [*UPWIND, "hil", "uno-rover", "--serve", "--json"], stdout=subprocess.PIPE
    ) as serving:
        Path(json.loads(serving.stdout.readline())["config"]).rename("served.yaml")
        try:
            yield
        finally:
            serving.terminate()


def main(words: list[str]) -> None:
    print(
        "| | Usual size | First run, s | Usual, s | Ten times, s | MB, usual and ten times |\n"
        + "|---" * 6
        + "|"
    )
    for label, command, size, unit in rows():
        if words and not any(word in label for word in words):
            continue
        usual, large = (
            [part.replace("{n}", str((size or 0) * times)) for part in command] for times in (1, 10)
        )
        with tempfile.TemporaryDirectory() as cache:
            first_s, _ = measured(usual, NUMBA_CACHE_DIR=cache)
            usual_s, usual_mb = measured(usual, NUMBA_CACHE_DIR=cache)
            large_s, large_mb = measured(large, NUMBA_CACHE_DIR=cache) if size else (0, 0)
        cells = [f"`{label}`", f"{size:,} {unit}" if size else "", f"{first_s:.1f}", f"{usual_s:.1f}"]
        cells += [f"{large_s:.1f}", f"{usual_mb:.0f}, {large_mb:.0f}"] if size else ["", f"{usual_mb:.0f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with inputs():
            main(sys.argv[1:])
