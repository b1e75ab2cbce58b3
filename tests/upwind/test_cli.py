import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import pytest
from PIL import Image

from upwind import load_config

SHORT = ("--set", "time_limit_s=2")


def test_a_mission_is_summarised_logged_drawn_and_replayed(run_cli):
    status, summary, progress = run_cli("sim")
    assert status == 0
    assert summary.startswith("Found a source at")
    assert "confirming" in progress
    (log,), (picture,) = Path("runs").glob("*.mcap"), Path("runs").glob("*.png")
    assert Image.open(picture).size == (1000, 800)
    assert "commands match the log exactly" in run_cli("replay", log)[1]
    assert "The decisions part at" in run_cli("replay", log, "--policy", "spiral")[1]


def test_json_holds_the_contracts_fields(run_cli):
    result = json.loads(run_cli("sim", "--json", "--seed", 4, "--out", "elsewhere", *SHORT)[1])
    assert {"status", "time_s", "path_m", "error_m", "reached_s", "covered"} <= set(result)
    assert (set(result["estimate"]), set(result["source"])) == ({"x", "y", "radius95"}, {"x", "y"})
    assert Path(result["log"]).parent == Path("elsewhere")
    replayed = json.loads(run_cli("replay", result["log"], "--json")[1])
    assert (replayed["commands_match"], replayed["samples_used"]) == (True, 183)


def test_a_shipped_config_is_listed_and_printed_to_start_from(run_cli):
    assert "uno-rover" in run_cli("config")[1].split()
    Path("robot.yaml").write_text(run_cli("config", "uno-rover")[1])
    assert load_config("robot.yaml").model_dump() == load_config("uno-rover").model_dump()
    assert run_cli("config", "uno") == (2, "", ANY)


def test_a_policy_takes_its_settings_as_in_compare():
    options = load_config(policy="surge-cast:surge=3,explore=levy").policy.options
    assert (options["surge"], options["explore"]["name"]) == (3, "levy")


def test_realtime_reports_its_timing(run_cli):
    timing = json.loads(run_cli("sim", "--json", "--realtime", "--set", "time_limit_s=0.2")[1])["timing"]
    assert set(timing) == {"ticks", "overruns", "late_p99_ms"}
    assert timing["ticks"] > 20


def test_many_missions_are_the_single_ones(run_cli):
    many = json.loads(run_cli("sim", "--json", "--missions", 3, "--seed", 5, "--workers", 2, *SHORT)[1])
    single = json.loads(run_cli("sim", "--json", "--seed", 6, *SHORT)[1])
    assert many["missions"][1]["estimate"] == single["estimate"]


def test_a_lasting_fault_gives_status_1(run_cli):
    status, summary, _ = run_cli("sim", "--set", "world.sensors.nose.outages=[[10, 999]]")
    assert status == 1
    assert "nose is silent" in summary


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sim", "feild"], "did you mean 'field'?"),
        (["sim", "gone.yaml"], "gone.yaml: No such file"),
        (["sim", "--policy", "spirl"], "did you mean 'spiral'?"),
        (["sim", "--set", "rate_hz"], "key.path=value"),
        (["sim", "--set", "robot.start=[50, 0, 0]"], "default.yaml: robot.start"),
        (["sim", "--set", "robot.radius=9"], "no room"),
        (["sim", "--out", __file__], "cannot write there"),
        (["replay", "gone.mcap"], "gone.mcap: No such file"),
        (["replay", __file__], "no header line, and no rows of numbers"),
        (["replay", __file__, "--config", "default"], "log: is missing"),
    ],
)
def test_a_mistake_gives_status_2_and_one_message(run_cli, arguments, message):
    status, output, errors = run_cli(*arguments)
    assert (status, output) == (2, "")
    assert message in errors


def run_python(code):
    root = Path(__file__).parents[2]
    return subprocess.run(
        [sys.executable, "-c", code], cwd=root, capture_output=True, text=True, check=True
    ).stdout


def test_help_imports_nothing_heavy():
    loaded = run_python("import sys, upwind.cli; print(*sys.modules)").split()
    assert not {"numpy", "numba", "pydantic", "matplotlib"} & set(loaded)


def test_nothing_compiles_or_loads_after_the_first_tick():
    code = """
import upwind
from numba.core import event

def watch(controller, tick):
    if tick.t == 0:
        event.register("numba:compiler_lock", recorder)

recorder = event.RecordingListener()
result = upwind.simulate(upwind.load_config("field-obstacles"), 1, watch=watch)
print(result.time_s > 10, len(recorder.buffer))
"""
    assert run_python(code).split() == ["True", "0"]
