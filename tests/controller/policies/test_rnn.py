import hashlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from upwind import InputError, load_config, replay, simulate
from upwind.controller.neural.inference import Network
from upwind.controller.neural.senses import INPUTS
from upwind.controller.neural.weights import parse_weights
from upwind.files.named import read_weights
from upwind.logs.reader import MissionLog
from upwind.training.course import course_for
from upwind.training.recipe import load_recipe


@pytest.mark.parametrize(
    "overrides",
    [[], ["rate_hz=2"], ["rate_hz=50"], ["robot.max_speed=0.15", "time_limit_s=2000"], ["robot.max_speed=2"]],
    ids=str,
)
def test_it_finds_the_source_at_any_rate_and_speed(overrides):
    result = simulate(load_config("default", overrides, "rnn"), 1)
    assert result.correct
    assert not result.collided


def test_a_log_replays_after_its_weights_file_has_gone(tmp_path):
    (path := tmp_path / "mine.safetensors").write_bytes(content := read_weights("rover"))
    result = simulate(
        load_config("default", [f"policy.weights={path}", "time_limit_s=30"], "rnn"), 0, tmp_path
    )
    path.unlink()
    assert replay(result.log).commands_match
    assert MissionLog(result.log).mission["weights_sha256"] == hashlib.sha256(content).hexdigest()


def test_it_runs_without_torch():
    code = "import sys, upwind as u; u.Controller(u.load_config(policy='rnn')); exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[3]).returncode == 0


def test_training_and_the_controller_give_the_network_like_inputs():
    """Over the first strides on the same kind of site, each input has about the same mean in both."""
    driven, trained = [], []

    def watch(controller, tick):
        if controller.status == "searching":
            driven.append(controller.task.policy._inputs[0].copy())

    config = load_config("default", ["time_limit_s=18", "world.start=anywhere"], "rnn")
    for seed in range(40):
        simulate(config, seed, watch=watch)
    task = course_for(load_recipe("rover", ["rover={sites: {default: 1}}"])).task(640, [0])
    network = Network(parse_weights(read_weights("rover")), 640)
    task.restart(np.arange(640))
    for _ in range(12):
        trained.extend(task.observations.copy())
        task.step(network.act(task.observations))
    gaps = abs(np.mean(driven, axis=0) - np.mean(trained, axis=0)) / (np.std(trained, axis=0) + 0.02)
    assert {name: gap for name, gap in zip(INPUTS, gaps, strict=True) if gap > 0.5} == {}


def altered(tensors=None, **about):
    weights = parse_weights(read_weights("rover"))
    return weights._replace(
        about=weights.about.model_copy(update=about), tensors=weights.tensors | (tensors or {})
    ).to_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: read_weights("fly"), "trained as a fly, at 25 Hz"),
        (lambda: altered(inputs=[*INPUTS[:-1], "sonar"]), "other inputs"),
        (lambda: altered(version=2), "weights format 2"),
        (lambda: altered({"actor.2.bias": np.zeros(3, np.float32)}), "should have the shape"),
        (lambda: altered({"actor.2.bias": np.float32([0, np.nan])}), "not a number"),
        (lambda: safetensors.numpy.save({"a": np.zeros(2)}), "does not hold weights from 'upwind train'"),
        (lambda: read_weights("rover")[:-9], "damaged"),
        (lambda: b"\x80\x04a pickle", "not a safetensors file"),
        (lambda: bytes(9_000_000), "larger than 8 MB"),
    ],
)
@pytest.mark.filterwarnings("ignore:Pydantic serializer")
def test_unfit_weights_are_refused_with_the_reason(tmp_path, content, message):
    (tmp_path / "w.safetensors").write_bytes(content())
    with pytest.raises(InputError, match=message) as refusal:
        load_config("default", [f"policy.weights={tmp_path}/w.safetensors"], "rnn")
    assert "w.safetensors" in str(refusal.value)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("sensors={nose: {measures: gas}}", "needs the wind"),
        ("robot.max_turn_rate=0.1", "trained to turn at 1.5"),
    ],
)
def test_unfit_robots_are_refused_with_the_reason(override, message):
    with pytest.raises(InputError, match=message):
        load_config("default", [override], "rnn")


@given(st.integers(0, 3000), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_is_read_or_refused(place, junk):
    content = read_weights("fly")
    try:
        weights = parse_weights(content[:place] + junk + content[place + len(junk) :])
    except InputError:
        return
    assert weights.tensors["actor.2.bias"].shape == (2,)
