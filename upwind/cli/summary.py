"""A mission's result in plain words, or as JSON."""

import json
import math
from collections.abc import Iterator

import typer

from upwind.missions.result import ReplayResult, Result, SimResult
from upwind.plain_text import plain

DRIFT_LIMITS = 0.9  # the share of home's radius above which little else matters


def report(result: Result, as_json: bool) -> None:
    """Print the result, and exit with status 1 if a fault ended the mission."""
    print(json.dumps(result.as_json()) if as_json else "\n".join(describe(result)))
    if result.faulted:
        raise typer.Exit(1)


def describe(result: Result) -> Iterator[str]:
    effort = f"after {result.time_s:.0f} s and {result.path_m:.1f} m"
    if isinstance(result, ReplayResult) and result.is_survey:
        effort = "from a survey"
    if result.status != "found":
        ending = "Ended by a fault" if result.status == "holding" else "Not found"
        yield f"{ending} {effort}: {result.reason}."
    yield from (_homing if result.goal == "home" else _search)(result, effort)
    if isinstance(result, SimResult):
        yield _truth(result)
    if isinstance(result, ReplayResult):
        yield from _replayed(result)
    if timing := result.timing:
        yield f"{timing.ticks} ticks, {timing.overruns} overruns; 99 % on time to {timing.late_p99_ms:g} ms."
    if result.log_error:
        yield f"The log is incomplete: {result.log_error}."
    for label, path in (("Log:    ", result.log), ("Picture:", result.picture)):
        if path:
            yield f"{label} {path}"


def _place(x: float, y: float, radius95: float) -> str:
    return f"x {x:.2f} m, y {y:.2f} m, within {radius95:.2f} m (95 %)"


def _search(result: Result, effort: str) -> Iterator[str]:
    place = _place(*result.estimate) if result.estimate else ""
    if result.status == "found":
        yield f"Found a source at {place}, {effort}."
        return
    if result.reason == "gas smelt but not located":
        yield f"The best guess is {place}."
    if not (isinstance(result, ReplayResult) and result.is_survey):
        yield f"{result.covered:.0%} of the arena has been covered."


def _homing(result: Result, effort: str) -> Iterator[str]:
    if not (way := result.way_home):
        yield "The way home is unknown."
        return
    place = _place(*way[:3])
    yield f"Found home at {place}, {effort}." if result.status == "found" else f"The best guess is {place}."
    toward_deg = math.degrees(math.atan2(way.dy, way.dx)) % 360
    yield f"From the robot that is {way.distance:.2f} m toward {toward_deg:.0f} deg."
    if not way.drift95:
        yield "That radius allows for no drift of the sensors; 'upwind learn-home' measures it."
    elif way.drift95 > DRIFT_LIMITS * way.radius95:
        yield (
            f"Sensor drift limits the precision: it may have moved home by {way.drift95:.2f} m. "
            "Learn home for longer and just before the run, or add a sensor."
        )


def _truth(result: SimResult) -> str:
    if result.goal == "home" and result.source:
        x, y = result.source
        return f"The true home is at x {x:.2f} m, y {y:.2f} m, {result.error_m:.2f} m from the robot."
    if result.source is None:
        return "In truth there is no leak."
    error = f", {result.error_m:.2f} m from the estimate" if result.status == "found" else ""
    return f"The true source is at x {result.source.x:.2f} m, y {result.source.y:.2f} m{error}."


def _replayed(result: ReplayResult) -> Iterator[str]:
    counts = ", ".join(f"{name} {count}" for name, count in (result.samples_by_sensor or {}).items())
    detected = f", with {result.detections} detections of gas" if result.goal == "source" else ""
    yield f"{result.samples_used} samples were used{f' ({counts})' if counts else ''}{detected}."
    if result.commands_match:
        yield f"All {result.ticks} commands match the log exactly."
    elif first := result.first_difference:
        yield (
            f"The decisions part at {first.t:.1f} s: "
            f"the log has v {first.logged_v:.4g}, w {first.logged_w:.4g}; "
            f"now v {first.v:.4g}, w {first.w:.4g}. "
            f"{result.commands_differing} of {result.ticks} commands differ."
        )
    if result.rows_skipped:
        yield f"{result.rows_skipped} row{'s' * (result.rows_skipped > 1)} could not be used."
    yield from (f"  {plain(note)}" for note in result.notes)
    yield "Replay is open loop: it checks detection and belief, and cannot rank policies."
