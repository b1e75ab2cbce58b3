"""`upwind lattice`"""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from upwind.cli.options import DEFAULT_OUT, Json, Out, Overrides, Scheduler, Seed, Workers
from upwind.controller.errors import InputError

CASES = "isotropic-19, isotropic-53, isotropic-513, windy-medium or windy-low"
POLICIES = (
    "infotaxis, infotaxis:steps=N, space-aware, lookahead, lookahead:weights=FILE, greedy, mean-distance, "
    "voting, most-likely, p-over-d or random."
)


def lattice(
    name: Annotated[str, typer.Argument(metavar="CASE", help=f"A YAML file, or {CASES}.")],
    policy: Annotated[
        str | None, typer.Option("--policy", metavar="NAME", help=f"{POLICIES} The first by default.")
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, metavar="N", help="How many searches.")] = 1000,
    seed: Seed = 0,
    overrides: Overrides = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    learn: Annotated[
        bool, typer.Option("--learn", help="First fit lookahead to this case, which takes minutes.")
    ] = False,
    picture: Annotated[bool, typer.Option("--picture", help="Also draw one search.")] = False,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Measure a policy's search time on a lattice with a known model, by OTTO's protocol."""
    from upwind import lattice as api
    from upwind.cli.progress import announce_compiling, counted
    from upwind.lattice.policy import shipped_network
    from upwind.lattice.running import silently

    def shown(description: str) -> Any:
        return partial(counted, description=description) if sys.stderr.isatty() else silently

    announce_compiling()
    case = api.load_case(name, overrides or [])
    files: dict[str, Path] = {}
    if learn:
        if policy not in (None, "lookahead"):
            raise InputError(f"--learn fits lookahead afresh, so leave out --policy {policy}")
        files["weights"] = api.learn(case, out, seed=seed, progress=shown("Learning"))
        policy = f"lookahead:weights={files['weights']}"
    policy = policy or "infotaxis"
    if policy == "lookahead" and shipped_network(case) is None:
        print(
            "No weights are shipped for this case, so lookahead is a fixed blend; see --learn.",
            file=sys.stderr,
        )
    statistics = api.evaluate(
        case, policy, episodes, seed, workers=workers, scheduler=scheduler, progress=shown("Batches")
    )
    if picture:
        from upwind.files.output import new_file
        from upwind.lattice.picture import search_figure

        figure = search_figure(case, api.search(case, policy, seed), policy.partition(":weights")[0])
        files["picture"] = new_file(out, "lattice", ".png")
        figure.savefig(files["picture"])
    figures = statistics.figures()
    if as_json:
        heading = {"case": name, "policy": policy, "seed": seed}
        print(json.dumps(heading | figures | {label: str(path) for label, path in files.items()}))
        return
    said = {key: "-" if value is None else f"{value:.2f}" for key, value in figures.items()}
    print(f"{name}, {policy}: {episodes:,} episodes, {statistics.total_steps:,} moves")
    print(f"Mean steps: {said['mean_steps']} (standard error {said['mean_steps_se']})")
    print(f"Spread:     median {said['p50']}, 99 % by {said['p99']}, deviation {said['sd_steps']}")
    print(f"Failures:   {statistics.p_fail:.2g}")
    for label, path in files.items():
        print(f"{label.capitalize() + ':':12}{path}")
