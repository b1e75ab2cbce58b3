"""`upwind sim`"""

import json
import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from upwind.cli.options import DEFAULT_OUT, ConfigName, Json, Out, Overrides, PolicyName, Seed, Workers
from upwind.controller.errors import InputError

if TYPE_CHECKING:
    from upwind.config import Config


def sim(
    config: ConfigName = "default",
    policy: PolicyName = None,
    seed: Seed = 0,
    overrides: Overrides = None,
    missions: Annotated[
        int, typer.Option(min=1, max=100_000, metavar="N", help="Run N seeds from --seed on, without logs.")
    ] = 1,
    workers: Workers = None,
    realtime: Annotated[bool, typer.Option("--realtime", help="Run on the wall clock.")] = False,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Run a simulated mission, and write its log and picture."""
    from upwind.cli.progress import StatusLines, announce_compiling
    from upwind.cli.summary import report
    from upwind.config import load_config
    from upwind.missions.simulation import simulate

    if realtime and missions > 1:
        raise InputError("--realtime runs one mission; leave out --missions")
    announce_compiling()
    loaded = load_config(config, overrides or (), policy)
    if missions > 1:
        _many(loaded, range(seed, seed + missions), workers, as_json)
    else:
        report(simulate(loaded, seed, out, picture=True, realtime=realtime, watch=StatusLines()), as_json)


def _many(config: "Config", seeds: range, workers: int | None, as_json: bool) -> None:
    from statistics import mean, median

    from upwind.batch import run_all
    from upwind.cli.progress import counted
    from upwind.missions.simulation import simulate_one_of_many

    finished = run_all(partial(simulate_one_of_many, config), seeds, workers)
    by_seed = dict(counted(finished, len(seeds), "Missions"))
    results = [by_seed[seed] for seed in seeds]
    correct = [result for result in results if result.correct]
    wrong = [result.seed for result in results if result.wrong]
    undeclared = [result.seed for result in results if result.status != "found"]
    if as_json:
        counts = {"found": len(correct), "wrong": len(wrong), "not_found": len(undeclared)}
        print(json.dumps(counts | {"missions": [result.as_json() for result in results]}))
    else:
        goal = "home" if config.homing else "the source"
        print(f"{len(correct)} of {len(results)} missions declared {goal} in the right place.")
        if correct:
            time_s, error_m = mean(r.time_s for r in correct), median(r.error_m or 0.0 for r in correct)
            print(f"They took {time_s:.0f} s on average, with a median error of {error_m:.2f} m.")
        for label, listed in (("declared it in the wrong place", wrong), ("declared nothing", undeclared)):
            if listed:
                print(f"{len(listed)} {label}; to see one, use --seed {' or '.join(map(str, listed[:5]))}.")
    if faulted := [result for result in results if result.faulted]:
        first = faulted[0]
        print(f"{len(faulted)} ended by a fault; seed {first.seed}: {first.reason}", file=sys.stderr)
        raise typer.Exit(1)
