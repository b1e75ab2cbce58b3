"""`upwind paper`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from upwind import papers
from upwind.cli.options import DEFAULT_OUT, Json, Out, Seed


def paper(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of: {', '.join(papers.names())}.")],
    quick: Annotated[bool, typer.Option("--quick", help="Use a small sample.")] = False,
    data: Annotated[
        Path | None,
        typer.Option("--data", metavar="FILE", help="Measured data, for the papers that take some."),
    ] = None,
    seed: Seed = 0,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Rerun a paper's experiment, draw its figures, and print our values beside the published ones."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from upwind.cli.progress import announce_compiling
    from upwind.files.output import new_file

    announce_compiling()
    study = papers.rerun(name, quick, seed, data)
    files = {label: new_file(out, f"{name}-{label}", ".png") for label in study.figures}
    for label, figure in study.figures.items():
        figure.savefig(files[label])
    if as_json:
        heading = {"paper": name, "citation": study.citation, "quick": quick, "seed": seed}
        results = [finding._asdict() for finding in study.findings]
        print(json.dumps(heading | {"results": results, "figures": [*map(str, files.values())]}))
        return
    table = Table("", "Ours", "Published", title=study.citation, box=box.SIMPLE_HEAD, pad_edge=False)
    for quantity, ours, published in study.findings:
        table.add_row(quantity, "-" if ours is None else f"{ours:.4g}", str(published))
    Console(markup=False, emoji=False, highlight=False).print(table)
    for path in files.values():
        print(f"Figure: {path}")
