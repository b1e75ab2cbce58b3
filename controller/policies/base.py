"""What a search policy is given, and what it must provide."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from upwind.controller import schema
from upwind.controller.frames import Placement
from upwind.controller.samples import Command

if TYPE_CHECKING:
    from upwind.controller.airflow import Airflow
    from upwind.controller.belief import Belief
    from upwind.controller.navigation import Navigator
    from upwind.controller.perception import Observation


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


class Policy(ABC):
    """Draw any randomness from `seed`, and do no I/O, so that a log replays exactly."""

    Settings: ClassVar[type[schema.Settings]] = schema.Settings
    weights_sha256: str | None = None  # of a trained policy, for the log

    def __init__(self, settings: Any, seed: int) -> None:
        self.settings = settings
        self.seed = seed

    @abstractmethod
    def decide(self, now: Situation) -> Command:
        """Called on each tick of the search. Safety checks the command afterwards."""
