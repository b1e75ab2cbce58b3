"""The belief over where the source is, how strong and wide its plume is, and whether there is one at all."""

import math
from collections import defaultdict

import numpy as np
import shapely

from upwind.controller.airflow import Airflow
from upwind.controller.arena import Arena
from upwind.controller.fastmath import exp32, f32, log32
from upwind.controller.hit_model import (
    DECAYS,
    STRENGTHS,
    WIDTHS,
    HitModel,
    dilution,
    log_distance,
    presence,
)
from upwind.controller.kernels import Matrix32, Vector, Vector32, inlined, kernel
from upwind.controller.perception import Observation
from upwind.controller.samples import Estimate

CELLS = 3000
TRAIL_POINTS = 20
HYPOTHESES = len(WIDTHS) * len(DECAYS) * len(STRENGTHS)
LOWEST_LOG_WEIGHT = -40.0  # nothing is ever ruled out beyond recovery
STRAY_FACTORS = np.array([0.1, 1.0, 8.0])  # how much stray gas a site without a leak may have

# Successive windows are correlated; each counts for the part of these that it adds.
CORRELATION_S = 2.5
CORRELATION_BLURS = 8.0
# The model's error at one spot never averages out, so a spot's evidence grows only as a logarithm.
EVIDENCE_PER_SPOT = 4.0
ONSET = 1.0


