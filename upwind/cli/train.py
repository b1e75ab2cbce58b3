"""`upwind train`"""

import json
from typing import Annotated

import typer

from upwind.cli.options import DEFAULT_OUT, Json, Out, Overrides, Scheduler, Seed, Workers


def train(
    config: Annotated[
        str, typer.Argument(metavar="CONFIG", help="A recipe's YAML file, or fly, fly-gru, fly-mlp or rover.")
    ],
    seeds: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Networks, from --seed on.")] = 1,
    seed: Seed = 0,
    overrides: Overrides = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Train a network with recurrent PPO. Repeat an interrupted command to resume."""
    from upwind.cli.progress import announce_compiling, resumable
    from upwind.training import run

    announce_compiling()
    with resumable():
        training = run.train(config, range(seed, seed + seeds), overrides or [], out, workers, scheduler)
    if as_json:
        networks = [network._asdict() for network in training.networks]
        print(json.dumps(training._asdict() | {"networks": networks}, default=str))
        return
    for network in training.networks:
        print(f"Seed {network.seed}: {network.weights}")
        print(f"  trained in {network.seconds / 60:.1f} min, at {network.steps_per_s:,.0f} steps a second")
        print(
            "  on unseen seeds: " + ", ".join(f"{name} {value:.1f}" for name, value in network.test.items())
        )
    print(f"Learning curve: {training.picture} and {training.table}")
