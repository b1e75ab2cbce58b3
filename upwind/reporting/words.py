"""What the page says, for a reader who knows the site and nothing of upwind."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from upwind.reporting.finding import SMELT, latitude_longitude
from upwind.reporting.story import Account, Moment, Story

MAX_INCIDENTS, MAX_NOTES, MAX_CHARACTERS = 200, 20, 300
EVENTS = {
    "bump": "The robot bumped into something",
    "fault": "Fault",
    "fault_cleared": "Fault cleared",
    "pause": "Paused",
    "resume": "Resumed",
    "stop": "Stopped by the operator",
    "note": "Note",
}
STATUSES = {
    "warming_up": "Warming up",
    "searching": "Searching",
    "confirming": "Confirming",
    "holding": "Stopped",
    "ended": "At the end",
}
SIMULATIONS = {
    "sim": "This is a simulation. Nothing here was measured on a real site.",
    "hil": "This is a rehearsal with simulated devices. Nothing here was measured on a real site.",
}


class Verdict(NamedTuple):
    tone: str  # found, clear or open
    headline: str
    meaning: str


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return f"{seconds:.{1 if seconds < 10 else 0}f} s"
    return f"{minutes} min {rest:02} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"


def metres(length: float) -> str:
    return f"{length:,.{2 if abs(length) < 10 else 1 if abs(length) < 100 else 0}f} m"


def percent(share: float) -> str:
    """Rounded down, so that it never claims the whole site."""
    return f"{min(math.floor(100 * share), 99)} %"


def shortened(text: str) -> str:
    return text if len(text) <= MAX_CHARACTERS else text[:MAX_CHARACTERS] + "…"


def verdict(account: Account) -> Verdict:
    finding, place, story = account.finding, account.place, account.story
    goal, guess = "source" if story.search else "home", ""
    if place:
        guess = f" The map shows the best guess, to within {metres(place.radius95)}. It is not confirmed."
        if not shapely.intersects_xy(story.controller.arena.outline, place.x, place.y):
            guess += " It lies outside the area that was searched."
    not_clear = " This does not show that the site is free of leaks." * (goal == "source")
    if not finding:
        ends = f"What can be read of it stops after {duration(story.t)}, and holds no result."
        return Verdict("open", "The record ends before a finding", ends + guess + not_clear)
    reason = shortened(finding.reason or "no reason was recorded")
    if account.found and place:
        within = f"It is very likely (95 %) within {metres(place.radius95)} of the point marked on the map."
        if goal == "home":
            return Verdict("clear", "The robot found its way home", f"It knew home by its smell. {within}")
        check = (
            "The robot confirmed it by smelling gas just downwind of that point, and none just upwind."
            if story.driven
            else "This is worked out from a recording; no robot went back to confirm it."
        )
        return Verdict("found", "A gas source was found", f"{within} {check}")
    if finding.status == "holding":
        return Verdict("open", "A fault ended the search", f"The fault: {reason}.{guess}{not_clear}")
    if goal == "home":
        return Verdict("open", "Home was not found", f"The search ended: {reason}.{guess}")
    if reason == SMELT:
        causes = "The source may be beyond the area searched, the air too still, or the search too short."
        return Verdict("open", "Gas was smelt, but its source was not located", causes + guess)
    if story.survey:
        return Verdict("open", "The survey shows no source", f"{reason.capitalize()}.{guess}{not_clear}")
    covered = f"A weak leak would have been smelt over {percent(account.covered)} of the area."
    if reason == "area covered":
        return Verdict("clear", "No leak was found", f"The search ran to its end. {covered}")
    why = {
        "time limit": "Time ran out before a source was found.",
        "the log ended first": "The recording shows no source.",
    }
    ended = why.get(reason, f"It ended: {reason}.")
    return Verdict("open", "The search ended without an answer", f"{ended} {covered}{guess}{not_clear}")


def progress(story: Story, moment: Moment) -> str:
    says = [STATUSES[moment.status]] if story.driven or moment.status == "ended" else ["Recording"]
    if moment.place:
        says.append(f"{'source' if story.search else 'home'} within {metres(moment.place.radius95)}")
    elif story.search:
        says.append(f"{percent(moment.covered)} ruled out")
    return " · ".join(says)


def place_name(account: Account) -> str:
    return ("Source" if account.story.search else "Home") if account.found else "Best guess"


def facts(account: Account) -> Iterator[tuple[str, str]]:
    story, finding = account.story, account.finding
    if place := account.place:
        if origin := story.config.arena.origin:
            yield (
                "Latitude, longitude",
                "{:.6f}, {:.6f}".format(*latitude_longitude(place.x, place.y, origin)),
            )
        yield f"{place_name(account)} on the map", f"x {place.x:.2f} m, y {place.y:.2f} m"
        yield "Within (95 %)", metres(place.radius95)
    if story.survey:
        yield "Places sampled", f"{story.poses.columns().shape[1]:,}"
        return
    if story.search and not account.found:
        yield "Area ruled out", percent(account.covered)
    yield "Time", duration(finding.time_s if finding else story.t)
    _, xs, ys, _ = story.poses.columns()
    yield "Path", metres(finding.path_m if finding else np.hypot(np.diff(xs), np.diff(ys)).sum())


def truth(account: Account) -> str:
    """What only a simulation knows."""
    if not (account.story.simulated and (finding := account.finding)):
        return ""
    if finding.source is None:
        return "The simulated site had no leak to find."
    where = f"The true {'source' if account.story.search else 'home'} is at x {finding.source.x:.2f} m, "
    where += f"y {finding.source.y:.2f} m"
    if not (place := account.place):
        return where + "."
    error_m = math.dist(place[:2], finding.source)
    side = "inside" if error_m <= place.radius95 else "outside"
    return f"{where}: {metres(error_m)} from the marked point, and {side} the circle."


def caveats(account: Account) -> Iterator[str]:
    story, config = account.story, account.story.config
    if account.place:
        advice = " Calm air and obstacles make it less reliable. Check the spot with a handheld detector."
        yield "The 95 % is the software's own estimate, tested mostly in simulation." + advice * bool(
            story.search
        )
    if config.arena.origin and account.place:
        yield "The latitude and longitude are no better than the position fix that the survey used."
    if not story.search:
        if account.finding and account.finding.way_home and not account.finding.way_home.drift95:
            yield "The circle allows for no drift of the sensors since home was learnt."
    else:
        if account.found:
            ruled_out = f" It ruled out {percent(account.covered)} of the area." * (not story.survey)
            yield f"There may be other leaks: the search is for one at a time.{ruled_out}"
        yield (
            "Only the air at the sensor's height was sampled. A leak well above it, a very faint one, "
            "or one that was not leaking at the time can be missed."
        )
        if not story.controller.perception.airflow.measured:
            yield (
                "The wind was not measured, but taken as steady from the settings. "
                "If it blew another way, the finding is wrong."
                if config.wind
                else "The wind was neither measured nor stated, and without it a source cannot be placed."
            )
        if config.declare.exclude:
            yield "Gas downwind of leaks that were already known, marked on the map, was ignored."
        yield (
            "The sensors are not assumed to be calibrated. This report does not say what the gas is, "
            "how much is leaking, or whether the site is safe."
        )
    if not account.agrees:
        yield (
            "The finding is the one that was recorded. The moments before it were worked out again from the "
            "readings, by software that does not quite arrive at the same answer."
        )


def unread(account: Account) -> list[str]:
    notes = list(account.notes)
    if finding := account.finding:
        notes += [f"{finding.rows_skipped:,} rows could not be used"] * bool(finding.rows_skipped)
        notes += finding.notes
    return [shortened(note).removesuffix(".") + "." for note in notes[:MAX_NOTES]]


def incidents(story: Story) -> list[tuple[str, str]]:
    """When, and what. Of very many, the first and last are kept."""
    rows = [
        (event.t, ": ".join(filter(None, (EVENTS[event.name], event.source, event.detail))))
        for event in story.events
    ]
    held = "The robot stood still" if story.driven else "The data were unusable"
    rows += [(t, f"{held} for {duration(until_t - t)}: {reason}") for t, until_t, reason in story.holds]
    listed = [(duration(t), shortened(what)) for t, what in sorted(rows, key=lambda row: row[0])]
    if len(listed) > MAX_INCIDENTS:
        half = MAX_INCIDENTS // 2
        listed[half:-half] = [("…", f"{len(listed) - MAX_INCIDENTS:,} more are left out")]
    return listed


def timing(account: Account) -> Iterator[tuple[str, str]]:
    story = account.story
    times = story.ticks.columns()[0]
    if story.driven:
        yield "Control loop", f"{len(times):,} steps, due {story.config.rate_hz:g} times a second"
        if measured := account.finding and account.finding.timing:
            yield "Steps that overran", f"{measured.overruns:,}"
            yield "Lateness", f"99 % of steps began within {measured.late_p99_ms:g} ms of their time"
        elif story.kind == "sim" and account.finding:
            yield "Lateness", "not measured, since it ran in simulated time"
        yield "Longest wait between steps", f"{1000 * np.diff(times).max(initial=0):,.0f} ms"
    streams = {f"Gas sensor “{name}”": story.readings(name)[0] for name in story.config.measuring("gas")}
    streams["Position"] = story.poses.columns()[0]
    if story.config.measuring("wind"):
        streams["Wind"] = story.winds.columns()[0]
    for label, stamps in streams.items():
        gap_s = np.diff(stamps, prepend=story.began_t, append=story.t).max()
        gap = duration(gap_s) if gap_s >= 1 else f"{1000 * gap_s:.0f} ms"
        yield label, f"{len(stamps):,} usable readings; longest gap {gap}"
