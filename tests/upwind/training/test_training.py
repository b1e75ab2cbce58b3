import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from upwind import InputError
from upwind.controller.neural.inference import Network
from upwind.controller.neural.weights import parse_weights
from upwind.files.named import SHIPPED, read_weights
from upwind.sim.tasks.base import CUT_SHORT, STRAYED
from upwind.training.course import course_for
from upwind.training.recipe import Recipe, load_recipe

torch = pytest.importorskip("torch")

from upwind.training import memory  # noqa: E402
from upwind.training.model import ActorCritic  # noqa: E402
from upwind.training.ppo import advantages_of  # noqa: E402
from upwind.training.run import train  # noqa: E402

TINY = ["steps=8192", "ppo.agents=32", "ppo.horizon=16", "validations=4", "validation_episodes=1"]


def options(overrides):
    return [part for override in overrides for part in ("--set", override)]


@pytest.mark.parametrize("name", ["fly", "fly-mlp-12", "rover"])
def test_numba_matches_torch_over_whole_episodes(name):
    weights = parse_weights(read_weights(name))
    course = course_for(load_recipe(weights.about.task))
    task, network, inputs, actions = course.task(8, [5]), Network(weights, 8), [], []
    task.restart(np.arange(8))
    while not task.outcomes.all():
        inputs.append(task.inputs().copy())
        actions.append(network.act(inputs[-1]).copy())
        task.step(actions[-1])
    assert len(inputs) > 50

    model = ActorCritic(weights.about.network, len(course.inputs), 0, weights.tensors).double()
    sequence = torch.tensor(np.array(inputs)).double()
    states = model.remember(sequence, torch.zeros(8, model.state_size).double(), torch.ones(len(inputs), 8))
    assert abs(model.means(states).tanh().numpy(force=True) - actions).max() < 1e-6


@pytest.mark.parametrize(("kind", "cell"), [("rnn", "RNNCell"), ("gru", "GRUCell")])
def test_memories_are_torchs_own_and_clear_between_episodes(kind, cell):
    weights = course_for(load_recipe("fly", [f"network.kind={kind}"])).untrained(0)
    weights.tensors["recur.bias"] += 0.3
    model, theirs = ActorCritic(weights.about.network, 3, 0, weights.tensors), getattr(torch.nn, cell)(3, 64)
    theirs.weight_ih, theirs.bias_ih = model.sense.weight, model.sense.bias
    theirs.weight_hh, theirs.bias_hh = model.recur.weight, model.recur.bias
    inputs, continues = torch.randn(6, 2, 3, generator=torch.manual_seed(0)), torch.ones(6, 2)
    continues[3] = 0
    expected = theirs(inputs[5], theirs(inputs[4], theirs(inputs[3])))
    torch.testing.assert_close(model.remember(inputs, torch.ones(2, 64), continues)[-1], expected)


@pytest.mark.parametrize(("cell", "gates"), [(memory.Rnn, 1), (memory.Gru, 3)])
def test_a_memorys_gradient_matches_finite_differences(cell, gates):
    shapes, generator = [(5, 2, 3 * gates), (2, 3), (3 * gates, 3), (3 * gates,)], torch.manual_seed(0)
    sensed, state, weight, bias = (
        torch.randn(shape, generator=generator).double().requires_grad_() for shape in shapes
    )
    keep = torch.ones(5, 2, 1)
    keep[3, 0] = 0
    assert torch.autograd.gradcheck(cell.apply, (sensed, state, keep, weight, bias))


def test_the_actors_gradient_is_right():
    weights = course_for(load_recipe("fly", ["network.units=4"])).untrained(0)
    model = ActorCritic(weights.about.network, 3, 0, weights.tensors).double()
    assert torch.autograd.gradcheck(
        model.means, torch.linspace(-1, 1, 8).double().reshape(2, 4).requires_grad_()
    )


def test_advantages_stop_at_an_episodes_end():
    rewards, values = (
        torch.tensor([[1.0, 1], [2, 2], [3, 3]]),
        torch.tensor([[10.0, 10], [20, 20], [30, 30], [40, 40]]),
    )
    outcomes = torch.tensor([[0, 0], [STRAYED, CUT_SHORT], [0, 0]])
    errors = np.array([[1 + 18 - 10] * 2, [2 - 20, 2 + 18 - 20], [3 + 36 - 30] * 2], float)
    errors[0] += 0.9 * 0.5 * errors[1]
    assert advantages_of(rewards, values, outcomes, 0.9, 0.5).numpy() == pytest.approx(errors)


