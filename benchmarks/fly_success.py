"""Success of fly networks in the paper's 240 episodes, on 30 plumes used for neither training nor validation.

python benchmarks/fly_success.py [WEIGHTS...] [--seed N]

The median is over the files given. It also shows them without odour, beside a fly that goes straight upwind.
"""

import argparse

import numpy as np

from upwind.controller.neural.inference import Network
from upwind.controller.neural.weights import parse_weights
from upwind.files.named import read_weights
from upwind.sim.tasks.base import ARRIVED
from upwind.sim.tasks.fly import MAX_TURN_RATE, STEP_S, FlyTrials
from upwind.training.course import TESTING
from upwind.training.fly_course import JUDGED, TEST_PLUMES, fly_success


def success(make_pilot, condition, plumes) -> float:
    shares = []
    for plume in plumes:
        trials, pilot = FlyTrials(condition, plume), make_pilot()
        while not trials.outcomes.all():
            trials.step(pilot(trials))
        shares.append(np.mean(trials.outcomes == ARRIVED))
    return 100 * np.mean(shares)


def straight_upwind(trials):
    forward, left = trials.observations[:, 0] + trials.agents["speed"], trials.observations[:, 1]
    error = np.arctan2(-left, -forward)
    return np.column_stack([np.where(abs(error) < 0.5, 1, -1), error / (MAX_TURN_RATE * STEP_S)]).astype("f4")


def without_odour(weights):
    def make_pilot():
        network = Network(weights, 240)
        return lambda trials: network.act(trials.inputs() * np.float32([1, 1, 0]))

    return make_pilot


def show(label, shares):
    print(f"{label[-44:]:46}" + "".join(f"{share:13.1f}" for share in shares), flush=True)
    return shares


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", nargs="*", default=["fly"])
    parser.add_argument("--seed", type=int, default=0, help="of the first plume")
    given = parser.parse_args()
    plumes = [(TESTING, given.seed + plume) for plume in range(TEST_PLUMES)]
    networks = {name: parse_weights(read_weights(name)) for name in given.weights}
    print(f"{'Success, %':46}" + "".join(f"{condition:>13}" for condition in JUDGED))
    rows = [show(name, [fly_success(each, c, plumes) for c in JUDGED]) for name, each in networks.items()]
    show("median", np.median(rows, axis=0))
    blind = [[success(without_odour(each), c, plumes) for c in JUDGED] for each in networks.values()]
    show("median with the odour zeroed", np.median(blind, axis=0))
    show("straight upwind", [success(lambda: straight_upwind, c, plumes) for c in JUDGED])
