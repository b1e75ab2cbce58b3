"""`upwind check`"""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from upwind.cli.options import ConfigName, Json, Overrides
from upwind.controller.errors import InputError

if TYPE_CHECKING:
    from upwind.checking.finding import Finding


def check(
    config: ConfigName,
    seconds: Annotated[float, typer.Option(metavar="S", help="How long to listen.")] = 4.0,
    puff: Annotated[bool, typer.Option("--puff", help="Find each gas sensor's sign and lag.")] = False,
    move: Annotated[
        bool, typer.Option("--move", help="Move half a metre, to test the wheels and the anemometer's angle.")
    ] = False,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """See whether the devices are wired, alive and the right way round. Only --move moves the robot."""
    from upwind.checking import run
    from upwind.config import load_config

    if not 2 <= seconds <= 600:
        raise InputError(f"--seconds {seconds:g}: it must be between 2 and 600")
    found: list[Finding] = []
    for findings in run.check(load_config(config, overrides or ()), seconds, puff, move):
        found += findings
        if not as_json:
            _show(findings)
    failed = list(dict.fromkeys(finding.device for finding in found if not finding.ok))
    if as_json:
        print(json.dumps({"ok": not failed, "findings": [asdict(finding) for finding in found]}))
    else:
        print(f"See to {', '.join(map(repr, failed))}, and check again." if failed else "All is well.")
    if failed:
        raise typer.Exit(1)


def _show(findings: "list[Finding]") -> None:
    from rich.console import Console
    from rich.table import Table

    from upwind.plain_text import plain

    console = Console()
    if findings[0].test == "listen":
        table = Table("Device", "Rate", "Noise", "Rejected", "Reads", box=None, pad_edge=False)
        for finding in findings:
            figures = finding.figures
            noise = f"{figures['noise']:.2g}" if "noise" in figures else ""
            reads = plain(finding.words) if finding.ok else plain("see below", "red")
            table.add_row(
                plain(finding.device), f"{figures['rate_hz']:.1f} Hz", noise, str(figures["rejected"]), reads
            )
        console.print(table)
    for finding in findings:
        if finding.test != "listen" or not finding.ok:
            console.print(
                plain(f"{finding.device}: {finding.words}", "" if finding.ok else "red"), soft_wrap=True
            )
