"""Success of fly networks in the paper's 240 episodes, on 30 plumes used for neither training nor validation.

python benchmarks/fly_success.py [WEIGHTS...]

The median is over the files given. It also shows them without odour, beside a fly that goes straight upwind.
"""

import sys

import numpy as np

from upwind.controller.neural.inference import Network
from upwind.controller.neural.weights import parse_weights
from upwind.files.named import read_weights
from upwind.sim.tasks.base import ARRIVED
from upwind.sim.tasks.fly import MAX_TURN_RATE, STEP_S, FlyTrials
from upwind.training.course import TESTING
from upwind.training.fly_course import JUDGED, TEST_PLUMES, fly_success

PLUMES = [(TESTING, plume) for plume in range(TEST_PLUMES)]


def success(make_pilot, condition) -> float:
    shares = []
    for plume in PLUMES:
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
    networks = {name: parse_weights(read_weights(name)) for name in sys.argv[1:] or ["fly"]}
    print(f"{'Success, %':46}" + "".join(f"{condition:>13}" for condition in JUDGED))
    rows = [show(name, [fly_success(each, c, PLUMES) for c in JUDGED]) for name, each in networks.items()]
    show("median", np.median(rows, axis=0))
    blind = [[success(without_odour(each), c) for c in JUDGED] for each in networks.values()]
    show("median with the odour zeroed", np.median(blind, axis=0))
    show("straight upwind", [success(lambda: straight_upwind, c) for c in JUDGED])
