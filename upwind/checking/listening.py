"""Each device's rate, values, noise and rejected frames, and the usual reasons for having none."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from upwind.checking.finding import Finding
from upwind.checking.recording import only, record, wake
from upwind.config import Config
from upwind.controller.samples import Event, Gas, Pose, Sample, Wind
from upwind.hardware.driver import BASE
from upwind.hardware.messages import DeviceStats
from upwind.hardware.robot import SerialRobot

MOST_REJECTED = 0.2  # of frames, on a port that one driver has to itself


def noise_of(values: Sequence[float]) -> float:
    """The standard deviation from one reading to the next, so that a slow change does not count."""
    return float(np.sqrt(np.mean(np.diff(values) ** 2) / 2)) if len(values) > 1 else 0.0


def listen(robot: SerialRobot, config: Config, seconds: float) -> list[Finding]:
    events = only(Event, wake(robot))
    before = dict(robot.stats)
    samples = record(robot, seconds)
    events += only(Event, samples)
    faults = standing_faults(events)
    findings = []
    for name, stats in robot.stats.items():
        readings, rejected = stats.readings - before[name].readings, stats.rejected - before[name].rejected
        figures = {
            "port": stats.port,
            "rate_hz": _rate(name, samples, readings / seconds),
            "rejected": rejected,
        }
        problem = _silence(stats, readings, faults.get(name), config) or faults.get(name)
        others = {choice.name for choice in config.devices().values() if choice.options["port"] == stats.port}
        if not problem and len(others) == 1 and rejected > 1 + MOST_REJECTED * (readings + rejected):
            problem = f"{rejected} frames were rejected and {readings} read; the last: {stats.problem}"
        words, values = _values(name, config, samples) if readings else ("", {})
        if name == BASE and (notes := [e.detail for e in events if (e.name, e.source) == ("note", BASE)]):
            words += f"; {notes[-1]}"
        findings.append(Finding("listen", name, not problem, problem or words, figures | values))
    return findings


def standing_faults(events: list[Event]) -> dict[str, str]:
    latest = {event.source: event for event in events if event.name in ("fault", "fault_cleared")}
    return {source: event.detail for source, event in latest.items() if event.name == "fault"}


def _rate(name: str, samples: list[Sample], counted: float) -> float:
    """From the samples' own times where there are any, since a count over a few seconds is coarse."""
    times = [sample.t for sample in samples if isinstance(sample, Gas | Wind) and sample.sensor == name]
    return (len(times) - 1) / (times[-1] - times[0]) if times and times[-1] > times[0] else counted


def _silence(stats: DeviceStats, readings: int, fault: str | None, config: Config) -> str | None:
    """Why a device gave no reading, if it gave none."""
    if stats.port_problem:
        return stats.port_problem
    if readings:
        return None
    driver = config.devices()[stats.name]
    baud, last = driver.options.get("baud"), f" The last frame: {stats.problem}" if stats.problem else ""
    if stats.readings:
        return f"it gave {stats.readings} readings and then no more.{last}"
    if baud is None:  # a ROS topic
        return fault or stats.problem or "its topic has a publisher, but no message arrives"
    if not stats.bytes_received:
        return f"no bytes arrive. Check its power, that Tx and Rx are crossed, and the baud ({baud})"
    if stats.good:
        return f"frames arrive, but hold no reading.{last}"
    return (
        f"{stats.bytes_received} bytes arrived but none parse as '{driver.name}' at {baud} baud; "
        f"is the baud or the driver wrong?{last}"
    )


def _values(name: str, config: Config, samples: list[Sample]) -> tuple[str, dict[str, Any]]:
    if values := [gas.value for gas in only(Gas, samples, name)]:
        mean, low, high = float(np.mean(values)), min(values), max(values)
        words = f"{mean:.5g}, from {low:.5g} to {high:.5g}" if high > low else f"{mean:.5g}, never changing"
        return words, {"mean": mean, "min": low, "max": high, "noise": noise_of(values)}
    if winds := only(Wind, samples, name):
        us, vs = [wind.u for wind in winds], [wind.v for wind in winds]
        u, v = float(np.mean(us)), float(np.mean(vs))
        bearing_deg = math.degrees(math.atan2(v, -u)) % 360
        words = f"{math.hypot(u, v):.2f} m/s from {bearing_deg:.0f} deg clockwise of its mark"
        return words, {"u": u, "v": v, "noise": math.hypot(noise_of(us), noise_of(vs)) / math.sqrt(2)}
    poses = only(Pose, samples)
    if not poses or (name == BASE and config.measuring("pose")):
        return "it answers", {}
    _, x, y, yaw, _, sigma = poses[-1]
    words = f"x {x:.2f} m, y {y:.2f} m, facing {math.degrees(yaw) % 360:.0f} deg"
    return words, {"x": x, "y": y, "yaw": yaw, "sigma": sigma, "noise": noise_of([pose.x for pose in poses])}
