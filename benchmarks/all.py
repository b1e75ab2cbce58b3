"""Rerun the benchmarks behind the docs' figures, one after another. All of them take one to two hours.

python benchmarks/all.py [GROUP...] [--otto CHECKOUT] [--pompy PYTHON]

It needs the `dev` extra, h5py, stable-baselines3 and chromium. One that fails, as for want of the
recordings in ../shared/data, does not stop the others. A peer that is not given is left out.
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

HELD_OUT = "--missions 500 --seed 10000"
FAMILIES = "shift calms pulsed no-vane obstacles still high no-leak"
HOUSE_SOURCES = "{x: 4.65, y: 2.62},{x: 4.0, y: 6.4},{x: 4.2, y: 6.0},{x: 4.7, y: 4.3}"
GROUPS = {
    "speed": [
        "commands.py",
        "mission_speed.py",
        "plume_speed.py {pompy}",
        "loop_timing.py",
        "memory.py",
        "replay_speed.py",
        "report_speed.py",
    ],
    "search": [
        f"compare field {HELD_OUT} --policy infotaxis --policy surge-cast --policy rnn --policy spiral "
        "--policy infotaxis-classic:detector=threshold",
        f"compare field {HELD_OUT} --sweep rate_hz=5,50",
        f"compare {' '.join(f'field-{name}' for name in FAMILIES.split())} {HELD_OUT}",
        f"compare benchmarks/recorded-wind.yaml {HELD_OUT}",
        "compare field-odometry --missions 500 --seed 20000",
        "compare default --seed 10000",
        "compare field-obstacles field-no-vane field-odometry --policy rnn --missions 200 --seed 10000",
        "compare benchmarks/house.yaml --policy infotaxis --policy rnn --missions 25 --seed 10000 "
        f"--sweep 'world.source={HOUSE_SOURCES}'",
    ],
    "recordings": ["drone_flights.py", "replay_forms.py", "replay_survey.py", "whiffs.py"],
    "homing": ["homing.py", "homing.py --timing"],
    "learning": ["learning_speed.py", "fly_success.py", "stable_baselines.py"],
    "walks": [
        "walks.py detect field --missions 300",
        "walks.py whole benchmarks/house.yaml",
        "walks.py cover field --missions 50",
        "walks.py cover benchmarks/house.yaml --missions 50",
    ],
    "lattice": ["lattice_otto.py {otto}", "lattice_times.py"],
    "papers": [
        f"paper {name} --seed 10000" for name in ("channel", "duque", "fossils", "homing", "maze", "singh")
    ]
    + ["paper vergassola --seed 10000 --data ../shared/data/smoke-movie"],
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of: {', '.join(GROUPS)}")
    parser.add_argument("--otto", type=Path, metavar="CHECKOUT", help="a clone of otto-benchmark")
    parser.add_argument("--pompy", type=Path, metavar="PYTHON", help="an interpreter that can import pompy")
    given = parser.parse_args()
    if unknown := set(given.groups) - set(GROUPS):
        parser.error(f"no group is called {', '.join(unknown)}")
    peers = {f"{{{name}}}": vars(given)[name] for name in ("otto", "pompy")}
    failed = []
    for line in (line for group in given.groups or GROUPS for line in GROUPS[group]):
        first, *rest = shlex.split(line)
        if not all(peers.get(word, word) for word in rest):
            continue
        command = [f"benchmarks/{first}"] if first.endswith(".py") else ["-m", "upwind", first]
        command += [str(peers[word].absolute()) if word in peers else word for word in rest]
        print(f"\n$ python {shlex.join(command)}", flush=True)
        if subprocess.call([sys.executable, *command], cwd=Path(__file__).parents[1]):
            failed.append(line)
    print("".join(f"\nFailed: {line}" for line in failed))
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
