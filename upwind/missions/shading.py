"""The colours of a mission's picture, page and animation."""

import numpy as np

from upwind.controller.kernels import Matrix

PLUME, BELIEF, PATH, DETECTION, ESTIMATE = "#f0a030", "#3b7fc4", "#303030", "#d62728", "#0a8f4d"
DARKEST = 0.8
PLUME_DECADES = 3


def belief_shade(chances: Matrix, cells: int) -> Matrix:
    """An opacity for each chance. An even belief stays pale."""
    return np.asarray(DARKEST * np.sqrt(chances / max(chances.max(), 10 / cells)))


def plume_shade(ppm: Matrix, strongest: float) -> Matrix:
    decades = np.log10(np.clip(ppm / strongest, 10.0**-PLUME_DECADES, 1))
    return np.asarray(DARKEST * (1 + decades / PLUME_DECADES))


def tinted(opacity: Matrix, colour: str) -> Matrix:
    """An image of red, green, blue and opacity, each from 0 to 1."""
    image = np.empty((*opacity.shape, 4))
    image[..., :3], image[..., 3] = np.array(list(bytes.fromhex(colour[1:]))) / 255, opacity
    return image