class Belief:
    def __init__(self, arena: Arena, noses: int) -> None:
        self.cell, centres = _cell_centres(arena)
        self.model = HitModel.for_site(arena.diagonal, self.cell)
        self.origin = centres.mean(axis=0).tolist()  # single precision needs small coordinates
        self.cells = np.ascontiguousarray((centres - self.origin).T, np.float32)
        self.log_weights = np.zeros((HYPOTHESES, len(centres)), np.float32)
        self.mass = np.ones(len(centres), np.float32)  # by cell, not normalised
        self.log_total = math.log(self.log_weights.size)
        self.leak_log_odds = 0.0
        self.updates = 0

        self._noses = noses
        self._since_hit = math.inf
        self._no_leak = np.full(
            len(STRAY_FACTORS) * len(STRENGTHS), 1 / (len(STRAY_FACTORS) * len(STRENGTHS))
        )
        self._trail = np.zeros((TRAIL_POINTS, 4), np.float32)
        self._trail[:, 2] = 1.3 * arena.diagonal * np.linspace(0, 1, TRAIL_POINTS) ** 2
        self._scratch = np.empty((6, len(centres)), np.float32)
        self._evidence_at: defaultdict[tuple[int, int], float] = defaultdict(float)

    @property
    def leak_probability(self) -> float:
        return 0.5 + 0.5 * math.tanh(self.leak_log_odds / 2)

    def centres(self) -> np.ndarray:
        """A row of world x and y for each cell."""
        return np.asarray(self.cells.T.astype(float) + self.origin)

    def probabilities(self) -> Vector:
        """Each cell's chance of holding the source, if there is one."""
        return np.asarray(self.mass / self.mass.sum(dtype=float), float)

    def probability_at(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """The chance of the cell under each world point, or 0 where there is none."""
        from scipy.spatial import cKDTree

        nearest = cKDTree(self.centres()).query(
            np.stack([xs, ys], axis=-1), distance_upper_bound=0.75 * self.cell
        )[1]
        return np.asarray(np.append(self.probabilities(), 0.0)[nearest])

    def ruled_out(self) -> float:
        """The share of cells where a leak has become 20 times less likely than it was."""
        return float(np.mean(self.probabilities() * self.leak_probability < 0.05 * 0.5 / len(self.mass)))

    def update(self, seen: Observation, airflow: Airflow) -> None:
        airflow.trace_back(seen.t, self._trail)
        _measure_from_trail(
            self.cells, seen.x - self.origin[0], seen.y - self.origin[1], self._trail, self._scratch
        )
        weight, hit = self._weight(seen), seen.strength > 0
        amount = seen.strength if hit else seen.floor
        self.log_total = _weigh(
            self.log_weights,
            self.mass,
            self._scratch,
            self.model,
            seen.blur,
            hit,
            amount,
            weight,
            self.log_total,
        )
        self.leak_log_odds += self.log_total - _weigh_no_leak(self._no_leak, self.model, hit, amount, weight)
        self.updates += 1

    def estimate(self) -> Estimate:
        x, y, radius = _summarise(self.cells, self.mass, self._scratch[0])
        # 2.45 deviations hold 95 % of a round Gaussian; a cell's is its side over root 12.
        radius = math.sqrt(radius**2 + 2.45**2 * self.cell**2 / 12)
        return Estimate(x + self.origin[0], y + self.origin[1], radius)

    def draw(self, offset: float, out: Matrix32) -> None:
        """Fill each column with a likely hypothesis: x and y from `origin`, strength, decay, width."""
        _draw(self.cells, self.mass, self.log_weights, offset, out)

    def _weight(self, seen: Observation) -> float:
        blur = self.model.blur
        apart = seen.duration_s / CORRELATION_S + seen.travel / (CORRELATION_BLURS * blur)
        self._since_hit += apart / self._noses
        if seen.strength:
            apart, self._since_hit = max(ONSET * self._since_hit, apart), 0.0
        fresh = 1 - math.exp(-apart)
        spot = (round((seen.x - self.origin[0]) / (3 * blur)), round((seen.y - self.origin[1]) / (3 * blur)))
        weight = fresh / self._noses / (1 + self._evidence_at[spot] / EVIDENCE_PER_SPOT)
        self._evidence_at[spot] += fresh / self._noses
        return weight


def _cell_centres(arena: Arena) -> tuple[float, np.ndarray]:
    """A square grid along the arena's own longest side, so that the answer turns with the site."""
    corners = shapely.get_coordinates(shapely.oriented_envelope(arena.outline))
    sides = corners[1] - corners[0], corners[3] - corners[0]
    lengths = [math.hypot(*side) for side in sides]
    cell = math.sqrt(max(arena.outline.area, lengths[0] * lengths[1] / 100) / CELLS)
    cell = max(cell, max(lengths) / CELLS)
    counts = [max(round(length / cell), 1) for length in lengths]
    along, across = np.meshgrid(*[(np.arange(count) + 0.5) / count for count in counts])
    centres = corners[0] + along.reshape(-1, 1) * sides[0] + across.reshape(-1, 1) * sides[1]
    return cell, centres[shapely.contains_xy(arena.outline, *centres.T)]


@kernel
def _measure_from_trail(cells: Matrix32, x: float, y: float, trail: Matrix32, scratch: Matrix32) -> None:
    """For each cell: its squared distance from the air's trail, and that air's travel and guessed travel."""
    miss2, travelled, guessed = scratch[0], scratch[1], scratch[2]
    for cell in range(len(miss2)):
        miss2[cell] = np.inf
    for point in range(trail.shape[0] - 1):
        start_x, start_y = f32(x + trail[point, 0]), f32(y + trail[point, 1])
        span_x, span_y = trail[point + 1, 0] - trail[point, 0], trail[point + 1, 1] - trail[point, 1]
        inverse = f32(1) / (span_x * span_x + span_y * span_y + f32(1e-12))
        before, length = trail[point, 2], trail[point + 1, 2] - trail[point, 2]
        guess_before, guess = trail[point, 3], trail[point + 1, 3] - trail[point, 3]
        for cell in range(len(miss2)):
            dx, dy = cells[0, cell] - start_x, cells[1, cell] - start_y
            share = min(max((dx * span_x + dy * span_y) * inverse, f32(0)), f32(1))
            dx, dy = dx - share * span_x, dy - share * span_y
            distance2 = dx * dx + dy * dy
            nearer = distance2 < miss2[cell]
            travelled[cell] = before + share * length if nearer else travelled[cell]
            guessed[cell] = guess_before + share * guess if nearer else guessed[cell]
            miss2[cell] = min(distance2, miss2[cell])


@inlined
def _without_plume(model: HitModel, hit: bool, amount: float, strength: float, stray_factor: float) -> float:
    """The likelihood from stray gas and noise alone. A hit's is a density in log strength."""
    odds = (amount / (model.stray_share * strength)) ** model.sharpness
    stray = stray_factor * model.stray_chance / (1 + odds)
    noise = model.noise_chance * amount**-model.noise_tail
    if hit:
        return float(stray * model.sharpness * odds / (1 + odds) + noise * model.noise_tail + 1e-4)
    return float(1 - stray - noise)


@kernel
def _weigh(
    log_weights: Matrix32,
    mass: Vector32,
    scratch: Matrix32,
    model: HitModel,
    blur: float,
    hit: bool,
    amount: float,
    weight: float,
    log_total: float,
) -> float:
    """Apply Bayes' rule with the likelihood raised to `weight`. Returns the log of the evidence."""
    miss2, travelled, guessed = scratch[0], scratch[1], scratch[2]
    z2, present, diluted = scratch[3], scratch[4], scratch[5]
    cells = len(mass)
    for cell in range(cells):
        mass[cell] = 0
    row = 0
    for width in WIDTHS:
        for cell in range(cells):
            spread, doubt = f32(width) * travelled[cell], f32(model.guess_width) * guessed[cell]
            variance = f32(model.blur**2 + blur**2) + spread * spread
            z2[cell] = miss2[cell] / (variance + doubt * doubt)
            present[cell] = presence(model, z2[cell]) * np.sqrt(
                np.sqrt(variance / (variance + doubt * doubt))
            )
        for decay in DECAYS:
            for cell in range(cells):
                diluted[cell] = dilution(model, log_distance(model, travelled[cell]), f32(decay), z2[cell])
            for strength in STRENGTHS:
                scale = f32((amount / strength) ** model.sharpness)
                elsewhere = f32(_without_plume(model, hit, amount, strength, 1.0))
                logs = log_weights[row]
                for cell in range(cells):
                    above = f32(1) / (f32(1) + scale * diluted[cell])
                    effect = f32(model.sharpness) * (f32(1) - above) if hit else -elsewhere
                    change = f32(weight) * log32(elsewhere + present[cell] * above * effect)
                    logs[cell] = max(logs[cell] + change - f32(log_total), f32(LOWEST_LOG_WEIGHT))
                    mass[cell] += exp32(logs[cell])
                row += 1
    total = 0.0
    for cell in range(cells):
        total += mass[cell]
    return math.log(total)


@kernel
def _weigh_no_leak(chances: Vector, model: HitModel, hit: bool, amount: float, weight: float) -> float:
    total = 0.0
    for row in range(len(chances)):
        strength, factor = STRENGTHS[row % len(STRENGTHS)], STRAY_FACTORS[row // len(STRENGTHS)]
        chances[row] = (chances[row] + 1e-12) * _without_plume(model, hit, amount, strength, factor) ** weight
        total += chances[row]
    for row in range(len(chances)):
        chances[row] /= total
    return math.log(total)


@kernel
def _summarise(cells: Matrix32, mass: Vector32, distance2: Vector32) -> tuple[float, float, float]:
    """The mean of the belief's central 95 %, and the radius round it that holds as much."""
    x = y = total = f32(0)
    limit2 = f32(np.inf)
    for cell in range(len(mass)):
        total += mass[cell]
        distance2[cell] = 0
    for _ in range(2):
        x = y = inside = farthest2 = f32(0)
        for cell in range(len(mass)):
            counted = mass[cell] if distance2[cell] <= limit2 else f32(0)
            x, y, inside = x + counted * cells[0, cell], y + counted * cells[1, cell], inside + counted
        x, y = x / inside, y / inside
        for cell in range(len(mass)):
            distance2[cell] = (cells[0, cell] - x) ** 2 + (cells[1, cell] - y) ** 2
            farthest2 += distance2[cell]
        low2, limit2 = farthest2 * f32(1e-12), farthest2
        for _ in range(13):
            middle2, inside = np.sqrt(low2) * np.sqrt(limit2), f32(0)
            for cell in range(len(mass)):
                inside += mass[cell] if distance2[cell] <= middle2 else f32(0)
            low2, limit2 = (low2, middle2) if inside >= f32(0.95) * total else (middle2, limit2)
    return float(x), float(y), math.sqrt(limit2)


@kernel
def _draw(cells: Matrix32, mass: Vector32, log_weights: Matrix32, offset: float, out: Matrix32) -> None:
    """Systematic sampling, so that the draw changes little while the belief does."""
    count = out.shape[1]
    total = 0.0
    for cell in range(len(mass)):
        total += mass[cell]
    cell, reached = 0, float(mass[0])
    for column in range(count):
        while reached < (column + offset) / count * total and cell < len(mass) - 1:
            cell += 1
            reached += mass[cell]
        left = (offset + 0.6180339887 * column) % 1 * mass[cell]
        row = 0
        for row in range(HYPOTHESES):
            left -= exp32(log_weights[row, cell])
            if left <= 0:
                break
        out[0, column], out[1, column] = cells[0, cell], cells[1, cell]
        out[2, column] = STRENGTHS[row % len(STRENGTHS)]
        out[3, column] = DECAYS[row // len(STRENGTHS) % len(DECAYS)]
        out[4, column] = WIDTHS[row // (len(STRENGTHS) * len(DECAYS))]
