"""Reads a mission log from front to back, so that one cut short gives all that it holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mcap.records import Channel, Message
from mcap.stream_reader import StreamReader
from pydantic_core import from_json

from upwind.controller.errors import InputError
from upwind.controller.samples import Command, Sample
from upwind.logs.format import FORMAT_VERSION, decode_sample

MAGIC = b"\x89MCAP"
MAX_RECORD_BYTES = 100_000_000


class LoggedTick(NamedTuple):
    t: float
    samples: list[Sample]
    decided: Command


def is_mcap(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


class MissionLog:
    """`mission` is known at once; `result` and `damage` once `ticks` has been read to its end."""

    def __init__(self, path: Path) -> None:
        self.result: dict[str, Any] | None = None
        self.damage: str | None = None
        self._path = path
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

    def ticks(self) -> Iterator[LoggedTick]:
        t, samples = 0.0, []
        try:
            for topic, message in self._messages():
                if topic == "/samples":
                    samples = [decode_sample(fields) for fields in message["samples"]]
                elif topic == "/command":
                    t, decided = float(message["t"]), message["decided"]
                    yield LoggedTick(t, samples, Command(float(decided["v"]), float(decided["w"])))
                elif topic == "/result":
                    self.result = message
        except Exception:
            self.damage = f"the log is cut short or damaged after {t:.1f} s"

    def _messages(self) -> Iterator[tuple[str, Any]]:
        topics = {}
        with self._path.open("rb") as file:
            for record in StreamReader(file, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES).records:
                if isinstance(record, Channel):
                    topics[record.id] = record.topic
                elif isinstance(record, Message):
                    yield topics[record.channel_id], from_json(record.data)
