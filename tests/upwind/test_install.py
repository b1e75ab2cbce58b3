"""The wheel, installed away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
PARTS = ["configs", "controller", "firmware_interface", "hardware", "sim", "upwind"]


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = [path.parent.relative_to(ROOT) for part in PARTS for path in (ROOT / part).rglob("__init__.py")]
    assert {
        ".".join(("upwind", *folder.parts)).replace("upwind.upwind", "upwind") for folder in folders
    } <= set(listed)


def test_it_runs_beside_a_users_own_sim_and_controller(tmp_path):
    source, site, home = tmp_path / "source", tmp_path / "site", tmp_path / "home"
    for part in PARTS:
        shutil.copytree(
            ROOT / part, source / part, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", site, source], check=True)
    home.mkdir()
    for name in ("sim.py", "controller.py"):
        (home / name).write_text("raise SystemExit('the wrong module was imported')")

    environment = os.environ | {
        "PYTHONPATH": f"{site}{os.pathsep}{home}",
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
    }
    command = [sys.executable, site / "bin" / "upwind", "sim", "--json"]
    first, second = (
        subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True) for _ in range(2)
    )
    assert "Compiling" in first.stderr
    assert "Compiling" not in second.stderr
    assert json.loads(first.stdout)["status"] == "found"
    assert json.loads(first.stdout)["estimate"] == json.loads(second.stdout)["estimate"]
    assert sorted(path.name for path in site.iterdir() if not path.name.endswith("-info")) == [
        "bin",
        "upwind",
    ]
