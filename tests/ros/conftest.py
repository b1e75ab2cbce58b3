"""Each test here runs again in a Python that has rclpy, and in a network that has only loopback.

So no ROS traffic can leave the machine, or reach a robot or another test on it.
"""

import os
import subprocess
import sys
from contextlib import ExitStack, closing
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.hil.robots import PLUGINS

ROOT = Path(__file__).parents[2]
OUTER_NETWORK = "UPWIND_OUTER_NETWORK"
ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@cache
def ros_python():
    python = Path(os.environ.get("UPWIND_ROS_PYTHON", ROOT / ".venv" / "ros" / "bin" / "python"))
    if not (python.exists() or find_spec("rclpy")):
        pytest.skip("no rclpy: run `python3 run.py dev`, or source a ROS 2 install")
    trial = subprocess.run(["env", *ISOLATED, "true"], capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(f"no private network can be made: {trial.stderr.strip()}")
    return python if python.exists() else sys.executable


def pytest_pyfunc_call(pyfuncitem):
    network = str(Path("/proc/self/ns/net").stat().st_ino) if sys.platform == "linux" else ""
    if os.environ.get(OUTER_NETWORK, network) != network:
        return None
    environment = {
        key: value for key, value in os.environ.items() if not key.startswith(("ROS_", "PYTEST_"))
    } | {
        OUTER_NETWORK: network,
        "PYTHONPATH": os.pathsep.join(map(str, [ROOT, *sys.path])),
        "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",  # shared memory would cross between the networks
    }
    folder = pyfuncitem.funcargs["tmp_path"] / "inside"
    test = [
        "-m",
        "pytest",
        "-qs",
        "--disable-warnings",
        "-p",
        "no:cacheprovider",
        "--basetemp",
        folder,
        pyfuncitem.nodeid,
    ]
    run = subprocess.run(
        [*ISOLATED, ros_python(), *test],
        cwd=ROOT,
        env=environment,
        capture_output=True,
        text=True,
        timeout=900,
    )
    print(run.stdout, run.stderr)
    assert run.returncode == 0
    assert "1 passed" in run.stdout
    return True


@pytest.fixture
def ros_robot(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(PLUGINS)
    with ExitStack() as stack:

        def serve(*arguments, **options):
            from tests.ros.robot import RosRobot

            return stack.enter_context(closing(RosRobot(tmp_path, *arguments, **options)))

        yield serve
