"""Does memory stay flat over a long mission?

python benchmarks/memory.py [HOURS]

Drivers, pose fusion, controller and log run against emulated devices in simulated time, all in this process.
It needs Linux. The exit status is 1 if memory grows after the first quarter, by which time buffers are full.
"""

import os
import sys
import tempfile
from pathlib import Path

from upwind import Controller, load_config
from upwind.controller.loop import SteppedClock
from upwind.emulation.stepped import SteppedRobot
from upwind.logs import recorder
from upwind.missions.mission import Mission

READINGS = 16
MOST_GROWTH_MB = 5.0


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def main(hours: float) -> bool:
    recorder.FLUSH_S /= 100  # it is wall time, so this flushes at least as often a tick as a real run
    mocap = "sensors.mocap={measures: pose, driver: {name: lines, port: /dev/ttyUSB2, yaw: 2}}"
    config = load_config("create2", [mocap, "declare.within=0.001", "time_limit_s=1e9"])
    robot, sizes = SteppedRobot(config), []
    with tempfile.TemporaryDirectory() as out, Mission(Controller(config), "hil", Path(out)) as mission:
        for tick in mission.ticks([robot], robot, SteppedClock(config.rate_hz)):
            if tick.t >= 3600 * hours * len(sizes) / READINGS:
                sizes.append(resident_mb())
                print(f"{tick.t / 3600:5.2f} h  {mission.path_m:6.0f} m  {sizes[-1]:6.1f} MB", flush=True)
                if len(sizes) > READINGS:
                    break
        else:
            sys.exit(f"The mission ended early: {mission.controller.status}, {mission.controller.reason}")
    growth_mb = sizes[-1] - sizes[READINGS // 4]
    print(f"growth after the first quarter: {growth_mb:+.1f} MB")
    return growth_mb < MOST_GROWTH_MB


if __name__ == "__main__":
    sys.exit(not main(float(sys.argv[1]) if sys.argv[1:] else 8.0))
