"""A bag's messages as readings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from upwind.controller.errors import InputError, suggest
from upwind.hardware import ros_messages
from upwind.hardware.driver import Rejected
from upwind.logs.outside.bag import Bag
from upwind.logs.outside.columns import GasSource, PoseSource, Source, WindSource
from upwind.logs.outside.records import POSE, Intake, Record

ONE_CLOCK_S = 60.0  # a latched message may be stamped long before it is recorded
LATENCY_S = 2.0


class BagRecords:
    """`sources` are those of the config's that this bag has the topic for."""

    def __init__(self, path: Path, intake: Intake) -> None:
        assert intake.config.log
        self.path, self._intake, self._bag = path, intake, Bag(path)
        known = {topic.strip("/"): topic for topic in self._bag.types}
        asked = {
            name: source for name, source in intake.config.log.sources().items() if source.may_be_in(path)
        }
        self._asked = {name: topic for name, source in asked.items() if (topic := _topic(source))}
        self.sources = {name: asked[name] for name, topic in self._asked.items() if topic.strip("/") in known}
        self._sensors_on: dict[str, list[str]] = {}
        for name in self.sources:
            topic = known[self._asked[name].strip("/")]
            self._sensors_on.setdefault(topic, []).append(name)
            try:
                quantity = POSE if name == POSE else intake.config.sensors[name].measures
                ros_messages.check_type(self._bag.types[topic], quantity)
            except Rejected as error:
                raise InputError(f"{path}: {topic}: {error}") from None

    def lacks(self, sensor: str | None = None) -> str | None:
        """Why it does not give that sensor, or by default any."""
        for name, topic in self._asked.items():
            if sensor in (name, None) and name not in self.sources:
                return f"{self.path}: it has no topic '{topic}'; {suggest(topic, list(self._bag.types)[:60])}"
        return None

    def records(self) -> Iterator[Record]:
        tally, by_stamps = self._intake.tally, self._is_stamped_by_one_clock()
        problems = dict.fromkeys(self.sources, "it has no message")
        first = None
        for topic, recorded, message in self._bag.messages(self._sensors_on):
            first = recorded if first is None else first
            for name in self._sensors_on[topic]:
                try:
                    record = self._read(name, message, _time(message, recorded, by_stamps))
                except Rejected as error:
                    tally.skip(self.path, f"{topic} at {recorded - first:.1f} s: {error}")
                    if name in problems:
                        problems[name] = str(error)
                    continue
                problems.pop(name, None)
                yield record
        for name, problem in problems.items():
            raise InputError(
                f"{self.path}: {self._asked[name]} gives no reading: {self._bag.damage or problem}"
            )
        if self._bag.damage:
            tally.note(f"{self.path.name}: {self._bag.damage}")

    def _is_stamped_by_one_clock(self) -> bool:
        """Stamps say when a thing was measured, but may be missing, simulated or from several computers."""
        delays: dict[str, float] = {}
        for topic, recorded, message in self._bag.messages(self._sensors_on):
            if not hasattr(message, "header"):
                return False
            if stamp := ros_messages.stamp(message):
                delays.setdefault(topic, recorded - stamp)
            if len(delays) == len(self._sensors_on):
                return max(delays.values()) - min(delays.values()) < ONE_CLOCK_S
        return False

    def _read(self, name: str, message: Any, t: float) -> Record:
        source, intake = self.sources[name], self._intake
        t += source.offset_s
        if isinstance(source, PoseSource):
            record = intake.record(ros_messages.position(message, t, name))
            return record if source.sigma_m is None else record._replace(d=source.sigma_m)
        if isinstance(source, WindSource):
            return intake.wind(name, t, *ros_messages.wind(message, t, name, source.convention)[2:])
        assert isinstance(source, GasSource)
        reading = ros_messages.gas(message, t, name, source.index)
        if ros_messages.in_ohms(message, source.index):
            intake.in_ohms.add(name)
        return intake.record(reading)


def _topic(source: Source) -> str | None:
    return source.topic or (source.column if isinstance(source, GasSource) else None)


def _time(message: Any, recorded: float, by_stamps: bool) -> float:
    if message is None:
        raise Rejected("the message cannot be decoded")
    stamp = ros_messages.stamp(message)
    if by_stamps and stamp is None:
        raise Rejected("its stamp is zero")
    return stamp if stamp and (by_stamps or abs(stamp - recorded) < LATENCY_S) else recorded
