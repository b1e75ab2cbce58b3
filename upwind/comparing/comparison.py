"""A finished comparison, and the files that show it."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from upwind.comparing.figures import Figure, summarise, time_to_come_near
from upwind.comparing.running import Progress, Row, run_missions
from upwind.comparing.variants import list_variants
from upwind.files.output import inert, new_file


class Entry(NamedTuple):
    scenario: str
    policy: str
    figures: dict[str, Figure | None]  # None where no mission counts towards one
    missions: list[Row]


def compare(
    configs: Sequence[str | Path] = ("field",),
    policies: Sequence[str] = (),
    seeds: range = range(100),
    *,
    sweeps: Sequence[str] = (),
    overrides: Sequence[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    journal_in: Path | None = None,
    progress: Progress = lambda items, _: items,
) -> list[Entry]:
    """An entry for each scenario and policy. With `journal_in`, an interrupted call resumes when repeated."""
    variants = list_variants(configs, policies, sweeps, overrides)
    missions = run_missions(variants, seeds, journal_in, workers, scheduler, progress)
    first: dict[str, list[Row]] = {}
    return [
        Entry(scenario, policy, summarise(rows, first.setdefault(scenario, rows)), rows)
        for (scenario, policy, _), rows in zip(variants, missions, strict=True)
    ]


def flat_figures(entry: Entry) -> dict[str, Any]:
    flat: dict[str, Any] = {
        "scenario": entry.scenario,
        "policy": entry.policy,
        "missions": len(entry.missions),
    }
    for name, figure in entry.figures.items():
        flat |= dict(zip((name, f"{name}_low", f"{name}_high"), figure or (None,) * 3, strict=True))
    return flat


def write_files(entries: Sequence[Entry], folder: Path) -> dict[str, Path]:
    files = {
        "summary": new_file(folder, "compare-summary", ".csv"),
        "missions": new_file(folder, "compare-missions", ".csv"),
        "plot": new_file(folder, "compare", ".png"),
    }
    _write_csv(files["summary"], [flat_figures(entry) for entry in entries])
    rows = [
        {"scenario": entry.scenario, "policy": entry.policy} | row
        for entry in entries
        for row in entry.missions
    ]
    _write_csv(files["missions"], rows)
    _plot(files["plot"], entries)
    return files


def _write_csv(path: Path, rows: list[dict[str, Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([rows[0], *(map(inert, row.values()) for row in rows)])


def _plot(path: Path, entries: Sequence[Entry]) -> None:
    from matplotlib.figure import Figure as Page

    entries = entries[:60]
    page = Page(figsize=(13, max(4.0, 1.2 + 0.35 * len(entries))), layout="constrained")
    found, near, curves = page.subplots(1, 3, width_ratios=(1, 1, 1.6))
    for index, entry in enumerate(entries):
        colour = f"C{index % 10}"
        for axes, name, marker in (
            (found, "found_pct", "o"),
            (found, "wrong_pct", "x"),
            (near, "near_mean_s", "o"),
        ):
            if figure := entry.figures[name]:
                axes.plot([figure.low, figure.high], [index, index], color=colour)
                axes.plot(figure.value, index, marker, color=colour)
        reached = sorted(row["reached_s"] for row in entry.missions if row["reached_s"] is not None)
        times = [0, *reached, max(time_to_come_near(entry.missions), default=0)]
        counts = np.minimum(np.arange(len(times)), len(reached))
        curves.step(times, 100 * counts / len(entry.missions), where="post", color=colour)
    several = len({entry.scenario for entry in entries}) > 1
    labels = [(f"{entry.scenario}: " if several else "") + entry.policy for entry in entries]
    found.set_yticks(range(len(entries)), [label[-60:] for label in labels], parse_math=False)
    rows = (len(entries) - 0.5, -0.5)
    found.set(xlabel="found (o) and wrong (x), %", xlim=(-4, 104), ylim=rows)
    near.set(xlabel="mean time to come near, s", xlim=(0, None), ylim=rows, yticks=[])
    curves.set(xlabel="time, s", ylabel="missions that have come near, %", xlim=(0, None), ylim=(0, 101))
    seeds = len(entries[0].missions)
    page.suptitle(f"{seeds} paired seed{'s' * (seeds > 1)}; bars are 95 % confidence intervals")
    page.savefig(path)
