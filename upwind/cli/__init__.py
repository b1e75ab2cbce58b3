"""The `upwind` command. Commands import the product inside their bodies, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from upwind import __version__
from upwind.cli.check import check
from upwind.cli.compare import compare
from upwind.cli.config import config
from upwind.cli.drive import drive
from upwind.cli.export import export
from upwind.cli.hil import hil
from upwind.cli.lattice import lattice
from upwind.cli.learn_home import learn_home
from upwind.cli.paper import paper
from upwind.cli.replay import replay
from upwind.cli.report import report
from upwind.cli.sim import sim
from upwind.cli.train import train
from upwind.controller.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    sim,
    config,
    check,
    hil,
    drive,
    learn_home,
    replay,
    report,
    export,
    compare,
    train,
    lattice,
    paper,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"upwind {__version__}")
        raise typer.Exit


@app.callback()
def upwind(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find where a smell comes from: drive a sniffer robot, simulate a mission or replay a log."""


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and nothing here needs them
    atexit.register(gc.freeze)  # or the interpreter spends 0.2 s on collections as it exits
    try:
        app(prog_name="upwind")
    except (InputError, OSError) as error:  # the second for such as a disk that fills up
        print(f"upwind: {error}", file=sys.stderr)
        sys.exit(2)
