"""How fast missions and replay are, on one core.

python benchmarks/mission_speed.py
"""

import os
import resource
import tempfile
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import upwind

SEEDS = range(10_000, 10_020)


def times_real_time(label, run, items) -> list:
    began = time.perf_counter()
    results = [run(item) for item in items]
    speed = sum(result.time_s for result in results) / (time.perf_counter() - began)
    print(f"{label:34}{speed:.0f} x real time")
    return results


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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
