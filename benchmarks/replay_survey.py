"""Place the source from surveys without times: two wind-tunnel rasters, then simulated sites.

python benchmarks/replay_survey.py [SITES] [FIRST_SEED]

A simulated survey is a grid of 14 x 14 places on a `field` site. Each holds the mean of 10 s of the plume, at
a time of its own, with noise of a hundredth of the strongest. Each site is also surveyed with no leak,
where the baseline drifts by three times the noise.
"""

import math
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

from upwind import Config, load_config, replay
from upwind.missions.result import ReplayResult
from upwind.missions.simulation import build_world, site_for_seed

TUNNEL = Path(__file__).resolve().parents[2] / "shared/data/wind-tunnel"
SETUPS = {
    "C": (["exp8_setupC_pid.csv", "exp8_setupC_wind.csv"], (0.730, -0.284)),
    "B": (["exp3_setupB_mics5524.csv"], (0.783, 0.017)),
}
SIDE, SNAPSHOTS, AVERAGED = 14, 120, 10


def tunnel() -> None:
    for name, (files, source) in SETUPS.items():
        config = {
            "arena": {"bounds": [-1.2, -1.2, 1.2, 1.2]},
            "sensors": {"nose": {"measures": "gas"}},
            "log": {"pose": {"x": "x", "y": "y", "z": "z"}, "gas": {"nose": "ppm_relative"}},
        }
        if len(files) > 1:
            config["sensors"]["vane"] = {"measures": "wind"}
            config["log"]["wind"] = {"vane": {"u": "u", "v": "v", "frame": "world"}}
        else:
            config["wind"] = {"toward_deg": 180}
        result = replay([TUNNEL / file for file in files], Config.model_validate(config))
        error, radius95 = math.dist(result.estimate[:2], source), result.estimate.radius95
        print(f"setup {name}: {result.status}, error {error:.2f} m, radius95 {radius95:.2f} m")


def surveyed(folder: Path, config: Config, places: np.ndarray, values: np.ndarray) -> ReplayResult:
    np.savetxt(folder / "survey.csv", np.column_stack([places, values]), header="x y gas")
    return replay(folder / "survey.csv", config)


def simulated(seeds: range, folder: Path) -> None:
    rows, false, declared = [], 0, 0
    for seed in seeds:
        site, rng = site_for_seed(load_config("field"), seed), np.random.default_rng(seed)
        world = build_world(site, seed)
        xmin, ymin, xmax, ymax = world.arena.bounds
        xs, ys = np.linspace(xmin, xmax, SIDE), np.linspace(ymin, ymax, SIDE)
        places = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
        frames, winds = [], []
        for second in range(SNAPSHOTS):
            world.advance_to(second)
            frames.append([world.plume.concentration(x, y) for x, y in places.tolist()])
            winds.append(world.wind.at((xmin + xmax) / 2, (ymin + ymax) / 2))
        begins = rng.integers(SNAPSHOTS - AVERAGED, size=len(places))
        gas = np.array(
            [
                column[at : at + AVERAGED].mean()
                for column, at in zip(np.transpose(frames), begins, strict=True)
            ]
        )
        u, v = np.mean(winds, axis=0)
        config = Config.model_validate(
            {
                "arena": site.arena,
                "sensors": {"nose": {"measures": "gas"}},
                "wind": {"toward_deg": math.degrees(math.atan2(v, u))},
                "log": {"pose": {"x": "x", "y": "y"}, "gas": {"nose": "gas"}},
            }
        )
        noise = rng.normal(size=len(places))
        result = surveyed(folder, config, places, 100 * gas / (gas.max() or 1) + noise)
        spacing, source = math.sqrt((xs[1] - xs[0]) * (ys[1] - ys[0])), world.sources[0]
        error, strongest = (
            math.dist(at, source) / spacing for at in (result.estimate[:2], places[gas.argmax()])
        )
        if result.reason != "no plume fits the readings":
            rows.append((error, result.estimate.radius95 / spacing, strongest, result.status == "found"))
        drift = rng.normal(size=len(places)).cumsum()
        clean = surveyed(folder, config, places, noise + 3 * drift / drift.std())
        false += clean.reason != "no plume fits the readings"
        declared += clean.status == "found"
    errors, radii, strongest, found = np.transpose(rows)
    print(f"{len(seeds)} sites: a plume fits in {len(rows)}, and {found.sum():.0f} are found")
    print(f"in spacings: median error {median(errors):.2f}, of the strongest reading {median(strongest):.2f}")
    print(f"median radius95 {median(radii):.2f}, which holds the truth in {(errors <= radii).sum()}")
    print(f"with no leak, a plume fits in {false}, and {declared} are found")


if __name__ == "__main__":
    count, first = (int(word) for word in [*sys.argv[1:], *("100", "10000")[len(sys.argv) - 1 :]])
    if TUNNEL.exists():
        tunnel()
    with tempfile.TemporaryDirectory() as scratch:
        simulated(range(first, first + count), Path(scratch))
