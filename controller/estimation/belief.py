"""The belief over where the source is, what its plume is like, and whether there is one at all."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from upwind.controller.arena import Arena
from upwind.controller.estimation import hit_model
from upwind.controller.estimation.bayes import (
    draw_hypotheses,
    measure_from_trail,
    summarise,
    weigh,
    weigh_clean_sites,
)
from upwind.controller.estimation.cells import lay_cells
from upwind.controller.estimation.evidence import FalseAlarms, Tempering
from upwind.controller.kernels import Matrix, Matrix32, Vector
from upwind.controller.navigation import Point
from upwind.controller.perception.airflow import Airflow, slide_along_walls
from upwind.controller.perception.pipeline import CLEAR_RISE, Observation
from upwind.controller.samples import Estimate

TRAIL_POINTS = 20
KNOWN_PLUME_BLURS, KNOWN_PLUME_RAD = 5.0, 0.35  # generous: a stray hit from it would mislead
MODEL_BLURS, STATED_WIND_BLURS = 2.0, 3.0
DOUBT = 2.5  # nats


class Belief:
    def __init__(self, arena: Arena, noses: int, known: Sequence[Point] = ()) -> None:
        self.cell, self.centres, self._inside, self.prior = lay_cells(arena, known)
        self.model = hit_model.HitModel.for_site(arena.diagonal, self.cell)
        self.origin = self.centres[0].tolist()  # single precision needs small coordinates
        # Rows of x and y from `origin`, as kernels take them.
        self.cells = np.ascontiguousarray((self.centres - self.origin).T, np.float32)
        self._known = np.ascontiguousarray((np.reshape(known, (-1, 2)) - self.origin).T, np.float32)
        self._walls = arena.walls
        self._trail = np.zeros((TRAIL_POINTS, 4), np.float32)
        self._trail[:, 2] = 1.3 * arena.diagonal * np.linspace(0, 1, TRAIL_POINTS) ** 2
        self._scratch = np.empty((7, len(self.prior)), np.float32)

        self._hypotheses = hit_model.hypotheses()
        chances = self._hypotheses[:, hit_model.PRIOR]
        self._log_weights = np.log(np.outer(chances, self.prior)).astype(np.float32)
        self._mass = self.prior.astype(np.float32)  # by cell; its total is exp(_log_total)
        self._log_total = 0.0
        self._clean_sites = chances.astype(float)
        self._leak_log_odds = 0.0

        # For coverage: by cell, the chance that a weak leak there would have gone unsmelt so far.
        self._weak_leak = self._hypotheses[[hit_model.WEAK_LEAK]]
        self._weak_leak[0, hit_model.STRAY_CHANCE] = 0
        self._unsmelt = np.ones_like(self._mass)
        self._log_unsmelt = np.zeros_like(self._log_weights[:1])

        self._stated_bias: float | None = None
        self.since_whiff_s = math.inf
        self._noses = noses
        self._false_alarms: defaultdict[str, FalseAlarms] = defaultdict(FalseAlarms)
        self._tempering = Tempering(noses, self.model.scale, max(self.model.reach / 6, self.cell))

    @property
    def leak_probability(self) -> float:
        """The chance of a leak in or near the arena. It starts at one half."""
        return 0.5 + 0.5 * math.tanh(self._leak_log_odds / 2)

    @property
    def share_inside(self) -> float:
        """The chance that a leak, if there is one, is within the arena's outline."""
        return float(self._mass[: self._inside].sum()) / math.exp(self._log_total)

    @property
    def stray_rate(self) -> float:
        """How often gas is detected that no plume explains, if there is no leak."""
        chance, share, strength = self._hypotheses.T[hit_model.STRAY_CHANCE : hit_model.STRENGTH + 1]
        rates = hit_model.stray_rate.py_func(chance, share * strength)  # type: ignore[attr-defined]
        return float(self._clean_sites @ rates)

    def probabilities(self) -> Vector:
        """For each of `centres`, its chance of holding the source, if there is one."""
        return np.asarray(self._mass / self._mass.sum(dtype=float), float)

    def probability_at(self, xs: Matrix, ys: Matrix) -> Matrix:
        """The chance of the cell under each world point, or 0 where there is none."""
        from scipy.spatial import cKDTree

        points = np.stack([xs, ys], axis=-1)
        nearest = cKDTree(self.centres).query(points, distance_upper_bound=0.75 * self.cell)[1]
        return np.asarray(np.append(self.probabilities(), 0.0)[nearest])

    def ruled_out(self) -> float:
        """The share of the arena where a weak leak would have been smelt by now."""
        prior = self.prior[: self._inside]
        return float(np.clip(1 - self._unsmelt[: self._inside] @ prior / prior.sum(), 0, 1))

    def doubt(self, x: float, y: float, radius: float) -> None:
        """Make a source near a place less likely: it was looked for there, and there was no gas."""
        near = np.hypot(*(self.centres - (x, y)).T) < radius
        self._log_weights[:, near] -= DOUBT
        self._mass[near] *= math.exp(-DOUBT)
        self._log_total = math.log(self._mass.sum(dtype=float))

    def replace(self, chances: Vector, leak_log_odds: float, bias: float) -> None:
        """Take over what another model has found. `bias` is that model's own error, in metres."""
        self._mass[:], self._log_total = chances, 0.0
        self._leak_log_odds, self._stated_bias = leak_log_odds, bias

    def update(self, seen: Observation, airflow: Airflow) -> None:
        x, y = seen.x - self.origin[0], seen.y - self.origin[1]
        airflow.trace_back(seen.t, self._trail)
        if self._walls.size:
            slide_along_walls(self._trail, self._walls, seen.x, seen.y)
        if self._known.size and self._in_known_plume(x, y):
            return
        measure_from_trail(self.cells, x, y, self._trail, self._scratch)
        model, hypotheses = self.model, self._hypotheses
        hidden = max(seen.strength - seen.rise, 0.0) if seen.strength else seen.masked
        self.since_whiff_s += seen.duration_s / self._noses
        gaps, thinning = hit_model.burstiness(self.since_whiff_s)
        if seen.rise > CLEAR_RISE:
            self.since_whiff_s = 0.0
        reading = hit_model.Reading(
            strength=seen.strength,
            rise=seen.rise,
            floor=model.floor + model.masking * hidden,
            blur=seen.blur,
            gaps=gaps,
            thinning=thinning,
            noise_chance=self._false_alarms[seen.sensor].chance(seen),
            weight=self._tempering.weight(seen, x, y),
        )
        self._log_total = weigh(
            self._log_weights, self._mass, self._log_total, hypotheses, self._scratch, model, reading
        )
        self._leak_log_odds += self._log_total - weigh_clean_sites(
            self._clean_sites, hypotheses, model, reading
        )
        if not seen.strength:
            silence = reading._replace(noise_chance=0.0)
            weigh(self._log_unsmelt, self._unsmelt, 0.0, self._weak_leak, self._scratch, model, silence)

    def _in_known_plume(self, x: float, y: float) -> bool:
        """What is smelt there, or not smelt, is no evidence about another leak."""
        measured = np.empty((3, self._known.shape[1]), np.float32)
        measure_from_trail(self._known, x, y, self._trail, measured)
        miss2, travelled, guessed = measured
        half_width = KNOWN_PLUME_BLURS * self.model.blur + KNOWN_PLUME_RAD * (travelled + guessed)
        return bool((np.sqrt(miss2) < half_width).any())

    def estimate(self, airflow: Airflow) -> Estimate:
        x, y, radius = summarise(self.cells, self._mass, self._scratch[-1])
        # The model's own error, and that of a wind that was only stated, is alike in every observation.
        bias = (MODEL_BLURS if airflow.measured else STATED_WIND_BLURS) * self.model.blur
        if not airflow.has_direction:
            bias = self.model.reach  # the gas may have come from any side
        bias = self._stated_bias or bias
        return Estimate(x + self.origin[0], y + self.origin[1], math.hypot(radius, 0.6 * self.cell, bias))

    def draw(self, offset: float, out: Matrix32) -> None:
        """Fill each column with a likely hypothesis: its row of the hit model, then x and y from `origin`."""
        draw_hypotheses(self.cells, self._mass, self._log_weights, self._hypotheses, offset, out)
