"""`upwind replay`"""

from pathlib import Path
from typing import Annotated

import typer

from upwind.cli.options import DEFAULT_OUT, MAX_SEED, Json, Out, Overrides, PolicyName


def replay(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A mission log (.mcap), or a table (.csv).")],
    config: Annotated[
        str | None, typer.Option(metavar="CONFIG", help="Needed for a table; a mission log has its own.")
    ] = None,
    policy: PolicyName = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=MAX_SEED, metavar="N", help="In place of the log's.")
    ] = None,
    overrides: Overrides = None,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Run the controller on a recorded mission or an outside log."""
    from upwind import replaying
    from upwind.cli.progress import StatusLines, announce_compiling
    from upwind.cli.summary import report
    from upwind.config import load_config

    announce_compiling()
    changes = overrides or []
    result = replaying.replay(
        log,
        load_config(config, changes, policy) if config else None,
        overrides=() if config else changes,
        policy=None if config else policy,
        seed=seed,
        out=out,
        picture=True,
        watch=StatusLines(changes=False),
    )
    report(result, as_json)
