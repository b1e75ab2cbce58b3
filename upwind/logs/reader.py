"""Reads a mission log from front to back, so that one cut short gives all that it holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mcap.records import Channel, Chunk, Message
from mcap.stream_reader import StreamReader, breakup_chunk
from pydantic_core import from_json

from upwind.controller.errors import InputError
from upwind.controller.samples import Command, Sample
from upwind.files.opening import require_on_disk
from upwind.logs.format import FORMAT_VERSION, decode_sample, migrate

MAGIC = b"\x89MCAP"
MAX_RECORD_BYTES = 100_000_000
MAX_GAPS_SHOWN = 4
LOST = "lost"  # in place of a topic, for a chunk that cannot be read


class LoggedTick(NamedTuple):
    t: float
    samples: list[Sample]
    decided: Command


def is_mcap(path: Path) -> bool:
    require_on_disk(path)
    try:
        with path.open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def is_ros_mcap(path: Path) -> bool:
    """The header's first field is the profile, which ROS sets to ros1 or ros2."""
    with path.open("rb") as file:
        return file.read(24)[17:] == b"\x04\0\0\0ros"


class MissionLog:
    """`mission` is known at once; `result` and `damage` once `ticks` has been read to its end."""

    def __init__(self, path: Path) -> None:
        self.result: dict[str, Any] | None = None
        self.damage: str | None = None
        self._path = path
        is_mcap(path)  # says why, if it cannot be opened
        messages = self._messages()
        try:
            topic, self.mission = next(messages)
            version = int(self.mission["format_version"]) if topic == "/mission" else None
            self.kind, self.seed = str(self.mission["kind"]), abs(int(self.mission["seed"]))
        except Exception:  # the MCAP, zstd and JSON libraries each have their own
            version = None
        if version is None:
            raise InputError(f"{path}: not an upwind mission log, or damaged from its start")
        if version > FORMAT_VERSION:
            raise InputError(f"{path}: its format is version {version}; upgrade upwind to read it")
        migrate(self.mission)

    def ticks(self) -> Iterator[LoggedTick]:
        samples = []
        for topic, message in self.messages():
            if topic == "/samples":
                samples = message
            elif topic == "/command":
                decided = message["decided"]
                yield LoggedTick(message["t"], samples, Command(decided["v"], decided["w"]))

    def messages(self) -> Iterator[tuple[str, Any]]:
        """Each with its channel; that of `/samples` is a list of samples.

        A damaged stretch is passed over, and `damage` tells of it from the first tick after it.
        """
        t, lost_after = 0.0, None
        gaps: list[str] = []
        self.damage = None
        try:
            for topic, message in self._messages():
                if topic == LOST:
                    lost_after = t
                    continue
                if topic == "/samples":
                    t, message = float(message["t"]), [decode_sample(fields) for fields in message["samples"]]
                    if lost_after is not None:
                        gaps, lost_after = (
                            [*gaps[:MAX_GAPS_SHOWN], f"between {lost_after:.1f} and {t:.1f} s"],
                            None,
                        )
                        self.damage = f"the log is damaged {', '.join(gaps)}"
                elif topic == "/command":
                    message["decided"] = {part: float(message["decided"][part]) for part in "vw"}
                    message["t"] = float(message["t"])
                elif topic == "/result":
                    self.result = message
                if lost_after is None:
                    yield topic, message
        except Exception:
            lost_after = t
        if lost_after is not None:
            self.damage = "; ".join(
                filter(None, [self.damage, f"the log is cut short or damaged after {t:.1f} s"])
            )

    def _messages(self) -> Iterator[tuple[str, Any]]:
        topics = {}
        with self._path.open("rb") as file:
            for outer in StreamReader(file, emit_chunks=True, record_size_limit=MAX_RECORD_BYTES).records:
                try:
                    records = breakup_chunk(outer, validate_crc=True) if isinstance(outer, Chunk) else [outer]
                except Exception:
                    yield LOST, None
                    continue
                for record in records:
                    if isinstance(record, Channel):
                        topics[record.id] = record.topic
                    elif isinstance(record, Message):
                        yield topics[record.channel_id], from_json(record.data)
