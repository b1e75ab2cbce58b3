"""What a homing policy remembers of home."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from upwind.controller.homing.noise import MOST_ALIKE, correlations, independent_channels
from upwind.controller.schema import NonNegative, Number, Point, Positive, Settings

Variance = Annotated[float, Field(ge=-1e24, le=1e24)]
TOO_FEW = "homing in two dimensions needs at least two gas sensors that smell different things"

REMEMBERED = ("home", "noise", "standard_error", "drift", "age_s")  # the settings that describe home


class HomeSettings(Settings):
    home: Annotated[dict[str, Number], Field(max_length=64)] | None = None
    """Each channel's mean reading at home, or a file from `learn-home`. Gas sensors left out are not used."""
    noise: dict[str, dict[str, Variance]] | None = None
    """The covariance of single readings, as `{a: {a: 4, b: 1}, b: {b: 9}}`, with 0 where left out. It only
    starts the running estimate."""
    standard_error: dict[str, NonNegative] | None = None
    """Of each mean, by channel."""
    drift: dict[str, NonNegative] | None = None
    """By channel, the deviation of the baseline's random walk after 1 s. It grows as the root of time."""
    age_s: NonNegative = 0.0
    """Of drift before the mission's first reading. From a file: the time since it was learnt, plus a third of
    the measurement."""
    gradients: dict[str, Point] | None = None
    """`{a: [gx, gy], ...}` in reading a metre, if they are known. They are then taken on trust."""
    memory_m: Positive | None = None
    """Of travel, over which evidence fades. By default it adapts."""

    def noise_matrix(self) -> np.ndarray | None:
        """In the order of `home`. An entry may be given on either side of the diagonal."""
        if not (self.noise and self.home):
            return None
        rows = self.noise
        return np.array(
            [[rows[a].get(b, rows[b].get(a, 0.0)) for b in self.home] for a in self.home], dtype=float
        )

    def home_covariances(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the error in `home` as the mission begins, and its growth a second. Channels drift apart."""
        errors, rates = (
            np.array([given[name] if given else 0.0 for name in self.home or ()])
            for given in (self.standard_error, self.drift)
        )
        noise = self.noise_matrix()
        alike = np.eye(len(errors)) if noise is None else correlations(noise)
        growth = np.diag(rates**2)
        return alike * np.outer(errors, errors) + self.age_s * growth, growth

    @model_validator(mode="after")
    def _describes_a_place(self) -> Self:
        if self.home is not None and len(self.home) < 2:
            raise ValueError(f"home lists {len(self.home)}, but {TOO_FEW}")
        for key in ("noise", "standard_error", "drift", "gradients", "toward_deg"):
            given = getattr(self, key, None)
            if self.home and given is not None and given.keys() != self.home.keys():
                raise ValueError(f"{key} must list the same sensors as home: {', '.join(self.home)}")
        if (noise := self.noise_matrix()) is not None:
            if (
                noise.diagonal().min() <= 0
                or not np.allclose(correlations(noise), correlations(noise).T)
                or np.linalg.eigvalsh(correlations(noise))[0] < -MOST_ALIKE
            ):
                raise ValueError("noise must be a covariance: symmetric, and positive in every direction")
            if independent_channels(noise) < 2:
                raise ValueError(f"noise says that the channels are copies of one another, but {TOO_FEW}")
        if self.gradients and np.linalg.matrix_rank(np.array([*self.gradients.values()])) < 2:
            raise ValueError(f"the gradients all lie along one line, but {TOO_FEW}")
        return self
