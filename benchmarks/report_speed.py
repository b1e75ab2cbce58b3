"""How long a long mission's report takes to write, and to open.

python benchmarks/report_speed.py [HOURS [FOLDER]]

The robot can never declare, so it crosses and recrosses the plume. Files are kept in FOLDER, and a log
that is already there is used again. It needs Linux, chromium and chromedriver. The exit status is 1 if
opening takes over 3 s.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from selenium import webdriver

from upwind import load_config, simulate

MOST_OPENING_S = 3.0
QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1000,1400"
)


def write(log: Path) -> Path:
    command = [sys.executable, "-m", "upwind", "report", log, "--json", "--out", log.parent]
    began = time.perf_counter()
    page = Path(json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["page"])
    wall_s, used = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = used.ru_utime + used.ru_stime
    print(f"log {log.stat().st_size / 1e6:.1f} MB, page {page.stat().st_size / 1e6:.2f} MB")
    print(f"written in {wall_s:.1f} s (CPU {cpu_s:.1f} s), in {used.ru_maxrss / 1e3:.0f} MB")
    return page


def opening_s(page: Path) -> float:
    """From asking a new browser for the page until it has been drawn."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.arguments.extend(QUIET.split() + ["--no-sandbox"] * (os.geteuid() == 0))
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        began = time.perf_counter()
        browser.get(page.resolve().as_uri())
        browser.get_screenshot_as_png()
        return time.perf_counter() - began


def main(hours: float, folder: Path) -> bool:
    config = load_config("default", ["declare.within=0.001", f"time_limit_s={3600 * hours}"], "surge-cast")
    seconds = opening_s(write(next(folder.glob("*.mcap"), None) or simulate(config, 10000, folder).log))
    print(f"opened in {seconds:.2f} s")
    return seconds < MOST_OPENING_S


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(float((sys.argv[1:] or [10])[0]), Path((sys.argv[2:] or [scratch])[0])))
