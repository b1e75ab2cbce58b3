"""`upwind hil` as a user runs it, on the wall clock."""

import json
import subprocess
from pathlib import Path

from tests.hil.live import ENVIRONMENT, UPWIND, logged_events, upwind
from tests.hil.robots import EASY_SITE, NEAR_ENOUGH_M, fault, write_config


def test_a_whole_mission_on_the_wall_clock_finds_the_source_and_replays_exactly(tmp_path):
    config = write_config(tmp_path, "upwind", faults=[fault("unplug", "vane", for_s=1)], **EASY_SITE)
    run = upwind("hil", config, "--json", "--out", tmp_path)
    assert run.returncode == 0, run.stderr
    result = json.loads(run.stdout)
    assert (result["status"], result["source"]) == ("found", {"x": 1.5, "y": 2})
    assert result["error_m"] < NEAR_ENOUGH_M
    assert result["path_m"] > 1
    assert result["timing"].keys() == {"ticks", "overruns", "late_p99_ms"}
    assert any("the connection was lost" in event for event in logged_events(result["log"]))

    again = json.loads(
        upwind("replay", result["log"], "--json", "--out", tmp_path).stdout
    )  # the ports have gone
    assert (again["commands_match"], again["estimate"]) == (True, result["estimate"])


def test_served_ports_work_for_another_program_and_go_with_the_server(tmp_path):
    command = [*UPWIND, "hil", "create2", "--serve", "--json", "--out", tmp_path]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE) as server:
        try:
            served = json.loads(server.stdout.readline())
            run = upwind("check", served["config"], "--seconds", "2")
        finally:
            server.terminate()
    assert (run.returncode, run.stdout.splitlines()[-1]) == (0, "All is well."), run.stdout
    assert served["ports"].keys() == {"nose", "vane", "base"}
    assert server.returncode == 0
    assert not Path(served["ports"]["base"]).parent.exists()
