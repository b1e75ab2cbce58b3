"""How punctual is `drive` at 100 Hz, with three serial devices and the log on?

python benchmarks/loop_timing.py [SECONDS]

The devices are emulated on pseudo-terminals. A bare sleep loop runs meanwhile in another process, to show
what the machine itself allows. The exit status is 1 if a target is missed.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from upwind import load_config
from upwind.driving.run import drive
from upwind.emulation.rehearsal import rehearsal

RATE_HZ = 100
MOST_OVERRUNS = 0.001
MOST_EXTRA_LATENESS_MS = 1.0
MOST_DRIFT_MS = 1.0
BARE_LOOP = """
import sys, time
rate_hz, seconds = map(float, sys.argv[1:])
epoch, late = time.monotonic(), []
for index in range(1, round(rate_hz * seconds)):
    time.sleep(max(epoch + index / rate_hz - time.monotonic(), 0))
    late.append(time.monotonic() - epoch - index / rate_hz)
print(1000 * sorted(late)[int(0.99 * len(late))], sum(each > 1 / rate_hz for each in late))
"""


def main(seconds: float) -> bool:
    never_declaring = ["declare.within=0.001", f"time_limit_s={seconds}", "sensors.nose.warmup_s=0"]
    config = load_config("create2", [f"rate_hz={RATE_HZ}", *never_declaring])
    bare, behind_ms = None, []

    with tempfile.TemporaryDirectory() as out, rehearsal(config, seed=0) as stage:

        def watch(controller, tick):
            nonlocal bare
            behind_ms.append(1000 * (time.monotonic() - stage.epoch - tick.t))
            if bare is None:
                command = [sys.executable, "-c", BARE_LOOP, str(RATE_HZ), str(seconds + 4)]
                bare = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

        result = drive(stage.config, 0, Path(out), watch=watch, use_terminal=False, epoch=stage.epoch)
    bare_p99_ms, bare_overruns = map(float, bare.communicate()[0].split())

    ticks, overruns, p99_ms = result.timing
    searching = behind_ms[-round(RATE_HZ * seconds) :]
    tenth = len(searching) // 10
    drift_ms = median(searching[-tenth:]) - median(searching[:tenth])
    print(f"{ticks} ticks and {result.path_m:.1f} m; it ended with: {result.reason}")
    print(f"drift      {drift_ms:+.2f} ms from the first tenth to the last")
    print(f"overruns   {overruns} ({overruns / ticks:.3%}); bare loop {bare_overruns:.0f}")
    print(f"late, p99  {p99_ms:.2f} ms; bare loop {bare_p99_ms:.2f} ms")
    print(
        f"tick done  {median(searching):.2f} ms after it was due (median), {max(searching):.1f} ms at worst"
    )
    return (
        result.time_s >= seconds
        and abs(drift_ms) < MOST_DRIFT_MS
        and overruns < MOST_OVERRUNS * ticks
        and p99_ms - bare_p99_ms < MOST_EXTRA_LATENESS_MS
    )


if __name__ == "__main__":
    sys.exit(not main(float(sys.argv[1]) if sys.argv[1:] else 60.0))
