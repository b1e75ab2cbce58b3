"""Numbers as SVG and PNG. A plot spans 0 to 100 both ways, so that it stretches while its text does not."""

import base64
import io
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from upwind.controller.kernels import Matrix, Vector

VEIL_LEVELS = 40
FAR_OFF = 1e4  # per cent; browsers draw badly with huge coordinates


class Axis(NamedTuple):
    """`start` is at the left or the top."""

    start: float
    end: float

    @property
    def span(self) -> float:
        return abs(self.end - self.start)

    def percent(self, values: Any) -> Any:
        share = (np.asarray(values, float) - self.start) / (self.end - self.start)
        return np.clip(100 * share, -FAR_OFF, FAR_OFF).round(2).tolist()

    def ticks(self, most: int, unit: float = 1.0) -> list[tuple[float, str]]:
        """Round numbers of `unit`, each as its place and its label."""
        low, high = sorted((self.start / unit, self.end / unit))
        power = 10.0 ** math.floor(math.log10((high - low) / most))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * most >= high - low)
        values = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1) + 0.0
        return [(self.percent(value * unit), f"{value:.10g}") for value in values]


class Plot(NamedTuple):
    x: Axis
    y: Axis

    def points(self, xs: Any, ys: Any) -> list[str]:
        return [f"{x:g} {y:g}" for x, y in zip(self.x.percent(xs), self.y.percent(ys), strict=True)]

    def line(self, xs: Any, ys: Any) -> str:
        return "M" + " ".join(self.points(xs, ys)) if len(xs) else ""

    def dots(self, xs: Any, ys: Any) -> str:
        """Strokes of no length, whose round caps keep their size on any screen."""
        return "".join(f"M{point}h.001" for point in self.points(xs, ys))


def extremes(times: Vector, values: Vector, bins: int) -> np.typing.NDArray[np.intp]:
    """The indices of the lowest and highest value in each of `bins` spans of time, so no peak is lost."""
    if len(times) <= 2 * bins:
        return np.arange(len(times))
    edges = np.unique(np.searchsorted(times, np.linspace(times[0], times[-1], bins, endpoint=False)))
    parts = zip(edges, np.split(values, edges[1:]), strict=True)
    return np.unique([(start + part.argmin(), start + part.argmax()) for start, part in parts])


def shaded(shares: Matrix, colours: Sequence[str], opacity: Matrix) -> str:
    """A data URL of shares from 0 to 1 on a scale of colours. The first row is the lowest."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    channels = [np.interp(shares, np.linspace(0, 1, len(stops)), channel) for channel in stops.T]
    return _data_url(Image.fromarray(np.dstack([*channels, 255 * opacity])[::-1].round().astype(np.uint8)))


def veil(opacity: Matrix, colour: str) -> str:
    """As `shaded` in one colour, in a fraction of the bytes."""
    image = Image.fromarray(np.round(opacity[::-1] * (VEIL_LEVELS - 1)).astype(np.uint8))
    image.putpalette(bytes.fromhex(colour[1:]) * VEIL_LEVELS)
    image.info["transparency"] = np.linspace(0, 255, VEIL_LEVELS).astype(np.uint8).tobytes()
    return _data_url(image)


def _data_url(image: Image.Image) -> str:
    image.save(file := io.BytesIO(), "png")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
