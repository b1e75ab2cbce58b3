"""Bad input gets a short refusal that names its place. test_config.py has the mistakes that people type."""

import json
import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, get_args, get_origin

import numpy as np
import pytest
import safetensors.numpy
from mcap.writer import Writer
from PIL import Image
from pydantic import BaseModel, TypeAdapter, ValidationError

from upwind import Config, Controller, InputError, compare, load_config, replay, simulate
from upwind.config import SHIPPED
from upwind.controller.policies import POLICIES
from upwind.hardware.catalog import BASES, DRIVERS
from upwind.home import Home
from upwind.logs.reader import MissionLog
from upwind.training.recipe import Recipe

SITE = "arena: {bounds: [0, 0, 10, 6]}\ntime_limit_s: 1\nsensors: {nose: {measures: gas}}\n"
FILES = {
    "empty": lambda path: path.touch(),
    "binary": lambda path: path.write_bytes(bytes(range(256))),
    "folder": Path.mkdir,
    "pipe": os.mkfifo,
    "link to itself": lambda path: path.symlink_to(path.name),
    "missing": lambda path: None,
}
USES = [
    *[f"{command} bad.x" for command in ("sim", "check", "hil", "drive", "compare", "train", "learn-home")],
    *[f"{command} bad.x --config site.yaml" for command in ("replay", "report")],
    "export bad.x",
    "sim site.yaml --set arena={map:_bad.x}",
    "sim site.yaml --set arena={map:_map.yaml}",
    "sim site.yaml --set world.wind.recording={file:_bad.x,time:_t,u:_u,v:_v}",
    "sim site.yaml --policy rnn --set policy.weights=bad.x",
    "sim homing --set policy.home=bad.x",
    "lattice bad.x",
    "lattice isotropic-19 --set mask=bad.x",
    "paper maze --quick --data bad.x",
]


@pytest.fixture
def refusal(run_cli, tmp_path):
    """Words are split at spaces, and `:_` stands for a colon and a space."""
    (tmp_path / "site.yaml").write_text(SITE)
    (tmp_path / "map.yaml").write_text("{image: bad.x, resolution: 0.1, origin: [0, 0, 0]}")

    def run(line):
        status, _, errors = run_cli(*(word.replace(":_", ": ") for word in line.split()))
        assert status == 2
        return errors

    return run


@pytest.mark.parametrize("kind", FILES)
def test_whatever_takes_a_file_refuses_one_that_is_no_use(refusal, tmp_path, kind):
    FILES[kind](tmp_path / "bad.x")
    for line in USES:
        assert "bad.x" in refusal(line), line


def test_a_config_may_come_through_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, SITE.encode())
    os.close(writing)
    assert load_config(f"/dev/fd/{reading}").time_limit_s == 1
    os.close(reading)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sim site.yaml --set rate_hz=!!bool", "not valid YAML"),
        (r'sim site.yaml --set rate_hz="\UFFFFFFFF"', "not valid YAML"),
        (r'sim site.yaml --set arena={map:_"a\0"}', "not text"),
        (r'sim site.yaml --set sensors={"\ud800":_{measures:_gas}}', "a key should be a plain name"),
        pytest.param(f"sim site.yaml --set {'a.' * 2000}a=1", "key.path=value", id="deep key"),
        ("sim site.yaml --set rate_hz=.nan", "rate_hz: should be a finite number"),
        ("sim site.yaml --set world.wind.eddy_size=1e-300", "eddy_size: should be at least 1e-12"),
        ("sim site.yaml --set sensors.nose.warmup_s=1e12", "warmup_s: should be less than"),
        ("sim site.yaml --set arena.bounds=[2e9,0,2000000009,9]", "are its coordinates in metres?"),
        ("sim site.yaml --set arena.bounds=[0,0,9,0.01]", "each side must be between"),
        ("sim field --set world.random_site.wind_speed=[1,99]", "wind_speed.1: should be less than"),
        (
            "sim field --set world.plume.puffs_per_s=9999 --set world.random_site.wind_speed=[3,3]",
            "puffs_per_s: should be less than",
        ),
        ("sim site.yaml --set robot.radius=9 --missions 2 --seed 7 --workers 1", "(in seed 7)"),
        (
            "compare site.yaml --sweep robot.radius=0.2,9 --missions 1 --seed 7 --workers 2",
            "(in seed 7 of site.yaml robot.radius=9 under infotaxis)",
        ),
        (f"compare --missions {10**30}", "split the comparison"),
        ("check site.yaml --seconds nan", "--seconds nan"),
        (f"train fly --set steps={10**400}", "steps: should be less than"),
        *[
            (f"{command} --out site.yaml/runs", "site.yaml/runs: cannot write there")
            for command in ("sim site.yaml", "compare site.yaml", "learn-home homing")
        ],
    ],
    ids=lambda text: text[:50],
)
def test_a_bad_value_is_refused_by_name(refusal, line, message):
    assert message in refusal(line)


