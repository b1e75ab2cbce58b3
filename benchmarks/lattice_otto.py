"""Time a decision and a belief update beside OTTO's, on one core.

git clone https://github.com/auroreloisy/otto-benchmark
python benchmarks/lattice_otto.py otto-benchmark

OTTO replays our moves and hits, and only its choice and its update are timed, without its drawing of hits.
Ours is the whole of `evaluate` over its moves, three times: by OTTO's protocol, where blocks that hold no
mass are dropped; with a `truth`, where they are kept up to date, but `space-aware` does not score them; and
over the first ten steps from a uniform belief, where hardly any can be left out.
"""

import sys
import time
from importlib import import_module
from statistics import median
from typing import Any

from upwind.lattice import Case, ReferenceSearcher, evaluate, load_case, search

POLICIES = ("infotaxis", "space-aware")  # in the order of OTTO's numbers
REPEATS = 3


def isotropic(side: int) -> tuple[str, dict[str, Any], Case]:
    length = 3 * side / 53
    case = load_case("isotropic-513", [f"size=[{side}, {side}]", f"model.lifetime={length**2}"])
    return "isotropic", {"Ndim": 2, "lambda_over_dx": length, "R_dt": 2, "Ngrid": side, "Nhits": 4}, case


def otto_us(variant: str, arguments: dict[str, Any], case: Case, policy: str, steps: int) -> float:
    world = import_module(f"{variant}.classes.sourcetracking").SourceTracking(**arguments)
    chooser = import_module(f"{variant}.classes.heuristicpolicy").HeuristicPolicy(
        world, POLICIES.index(policy)
    )
    moves, times, episode = ReferenceSearcher(case).moves.tolist(), [], 0
    while len(times) < steps:
        ours, episode = search(case, policy, episode=episode), episode + 1
        world.restart(*[int(ours.hits[0])] * (variant == "isotropic"))
        for step in range(1, min(ours.steps, steps)):
            move = moves.index((ours.path[step] - ours.path[step - 1]).tolist())
            began = time.process_time()
            chooser.choose_action()
            world.agent, _ = world._move(move, world.agent)
            world._update_after_hit(int(ours.hits[step]), False)
            times.append(time.process_time() - began)
    return median(times) * 1e6


def our_us(case: Case, policy: str, episodes: int) -> float:
    search(case, policy)  # builds the tables
    times = []
    for seed in range(REPEATS):
        began = time.process_time()
        moves = evaluate(case, policy, episodes, seed, workers=1).total_steps
        times.append((time.process_time() - began) / moves)
    return median(times) * 1e6


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.path.insert(0, sys.argv[1])
    small = "isotropic", {"Ndim": 2, "lambda_over_dx": 1, "R_dt": 1}, load_case("isotropic-19")
    windy = "windy", {"R_bar": 2.5}, load_case("windy-medium")
    rows = [(small, 4000), (isotropic(53), 1000), (windy, 1000), (isotropic(101), 200), (isotropic(513), 4)]
    headings = "".join(f"{way:>12}{'times':>7}" for way in ("ours", "with truth", "uniform"))
    print(f"{'':22}{'OTTO, us':>10}{headings}")
    for (variant, arguments, case), episodes in rows:
        with_truth = case.model_copy(update={"truth": case.model})
        uniform = with_truth.model_copy(update={"first_hit": False, "max_steps": 10})
        ways = (case, episodes), (with_truth, episodes // 2), (uniform, 8 * episodes)
        for policy in POLICIES:
            theirs = otto_us(variant, arguments, case, policy, 30 if episodes < 10 else 300)
            ours = [our_us(way, policy, count) for way, count in ways]
            size = " x ".join(map(str, case.extent))
            beside = "".join(f"{us:12.2f}{theirs / us:7.0f}" for us in ours)
            print(f"{size:10}{policy:12}{theirs:10.0f}{beside}", flush=True)


if __name__ == "__main__":
    main()
