"""Logs from any source as the controller's samples, tick by tick."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from upwind.controller.errors import InputError
from upwind.controller.perception.detector import MAX_HOLD_S
from upwind.controller.perception.frames import Placement, apparent_wind
from upwind.controller.perception.motion import Track
from upwind.controller.perception.pipeline import MAX_POSE_GAP_S
from upwind.controller.samples import Gas, Pose, Wind
from upwind.logs.outside.opening import Log, MissionRecords
from upwind.logs.outside.poses import FILLED, begun_at, poses
from upwind.logs.outside.records import POSE, Intake
from upwind.logs.outside.store import Span, Store
from upwind.logs.outside.table_records import TableRecords
from upwind.logs.outside.timeline import Row, Run, Timeline
from upwind.logs.playback import Batch

SPARSEST_S = 15.0  # between rows timed by bare numbers; beyond these two, their unit is taken to be wrong
DENSEST_S = 0.0005
UNIT_IN_DOUBT_S = 5.0  # milliseconds of a 200 Hz logger, unless the unit is stated
ASTRAY_M = 50_000.0
SHORTEST_S = 5.0  # after the warm-up


class Recording:
    """Reads the logs into `store`, and refuses what would give an answer that means nothing.

    `used` counts each sensor's readings, and `path_m` the way driven, as `batches` gives them out.
    """

    def __init__(self, logs: Sequence[Log], intake: Intake, store: Store, window: Span) -> None:
        self.used: Counter[str] = Counter()
        self.path_m = 0.0
        self._intake, self._config, self._window = intake, intake.config, window
        self._names = ", ".join(str(log.path) for log in logs)
        for log in logs:
            store.add(log.path, log.records())
            if sum(any(part.path == log.path for part in layer) for layer in store.layers) > 1:
                intake.tally.note(f"{log.path.name}: its clock goes back and starts again")
        held = {sensor for layer in store.layers for part in layer for sensor in part.spans}
        for log in logs:
            if not isinstance(log, MissionRecords):
                for name in {self._stored_as(name) for name in log.sources} - held:
                    raise InputError(f"{log.path}: it holds no number for '{name}'")
        if not held:
            raise InputError(f"{self._names}: it holds no readable sample")
        self._timeline = Timeline(
            store, [name for name in (POSE, *self._config.sensors) if name in held], intake.tally
        )
        self._mount = self._pose_mount()
        self._start = (section := self._config.log) and section.pose and section.pose.start
        for log in logs:
            if isinstance(log, TableRecords) and log.counts_time:
                self._check_unit(log)
        self._check_length()
        if POSE in held and not self._start:
            intake.check_path(self._names, *store.extent(intake.surroundings()))
        elif POSE not in held:
            x, y, _ = self._stands_at()
            intake.tally.note(
                f"No position is logged, so the sensors are taken to stand at x {x:g} m, y {y:g} m"
            )
        if len(runs := self._timeline.runs) > 1:
            starts = ", ".join(
                f"{self._timeline.files(run)[0].name} from {run.begins:g} s" for run in runs[:8]
            )
            intake.tally.note(f"{len(runs)} runs are laid end to end: {starts}")
        self.has_gas = bool(held & self._config.measuring("gas").keys())

    def batches(self) -> Iterator[Batch]:
        """Each tick that has samples. Time counts from the first reading."""
        config, track, placeless = self._config, Track(), 0
        in_world = (
            {name for name, wind in config.log.wind.items() if wind.frame == "world"} if config.log else ()
        )
        stands_at = None if POSE in self._timeline.sensors else self._stands_at()
        for t, arrived in groupby(self._samples(), self._tick):
            samples = [*([Pose(t, *stands_at, FILLED)] if stands_at else []), *arrived]
            for sample in samples:
                if type(sample) is Pose:
                    track.add(sample)
            for index, sample in enumerate(samples):
                if type(sample) is not Pose and not track.knows(sample.t, MAX_POSE_GAP_S):
                    placeless += 1
                elif type(sample) is Wind and sample.sensor in in_world:
                    motion = (
                        track.at(sample.t)[2],
                        track.velocity(sample.t),
                        config.sensors[sample.sensor].mount,
                    )
                    samples[index] = Wind(
                        sample.t, sample.sensor, *apparent_wind(sample.u, sample.v, *motion)
                    )
            self.used.update(sample.sensor for sample in samples if sample.sensor != FILLED)
            yield t, samples
        if placeless:
            self._intake.tally.note(
                f"{placeless} readings have no position within {MAX_POSE_GAP_S:g} s, and say nothing"
            )

    def _tick(self, sample: Gas | Wind | Pose) -> float:
        return math.ceil(sample.t * self._config.rate_hz - 1e-6) / self._config.rate_hz + 0.0

    def _samples(self) -> Iterator[Gas | Wind | Pose]:
        for run in self._timeline.runs:
            streams = [self._stream(run, sensor) for sensor in self._timeline.sensors]
            before = None
            for sample in heapq.merge(*streams, key=itemgetter(0)):
                if sample.t > self._window.last:
                    return
                if sample.t >= self._window.first:
                    if type(sample) is Pose:
                        self.path_m += math.hypot(sample.x - before.x, sample.y - before.y) if before else 0.0
                        before = sample
                    yield sample

    def _stream(self, run: Run, name: str) -> Iterator[Gas | Wind | Pose]:
        rows = self._timeline.rows(run, name)
        if name == POSE:
            if self._start:
                return begun_at(self._start, poses(rows, self._mount))
            return poses(self._believable(run, rows), self._mount)
        sensor = self._config.sensors[name]
        if sensor.measures == "wind":
            return (Wind(t, name, u, v) for t, u, v, _, _ in rows)
        if (step_s := self._timeline.pace(run, name).reading_s) > 4 * MAX_HOLD_S:
            self._intake.tally.note(
                f"'{name}' has a reading every {step_s:.3g} s, too seldom to detect gas by"
            )
        # The controller waits out the warm-up of the run in which it starts; it cannot know of the others.
        warm_t = run.begins + sensor.warmup_s if run.begins > self._window.first else 0.0
        return (Gas(t, name, value) for t, value, _, _, _ in rows if t >= warm_t)

    def _believable(self, run: Run, positions: Iterator[Row]) -> Iterator[Row]:
        """A receiver that has not yet locked on may give any place on Earth."""
        x, y = self._config.arena.outline()[0].tolist()
        for row in positions:
            if (away := math.hypot(row[1] - x, row[2] - y)) < ASTRAY_M:
                yield row
            else:
                why = f"at {row[0]:g} s: a position {away / 1000:.0f} km from the arena"
                self._intake.tally.skip(self._timeline.files(run, POSE)[0], why)

    def warming_s(self, name: str) -> float:
        """How much of a sensor's warm-up is left when the window opens."""
        begins = max(run.begins for run in self._timeline.runs if run.begins <= self._window.first)
        return max(self._config.sensors[name].warmup_s - (self._window.first - begins), 0.0)

    def _stored_as(self, name: str) -> str:
        return POSE if name == POSE or self._config.sensors[name].measures == "pose" else name

    def _pose_mount(self) -> Placement:
        if log := self._config.log:
            for name in log.captures.keys() & self._config.measuring("pose").keys():
                return self._config.sensors[name].mount
        return log.pose.mount if log and log.pose else (0.0, 0.0, 0.0)

    def _stands_at(self) -> Placement:
        x, y = self._config.arena.outline().mean(axis=0).tolist()
        return self._config.robot.start or (x, y, 0.0)

    def _check_unit(self, log: TableRecords) -> None:
        runs = [run for run in self._timeline.runs if log.path in self._timeline.files(run)]
        step_s = min(
            self._timeline.pace(runs[0], name).reading_s
            for name in log.sources
            if name in self._timeline.sensors
        )
        if not DENSEST_S <= step_s <= (SPARSEST_S if log.states_unit else UNIT_IN_DOUBT_S):
            raise InputError(
                f"{log.path}: its rows would be {step_s:g} s apart; "
                f"check log.time.unit in {self._config.file}"
            )

    def _check_length(self) -> None:
        length_s = self._timeline.length_s
        spans = [Span(run.begins, run.begins + run.span.length) for run in self._timeline.runs]
        if not any(span.overlap(self._window).length > 0 for span in spans):
            raise InputError(
                f"{self._names}: nothing lies between --from and --to; the replay lasts {length_s:g} s"
            )
        longest_s = max(span.length for span in spans)
        noses = self._config.measuring("gas")
        for name in noses.keys() & self._timeline.sensors:
            if longest_s < noses[name].warmup_s + SHORTEST_S:
                raise InputError(
                    f"{self._names}: it spans {longest_s:g} s, which is over before '{name}' is warm; "
                    f"check log.time.unit and warmup_s in {self._config.file}"
                )
