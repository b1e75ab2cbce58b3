"""Learning what home smells like, and the file that remembers it."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml
from pydantic import AwareDatetime

from upwind.controller.errors import InputError
from upwind.controller.homing.drift import drift_rate
from upwind.controller.homing.noise import independent_channels, long_run_covariance
from upwind.controller.homing.settings import REMEMBERED, TOO_FEW, Variance
from upwind.controller.samples import Gas, Sample
from upwind.controller.schema import NonNegative, Number, Settings
from upwind.controller.settings import ControllerSettings
from upwind.files.yaml_file import read_yaml

FEWEST_READINGS = 10
SETTLING_S = 10.0  # at the least, before readings count


class Home(Settings):
    version: Literal[1] = 1
    home: dict[str, Number]  # each channel's mean
    noise: dict[str, dict[str, Variance]]  # covariance of single readings
    standard_error: dict[str, NonNegative] = {}  # of each mean
    drift: dict[str, NonNegative] = {}  # deviation of each baseline's random walk after 1 s
    seconds: NonNegative = 0.0  # that the measurement lasted
    learnt_at: AwareDatetime | None = None  # when it ended; a simulated home does not age

    def for_policy(self) -> dict[str, Any]:
        since_s = (datetime.now(UTC) - self.learnt_at).total_seconds() if self.learnt_at else 0.0
        # A random walk ends as far from its own mean as it goes in a third of the time.
        known = self.model_dump() | {"age_s": self.seconds / 3 + max(since_s, 0.0)}
        return {key: known[key] for key in REMEMBERED if known[key] or key in ("home", "noise")}

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json", exclude_none=True), sort_keys=False)


def read_home(path: Path, config_name: str) -> dict[str, Any]:
    """A saved home, as a policy's settings."""
    try:
        return read_yaml(path).validate(Home).for_policy()
    except InputError as error:
        raise InputError(f"{config_name}: policy.home: {error}") from None


def settling_s(site: ControllerSettings) -> float:
    """How long to wait before measuring. It refuses a robot that could never home."""
    noses = site.measuring("gas")
    if len(noses) < 2:
        raise InputError(f"sensors: there is one gas sensor, but {TOO_FEW}")
    return max(SETTLING_S, *(nose.warmup_s for nose in noses.values()))


def measure_home(site: ControllerSettings, samples: Iterable[Sample]) -> Home:
    """From the samples of a robot that stands at home, once it has settled."""
    streams: dict[str, list[tuple[float, float]]] = {name: [] for name in site.measuring("gas")}
    for sample in samples:
        if isinstance(sample, Gas) and math.isfinite(sample.value):
            streams[sample.sensor].append((sample.t, sample.value))
    for name, stream in streams.items():
        if len(stream) < FEWEST_READINGS:
            raise InputError(
                f"sensors.{name}: it gave {len(stream)} readings; check it, or measure for longer"
            )
    series = {name: np.array(stream) for name, stream in streams.items()}
    for name, rows in series.items():
        if np.ptp(rows[:, 1]) == 0:
            raise InputError(f"sensors.{name}: it read {rows[0, 1]:g} throughout; is it stuck or saturated?")

    # Each reading of the slowest channel is paired with the nearest in time of every other.
    moments = min(series.values(), key=len)[:, 0]
    paired = [rows[np.searchsorted((rows[1:, 0] + rows[:-1, 0]) / 2, moments), 1] for rows in series.values()]
    noise = np.cov(paired)
    np.fill_diagonal(noise, np.maximum(noise.diagonal(), [rows[:, 1].var() for rows in series.values()]))
    if independent_channels(noise) < 2:
        raise InputError(f"sensors: {', '.join(series)} read as copies of one another, but {TOO_FEW}")
    seconds = max(float(np.ptp(moments)), 1e-3)
    return Home(
        home={name: rows[:, 1].mean() for name, rows in series.items()},
        noise={name: dict(zip(series, row, strict=True)) for name, row in zip(series, noise, strict=True)},
        standard_error={
            name: math.sqrt(long_run_covariance(rows[:, 1:])[0, 0] / len(rows))
            for name, rows in series.items()
        },
        drift={name: drift_rate(rows[:, 1], seconds) for name, rows in series.items()},
        seconds=seconds,
    )
