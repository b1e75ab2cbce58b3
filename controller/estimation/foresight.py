"""What driving a path is expected to bring, judged on hypotheses drawn from the belief."""

import math
from typing import Any, NamedTuple

import numpy as np

from upwind.controller.estimation.hit_model import (
    DECAY,
    FALLOFF,
    GAPS,
    STRAY_CHANCE,
    STRAY_SHARE,
    STRENGTH,
    THINNING,
    WIDTH,
    HitModel,
    dilution,
    log_distance,
    presence,
    spread,
    stray_rate,
)
from upwind.controller.fastmath import exp32, f32, log32
from upwind.controller.kernels import Matrix, Matrix32, inlined, kernel

DRAW_FIELDS = 11
RECOVERY_S = 8.0  # typical, for foreseeing when a masked sensor is of use again


class Outlook(NamedTuple):
    """Positions are from the belief's origin."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0
    speed: float = 1.0
    turn_rate: float = 1.0
    wind: float = 0.0  # rad that it blows toward
    meander: float = 0.0
    masked: float = 0.0
    longest_leg: float = 1.0  # m over which the hit rate is taken as even
    chances_per_s: float = 1.0  # independent ones, of a detection
    overhead_s: float = 0.0  # counted against every path, so that a lucky first step does not decide
    progress: float = 0.0  # nats that a second's travel straight at the source is worth
    near: float = 0.0  # m from the source within which there is no more progress to make
    finding: float = 0.0  # nats that a detection is worth in itself


@inlined
def information(chance: Any) -> Any:
    """The entropy of a yes-or-no outcome, in nats."""
    return -chance * log32(chance + f32(1e-12)) - (f32(1) - chance) * log32(f32(1.000001) - chance)


@inlined
def _distance(draws: Matrix32, draw: int, x: Any, y: Any, near: float) -> Any:
    return max(np.sqrt((draws[-2, draw] - x) ** 2 + (draws[-1, draw] - y) ** 2), f32(near))


@kernel
def score_path(
    draws: Matrix32, scratch: Matrix32, model: HitModel, look: Outlook, path: Matrix
) -> tuple[float, float]:
    """The best gain a second over all lengths of a path from the robot, and that length.

    Each leg's information is the entropy of its outcome less that given the source, on the branch where
    nothing has been detected so far. So ground that the path has already covered does not count twice.
    """
    count = draws.shape[1]
    unseen, weakness, stray = scratch[0], scratch[1], scratch[2]
    x, y, yaw = look.x, look.y, look.yaw
    start_distance = f32(0)
    for draw in range(count):
        unseen[draw] = 1
        stray[draw] = stray_rate(draws[STRAY_CHANCE, draw], draws[STRAY_SHARE, draw] * draws[STRENGTH, draw])
        weakness[draw] = exp32(-f32(model.sharpness) * log32(draws[STRENGTH, draw]))
        start_distance += _distance(draws, draw, f32(x), f32(y), look.near)
    wind_x, wind_y = f32(math.cos(look.wind)), f32(math.sin(look.wind))
    length, seconds, leg, gain = 0.0, 0.0, look.speed, 0.0
    best, best_length = -np.inf, 0.0
    for point in range(len(path)):
        left = math.hypot(path[point, 0] - x, path[point, 1] - y)
        heading = math.atan2(path[point, 1] - y, path[point, 0] - x)
        seconds += abs((heading - yaw + math.pi) % math.tau - math.pi) / look.turn_rate
        yaw, cos, sin = heading, math.cos(heading), math.sin(heading)
        while left > 1e-6:
            step = leg if left > 1.3 * leg else left
            middle_x, middle_y = f32(x + step / 2 * cos), f32(y + step / 2 * sin)
            x, y, left, length = x + step * cos, y + step * sin, left - step, length + step
            seconds += step / look.speed
            sweep2 = f32((step * (sin * wind_x - cos * wind_y)) ** 2 / 12)
            chances = f32(look.chances_per_s * step / look.speed)
            floor = model.floor + model.masking * look.masked * math.exp(-seconds / RECOVERY_S)
            floor = f32(floor**model.sharpness)
            total = hits = found = doubt = distance = f32(0)
            for draw in range(count):
                dx, dy = middle_x - draws[-2, draw], middle_y - draws[-1, draw]
                downwind = max(dx * wind_x + dy * wind_y, f32(0))
                log_far = log_distance(model, downwind)
                plume2 = f32(model.blur**2) + (draws[WIDTH, draw] * spread(model, downwind, log_far)) ** 2
                # The plume swings, and the robot sweeps across it: a wider band with thinner gas.
                band2 = plume2 + (f32(look.meander) * downwind) ** 2 + sweep2
                z2 = max(dx * dx + dy * dy - downwind * downwind, f32(0)) / band2
                present = presence(model, draws[GAPS, draw], draws[THINNING, draw], downwind, z2 * f32(1.5))
                diluted = dilution(model, draws[DECAY, draw], draws[FALLOFF, draw], log_far, f32(0.5))
                each = present * np.sqrt(plume2 / band2) / (f32(1) + floor * weakness[draw] * diluted)
                missed = exp32(-chances * each)
                chance = f32(1) - missed / (f32(1) + chances * stray[draw])
                total += unseen[draw]
                hits += unseen[draw] * chance
                doubt += unseen[draw] * information(chance)
                found += unseen[draw] * (f32(1) - missed)
                unseen[draw] *= missed
                distance += _distance(draws, draw, f32(x), f32(y), look.near)
            gain += (total * information(hits / (total + f32(1e-9))) - doubt + look.finding * found) / count
            nearer_s = (start_distance - distance) / count / look.speed
            score = (gain + look.progress * nearer_s) / (seconds + look.overhead_s)
            if score > best:
                best, best_length = score, length
            leg = min(1.5 * leg, look.longest_leg)
    return best, best_length
