"""The page. It is whole without its script, which adds the time slider; mail viewers often run none."""

import base64
import hashlib
import math
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from upwind import __version__
from upwind.missions.shading import BELIEF
from upwind.plain_text import plain
from upwind.reporting import words
from upwind.reporting.charts import charts, time_axis, time_unit
from upwind.reporting.gas_maps import gas_maps
from upwind.reporting.plot import Axis, Plot, veil
from upwind.reporting.site_map import SiteMap
from upwind.reporting.story import Account, Moment, Story

FOLDER = Path(__file__).parent
STRENGTHS = (3.0, 30.0)  # between faint, clear and strong detections
FAINT_PATH_DIAGONALS = 15.0  # a longer path is drawn fainter, or it would hide the map


def render_page(account: Account, site: SiteMap) -> str:
    story, plot, clock = account.story, site.plot, time_axis(account.story)
    script, style = (Markup((FOLDER / name).read_text("utf-8")) for name in ("page.js", "page.css"))
    xmin, ymin, xmax, ymax = story.controller.arena.bounds
    (left, right), (top, bottom) = plot.x.percent([xmin, xmax]), plot.y.percent([ymax, ymin])
    unit_s, unit = time_unit(clock)
    driven_m = np.hypot(*np.diff(site.path[1:])).sum()
    holds = [hold[:2] for hold in story.holds]
    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        account=account,
        story=story,
        words=words,
        digits=lambda ticks: max((len(label) for _, label in ticks), default=0),
        version=__version__,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        site=site,
        plot=plot,
        origin=story.config.arena.origin,
        bounds={"x": left, "y": top, "width": round(right - left, 2), "height": round(bottom - top, 2)},
        path_opacity=round(min(max(FAINT_PATH_DIAGONALS * site.diagonal / (driven_m or 1), 0.28), 0.8), 2),
        arrows=[
            {"t": arrow["t"], **_at(plot, *arrow["at"]), "turn": _turn(*arrow["wind"])}
            for arrow in site.wind_arrows()
        ],
        known=[_at(plot, *leak) for leak in story.config.declare.exclude],
        source=site.source and _at(plot, *site.source),
        start=_at(plot, *site.path[1:, 0]) if site.path.size else None,
        clock=clock,
        clock_ticks=clock.ticks(8, unit_s),
        clock_unit=unit,
        charts=charts(story),
        marks="".join(f"M{x} 0v9" for x in _distinct(clock, site.detections[0])),
        holds="".join(f"M{start} 0H{end + 0.1:g}V100H{start}z" for start, end in _distinct(clock, holds)),
        gas_maps=gas_maps(account, site),
        data=_slider_data(story, site),
    )


def _printable(value: Any) -> Any:
    """Control codes in a log's text, such as one that reverses the line, are spelt out."""
    return plain(value).plain if type(value) is str and not value.isprintable() else value


def _distinct(clock: Axis, times: Any) -> Any:
    """The places of those times, or spans of time, that can be told apart."""
    return np.unique(np.round(clock.percent(times), 1), axis=0).tolist()


def _at(plot: Plot, x: float, y: float) -> dict[str, float]:
    return {"x": plot.x.percent(x), "y": plot.y.percent(y)}


def _turn(x: float, y: float) -> int:
    """In SVG's clockwise degrees."""
    return -round(math.degrees(math.atan2(y, x)))


def _slider_data(story: Story, site: SiteMap) -> dict[str, Any]:
    """Each layer has its items and their times. The page itself shows the last of each, or all."""
    plot, (times, xs, ys, strengths) = site.plot, site.detections
    grades = np.searchsorted(STRENGTHS, strengths)

    def layer(times: Any, items: list[Any]) -> dict[str, Any]:
        return {"times": np.round(times, 2).tolist(), "items": items}

    moments = zip(story.moments.times, story.moments.items, strict=True)
    return {
        "span": time_axis(story),
        "moments": layer(story.moments.times, [_moment(story, plot, t, moment) for t, moment in moments]),
        "beliefs": layer(story.beliefs.times, [veil(shade, BELIEF) for shade in site.beliefs()]),
        "path": layer(site.path[0], plot.points(*site.path[1:])),
        "detections": [
            layer(times[grades == grade], plot.points(xs[grades == grade], ys[grades == grade]))
            for grade in range(len(STRENGTHS) + 1)
        ],
    }


def _moment(story: Story, plot: Plot, t: float, moment: Moment) -> dict[str, Any]:
    pose, wind, place, *_ = moment
    measured = story.controller.perception.airflow.measured
    return {
        "time": words.duration(t),
        "says": words.progress(story, moment),
        "robot": pose and _at(plot, pose.x, pose.y) | {"turn": -round(math.degrees(pose.yaw))},
        "wind": {"turn": _turn(*wind), "says": f"{math.hypot(*wind):.1f} m/s" if measured else "as stated"}
        if any(wind)
        else None,
        "place": place
        and _at(plot, place.x, place.y)
        | {
            name: round(100 * place.radius95 / axis.span, 2)
            for name, axis in zip(("rx", "ry"), plot, strict=True)
        },
    }
