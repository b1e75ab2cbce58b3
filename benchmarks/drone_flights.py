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


def main(folder: Path) -> None:
    errors, radii = [], []
    for path in sorted(folder.glob("*.csv")):
        result = replay(path, flight_config(-90 if "invers" in path.name else 90))
        assert result.estimate
        x, y, radius95 = result.estimate
        errors.append(math.dist((x, y), SOURCES[path.name[0]]))
        radii.append(radius95)
        print(f"{path.stem:12} {result.status:10} error {errors[-1]:.2f} m, radius95 {radius95:.2f} m")
    inside = sum(error <= radius for error, radius in zip(errors, radii, strict=True))
    print(f"median error {median(errors):.3f} m, median radius95 {median(radii):.3f} m")
    print(f"truth inside radius95 in {inside} of {len(errors)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FOLDER)
