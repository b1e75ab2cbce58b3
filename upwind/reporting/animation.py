"""A mission as a looping GIF."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch
from PIL import Image
from scipy.ndimage import zoom
from scipy.spatial import cKDTree

from upwind.controller.errors import InputError
from upwind.controller.kernels import Matrix, Vector
from upwind.controller.samples import Command, Gas
from upwind.missions.picture import draw_ground
from upwind.missions.shading import BELIEF, DETECTION, ESTIMATE, PATH, PLUME, plume_shade, tinted
from upwind.missions.simulation import build_world
from upwind.reporting import words
from upwind.reporting.site_map import SiteMap
from upwind.reporting.story import Account, Story
from upwind.sim.sensors import simulate_sensors

FRAMES, FRAME_MS, LAST_FRAME_MS = 64, 140, 2500
WIDTH, TALLEST, TITLE, LEGEND = 640, 460, 30, 30  # pixels
BELIEF_SHADES, PLUME_SHADES, COLOURS = 8, 3, 64  # flat colour is what a GIF compresses


def write_animation(path: Path, account: Account, site: SiteMap) -> None:
    story, ticks = account.story, account.story.ticks.columns()[0]
    times = np.unique(ticks[np.searchsorted(ticks, np.linspace(ticks[0], ticks[-1], FRAMES))])
    plumes = simulated_plumes(story, times, *site.grid(site.diagonal / 400))
    scene = _Scene(account, site, plumes)
    frames = [scene.frame(t, index) for index, t in enumerate(times)]
    first, *rest = _in_one_palette(frames)
    durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
    first.save(
        path, "gif", save_all=True, append_images=rest, duration=durations if rest else LAST_FRAME_MS, loop=0
    )


def _in_one_palette(frames: list[Image.Image]) -> Iterator[Image.Image]:
    """The commonest colours are kept exact. Pillow's own quantising would tint the white ground."""
    counts: Counter[Any] = Counter()
    for frame in frames:
        counts.update({colour: count for count, colour in frame.getcolors(frame.width * frame.height) or ()})
    colours = np.array([colour for colour, _ in counts.most_common()], np.uint8)
    nearest = np.zeros((256, 256, 256), np.uint8)
    nearest[*colours.T] = cKDTree(colours[:COLOURS]).query(colours)[1]
    for frame in frames:
        indexed = Image.fromarray(nearest[*np.moveaxis(np.asarray(frame), -1, 0)])
        indexed.putpalette(colours[:COLOURS].tobytes())
        yield indexed


def simulated_plumes(story: Story, times: Vector, xs: Vector, ys: Vector) -> list[Matrix]:
    """The ppm at the ticks `times`, by simulating again; none unless that gives the log's readings."""
    if not (story.kind == "sim" and story.search):
        return []
    config, wanted, rasters, readings = story.config, set(times.tolist()), [], []
    try:
        world = build_world(config, story.controller.seed)
    except InputError:  # its recorded wind is on another machine
        return []
    sensors = simulate_sensors(story.controller.settings.sensors, config.world.sensors, world)
    nose = next(iter(config.measuring("gas")))
    for t, v, w in story.ticks.columns().T.tolist():
        samples = [sample for sensor in sensors for sample in sensor.poll(t)]
        readings += [sample.value for sample in samples if isinstance(sample, Gas) and sample.sensor == nose]
        world.send(t, Command(v, w))
        if t in wanted:
            rasters.append(world.plume.raster(xs, ys))
    logged = story.gas[nose].columns()[1]
    same = len(readings) == len(logged) and np.allclose(readings, logged, 1e-3, 0, equal_nan=True)
    return rasters if same and np.max(rasters) > 0 else []


