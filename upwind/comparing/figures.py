"""A variant's missions as figures with 95 % confidence intervals."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from upwind.comparing.running import Row

RESAMPLES = 1000
Z = 1.96


class Figure(NamedTuple):
    value: float
    low: float
    high: float


def share(count: int, total: int) -> Figure | None:
    """In per cent, with Wilson's (1927) interval, which holds near 0 and 100."""
    if not total:
        return None
    centre = (count + Z * Z / 2) / (total + Z * Z)
    half = Z * math.sqrt(count * (total - count) / total + Z * Z / 4) / (total + Z * Z)
    return Figure(100 * count / total, 100 * max(centre - half, 0.0), 100 * min(centre + half, 1.0))


def bootstrap(statistic: Callable[..., Any], *columns: Sequence[float]) -> Figure | None:
    """The percentile interval. Columns are resampled together, which keeps seeds paired."""
    data = np.array(columns, float)
    count = data.shape[1]
    if not count:
        return None
    rng = np.random.default_rng(0)
    values = [
        statistic(*data[:, rng.integers(count, size=(RESAMPLES // 10, count))], axis=-1) for _ in range(10)
    ]
    return Figure(float(statistic(*data, axis=-1)), *np.quantile(values, [0.025, 0.975]).tolist())


def _ratio_of_means(these: Any, those: Any, axis: int) -> Any:
    return these.mean(axis) / np.maximum(those.mean(axis), 1e-9)


def time_to_come_near(rows: Sequence[Row]) -> list[float]:
    """A mission that never came near counts as its time limit."""
    return [
        row["time_limit_s"] if row["reached_s"] is None else row["reached_s"] for row in rows if row["leak"]
    ]


def summarise(rows: Sequence[Row], reference: Sequence[Row]) -> dict[str, Figure | None]:
    """`reference` is the first policy's missions on the same sites."""
    located = [row for row in rows if row["status"] == "found" and row["leak"]]
    near, near_reference = time_to_come_near(rows), time_to_come_near(reference)
    declaring = [row["time_s"] - (row["reached_s"] or row["time_s"]) for row in rows if row["correct"]]
    return {
        "found_pct": share(sum(row["correct"] for row in rows), len(rows)),
        "wrong_pct": share(sum(row["wrong"] for row in rows), len(rows)),
        "covered_pct": share(sum(row["reason"] == "area covered" for row in rows), len(rows)),
        "collided_pct": share(sum(row["collided"] for row in rows), len(rows)),
        "near_mean_s": bootstrap(np.mean, near),
        "near_median_s": bootstrap(np.median, near),
        "near_p95_s": bootstrap(partial(np.quantile, q=0.95), near),
        "near_ratio": bootstrap(_ratio_of_means, near, near_reference),
        "declaring_mean_s": bootstrap(np.mean, declaring),
        "declaring_median_s": bootstrap(np.median, declaring),
        "time_mean_s": bootstrap(np.mean, [row["time_s"] for row in rows]),
        "path_mean_m": bootstrap(np.mean, [row["path_m"] for row in rows]),
        "error_median_m": bootstrap(np.median, [row["error_m"] for row in located]),
        "inside_radius95_pct": share(sum(row["error_m"] <= row["radius95"] for row in located), len(located)),
        "radius95_median_of_tolerance": bootstrap(
            np.median, [row["radius95"] / row["tolerance_m"] for row in located]
        ),
    }
