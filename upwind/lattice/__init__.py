"""Searches on a lattice with a known model, as in the infotaxis literature. See docs/lattice.md."""

from pathlib import Path

from upwind.lattice.cases import load_case
from upwind.lattice.first_step import FirstSteps, first_steps
from upwind.lattice.running import Progress, Search, Statistics, evaluate, search, silently
from upwind.lattice.searcher import ReferenceSearcher, Searcher
from upwind.sim.lattice.case import Case, Model, Movie

__all__ = [
    "Case",
    "FirstSteps",
    "Model",
    "Movie",
    "ReferenceSearcher",
    "Search",
    "Searcher",
    "Statistics",
    "evaluate",
    "first_steps",
    "learn",
    "load_case",
    "search",
]


def learn(
    case: Case, out: str | Path, rounds: int = 600, seed: int = 0, progress: Progress = silently
) -> Path:
    """Fit `lookahead` to a case, and write its weights to a new file in the folder `out`."""
    from upwind.files.output import reserved_file
    from upwind.lattice.learning import fit  # here, so that only its users compile it
    from upwind.lattice.weights import write_weights

    with reserved_file(Path(out), "lookahead", ".safetensors") as path:
        write_weights(path, fit(case, rounds, seed, progress))
    return path
