"""`upwind compare`"""

import json
import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from upwind.cli.options import DEFAULT_OUT, Json, Out, Overrides, Scheduler, Seed, Workers

if TYPE_CHECKING:
    from upwind.comparing.comparison import Entry

LINES = {
    "found_pct": ("Found, %", 1),
    "wrong_pct": ("Wrong, %", 1),
    "near_mean_s": ("Come near: mean, s", 0),
    "near_median_s": ("  median, s", 0),
    "near_p95_s": ("  95 % within, s", 0),
    "near_ratio": ("  ratio to first", 2),
    "declaring_mean_s": ("Then to declare, s", 0),
    "path_mean_m": ("Path, m", 0),
    "error_median_m": ("Median error, m", 2),
    "inside_radius95_pct": ("Inside radius95, %", 1),
    "covered_pct": ("Called clean, %", 1),
    "collided_pct": ("Collided, %", 1),
}
COLUMNS_A_TABLE = 3


def compare(
    configs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CONFIG]...", help="Files or shipped configs; 'field' by default."),
    ] = None,
    policies: Annotated[
        list[str] | None,
        typer.Option("--policy", metavar="NAME[:KEY=VALUE,...]", help="Give it once for each."),
    ] = None,
    missions: Annotated[int, typer.Option(min=1, metavar="N", help="Seeds for each, from --seed on.")] = 100,
    seed: Seed = 0,
    sweeps: Annotated[
        list[str] | None,
        typer.Option("--sweep", metavar="KEY.PATH=A,B,...", help="Try each value; repeatable."),
    ] = None,
    overrides: Overrides = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Compare policies and settings on the same simulated sites. Repeat an interrupted command to resume."""
    from upwind.cli.progress import announce_compiling, counted, resumable
    from upwind.comparing import comparison

    announce_compiling()
    with resumable():
        entries = comparison.compare(
            configs or ["field"],
            policies or [],
            range(seed, seed + missions),
            sweeps=sweeps or [],
            overrides=overrides or [],
            workers=workers,
            scheduler=scheduler,
            journal_in=out,
            progress=partial(counted, description="Missions"),
        )
    files = comparison.write_files(entries, out)
    if as_json:
        results = [comparison.flat_figures(entry) for entry in entries]
        print(json.dumps({"results": results} | {name: str(path) for name, path in files.items()}))
    else:
        _print_tables(entries)
        print("\n".join(f"{name.capitalize() + ':':10}{path}" for name, path in files.items()))
    if faulted := [(entry, row) for entry in entries for row in entry.missions if row["faulted"]]:
        entry, first = faulted[0]
        which = f"seed {first['seed']} of {entry.scenario} under {entry.policy}"
        print(f"{len(faulted)} ended by a fault; {which}: {first['reason']}", file=sys.stderr)
        raise typer.Exit(1)


def _print_tables(entries: "list[Entry]") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    for scenario in dict.fromkeys(entry.scenario for entry in entries):
        group = [entry for entry in entries if entry.scenario == scenario]
        for first in range(0, len(group), COLUMNS_A_TABLE):
            shown = group[first : first + COLUMNS_A_TABLE]
            seeds = len(shown[0].missions)
            title = f"{scenario}: {seeds} seed{'s' * (seeds > 1)} (95 % intervals)"
            headers = [Column(entry.policy, overflow="fold") for entry in shown]
            table = Table(
                "", *headers, title=title, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True
            )
            for name, (label, digits) in LINES.items():
                figures = [entry.figures[name] for entry in shown]
                form = "{:.{d}f} ({:.{d}f}-{:.{d}f})"
                table.add_row(
                    label, *(form.format(*figure, d=digits) if figure else "-" for figure in figures)
                )
            console.print(table)
