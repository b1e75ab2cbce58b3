"""Many searches, for their statistics, or one, for its path."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upwind.batch import run_all
from upwind.controller.errors import InputError
from upwind.controller.kernels import compile_kernels
from upwind.lattice.policy import Policy, policy_named
from upwind.sim.lattice.case import Case
from upwind.sim.lattice.episodes import run_episodes
from upwind.sim.lattice.world import world_of

MAX_EPISODES = 100_000_000
SITES_A_JOB = 2_000_000  # summed over its episodes: some tens of milliseconds
MAX_JOBS = 2000

Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # passes items on, given their number


def silently(items: Iterable[Any], _: int) -> Iterable[Any]:
    return items


@dataclass(frozen=True)
class Statistics:
    """Times are in steps, and the first move is step 1. A figure that does not exist is `None`."""

    episodes: int
    mean_steps: float | None  # given that the search succeeds
    mean_steps_se: float | None
    sd_steps: float | None
    p_fail: float
    p50: float | None
    p99: float | None
    total_steps: int  # moves simulated
    distribution: NDArray[np.float64] = field(repr=False)  # the chance of succeeding at each step
    episode_steps: NDArray[np.float64] = field(repr=False)  # each one's mean time; NaN where it failed

    def figures(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self) if item.repr}


@dataclass(frozen=True)
class Search:
    """The arrays have a row for the start, and one for each step."""

    found: bool
    source: NDArray[np.float64]
    path: NDArray[np.float64]
    hits: NDArray[np.int64]  # -1 on the source, and at a start without a first hit
    entropy: NDArray[np.float64]  # bits

    @property
    def steps(self) -> int:
        return len(self.path) - 1


class _Job(NamedTuple):
    case: Case
    policy: Policy
    seed: int
    numbers: range


def _run(job: _Job, trace: Any = None) -> tuple[Any, Any]:
    compile_kernels()
    world = world_of(job.case)
    episodes = world.plan(job.case, job.seed, job.numbers, draw_sources=trace is not None)
    arrivals, counter = np.zeros(job.case.max_steps + 1), np.zeros(1, np.uint64)
    trace = np.zeros((0, 3)) if trace is None else trace
    run_episodes(*job.policy.equip(world), world.rules, episodes, counter, arrivals, trace)
    return episodes, arrivals[: episodes["steps"].max() + 1].copy()


def _run_briefly(job: _Job) -> tuple[Any, ...]:
    episodes, arrivals = _run(job)
    return episodes["time"].copy(), episodes["found"].copy(), episodes["steps"].sum(), arrivals


def search(case: Case, policy: str = "infotaxis", seed: int = 0, episode: int = 0) -> Search:
    """One search for the case's source, or else for one drawn from the first belief."""
    if not 0 <= episode < MAX_EPISODES:
        raise InputError(f"episode should be from 0 to {MAX_EPISODES - 1:,}, not {episode}")
    trace = np.zeros((case.max_steps + 1, 3))
    (outcome,), _ = _run(_Job(case, policy_named(policy, case), seed, range(episode, episode + 1)), trace)
    sites, hits, entropy = trace[: outcome["steps"] + 1].T
    grid = world_of(case).grid
    source, path = grid.positions(outcome["source"]), grid.positions(sites.astype(int))
    return Search(bool(outcome["found"]), source, path, hits.astype(int), entropy.copy())


def evaluate(
    case: Case,
    policy: str = "infotaxis",
    episodes: int = 1000,
    seed: int = 0,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silently,
) -> Statistics:
    """The search time's statistics. They depend on the seed, but not on the workers."""
    if not 1 <= episodes <= MAX_EPISODES:
        raise InputError(f"episodes should be from 1 to {MAX_EPISODES:,}")
    chosen, world = policy_named(policy, case), world_of(case)
    # Here, once, so that forked workers inherit the tables and a mistake is reported before they start.
    world.knowledge(chosen.number)
    world.plan(case, seed, range(1))
    branches = (len(world.grid.moves) * world.classes) ** (chosen.depth - 1)
    batch = min(SITES_A_JOB // (len(world.grid.sites) * branches), episodes // 8)
    batch = max(batch, -(-episodes // MAX_JOBS))
    jobs = [_Job(case, chosen, seed, range(episodes)[at : at + batch]) for at in range(0, episodes, batch)]
    finished: Iterable[Any] = run_all(_run_briefly, jobs, workers, scheduler)
    outcomes = {job.numbers.start: done for job, done in progress(finished, len(jobs))}
    times, founds, steps, arrivals = zip(*(outcomes[start] for start in sorted(outcomes)), strict=True)
    distribution = np.zeros(max(map(len, arrivals)))
    for part in arrivals:
        distribution[: len(part)] += part
    return _summarise(np.concatenate(times), np.concatenate(founds), int(sum(steps)), distribution / episodes)


def _summarise(times: Any, founds: Any, total_steps: int, distribution: Any) -> Statistics:
    count, success, cumulative = len(times), float(founds.mean()), distribution.cumsum()
    mean = error = deviation = None
    if success:
        mean = float(times.sum() / founds.sum())
        deviation = math.sqrt(distribution @ (np.arange(len(distribution)) - mean) ** 2 / success)
    if success and count > 1:
        error = float(np.std(times - mean * founds, ddof=1)) / success / math.sqrt(count)  # that of a ratio

    def percentile(share: float) -> float | None:
        """OTTO's: linear between whole steps, among all searches, failed ones included."""
        step = int(np.searchsorted(cumulative, share))
        if step == len(cumulative):
            return None
        return max(float(step - (cumulative[step] - share) / distribution[step]), 0.0)

    each = np.divide(times, founds, out=np.full(count, np.nan), where=founds > 0)
    median, p99 = percentile(0.5), percentile(0.99)
    return Statistics(
        count, mean, error, deviation, 1 - success, median, p99, total_steps, distribution, each
    )
