"""`upwind export`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from upwind.cli.options import DEFAULT_OUT, Json, Out


def export(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A mission log (.mcap).")],
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Write a mission log as CSV files, with a config that replays them."""
    from upwind.logs.export import export_csv

    files, damage = export_csv(log, out)
    if as_json:
        print(json.dumps({"files": {name: str(path) for name, path in files.items()}, "damage": damage}))
        return
    print(*files.values(), sep="\n")
    if damage:
        print(f"That is all that can be read: {damage}.")
