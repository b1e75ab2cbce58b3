"""How long, and in how much memory, does `upwind replay` read hours of 10 Hz gas, wind and pose?

python benchmarks/replay_speed.py [HOURS ...]

Each is a whole command, with its mission log and picture: on a table, on that table's mission log, and on a
ROS 2 bag. It needs Linux.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

CONFIG = """
arena: {bounds: [0, 0, 30, 20]}
sensors: {nose: {measures: gas}, vane: {measures: wind}}
log: {time: t, pose: {x: x, y: y, yaw: yaw}, gas: {nose: gas}, wind: {vane: {u: u, v: v, frame: sensor}}}
"""


def patrol(hours: float) -> Iterator[tuple[float, ...]]:
    """A slow sensor carried to and fro through a patchy plume from (8, 10)."""
    rng, level = Random(0), 0.0
    for row in range(round(36_000 * hours)):
        t = row / 10
        x, y = 15 + 14 * math.sin(t / 61), 10 + 9 * math.sin(t / 23)
        vx, vy = 14 / 61 * math.cos(t / 61), 9 / 23 * math.cos(t / 23)
        width = 0.2 + 0.12 * abs(x - 8)
        gas = (x > 8) * rng.expovariate(width / 30) * math.exp(-0.5 * ((y - 10) / width) ** 2)
        level += (gas - level) * 0.03
        felt = complex(rng.gauss(1, 0.1) - vx, rng.gauss(0, 0.1) - vy) * complex(vx, -vy) / math.hypot(vx, vy)
        yield t, x, y, math.atan2(vy, vx), 400 + level + rng.gauss(0, 0.3), felt.real, felt.imag


def write(hours: float, folder: Path) -> None:
    from replay_forms import write_bag

    from upwind import Gas, Pose, Wind

    with (folder / "table.csv").open("w") as file:
        file.write("t,x,y,yaw,gas,u,v\n")
        file.writelines(",".join(f"{value:.4f}" for value in row) + "\n" for row in patrol(hours))
    rows = ((Pose(*row[:4]), Gas(row[0], "", row[4]), Wind(row[0], "", *row[5:])) for row in patrol(hours))
    write_bag(folder / "bag", (sample for row in rows for sample in row))


def timed(label: str, folder: Path, *arguments: str) -> dict[str, str]:
    began = time.perf_counter()
    command = [sys.executable, "-m", "upwind", "replay", *arguments, "--json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        result, usage = json.load(process.stdout), os.wait4(process.pid, 0)[2]
    wall_s, cpu_s = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    print(
        f"{label:20} {wall_s:6.1f} s, {cpu_s:6.1f} s of CPU, "
        f"{usage.ru_maxrss / 1024:4.0f} MB, {result['status']}",
        flush=True,
    )
    return result


def main(lengths: list[float]) -> None:
    for hours in lengths:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            # In a process of its own, since a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, __file__, "--write", str(hours), scratch], check=True)
            (folder / "site.yaml").write_text(CONFIG)
            log = timed(f"{hours:g} h, table", folder, "table.csv", "--config", "site.yaml")["log"]
            timed(f"{hours:g} h, mission log", folder, log)
            topics = "log={pose: /odom, gas: {nose: /gas}, "
            topics += "wind: {vane: {topic: /wind, direction: from, frame: sensor}}}"
            timed(f"{hours:g} h, bag", folder, "bag", "--config", "site.yaml", "--set", topics)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        write(float(sys.argv[2]), Path(sys.argv[3]))
    else:
        main([float(word) for word in sys.argv[1:]] or [1.0, 10.0])