def test_a_damaged_map_image_or_weights_file_is_refused(refusal, tmp_path):
    path = tmp_path / "bad.x"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(50, 50), dtype=np.uint8)).save(path, "png")
    path.write_bytes(path.read_bytes()[:33] + b"\0\0\1\0" + path.read_bytes()[37:])  # a chunk's length
    assert "cannot use bad.x" in refusal("sim site.yaml --set arena={map:_map.yaml}")
    path.write_bytes(safetensors.numpy.save({}, {"upwind": "[" * 100_000}))
    assert "does not hold weights" in refusal("sim site.yaml --policy rnn --set policy.weights=bad.x")


def float_types(kind, key):
    """Every type of real number within a type, with its limits and its key."""
    if kind is float or (get_origin(kind) is Annotated and get_args(kind)[0] is float):
        yield key, kind
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield from float_types(field.rebuild_annotation(), f"{key}.{name}")
    else:
        for inner in get_args(kind):
            yield from float_types(inner, key)


def test_every_real_number_in_every_model_has_limits():
    registries = [POLICIES, BASES, *DRIVERS.values()]
    models = [
        Config,
        Recipe,
        Home,
        *(each.load(name).Settings for each in registries for name in each.names()),
    ]
    found = [pair for model in models for pair in float_types(model, model.__qualname__)]
    assert len(found) > 150
    unbounded = []
    for key, kind in found:
        adapter = TypeAdapter(kind)
        for value in (math.nan, math.inf, -1e300, 1e300):
            with suppress(ValidationError):
                unbounded.append((key, adapter.validate_python(value)))
    assert unbounded == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda config: simulate(config, -1), "seed -1"),
        (lambda config: simulate("site.yaml"), "load_config"),
        (lambda config: Controller("site.yaml"), "load_config"),
        (lambda config: replay(__file__, "site.yaml"), "load_config"),
        (lambda config: compare("default", "spirl"), "did you mean 'spiral'"),
        (lambda config: compare(seeds=range(0)), "nothing to compare"),
        (lambda config: load_config("default", "rate_hz=0"), "rate_hz: should be"),
        (lambda config: Controller(config).step(0, [(0, "nose", 1)]), "a sample is a Gas"),
        (lambda config: Controller(config).step(1e308, []), "time must be finite"),
    ],
)
def test_python_calls_are_refused_likewise(make_config, call, message):
    with pytest.raises(InputError, match=message):
        call(make_config())


@pytest.mark.parametrize(
    ("command", "topic", "change", "status", "message"),
    [
        ("replay", "/command", {"t": -1}, 2, "must not run backwards"),
        ("replay", "/result", {"source": [1]}, 0, "Picture"),
        ("export", "/command", {"sent": {}}, 0, "a message lacks a field"),
    ],
)
def test_a_log_with_a_wrong_message(run_cli, make_config, tmp_path, command, topic, change, status, message):
    messages = list(MissionLog(simulate(make_config(time_limit_s=1), out=tmp_path).log)._messages())
    [fields for name, fields in messages if name == topic][-1].update(change)
    with (tmp_path / "edited.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start()
        channels = {name: writer.register_channel(name, "json", 0) for name in dict(messages)}
        for name, fields in messages:
            writer.add_message(channels[name], 0, json.dumps(fields).encode(), 0)
        writer.finish()
    ended, output, errors = run_cli(command, "edited.mcap")
    assert ended == status
    assert message in output + errors


@pytest.mark.parametrize(
    ("group", "option"),
    [("policies", "--policy broken"), ("drivers", "--set sensors.nose.driver=broken")],
)
@pytest.mark.parametrize("target", ["not_installed:Thing", "json:Missing", "json:JSONDecoder"])
def test_a_plug_in_that_cannot_be_loaded_is_named(refusal, tmp_path, monkeypatch, group, option, target):
    (package := tmp_path / "broken-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: broken\nVersion: 1")
    (package / "entry_points.txt").write_text(f"[upwind.{group}]\nbroken = {target}")
    monkeypatch.syspath_prepend(tmp_path)
    assert f"'broken' cannot be loaded from {target}" in refusal(f"sim site.yaml {option}")


def test_a_plug_in_that_lacks_a_method_is_told_which(refusal, tmp_path, monkeypatch):
    (package := tmp_path / "bare-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: bare\nVersion: 1")
    (package / "entry_points.txt").write_text(
        "[upwind.policies]\nbare = upwind.controller.policies.base:Policy"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert "must define decide" in refusal("sim site.yaml --policy bare")


def test_a_suite_says_which_of_a_files_values_it_draws_over(tmp_path, caplog):
    for path in SHIPPED.glob("field*.yaml"):
        load_config(path, ["time_limit_s=5"])
    assert caplog.messages == []
    path = tmp_path / "suite.yaml"
    path.write_text(SITE + "world:\n  random_site: {}\n  wind: {speed: 2, gust: 0.1}")
    load_config(path)
    load_config(path)
    note = "{}, line {}: {} is not simulated: each site draws its own; set world.random_site.{} instead"
    assert caplog.messages == [
        note.format(path, 2, "time_limit_s", "crossings"),
        note.format(path, 6, "world.wind.speed", "wind_speed"),
    ]
