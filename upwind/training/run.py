"""Training several seeds side by side, and the files that result."""

import csv
import hashlib
from collections.abc import Sequence
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from upwind import __version__
from upwind.batch import run_all
from upwind.controller.errors import InputError
from upwind.controller.neural.weights import parse_weights
from upwind.files.output import new_file
from upwind.training.course import TESTING, Curve, course_for
from upwind.training.recipe import Recipe, load_recipe


class Trained(NamedTuple):
    seed: int
    weights: Path
    seconds: float  # validation included
    steps_per_s: float
    test: dict[str, float]  # on seeds used for neither training nor choosing the checkpoint


class Training(NamedTuple):
    networks: list[Trained]
    picture: Path
    table: Path


class _Job(NamedTuple):
    recipe: Recipe
    seed: int
    checkpoint: Path


def train(
    source: str | Path,
    seeds: Sequence[int] = (0,),
    overrides: Sequence[str] = (),
    out: Path | str = "runs",
    workers: int | None = None,
    scheduler: str | None = None,
) -> Training:
    """Train one network for each seed, from a recipe's file or a shipped recipe's name."""
    recipe, out, label = load_recipe(source, overrides), Path(out), Path(source).stem
    if not (scheduler or find_spec("torch")):
        raise InputError("training needs torch: install upwind with its 'train' extra")
    new_file(out, label, ".png").unlink()  # refuse a folder that cannot be written now, not after the work
    course = course_for(recipe)
    course.task(2, (TESTING, 0))  # likewise a bad site
    fingerprint = hashlib.sha256(f"{__version__} {course.identity}".encode()).hexdigest()[:16]
    jobs = [
        _Job(recipe, seed, out.absolute() / f"unfinished-{fingerprint}-{seed}.checkpoint") for seed in seeds
    ]
    with closing(run_all(_train_one, jobs, workers, scheduler)) as finished:
        outcomes = {job.seed: outcome for job, outcome in finished}

    networks = []
    for seed in seeds:
        content, curve, test = outcomes[seed]
        (path := new_file(out, f"{label}-seed-{seed}", ".safetensors")).write_bytes(content)
        steps, seconds = curve[-1]["steps"], curve[-1]["seconds"]
        networks.append(Trained(seed, path, seconds, steps / seconds, test))
    curves = {seed: outcomes[seed][1] for seed in seeds}
    training = Training(networks, *(new_file(out, f"{label}-curve", suffix) for suffix in (".png", ".csv")))
    _draw(curves).savefig(training.picture)
    with training.table.open("w", newline="") as file:
        rows = [{"seed": seed} | point for seed, curve in curves.items() for point in curve]
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    for job in jobs:
        job.checkpoint.unlink(missing_ok=True)
    return training


def _train_one(job: _Job) -> tuple[bytes, Curve, dict[str, float]]:
    from upwind.training.session import Session

    session = Session(*job)
    session.run()
    return session.best, session.curve, session.course.judge(parse_weights(session.best), TESTING)[1]


def _draw(curves: dict[int, Curve]) -> Figure:
    names = [name for name in next(iter(curves.values()))[0] if name not in ("steps", "seconds", "score")]
    figure = Figure((3.2 * len(names), 3.4), layout="constrained")
    for name, axes in zip(names, figure.subplots(1, len(names)), strict=True):
        for seed, curve in curves.items():
            steps, values = zip(*((point["steps"] / 1e6, point[name]) for point in curve), strict=True)
            axes.plot(steps, values, ".-", label=f"seed {seed}")
        title = "reached the source in training, %" if name == "training %" else f"validation: {name}"
        axes.set(
            title=title, xlabel="million steps", ylim=(0, 102 if "%" in name else 1.1 * axes.get_ylim()[1])
        )
        axes.grid(alpha=0.3)
    if len(curves) <= 10:
        figure.axes[0].legend()
    return figure
