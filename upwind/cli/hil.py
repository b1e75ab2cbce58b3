"""`upwind hil`"""

import json
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from upwind.cli.options import DEFAULT_OUT, ConfigName, DryRun, Json, Out, Overrides, PolicyName, Seed

if TYPE_CHECKING:
    from upwind.emulation.rehearsal import Rehearsal


def hil(
    config: ConfigName,
    serve: Annotated[
        bool, typer.Option("--serve", help="Only serve the ports, and write a config that points at them.")
    ] = False,
    dry_run: DryRun = False,
    policy: PolicyName = None,
    seed: Seed = 0,
    overrides: Overrides = None,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Rehearse `drive` against simulated devices on pseudo-terminals. No real port is opened."""
    from upwind.cli.progress import StatusLines, announce_compiling
    from upwind.cli.summary import report
    from upwind.config import load_config
    from upwind.driving.devices import check_drivable, serial_robot
    from upwind.driving.run import drive
    from upwind.emulation.rehearsal import rehearsal
    from upwind.missions.simulation import site_for_seed

    announce_compiling()
    loaded = load_config(config, overrides or (), policy)
    if serve:
        serial_robot(loaded, 0.0, dry_run=True)  # refuses a sensor that has no driver
    else:
        check_drivable(loaded, dry_run)
    with rehearsal(site_for_seed(loaded, seed), seed) as stage:
        if serve:
            _serve(stage, out, as_json)
            return
        result = drive(
            stage.config,
            seed,
            out,
            dry_run=dry_run,
            watch=StatusLines(),
            kind="hil",
            epoch=stage.epoch,
            score=stage.result,
        )
    report(result, as_json)


def _serve(stage: "Rehearsal", out: Path, as_json: bool) -> None:
    from contextlib import suppress

    import yaml

    from upwind.files.output import new_file
    from upwind.hardware.processes import ENDING_SIGNALS

    path = new_file(out, "served", ".yaml")
    path.write_text(yaml.safe_dump(stage.config.model_dump(mode="json", exclude_unset=True), sort_keys=False))
    ports = {name: choice.options["port"] for name, choice in stage.config.devices().items()}
    sources = stage.bench.world.sources
    lines = [f"{name}: {port}" for name, port in ports.items()]
    lines += [f"A source is at x {x:.2f} m, y {y:.2f} m." for x, y in sources]
    lines += [f"Config: {path}", "Serving until Ctrl-C."]
    served = {"config": str(path), "ports": ports, "sources": [{"x": x, "y": y} for x, y in sources]}
    with suppress(KeyboardInterrupt):
        for number in ENDING_SIGNALS:
            signal.signal(number, signal.default_int_handler)
        print(json.dumps(served) if as_json else "\n".join(lines), flush=True)
        stage.wait()
