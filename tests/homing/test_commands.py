"""Homing through the commands, the emulated devices and the simulator's landscapes."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.hil.live import upwind
from tests.homing.outside import HOME, Site, homing_config, linear
from upwind import Controller, Gas, InputError, load_config, replay, simulate
from upwind.controller.kernels import compile_kernels
from upwind.controller.loop import SteppedClock
from upwind.emulation.stepped import SteppedRobot
from upwind.home import measure_home
from upwind.logs.outside.columns import TableColumns
from upwind.missions.mission import Mission
from upwind.missions.simulation import build_world, site_for_seed


def test_learn_home_then_sim_then_replay(run_cli):
    status, out, _ = run_cli("learn-home", "homing", "--seed", 3, "--json")
    learnt = json.loads(out)
    assert status == 0
    assert learnt["home"] == pytest.approx({"nose_a": 20.1, "nose_b": 25_000}, rel=0.01)
    assert learnt["noise"]["nose_a"] == pytest.approx({"nose_a": 1.5**2, "nose_b": 300 * 1.5**2}, rel=0.25)
    saved = f"policy.home={learnt['file']}"
    kept = load_config("homing", [saved]).changed(policy="wallraff").policy.options
    assert (kept["home"], kept["drift"]) == (learnt["home"], learnt["drift"])

    result = json.loads(run_cli("sim", "homing", "--seed", 3, "--set", saved, "--json")[1])
    assert (result["status"], result["goal"], result["estimate"]) == ("found", "home", None)
    assert result["error_m"] < 1
    assert Path(result["picture"]).stat().st_size > 10_000
    again = replay(result["log"])
    assert (again.commands_match, again.way_home._asdict()) == (True, result["way_home"])
    assert "Found home at" in run_cli("replay", result["log"])[1]


def test_compare_scores_both_policies(run_cli):
    arguments = ("homing", "--policy", "homing", "--policy", "wallraff", "--missions", 1, "--workers", 1)
    results = json.loads(run_cli("compare", *arguments, "--json")[1])["results"]
    assert results[0]["found_pct"] == 100
    assert results[1]["near_mean_s"] < 100


def test_a_real_sites_config_is_rehearsed_at_a_simulated_home():
    result = simulate(homing_config([1.2, 0.4]), seed=1)
    assert result.status == "found"
    assert result.error_m < 2 < result.path_m


def test_the_rover_gets_home_over_its_serial_protocol():
    config = site_for_seed(load_config("homing-rover", [f"sensors.nose_{n}.warmup_s=5" for n in "ab"]), 0)
    robot = SteppedRobot(config)
    with Mission(Controller(config), "hil", None) as mission:
        list(mission.ticks([robot], robot, SteppedClock(config.rate_hz)))
    assert robot.bench.referee.result(mission).correct


@pytest.mark.parametrize(("rows", "status"), [(None, "found"), (90, "not_found")])
def test_a_table_places_home_unless_its_path_is_one_line(tmp_path, rows, status):
    site = Site(linear((1, 0), (0, 1)))
    site.run()
    np.savetxt(tmp_path / "walk.csv", site.rows[:rows], delimiter=",", header="t,x,y,a,b", comments="")
    log = TableColumns(time={"column": "t"}, pose={"x": "x", "y": "y"}, gas={"n0": "a", "n1": "b"})
    result = replay(tmp_path / "walk.csv", site.config.model_copy(update={"log": log}))
    assert result.status == status
    assert (
        result.way_home is None if rows else math.dist(result.way_home[:2], HOME) < result.way_home.radius95
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sim", "--policy", "homing"], "there is one gas sensor, but homing in two dimensions needs"),
        (["learn-home", "default"], "there is one gas sensor"),
        (["learn-home", "homing", "--set", "world.sensors.nose_a.ceiling=1"], "stuck or saturated"),
        (["learn-home", "homing", "--seconds", "nan"], "between 1 and"),
        (["sim", "homing", "--policy", "infotaxis"], "no source for 'infotaxis'"),
        (["sim", "homing", "--set", "policy.home={nose_a: 1}"], "home lists 1"),
        (["sim", "homing", "--set", "policy.home={nose_a: 1, nose_c: 2}"], "nose_c: no such gas sensor"),
        (["sim", "homing", "--set", "policy.home=lost.yaml"], "policy.home: "),
        (["drive", "homing-rover"], "measure it with 'upwind learn-home'"),
        (["paper", "homming"], "did you mean 'homing'"),
    ],
)
def test_a_mistake_is_named(run_cli, arguments, message):
    status, _, errors = run_cli(*arguments)
    assert (status, message in errors) == (2, True), errors
    assert not list(Path().rglob("*.yaml"))


@pytest.mark.parametrize(("shared", "message"), [(2, "copies of one another"), (3, "must be a covariance")])
def test_a_noise_that_cannot_serve_is_refused(shared, message):
    with pytest.raises(ValueError, match=message):
        homing_config([0, 0], policy={"noise": {"n0": {"n0": 1, "n1": shared}, "n1": {"n1": 4}}})


def test_home_is_the_mean_and_covariance_of_the_readings():
    config, values = (
        homing_config([0, 0]),
        np.random.default_rng(0).normal(size=(500, 2)) @ [[1, 30], [0, 40]],
    )

    def measure(rows):
        return measure_home(config, [Gas(t, f"n{i}", row[i]) for t, row in enumerate(rows) for i in (0, 1)])

    saved = yaml.safe_load(measure(values).as_yaml())
    assert [*saved["home"].values()] == pytest.approx(values.mean(axis=0))
    np.testing.assert_allclose([[*row.values()] for row in saved["noise"].values()], np.cov(values.T))
    with pytest.raises(InputError, match="copies of one another"):
        measure(values[:, :1] * [1, -7] + 3)


@pytest.mark.parametrize("name", ["homing", "homing-curved", "homing-turbulent"])
def test_a_landscape_has_the_set_mean_gradient_and_distance(name):
    world = build_world(load_config(name), 5)
    land, (x, y) = world.landscape, world.landscape.home
    compile_kernels()
    assert math.dist(land.home, world.robot.pose[:2]) == pytest.approx(15)
    angle = math.radians(land.toward_deg["nose_a"])
    behind, ahead = (
        np.mean(
            [land.level("nose_a", x + r * math.cos(angle), y + r * math.sin(angle), t) for t in range(3000)]
        )
        for r in (-3, 3)
    )
    assert ((ahead + behind) / 2, (ahead - behind) / 6) == pytest.approx((20, 0.5), abs=0.1)


def test_the_thesis_experiments_come_out_as_published(run_cli):
    report = json.loads(run_cli("paper", "homing", "--quick", "--json")[1])
    ours = {row["quantity"]: row["ours"] for row in report["results"]}
    assert (ours["Deflected wind, belief: home, %"], ours["Deflected wind, Wallraff: home, %"]) == (100, 0)
    assert (
        ours["False site: set off the wrong way, %"] > 80 > 20 > ours["True site: set off the wrong way, %"]
    )
    assert ours["False site: home, %"] == 100
    assert [Path(figure).stat().st_size > 10_000 for figure in report["figures"]] == [True, True]


def test_hil_measures_the_error_from_where_the_robot_ended(tmp_path):
    brief = ["time_limit_s=3", "sensors.nose_a.warmup_s=0", "sensors.nose_b.warmup_s=0"]
    run = upwind("hil", "homing-rover", *(f"--set={change}" for change in brief), "--json", "--out", tmp_path)
    result = json.loads(run.stdout)
    assert result["path_m"] > 0.3
    assert result["error_m"] == pytest.approx(math.dist((10 - result["path_m"], 2), (4, 5)), abs=0.1)
