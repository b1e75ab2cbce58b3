"""Puff updates a second, beside pompy in its demo configuration.

python benchmarks/plume_speed.py [PYTHON]

PYTHON is an interpreter that can import pompy, which needs numpy 1.24.
"""

import subprocess
import sys
import time
from statistics import median

SECONDS, DT = 100, 0.01


def rate(step, count) -> float:
    """Both are stepped from Python, wind included, from an empty region."""
    updates, began = 0, time.process_time()
    for _ in range(round(SECONDS / DT)):
        step()
        updates += count()
    return updates / (time.process_time() - began)


def ours() -> float:
    import numpy as np

    from upwind.sim.plume import Plume
    from upwind.sim.settings import PlumeSettings, WindSettings
    from upwind.sim.wind import WindField

    rng = np.random.default_rng(0)
    # pompy adds 2 N(0, 1) dt on each axis, which at this step is a diffusivity of 2 dt.
    puffs = PlumeSettings(puffs_per_s=10, radius=0.0316, growth=0.001, diffusivity=2 * DT)
    wind = WindField(WindSettings(speed=1, toward_deg=0, eddy_size=20), rng)
    plume = Plume(np.array([[5.0, 0, 0, 1]]), puffs, wind, (0, -25, 100, 25), rng)
    plume.advance(DT)
    return rate(lambda: plume.advance(DT), lambda: len(plume.puffs))


def theirs() -> float:
    import numpy as np
    from pompy import models

    rng = np.random.RandomState(0)
    region = models.Rectangle(0.0, 100.0, -25.0, 25.0)
    wind = models.WindModel(region, 21, 11, rng=rng)
    plume = models.PlumeModel(region, (5.0, 0.0, 0.0), wind, rng=rng)
    return rate(lambda: (wind.update(DT), plume.update(DT)), lambda: len(plume.puffs))


if __name__ == "__main__":
    if sys.argv[1:] == ["--as-peer"]:
        print(theirs())
        sys.exit()
    our_rate = median(ours() for _ in range(5))
    print(f"upwind {our_rate:.3g} puff updates a second")
    if sys.argv[1:]:
        their_rate = float(subprocess.check_output([sys.argv[1], __file__, "--as-peer"]))
        print(f"pompy  {their_rate:.3g}; upwind is {our_rate / their_rate:.0f} times as fast")
