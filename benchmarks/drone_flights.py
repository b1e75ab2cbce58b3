"""Locate the source in each of the eight real drone flights, with default settings.

python benchmarks/drone_flights.py [FOLDER]
"""

import math
import sys
from pathlib import Path
from statistics import median

from upwind import Config, replay

FOLDER = Path(__file__).resolve().parents[2] / "shared/data/drone-flights"
SOURCES = {"A": (1.5, 0.4), "B": (1.5, 0.9)}


def flight_config(toward_deg: float) -> Config:
    nose = {"measures": "gas", "falls_with_gas": True, "warmup_s": 5}
    return Config.model_validate(
        {
            "arena": {"bounds": [0, 0, 2, 2]},
            "sensors": {"left": nose, "right": nose},
            "wind": {"toward_deg": toward_deg},
            "log": {
                "time": {"column": "Time", "unit": "ms"},
                "pose": {"x": "X", "y": "Y"},
                "gas": {"left": "Gas1L", "right": "Gas1R"},
            },
        }
    )


def replayed(path: Path, from_s: float) -> tuple[str, float, float]:
    result = replay(path, flight_config(-90 if "invers" in path.name else 90), from_s=from_s)
    x, y, radius95 = result.estimate
    return result.status, math.dist((x, y), SOURCES[path.name[0]]), radius95


def summarise(label: str, rows: list[tuple[str, float, float]]) -> None:
    _, errors, radii = zip(*rows, strict=True)
    inside = sum(error <= radius for _, error, radius in rows)
    print(
        f"{label}: median error {median(errors):.3f} m, worst {max(errors):.2f} m; "
        f"median radius95 {median(radii):.3f} m, with the truth inside in {inside} of {len(rows)}"
    )


def main(folder: Path) -> None:
    flights = {path: [replayed(path, row / 10) for row in range(10)] for path in sorted(folder.glob("*.csv"))}
    for path, ((status, error, radius95), *_) in flights.items():
        print(f"{path.stem:12} {status:10} error {error:.2f} m, radius95 {radius95:.2f} m")
    summarise("whole flights", [starts[0] for starts in flights.values()])
    every = [row for starts in flights.values() for row in starts]
    summarise("begun at each of the first ten rows", every)
    summarise("those that are found", [row for row in every if row[0] == "found"])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FOLDER)
