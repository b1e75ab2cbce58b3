"""How long a long mission's report takes to write, and to open.

python benchmarks/report_speed.py [HOURS [FOLDER]]

The robot can never declare, so it crosses and recrosses the plume. Files are kept in FOLDER, and a log
that is already there is used again. It needs `chromium`. The exit status is 1 if opening takes over 3 s.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from upwind import load_config, simulate

MOST_OPENING_S = 3.0
QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1000,3000"
)


def timed(label: str, *command: object) -> tuple[float, bytes]:
    began = time.perf_counter()
    child = subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    output, (_, status, used) = child.stdout.read(), os.wait4(child.pid, 0)
    wall_s = time.perf_counter() - began
    cpu_s = used.ru_utime + used.ru_stime
    if status:
        sys.exit(f"{label} failed")
    print(f"{label:28} {wall_s:6.2f} s; CPU {cpu_s:6.2f} s; {used.ru_maxrss / 1e3:4.0f} MB")
    return wall_s, output


def main(hours: float, folder: Path) -> bool:
    config = load_config("default", ["declare.within=0.001", f"time_limit_s={3600 * hours}"], "surge-cast")
    log = next(folder.glob("*.mcap"), None) or simulate(config, 10000, folder).log
    _, output = timed(
        "upwind report", sys.executable, "-m", "upwind", "report", log, "--json", "--out", folder
    )
    page = Path(json.loads(output)["page"]).resolve()
    print(f"log {log.stat().st_size / 1e6:.1f} MB, page {page.stat().st_size / 1e6:.2f} MB")
    for label, address in (
        ("Chromium, a blank page", "about:blank"),
        ("Chromium, the report", page.as_uri()),
    ):
        with tempfile.TemporaryDirectory() as profile:
            flags = [*QUIET.split(), f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
            opening_s, _ = timed(
                label, "chromium", *flags, f"--screenshot={page.with_suffix('.png')}", address
            )
    return opening_s < MOST_OPENING_S


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(float((sys.argv[1:] or [10])[0]), Path((sys.argv[2:] or [scratch])[0])))