def test_a_short_training_learns_to_fly_home(run_cli, monkeypatch):
    monkeypatch.setattr("upwind.training.fly_course.TEST_PLUMES", 1)
    recipe = ["steps=800_000", "validations=2", "validation_episodes=1", "fly.conditions=[constant]"]
    status, output, errors = run_cli("train", "fly", "--json", *options(recipe))
    result = json.loads(output)
    (network,) = result["networks"]
    assert (status, errors.count("min left")) == (0, 2)
    assert network["test"]["constant %"] > 40
    assert torch.backends.mkldnn.matmul.fp32_precision == "none"
    about = parse_weights(Path(network["weights"]).read_bytes()).about
    assert (about.seed, about.rate_hz, about.recipe["steps"]) == (0, 25, 800_000)
    assert sorted(path.suffix for path in Path("runs").iterdir()) == [".csv", ".png", ".safetensors"]


def test_a_killed_training_resumes_to_the_same_weights(tmp_path):
    recipe = [*TINY, "steps=60_000", "validations=6"]
    command = [
        sys.executable,
        "-m",
        "upwind",
        "train",
        "fly-gru",
        *options(recipe),
        "--out",
        tmp_path / "killed",
    ]
    with subprocess.Popen(command, cwd=Path(__file__).parents[3], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob("killed/*.checkpoint")):
            time.sleep(0.01)
        process.kill()
    (checkpoint,) = tmp_path.glob("killed/*.checkpoint")
    saved = checkpoint.read_bytes()
    checkpoint.write_bytes(saved[:1000])
    with pytest.raises(InputError, match="checkpoint is damaged"):
        train("fly-gru", [0], recipe, tmp_path / "killed")
    checkpoint.write_bytes(saved)
    resumed, unbroken = (train("fly-gru", [0], recipe, tmp_path / name) for name in ("killed", "unbroken"))
    assert resumed.networks[0].weights.read_bytes() == unbroken.networks[0].weights.read_bytes()


def test_rovers_train_on_workers_and_then_drive(tmp_path):
    command = [sys.executable, "-m", "upwind", "train", "rover", "--seeds", "2", "--workers", "2", "--json"]
    recipe = [*TINY, "steps=1024", "validations=1", "validation_episodes=8", "rover.sites={default: 1}"]
    run = {"cwd": Path(__file__).parents[3], "capture_output": True, "check": True}
    networks = json.loads(subprocess.run([*command, *options(recipe), "--out", tmp_path], **run).stdout)[
        "networks"
    ]
    first, second = (parse_weights(Path(network["weights"]).read_bytes()) for network in networks)
    assert (first.about.seed, second.about.seed) == (0, 1)
    assert (first.tensors["recur.weight"] != second.tensors["recur.weight"]).any()

    from upwind import load_config, simulate

    config = load_config("default", [f"policy.weights={networks[1]['weights']}", "time_limit_s=20"], "rnn")
    assert simulate(config).path_m > 1


@pytest.mark.parametrize(
    "path", sorted((SHIPPED / "weights").glob("*.safetensors")), ids=lambda path: path.stem
)
def test_shipped_weights_come_from_the_shipped_recipes(path):
    name, _, history = path.stem.partition("-mlp-")
    recipe = load_recipe("fly-mlp", [f"network.history={history}"]) if history else load_recipe(name)
    assert Recipe.model_validate(parse_weights(path.read_bytes()).about.recipe) == recipe


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rovr"], "did you mean 'rover'"),
        ([SHIPPED / "field.yaml"], "rover.sites="),
        (["fly", "--set", "ppo.epoch=3"], "did you mean 'epochs'"),
        (["fly", "--set", "rover.speeds=[1, 2]"], "do nothing when the task is fly"),
        (["fly", "--set", "ppo.agents=16000", "--set", "ppo.horizon=1000"], "at most"),
        (["rover", "--set", "rover.sites={field-obstacles: 1}"], "without holes"),
        (["rover", "--set", "rover.sites={field-no-leak: 1}"], "one leak"),
    ],
)
def test_bad_recipes_are_refused(run_cli, arguments, message):
    status, _, errors = run_cli("train", *arguments)
    assert status == 2
    assert message in errors
