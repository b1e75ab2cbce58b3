"""`upwind report`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from upwind.cli.options import DEFAULT_OUT, Json, Out, Overrides
from upwind.controller.errors import InputError


def report(
    logs: Annotated[
        list[Path], typer.Argument(metavar="LOG...", help="A mission log, or whatever replay reads.")
    ],
    config: Annotated[
        str | None, typer.Option("--config", metavar="CONFIG", help="Needed for an outside log.")
    ] = None,
    overrides: Overrides = None,
    animation: Annotated[bool, typer.Option("--animation", help="Also write an animated GIF.")] = False,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Write one self-contained HTML page about a log, for the site's owner."""
    from upwind.cli.progress import StatusLines, announce_compiling
    from upwind.config import load_config
    from upwind.plain_text import plain
    from upwind.reporting import writing

    if overrides and not config:
        raise InputError("--set changes --config; a mission log is reported as it was recorded")
    announce_compiling()
    loaded = load_config(config, overrides or ()) if config else None
    written = writing.report(logs, loaded, out=out, animation=animation, watch=StatusLines(changes=False))
    if as_json:
        print(json.dumps(written.as_json()))
        return
    for line in (f"{written.headline}.", *written.notes):
        print(plain(line))
    for label, path in (("Report:   ", written.page), ("Animation:", written.animation)):
        if path:
            print(label, path)
