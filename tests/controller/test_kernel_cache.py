import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
from upwind.controller.kernels import compile_kernels, kernel

@kernel
def double(x: float) -> float:
    return 2 * x

compile_kernels()
print(double(2.0), "loaded" if double.stats.cache_hits else "compiled")
"""


@pytest.fixture
def start(tmp_path):
    """Starts a process with one small kernel, and gives what waits for its output."""
    (tmp_path / "script.py").write_text(SCRIPT)

    def start_with(cache):
        changes = {"NUMBA_CACHE_DIR": str(tmp_path / cache), "PYTHONPATH": str(Path(__file__).parents[2])}
        process = subprocess.Popen(
            [sys.executable, tmp_path / "script.py"],
            env=os.environ | changes,
            stdout=subprocess.PIPE,
            text=True,
        )
        return lambda: process.communicate()[0].strip()

    return start_with


def test_two_processes_fill_one_cache_and_damage_to_it_is_mended(start, tmp_path):
    assert [wait()[:3] for wait in [start("cache"), start("cache")]] == ["4.0", "4.0"]
    for suffix in ("nbi", "nbc"):
        (file,) = tmp_path.rglob(f"*.{suffix}")
        file.write_bytes(file.read_bytes()[:40])
        assert start("cache")() == "4.0 compiled"
    assert start("cache")() == "4.0 loaded"


def test_without_a_cache_folder_nothing_is_cached_where_it_could_go_stale(start, tmp_path):
    assert start("script.py/cache")() == "4.0 compiled"
    assert not list(tmp_path.rglob("*.nbi"))
