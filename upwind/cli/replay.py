"""`upwind replay`"""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from upwind.cli.options import DEFAULT_OUT, MAX_SEED, Json, Out, Overrides, PolicyName
from upwind.controller.errors import InputError


def replay(
    logs: Annotated[
        list[Path],
        typer.Argument(
            metavar="LOG...", help="Mission logs, tables, ROS bags or serial captures of one site."
        ),
    ],
    config: Annotated[
        str | None,
        typer.Option(metavar="CONFIG", help="A mission log has its own. Leave it out for one to start from."),
    ] = None,
    from_s: Annotated[
        float, typer.Option("--from", metavar="S", help="Seconds from the first reading.")
    ] = 0.0,
    to_s: Annotated[float | None, typer.Option("--to", metavar="S", help="Where to stop, likewise.")] = None,
    realtime: Annotated[bool, typer.Option("--realtime", help="At the recorded pace, not flat out.")] = False,
    speed: Annotated[float | None, typer.Option(metavar="X", help="At this multiple of that pace.")] = None,
    policy: PolicyName = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=MAX_SEED, metavar="N", help="In place of the log's.")
    ] = None,
    overrides: Overrides = None,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Run the controller on recorded missions or outside logs."""
    from upwind.cli.progress import EstimateLines, StatusLines, announce_compiling
    from upwind.cli.summary import report
    from upwind.config import load_config
    from upwind.missions import replaying

    if not config:
        _offer_a_config(logs, as_json)
    announce_compiling()
    changes = overrides or []
    speed = 1.0 if realtime and speed is None else speed
    result = replaying.replay(
        logs,
        load_config(config, changes, policy) if config else None,
        overrides=() if config else changes,
        policy=None if config else policy,
        seed=seed,
        from_s=from_s,
        to_s=math.inf if to_s is None else to_s,
        speed=speed,
        out=out,
        picture=True,
        watch=EstimateLines() if speed else StatusLines(changes=False),
    )
    report(result, as_json)


def _offer_a_config(logs: list[Path], as_json: bool) -> None:
    """Mission logs need none. For any other, standard output is the config, ready to be saved."""
    from upwind.logs.outside.opening import container_of
    from upwind.logs.outside.starter import starter

    if outside := [path for path in logs if container_of(path) != "mission"]:
        found, text = starter(outside)
        print(json.dumps({"columns": found, "config": text}) if as_json else text, end="\n" * as_json)
        raise InputError(
            f"{outside[0]}: a table needs --config, as does a bag or a capture. "
            "Save the config above, check it, and give it as --config"
        )
