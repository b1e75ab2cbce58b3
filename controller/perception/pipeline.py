"""From raw samples to what the search needs: a track, the true wind, and observations placed in the world."""

import math
from typing import NamedTuple

from upwind.controller.perception.airflow import Airflow
from upwind.controller.perception.detector import Detector
from upwind.controller.perception.frames import compose, true_wind
from upwind.controller.perception.motion import Track
from upwind.controller.samples import Gas, Wind
from upwind.controller.settings import ControllerSettings

LEARN_BEFORE_WARM_S = 10.0  # noise is learnt over the end of the warm-up; earlier readings mean nothing
CLEAR_RISE = 2.0  # a weaker one may well be noise
MAX_POSE_GAP_S = 8.0
TRANSPORT_S = 0.1  # gas takes a moment to get through a sensor's cap


class Observation(NamedTuple):
    """One window of one nose. Amounts of gas are multiples of the least that the nose can detect."""

    t: float
    x: float
    y: float
    strength: float  # 0 when no gas was detected
    rise: float  # the part of the strength that is new
    masked: float  # how much more gas than usual a detection would have taken, as during recovery
    level: float  # the plain reading above its baseline
    duration_s: float  # since the nose's previous window
    travel: float  # metres moved in that time
    blur: float  # metres by which the place is uncertain
    sensor: str


class _Nose:
    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self.first_t: float | None = None
        self.window_t = -math.inf
        self.warm = False


class Perception:
    def __init__(self, settings: ControllerSettings) -> None:
        self.track = Track()
        self.airflow = Airflow(settings.wind)
        self._sensors = settings.sensors
        self._noses = {name: _Nose(Detector(sensor)) for name, sensor in settings.measuring("gas").items()}

    @property
    def warm(self) -> bool:
        return all(nose.warm for nose in self._noses.values())

    @property
    def blind_s(self) -> float:
        """How long every nose has been saturated."""
        return min(nose.detector.saturated_s for nose in self._noses.values())

    def is_warm(self, nose: str) -> bool:
        return self._noses[nose].warm

    def add_wind(self, sample: Wind) -> None:
        if self.track.knows(sample.t, MAX_POSE_GAP_S):
            yaw, velocity = self.track.at(sample.t)[2], self.track.velocity(sample.t)
            mount = self._sensors[sample.sensor].mount
            self.airflow.add(sample.t, *true_wind(sample.u, sample.v, yaw, velocity, mount))

    def add_gas(self, sample: Gas) -> Observation | None:
        nose, sensor = self._noses[sample.sensor], self._sensors[sample.sensor]
        if nose.first_t is None:
            nose.first_t = sample.t
        until_warm = nose.first_t + sensor.warmup_s - sample.t
        if until_warm > LEARN_BEFORE_WARM_S:
            return None
        verdict = nose.detector.add(sample.t, sample.value)
        nose.warm = nose.warm or (until_warm <= 0 and nose.detector.ready)
        if verdict is None or not nose.warm:
            return None

        t = verdict.t - TRANSPORT_S
        duration_s = min(sample.t - nose.window_t, verdict.span_s)
        nose.window_t = sample.t
        if not self.track.knows(t, MAX_POSE_GAP_S):
            return None
        x, y, _ = compose(self.track.at(t), sensor.mount)
        vx, vy, _ = self.track.velocity(t)
        speed = math.hypot(vx, vy)
        return Observation(
            t=t,
            x=x,
            y=y,
            strength=verdict.strength,
            rise=verdict.rise,
            masked=verdict.masked,
            level=verdict.level,
            duration_s=duration_s,
            travel=speed * duration_s,
            blur=0.5 * speed * verdict.span_s,
            sensor=sample.sensor,
        )
