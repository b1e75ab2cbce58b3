import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# A shell ignores SIGINT in its background jobs, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Finds a file or folder of the real recordings kept beside the checkout, or skips the test."""

    def find(relative):
        if not (SHARED / relative).exists():
            pytest.skip(f"../shared/{relative} is not beside this checkout")
        return SHARED / relative

    return find


@pytest.fixture
def make_config():
    """Builds a small site's config; top-level keys are replaced by those given."""
    from upwind import Config

    def make(**changes):
        return Config.model_validate(
            {
                "arena": {"bounds": [0, 0, 10, 6]},
                "sensors": {"nose": {"measures": "gas"}, "vane": {"measures": "wind"}},
            }
            | changes
        )

    return make


@pytest.fixture
def run_cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process and an empty folder. Gives its exit status, output and errors."""
    from upwind.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["upwind", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or 0, *capsys.readouterr()

    return run
