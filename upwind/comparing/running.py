"""Runs a comparison's missions, keeping each in a journal so that an interrupted run can resume."""

import hashlib
import inspect
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from upwind import __version__
from upwind.batch import run_all
from upwind.comparing.variants import Variant
from upwind.config import Config, resolve_config
from upwind.controller.errors import InputError
from upwind.controller.kernels import cache_folder
from upwind.controller.policies import POLICIES
from upwind.files.yaml_file import Document
from upwind.missions.simulation import simulate_one_of_many

MAX_MISSIONS = 1_000_000
Row = dict[str, Any]
Progress = Callable[[Iterable[Any], int], Iterable[Any]]


class _Job(NamedTuple):
    variant: int
    seed: int
    label: str
    file: str
    config_json: str


def run_missions(
    variants: Sequence[Variant],
    seeds: range,
    journal_in: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda items, _: items,
) -> list[list[Row]]:
    """For each variant, a row for each seed. The numbers do not depend on the workers."""
    if not (variants and seeds):
        raise InputError("there is nothing to compare; give at least one config and one seed")
    if len(variants) * len(seeds[: MAX_MISSIONS + 1]) > MAX_MISSIONS:
        raise InputError(f"that is over {MAX_MISSIONS} missions; split the comparison")
    texts = [variant.config.model_dump_json() for variant in variants]
    journal = _Journal(journal_in, _fingerprint(variants, texts, seeds))
    jobs = [
        _Job(index, seed, variant.label, variant.config.file, texts[index])
        for seed in seeds
        for index, variant in enumerate(variants)
        if (index, seed) not in journal.rows
    ]
    with closing(run_all(_run_job, jobs, workers, scheduler)) as finished:
        for job, row in progress(finished, len(jobs)):
            journal.add(job.variant, row)
    journal.discard()
    return [[journal.rows[index, seed] for seed in seeds] for index in range(len(variants))]


@lru_cache(maxsize=64)
def _config(file: str, config_json: str) -> Config:
    return resolve_config(Document(file, json.loads(config_json)), Path())


def _run_job(job: _Job) -> Row:
    result = simulate_one_of_many(_config(job.file, job.config_json), job.seed, job.label)
    kept = (
        "seed",
        "status",
        "reason",
        "correct",
        "wrong",
        "collided",
        "faulted",
        "reached_s",
        "time_s",
        "time_limit_s",
    )
    row = {name: getattr(result, name) for name in (*kept, "path_m", "error_m", "tolerance_m", "covered")}
    return row | {"radius95": result.radius95, "leak": result.source is not None}


def _fingerprint(variants: Sequence[Variant], texts: list[str], seeds: range) -> str:
    """Of all that the numbers depend on, so that a policy edited since the interruption is run afresh."""
    digest = hashlib.sha256(repr((__version__, cache_folder().name, texts, seeds)).encode())
    for name in sorted({variant.config.policy.name for variant in variants}):
        digest.update(Path(inspect.getfile(POLICIES.load(name))).read_bytes())
    return digest.hexdigest()[:16]


class _Journal:
    def __init__(self, folder: Path | None, fingerprint: str) -> None:
        self.rows: dict[tuple[int, int], Row] = {}
        self._path = folder / f"unfinished-{fingerprint}.jsonl" if folder else None
        if self._path is None:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch()
            lines = self._path.read_bytes().splitlines()
        except OSError as error:
            raise InputError(f"{folder}: cannot write there: {error.strerror}") from None
        for line in lines:
            with suppress(ValueError):  # a line that the interruption cut short
                variant, row = json.loads(line)
                self.rows[variant, row["seed"]] = row

    def add(self, variant: int, row: Row) -> None:
        self.rows[variant, row["seed"]] = row
        if self._path:
            with self._path.open("a") as file:
                file.write("\n" + json.dumps([variant, row]))

    def discard(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
