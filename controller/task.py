"""What a mission is for. The core looks after health and safety, and leaves the rest to a task."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from upwind.controller.navigation import Navigator
from upwind.controller.perception.frames import Placement
from upwind.controller.perception.pipeline import Observation, Perception
from upwind.controller.policies.base import AnyPolicy
from upwind.controller.samples import Command, Estimate, Gas, Goal, WayHome


class Task(ABC):
    """The defaults are those of a task that has no such thing to report."""

    goal: ClassVar[Goal]
    perception: Perception
    navigator: Navigator
    policy: AnyPolicy
    found = False  # these two are set by `decide`
    confirming = False
    observations: Sequence[Observation] = ()

    @property
    def estimate(self) -> Estimate | None:
        return None

    @property
    def way_home(self) -> WayHome | None:
        return None

    @property
    def covered(self) -> float:
        return 0.0

    @property
    def exhausted(self) -> bool:
        """Whether nowhere is left to look."""
        return False

    @property
    @abstractmethod
    def located(self) -> bool:
        """Whether the belief alone would place the goal."""

    @abstractmethod
    def why_not(self, ran_out: str) -> str:
        """The reason for ending without a declaration, if there is a better one than `ran_out`."""

    def begin_tick(self) -> None:  # noqa: B027
        """Called before a tick's samples."""

    @abstractmethod
    def add_gas(self, sample: Gas) -> None: ...

    @abstractmethod
    def decide(self, t: float, pose: Placement) -> Command: ...
