"""How fast missions, replay and the command line are, on one core.

python benchmarks/mission_speed.py
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from statistics import median

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import upwind

SEEDS = range(10_000, 10_020)


def times_real_time(label, run, items) -> list:
    began = time.perf_counter()
    results = [run(item) for item in items]
    speed = sum(result.time_s for result in results) / (time.perf_counter() - began)
    print(f"{label:34}{speed:.0f} x real time")
    return results


def command_s(*arguments, runs=5, **environment) -> float:
    def once() -> float:
        began = time.perf_counter()
        command = [sys.executable, "-m", "upwind", *arguments]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
        return time.perf_counter() - began

    return median(once() for _ in range(runs))


def worst_step_ms(config) -> float:
    """Of `Controller.step` alone, over whole missions."""
    step, worst = upwind.Controller.step, 0.0

    def timed(controller, t, samples):
        nonlocal worst
        began = time.perf_counter()
        command = step(controller, t, samples)
        worst = max(worst, time.perf_counter() - began)
        return command

    upwind.Controller.step = timed
    for seed in SEEDS[:3]:
        upwind.simulate(config, seed)
    upwind.Controller.step = step
    return 1000 * worst


def main(out: str) -> None:
    default, field = upwind.load_config("default"), upwind.load_config("field")
    upwind.simulate(default, out=out)
    logged = times_real_time(
        "default mission, with its log", lambda seed: upwind.simulate(default, seed, out), SEEDS
    )
    times_real_time("default mission, no log", lambda seed: upwind.simulate(default, seed), SEEDS)
    times_real_time("field suite, no log", lambda seed: upwind.simulate(field, seed), SEEDS)
    times_real_time("replay", lambda result: upwind.replay(result.log), logged)
    large = upwind.load_config("default", ["arena.bounds=[0, 0, 200, 200]", "time_limit_s=3000"])
    print(f"{'200 x 200 m: worst step':34}{worst_step_ms(large):.1f} ms")
    print(f"{'peak memory':34}{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB")
    print(f"{'upwind --help':34}{command_s('--help'):.2f} s")
    print(f"{'upwind sim':34}{command_s('sim', '--out', out):.2f} s")
    print(f"{'upwind sim, first run':34}{command_s('sim', '--out', out, runs=1, NUMBA_CACHE_DIR=out):.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