class _Scene:
    def __init__(self, account: Account, site: SiteMap, plumes: list[Matrix]) -> None:
        self._account, self._site, self._plumes, self._beliefs = account, site, plumes, site.beliefs()
        arena, search = account.story.controller.arena, account.story.search
        map_height = min(round(WIDTH / site.aspect), TALLEST)
        height = map_height + TITLE + LEGEND
        figure = Figure(figsize=(WIDTH / 100, height / 100), dpi=100)
        self._canvas: Any = FigureCanvasAgg(figure)
        axes = figure.add_axes(
            (0, LEGEND / height, 1, map_height / height), aspect="equal", xticks=[], yticks=[]
        )
        draw_ground(axes, account.story.free)
        extent = np.array(arena.bounds)[[0, 2, 1, 3]].tolist()
        self._belief, self._plume = (
            axes.imshow(np.zeros((1, 1, 4)), extent=extent, origin="lower", interpolation="nearest")
            for _ in range(2)
        )
        axes.set(xlim=site.plot.x, ylim=site.plot.y[::-1], facecolor="#e6e5e3")
        axes.spines[:].set_visible(False)
        (self._path,) = axes.plot([], [], color=PATH, linewidth=1, label="path")
        (self._detections,) = axes.plot([], [], "o", color=DETECTION, ms=3.5, mew=0, label="gas smelt")
        (self._robot,) = axes.plot([], [], "o", color=PATH, mec="white", ms=9, zorder=4)
        self._circle = axes.add_patch(Circle((0, 0), 0, fill=False, color=ESTIMATE, linewidth=2, zorder=5))
        keys: list[Any] = [Patch(color=PLUME, label="unseen gas")] * bool(plumes)
        keys += [self._detections, Patch(color=BELIEF, label="belief")] if search else [self._path]
        keys.append(
            Line2D([], [], ls="", marker="o", ms=9, mfc="none", mec=ESTIMATE, mew=2, label="estimate, 95 %")
        )
        if site.source:
            label = "true source" if search else "true home"
            keys += axes.plot(
                *site.source, "*", mfc="gold", mec="black", mew=0.7, ms=11, zorder=6, label=label
            )
        figure.legend(
            handles=keys, loc="lower center", ncols=5, frameon=False, fontsize=9, borderaxespad=0.2,
            handlelength=1.2, handletextpad=0.5, columnspacing=1.5,
        )  # fmt: skip
        title_y = 1 - TITLE / 2 / height
        self._title = figure.text(0.015, title_y, "", va="center", size=10.5, weight="bold")
        self._wind_label = figure.text(0.6, title_y, "wind", va="center", ha="right", size=10)
        self._wind = figure.text(0.625, title_y, "→", va="center", ha="center", size=16)
        self._clock = figure.text(0.985, title_y, "", va="center", ha="right", size=10)

    def frame(self, t: float, index: int) -> Image.Image:
        story, site = self._account.story, self._site
        moment = story.moments.items[bisect_right(story.moments.times, t) - 1]
        if self._beliefs:
            shade = zoom(self._beliefs[bisect_right(story.beliefs.times, t) - 1], 4, order=1)
            self._belief.set_data(tinted(_stepped(shade, BELIEF_SHADES), BELIEF))
        if self._plumes:
            shade = plume_shade(self._plumes[index], self._plumes[-1].max() or np.max(self._plumes))
            self._plume.set_data(tinted(_stepped(shade, PLUME_SHADES), PLUME))
        here = np.reshape(moment.pose[1:3] if moment.pose else (), (2, -1))
        self._path.set_data(np.hstack([site.path[1:, site.path[0] <= t], here]))
        self._robot.set_data(here)
        self._detections.set_data(site.detections[1:3, site.detections[0] <= t])
        self._circle.set_visible(bool(moment.place))
        if moment.place:
            self._circle.set(center=moment.place[:2], radius=moment.place.radius95)
        ended = moment.status == "ended"
        self._title.set_text(
            words.verdict(self._account).headline if ended else words.progress(story, moment)
        )
        self._wind.set_rotation(math.degrees(math.atan2(*moment.wind[::-1])))
        for text in (self._wind_label, self._wind):
            text.set_visible(any(moment.wind) and not ended)
        self._clock.set_text("simulation · " * story.simulated + words.duration(t))
        self._canvas.draw()
        return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")


def _stepped(shade: Matrix, steps: int) -> Matrix:
    return np.asarray(np.round(shade * steps) / steps)
