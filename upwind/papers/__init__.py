"""Published experiments, rerun. Each public module here is one paper, with `run(quick, seed) -> Study`.

One that also measures a user's own file has a third parameter, `data`.
"""

import inspect
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from upwind.controller.errors import InputError, suggest

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Finding(NamedTuple):
    quantity: str  # with its unit
    ours: float | None  # None where no run counts towards it
    published: float | str  # in words, where the paper gives no number


class Study(NamedTuple):
    citation: str
    findings: list[Finding]
    figures: "dict[str, Figure]"  # by a label for the file's name


def names() -> list[str]:
    modules = pkgutil.iter_modules(__path__)
    return sorted(module.name.replace("_", "-") for module in modules if not module.name.startswith("_"))


def rerun(name: str, quick: bool = False, seed: int = 0, data: Path | str | None = None) -> Study:
    if name not in names():
        raise InputError(f"unknown paper '{name}'; {suggest(name, names())}")
    run = import_module(f"{__name__}.{name.replace('-', '_')}").run
    if data is not None and "data" not in inspect.signature(run).parameters:
        raise InputError(f"--data {data}: the paper '{name}' takes no data")
    study: Study = run(quick, seed) if data is None else run(quick, seed, data=Path(data))
    return study
