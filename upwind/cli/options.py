"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_OUT = Path("runs")
MAX_SEED = 2**53

ConfigName = Annotated[str, typer.Argument(metavar="CONFIG", help="A YAML file, or a shipped config's name.")]
PolicyName = Annotated[
    str | None, typer.Option("--policy", metavar="NAME[:KEY=VALUE,...]", help="Use this policy.")
]
Seed = Annotated[int, typer.Option("--seed", min=0, max=MAX_SEED, metavar="N", help="Fixes all randomness.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY.PATH=VALUE", help="Change one config value; repeatable."),
]
Out = Annotated[
    Path, typer.Option("--out", metavar="DIR", help="Where files are written. None is overwritten.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object in place of the summary.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Sense and decide, but never move.")]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]
Workers = Annotated[
    int | None,
    typer.Option("--workers", min=1, max=1024, metavar="N", help="Processes; one a core by default."),
]
