"""Singh et al. (2023): how a trained RNN tracks a plume, and what its memory holds.

It runs the shipped networks, and so needs no torch.
"""

import numpy as np
from matplotlib.figure import Figure

from upwind.controller.kernels import compile_kernels
from upwind.controller.neural.weights import parse_weights
from upwind.files.named import read_weights
from upwind.papers import Finding, Study
from upwind.papers import _singh_flights as flying
from upwind.papers import _singh_neurons as neurons
from upwind.sim.tasks.weather import CONDITIONS
from upwind.training.course import TESTING
from upwind.training.fly_course import JUDGED, FlyCourse, fly_success
from upwind.training.recipe import Recipe

HISTORIES = (2, 4, 6, 8, 10, 12)
# The figure's two switch labels seem to be swapped.
PUBLISHED: dict[str, float | str] = {
    "constant": 56,
    "sparse": 45,
    "switch-once": "47 or 26",
    "switch-many": "26 or 47",
}


def run(quick: bool, seed: int) -> Study:
    compile_kernels()
    rng = np.random.default_rng(seed)
    plumes = [(TESTING, seed + plume) for plume in range(1 if quick else 30)]
    trained = parse_weights(read_weights("fly"))
    networks = {f"MLP {history}": parse_weights(read_weights(f"fly-mlp-{history}")) for history in HISTORIES}
    success = {
        name: [fly_success(weights, condition, plumes) for condition in CONDITIONS]
        for name, weights in (networks | {"RNN": trained}).items()
    }
    findings = [
        Finding(f"RNN, {condition}: success, %", share, PUBLISHED.get(condition, "-"))
        for condition, share in zip(CONDITIONS, success["RNN"], strict=True)
    ]
    for name, shares in success.items():
        published = "the best" if name == "RNN" else "rises with history"
        findings.append(Finding(f"{name}: mean success, %", float(np.mean(shares)), published))

    recorded = {name: [flying.record(trained, name, plume) for plume in plumes[:4]] for name in JUDGED}
    by_condition = {name: flying.joined([flights for flights, _ in each]) for name, each in recorded.items()}
    flights = flying.joined(list(by_condition.values()))
    findings += flying.behaviours(flights)
    errors = {name: flying.course_errors(by_condition[name]) for name in flying.SWITCHING}
    for condition, by_reference in errors.items():
        for name, published in (("centreline", "the smaller"), ("wind", "the larger")):
            median = float(np.median(abs(by_reference[name])))
            findings.append(Finding(f"{condition}: median course off the {name}, deg", median, published))

    encoded, encoding = neurons.encoding(flights, 5000 if quick else 40_000, rng)
    untrained = FlyCourse(Recipe.model_validate(trained.about.recipe)).untrained(trained.about.seed)
    before = flying.record(untrained, "constant", plumes[0])[0]
    dynamic, dynamics = neurons.dynamics({"before": (untrained, before), "after": (trained, flights)}, rng)
    figures = {
        "success": _draw_success(success),
        "flights": flying.draw_flights({name: each[0] for name, each in recorded.items()}),
        "courses": flying.draw_courses(errors),
        "encoding": encoding,
        "dynamics": dynamics,
    }
    citation = f"Singh et al. (2023); 240 episodes on each of {len(plumes)} plumes a condition"
    plain = [
        Finding(quantity, float(ours or 0), theirs) for quantity, ours, theirs in findings + encoded + dynamic
    ]
    return Study(citation, plain, figures)


def _draw_success(success: dict[str, list[float]]) -> Figure:
    figure = Figure((13, 3.4), layout="constrained")
    for index, axes in enumerate(figure.subplots(1, len(CONDITIONS), sharey=True)):
        shares = [each[index] for each in success.values()]
        axes.bar([*map(str, HISTORIES), "RNN"], shares, color=["0.6"] * len(HISTORIES) + ["tab:blue"])
        axes.set(title=CONDITIONS[index], xlabel="an MLP's history, steps", ylim=(0, 100))
    figure.axes[0].set_ylabel("success, %")
    return figure
