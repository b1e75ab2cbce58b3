"""Mean search times on OTTO's four cases, against reference figures, and `lookahead` against the better rule.

python benchmarks/lattice_times.py [WORKERS]
"""

import math
import sys

import numpy as np

from upwind.lattice import evaluate, load_case

SEED = 10_000
EPISODES = {"isotropic-19": 200_000, "isotropic-53": 50_000, "windy-medium": 50_000, "windy-low": 8000}
# Means and standard errors of an independent implementation of OTTO's definitions, in double precision.
REFERENCE = {
    "isotropic-19": {"infotaxis": (13.90, 0.03), "space-aware": (13.63, 0.03)},
    "isotropic-53": {"infotaxis": (37.18, 0.18), "space-aware": (34.65, 0.19)},
    "windy-medium": {"infotaxis": (73.04, 0.32), "space-aware": (67.49, 0.32)},
    "windy-low": {"infotaxis": (250.29, 2.05), "space-aware": (296.37, 5.44)},
}


def main() -> None:
    workers = int(sys.argv[1]) if len(sys.argv) > 1 else None
    for name, episodes in EPISODES.items():
        case, rules = load_case(name), []
        for policy in (*REFERENCE[name], "lookahead"):
            ours = evaluate(case, policy, episodes, SEED, workers=workers)
            if policy in REFERENCE[name]:
                mean, error = REFERENCE[name][policy]
                apart = (ours.mean_steps - mean) / math.hypot(ours.mean_steps_se, error)
                remark = f"{apart:+.1f} s.e. from {mean}"
                rules.append(ours)
            else:
                # The same seed gives each pair of episodes the same first hit and the same random numbers.
                best = min(rules, key=lambda rule: rule.mean_steps)
                ratio = ours.mean_steps / best.mean_steps
                spread = np.nanstd(ours.episode_steps - ratio * best.episode_steps) / best.mean_steps
                remark = f"{ratio:.3f} +- {spread / math.sqrt(episodes):.3f} of the better rule"
            print(
                f"{name:14}{policy:13}{ours.mean_steps:7.2f} +- {ours.mean_steps_se:.2f}  "
                f"p99 {ours.p99 or math.nan:6.1f}  p_fail {ours.p_fail:.1e}  {remark}",
                flush=True,
            )


if __name__ == "__main__":
    main()
