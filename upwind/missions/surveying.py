"""A controller for a survey: it gathers the readings, and places the source when they end."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from upwind.api import Controller
from upwind.config import Config
from upwind.controller.estimation.survey import FEWEST_PLACES, above_background, fit_survey
from upwind.controller.perception.pipeline import Observation
from upwind.controller.samples import STOP, Command, Gas, Pose, Sample, Wind
from upwind.controller.searching.task import SourceTask

MODEL_SPACINGS = 1.6  # the plume model's own error, in distances between places


class SurveyController(Controller):
    """Each tick is one place, and a `stop` event follows the last. Wind is the world's: nothing moves."""

    task: SourceTask

    def __init__(self, config: Config, seed: int = 0) -> None:
        super().__init__(config, seed)
        self._places: list[Pose] = []
        self._values: defaultdict[str, dict[int, float]] = defaultdict(dict)  # by nose and place
        self.status = "searching"

    def step(self, t: float, samples: Iterable[Sample]) -> Command:
        winds = []
        for sample in samples:
            if isinstance(sample, Pose):
                self._places.append(sample)
                self.perception.track.add(sample)
            elif isinstance(sample, Gas):
                self._expect(sample.sensor, "gas")
                sign = -1 if self.settings.sensors[sample.sensor].falls_with_gas else 1
                self._values[sample.sensor][len(self._places) - 1] = sign * sample.value
            elif isinstance(sample, Wind):
                winds.append((sample.u, sample.v))
            elif sample.name == "stop":
                self.conclude()
        if winds:
            self.perception.airflow.add(t, *np.mean(winds, axis=0).tolist())
        return STOP

    def conclude(self) -> None:
        if self.finished:
            return
        if len(self._places) >= FEWEST_PLACES:
            self._fit()
        super().conclude()
        if not self.task.search.smelt:
            self.end("no plume fits the readings")

    def _fit(self) -> None:
        search, airflow = self.task.search, self.perception.airflow
        places = np.array([(pose.x, pose.y) for pose in self._places])
        excess = np.full((len(self._values), len(places)), np.nan)
        for row, values in zip(excess, self._values.values(), strict=True):
            row[list(values)] = above_background(np.array(list(values.values())))
        toward = airflow.toward if airflow.has_direction else None
        fit = fit_survey(
            places, np.nanmean(excess, axis=0), search.belief.centres, search.belief.prior, toward
        )
        search.replace_belief(fit.chances, fit.leak_log_odds, MODEL_SPACINGS * fit.spacing)
        self.task.observations = [
            Observation(pose.t, pose.x, pose.y, strength, strength, 0.0, strength, 0.0, 0.0, 0.0, "")
            for pose, strength in zip(self._places, fit.strengths.tolist(), strict=True)
        ]
