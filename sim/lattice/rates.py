"""How many hits a searcher gets at each offset from the source."""

import math
from typing import Any

import numpy as np
from scipy import special

from upwind.controller.vergassola import log_attenuation
from upwind.sim.lattice.case import MAX_CLASSES, Model
from upwind.sim.lattice.grid import Grid

# A measured rate is smoothed, for infotaxis stalls on every bump that chance has left in it.
SMOOTHING = 0.7  # steps
STRETCHES = np.geomspace(2 / 3, 3 / 2, 21)  # of the distance from the source, along which it is averaged too


def mean_hits(model: Model, dimensions: int, distance: Any, downwind: Any = 0.0) -> Any:
    """Vergassola et al.'s eq. 3, Duque et al.'s eq. 1, and OTTO's form for a line."""
    length, radius = model.length, model.radius
    carried = np.exp(log_attenuation(downwind, distance, model.speed / (2 * model.diffusivity), 1 / length))
    match model.dimensions or dimensions:
        case 1:
            return model.emission * carried * length / (length - radius)
        case 2:
            return model.emission * carried * special.k0e(distance / length) / math.log(length / radius)
    return model.emission * carried * radius / distance


def model_rates(model: Model, grid: Grid) -> Any:
    """A table of the mean hits, which is zero at no offset."""
    distance = grid.ranges()
    downwind = -grid.along(model.wind or ()) / model.speed if model.speed else 0.0
    return mean_hits(model, len(grid.shape), np.maximum(distance, 1), downwind) * (distance > 0)


def measured_rates(frames: Any, source: Any) -> Any:
    """The same table from a movie, by the share of frames with smoke at each offset from its source."""
    from scipy.ndimage import gaussian_filter, map_coordinates

    (width, height), (x, y) = frames.shape[1:], np.rint(source).astype(int)
    origin = np.reshape([x, y], (2, 1, 1, 1))
    rays = origin + (np.indices((width, height))[:, None] - origin) * STRETCHES[:, None, None]
    share = frames.mean(axis=0)
    for average in (np.median, np.mean):  # the median removes specks
        share = average(map_coordinates(share, rays, order=1, mode="nearest"), axis=0)
    share = gaussian_filter(share, SMOOTHING, mode="nearest")
    chance = np.zeros((2 * width - 1, 2 * height - 1))
    chance[x : x + width, y : y + height] = share[::-1, ::-1]
    # Smoke that was never seen at an offset, or always, is not thereby impossible or certain.
    unseen = 1 / (2 * len(frames) + 2)
    rates = -np.log1p(-chance.clip(unseen, 1 - unseen))
    rates[width - 1, height - 1] = 0
    return rates


def usual_classes(rates: Any) -> int:
    """OTTO's rule: up to a standard deviation above the mean beside the source."""
    return int(np.clip(math.ceil(rates.max() + math.sqrt(rates.max())) + 1, 2, MAX_CLASSES))


def class_chances(rates: Any, classes: int) -> Any:
    """Poisson chances of 0, 1, ... hits. The last class takes the whole tail."""
    chances = np.empty((classes, *np.shape(rates)))
    chances[0] = np.exp(-rates)
    for hits in range(1, classes):
        chances[hits] = chances[hits - 1] * rates / hits
    # One less the others would be all rounding where the tail is tiny, so there its series is summed.
    series = chances[-1]
    for hits in reversed(range(classes, classes + 6)):
        series = chances[-1] + series * rates / hits
    chances[-1] = np.where((series < 1e-8) & (rates < 1), series, np.maximum(1 - chances[:-1].sum(axis=0), 0))
    return chances


def first_hit_chances(model: Model | None, likelihoods: Any) -> Any:
    """Of each class, for the hit that starts a search. In still air, space is unbounded, as in OTTO."""
    classes, dimensions = len(likelihoods), likelihoods.ndim - 1
    if model and not model.speed:
        radii = np.arange(1, np.clip(int(100 * model.length), 100, 1_000_000))
        shells = (radii + 0.5) ** dimensions - (radii - 0.5) ** dimensions
        likelihoods = class_chances(mean_hits(model, dimensions, radii), classes) * shells
    weights = likelihoods.reshape(classes, -1).sum(axis=1) + 1e-300
    weights[0] = 0
    return weights / weights.sum()
