"""Find where a smell comes from."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from upwind.api import Controller
    from upwind.comparing.comparison import compare
    from upwind.config import Config, load_config
    from upwind.controller.errors import InputError
    from upwind.controller.samples import Command, Estimate, Event, Gas, Pose, WayHome, Wind
    from upwind.missions.replaying import replay
    from upwind.missions.simulation import simulate
    from upwind.reporting.writing import report

__version__ = "0.1.0"
__all__ = [
    "Command",
    "Config",
    "Controller",
    "Estimate",
    "Event",
    "Gas",
    "InputError",
    "Pose",
    "WayHome",
    "Wind",
    "compare",
    "load_config",
    "replay",
    "report",
    "simulate",
]

# Imported on first use, so that `upwind --help` and the I/O process start without numba.
_HOMES = {
    "Config": "config",
    "Controller": "api",
    "InputError": "controller.errors",
    "compare": "comparing.comparison",
    "load_config": "config",
    "replay": "missions.replaying",
    "report": "reporting.writing",
    "simulate": "missions.simulation",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'upwind' has no attribute '{name}'")
    return getattr(import_module(f"upwind.{_HOMES.get(name, 'controller.samples')}"), name)
