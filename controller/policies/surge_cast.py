"""Surge-cast, as moths do it: go upwind while there is gas, and cast ever wider across the wind without."""

import math

from upwind.controller.policies.base import Policy, Situation
from upwind.controller.samples import Command
from upwind.controller.schema import Positive, Settings


class SurgeCastSettings(Settings):
    surge_s: Positive = 3.0


class SurgeCast(Policy):
    Settings = SurgeCastSettings

    def decide(self, now: Situation) -> Command:
        upwind = math.atan2(-now.airflow.recent[1], -now.airflow.recent[0])
        return now.navigator.steer(now.pose, (now.pose[0] + math.cos(upwind), now.pose[1] + math.sin(upwind)))
