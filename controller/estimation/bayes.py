"""The belief's kernels. `log_weights` has a row for each hypothesis and a column for each cell."""

import math

import numpy as np

from upwind.controller.estimation.hit_model import (
    DECAY,
    FALLOFF,
    GAPS,
    STRENGTH,
    STRENGTHS,
    THINNING,
    WIDTH,
    HitModel,
    Reading,
    dilution,
    log_distance,
    presence,
    spread,
    without_plume,
)
from upwind.controller.fastmath import exp32, f32, log32
from upwind.controller.kernels import Matrix32, Vector, Vector32, kernel

LOWEST_LOG_WEIGHT = -40.0  # nothing is ever ruled out beyond recovery


@kernel
def measure_from_trail(cells: Matrix32, x: float, y: float, trail: Matrix32, scratch: Matrix32) -> None:
    """For each cell: its squared distance from the air's trail, and that air's travel and guessed travel."""
    xs, ys, miss2, travelled, guessed = cells[0], cells[1], scratch[0], scratch[1], scratch[2]
    for cell in range(len(miss2)):
        miss2[cell], travelled[cell], guessed[cell] = np.inf, 0, 0
    for point in range(trail.shape[0] - 1):
        start_x, start_y = f32(x + trail[point, 0]), f32(y + trail[point, 1])
        span_x, span_y = trail[point + 1, 0] - trail[point, 0], trail[point + 1, 1] - trail[point, 1]
        inverse = f32(1) / (span_x * span_x + span_y * span_y + f32(1e-12))
        before, length = trail[point, 2], trail[point + 1, 2] - trail[point, 2]
        guess_before, guess = trail[point, 3], trail[point + 1, 3] - trail[point, 3]
        for cell in range(len(miss2)):
            dx, dy = xs[cell] - start_x, ys[cell] - start_y
            share = min(max((dx * span_x + dy * span_y) * inverse, f32(0)), f32(1))
            dx, dy = dx - share * span_x, dy - share * span_y
            distance2 = dx * dx + dy * dy
            nearer = f32(distance2 < miss2[cell])  # a factor, since a branch would not vectorise
            travelled[cell] += nearer * (before + share * length - travelled[cell])
            guessed[cell] += nearer * (guess_before + share * guess - guessed[cell])
            miss2[cell] = min(distance2, miss2[cell])


@kernel
def weigh(
    log_weights: Matrix32,
    mass: Vector32,
    log_total: float,
    hypotheses: Matrix32,
    scratch: Matrix32,
    model: HitModel,
    reading: Reading,
) -> float:
    """Apply Bayes' rule with the likelihood raised to `weight`. Returns the log of the evidence."""
    miss2, travelled, guessed = scratch[0], scratch[1], scratch[2]
    log_distances, spreads, present, diluted = scratch[3], scratch[4], scratch[5], scratch[6]
    cells = len(mass)
    for cell in range(cells):
        mass[cell] = 0
        log_distances[cell] = log_distance(model, travelled[cell])
    for cell in range(cells):
        spreads[cell] = spread(model, travelled[cell], log_distances[cell])
    hit = reading.strength > 0
    size = f32((reading.strength / reading.floor) ** model.sharpness)
    blur2 = f32(model.blur**2 + (model.motion_blur * reading.blur) ** 2)
    for row in range(len(hypotheses)):
        regime = hypotheses[row]
        if row % STRENGTHS == 0:
            width = regime[WIDTH]
            gaps, thinning = f32(regime[GAPS] * reading.gaps), f32(regime[THINNING] * reading.thinning)
            for cell in range(cells):
                width2 = blur2 + (width * spreads[cell]) ** 2
                doubtful2 = width2 + (f32(model.guess_width) * guessed[cell]) ** 2
                diluted[cell] = miss2[cell] / doubtful2
                present[cell] = np.sqrt(np.sqrt(width2 / doubtful2))
            decay, falloff = regime[DECAY], regime[FALLOFF]
            for cell in range(cells):
                z2 = diluted[cell]
                present[cell] *= presence(model, gaps, thinning, travelled[cell], z2)
                diluted[cell] = dilution(model, decay, falloff, log_distances[cell], z2)
        scale = f32((reading.floor / regime[STRENGTH]) ** model.sharpness)
        elsewhere = f32(without_plume(model, regime, reading))
        logs = log_weights[row]
        for cell in range(cells):
            odds = scale * diluted[cell]  # against a whiff's clearing the floor
            if hit:
                size_odds = size * odds / (f32(1) + f32(model.typical) * odds)
                effect = f32(model.sharpness) * size_odds / ((f32(1) + size_odds) * (f32(1) + size_odds))
            else:
                effect = -elsewhere
            change = f32(reading.weight) * log32(elsewhere + present[cell] * effect / (f32(1) + odds))
            logs[cell] = max(logs[cell] + change - f32(log_total), f32(LOWEST_LOG_WEIGHT))
            mass[cell] += exp32(logs[cell])
    total = 0.0
    for cell in range(cells):
        total += mass[cell]
    return math.log(total)


@kernel
def weigh_clean_sites(chances: Vector, hypotheses: Matrix32, model: HitModel, reading: Reading) -> float:
    """The same for a site with no leak, which may have the stray gas of any hypothesis."""
    total = 0.0
    for site in range(len(chances)):
        chances[site] = (chances[site] + 1e-12) * without_plume(
            model, hypotheses[site], reading
        ) ** reading.weight
        total += chances[site]
    for site in range(len(chances)):
        chances[site] /= total
    return math.log(total)


@kernel
def summarise(cells: Matrix32, mass: Vector32, distance2: Vector32) -> tuple[float, float, float]:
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
def draw_hypotheses(
    cells: Matrix32, mass: Vector32, log_weights: Matrix32, hypotheses: Matrix32, offset: float, out: Matrix32
) -> None:
    """Systematic sampling, which covers the belief more evenly than independent draws."""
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
        for row in range(len(hypotheses)):
            left -= exp32(log_weights[row, cell])
            if left <= 0:
                break
        for field in range(hypotheses.shape[1]):
            out[field, column] = hypotheses[row, field]
        out[-2, column], out[-1, column] = cells[0, cell], cells[1, cell]
