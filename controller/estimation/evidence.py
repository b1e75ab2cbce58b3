"""How much each observation counts. Readings are correlated, and full weight would be overconfident."""

import math
from collections import defaultdict

from upwind.controller.perception.pipeline import Observation

# An observation counts for the part of a correlation time or length that it adds: a miss since the last
# window, and a detection since the last detection.
MISS_WEIGHT, MISS_S, MISS_M = 0.56, 0.25, 1.69
HIT_WEIGHT, HIT_S, HIT_M = 0.92, 0.22, 1.73
# The model's error at one spot never averages out, so a spot's evidence grows only as a logarithm of time.
SPOT_S = 13.2
FRESH_AFTER_M = 30.0  # of driving, by when the wind has changed
# Noise causes this many detections for each faint, lone one.
NOISE_FACTOR = 2.09


class FalseAlarms:
    """Learns how often one nose's noise passes for gas, from its faint, lone detections."""

    FAINT, LONE_S = 2.5, 2.0
    PRIOR_CHANCE, PRIOR_WINDOWS, MEMORY_WINDOWS = 0.008, 150, 2000

    def __init__(self) -> None:
        self._chance, self._windows = self.PRIOR_CHANCE, self.PRIOR_WINDOWS
        self._quiet_s = math.inf

    def chance(self, seen: Observation) -> float:
        """The chance for this observation, which then counts toward later ones."""
        before = self._chance
        self._quiet_s += seen.duration_s
        alarm = 0 < seen.rise < self.FAINT and self._quiet_s > self.LONE_S
        if seen.strength:
            self._quiet_s = 0.0
        self._windows = min(self._windows + 1, self.MEMORY_WINDOWS)
        self._chance += (alarm - self._chance) / self._windows
        return min(max(NOISE_FACTOR * before, 1e-3), 0.3)


class Tempering:
    def __init__(self, noses: int, scale: float, spot_m: float) -> None:
        self._noses = noses
        self._scale = scale
        self._spot_m = spot_m
        self._driven = 0.0
        self._visits: dict[
            tuple[int, int], tuple[float, float]
        ] = {}  # seconds spent, as of a distance driven
        self._since_hit: defaultdict[str, float] = defaultdict(lambda: math.inf)

    def weight(self, seen: Observation, x: float, y: float) -> float:
        """The power to which the likelihood is raised, for an observation at (x, y) in the arena's frame."""
        travel = seen.travel / self._scale
        self._since_hit[seen.sensor] += seen.duration_s / HIT_S + travel / HIT_M
        if seen.strength:
            weight = HIT_WEIGHT * (1 - math.exp(-self._since_hit[seen.sensor]))
            self._since_hit[seen.sensor] = 0.0
        else:
            weight = MISS_WEIGHT * (1 - math.exp(-seen.duration_s / MISS_S - travel / MISS_M))
        spot = round(x / self._spot_m), round(y / self._spot_m)
        self._driven += travel / self._noses
        seconds, driven = self._visits.get(spot, (0.0, 0.0))
        seconds *= math.exp((driven - self._driven) / FRESH_AFTER_M)
        weight /= 1 + seconds / SPOT_S
        self._visits[spot] = seconds + seen.duration_s / self._noses, self._driven
        return weight * 1.5 / (self._noses + 0.5)  # noses on one robot share most of their air
