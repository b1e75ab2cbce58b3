"""What a policy is given, and what it must provide."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from upwind.controller import schema
from upwind.controller.homing.settings import HomeSettings
from upwind.controller.perception.frames import Placement
from upwind.controller.samples import Command

if TYPE_CHECKING:
    from upwind.controller.estimation.belief import Belief
    from upwind.controller.homing.estimator import Fix
    from upwind.controller.navigation import Navigator
    from upwind.controller.perception.airflow import Airflow
    from upwind.controller.perception.pipeline import Observation
    from upwind.controller.settings import ControllerSettings


@dataclass
class Situation:
    """What the controller knows. A policy reads it and changes nothing."""

    airflow: "Airflow"
    belief: "Belief"
    navigator: "Navigator"
    precision: float  # m within which the source is wanted
    t: float = 0.0
    pose: Placement = (0.0, 0.0, 0.0)
    observations: list["Observation"] = field(default_factory=list)  # those new on this tick


@dataclass
class HomingSituation:
    """What the controller knows on the way home."""

    navigator: "Navigator"
    precision: float  # m within which home is wanted
    t: float = 0.0
    pose: Placement = (0.0, 0.0, 0.0)
    fresh: bool = False  # there has been a sniff since the last decision
    levels: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of the latest sniff, less home's
    fix: "Fix | None" = None
    oriented: bool = False  # the fix's gradients can be trusted


class AnyPolicy:
    """Draw any randomness from `seed`, and do no I/O, so that a log replays exactly."""

    Settings: ClassVar[type[schema.Settings]] = schema.Settings
    weights_sha256: str | None = None  # of a trained policy, for the log

    def __init__(self, settings: Any, seed: int) -> None:
        self.settings = settings
        self.seed = seed

    @classmethod
    def misfit(cls, settings: Any, site: "ControllerSettings") -> str | None:
        """Why it cannot run on this robot or site, if it cannot. The config is then refused."""
        return None


class Policy(AnyPolicy, ABC):
    """It searches for a source."""

    @abstractmethod
    def decide(self, now: Situation) -> Command:
        """Called on each tick of the search. Safety checks the command afterwards."""


class HomingPolicy(AnyPolicy, ABC):
    """It returns to a remembered smell. Its settings extend `HomeSettings`."""

    Settings: ClassVar[type[schema.Settings]] = HomeSettings

    @abstractmethod
    def decide(self, now: HomingSituation) -> Command:
        """Called on each tick. Safety checks the command afterwards."""
