"""Writes a mission's log as it runs."""

import time
from collections import deque
from pathlib import Path
from typing import Any

from mcap.writer import Writer
from pydantic_core import to_json

from upwind import __version__
from upwind.api import Controller
from upwind.controller.loop import Tick
from upwind.controller.samples import Event
from upwind.files.output import BackgroundFile
from upwind.logs.format import FORMAT_VERSION, SCHEMAS, encode_sample

FLUSH_S = 0.4  # of wall time: about what a crash can lose
CHUNK_BYTES = 64_000  # what one damaged byte can lose: about ten seconds at 10 Hz
MAX_INDEXED_CHUNKS = 5000  # about half an hour on the wall clock


class _BoundedWriter(Writer):
    """MCAP holds an index entry for each flush until the end. A long log goes without the index."""

    _Writer__chunk_indices: Any

    def flush(self) -> None:
        super().flush()  # type: ignore[no-untyped-call]
        if len(self._Writer__chunk_indices) > MAX_INDEXED_CHUNKS:
            self._Writer__chunk_indices = deque(maxlen=0)


class Recorder:
    def __init__(self, path: Path, kind: str, controller: Controller) -> None:
        self._controller = controller
        self._file = BackgroundFile(path.open("wb"))
        self._writer = _BoundedWriter(self._file, chunk_size=CHUNK_BYTES)  # type: ignore[arg-type]
        self._writer.start(library=f"upwind {__version__}")
        self._channels = {
            topic: self._writer.register_channel(
                topic,
                "json",
                self._writer.register_schema(f"upwind.{topic[1:]}", "jsonschema", to_json(schema)),
            )
            for topic, schema in SCHEMAS.items()
        }
        self._began_ns = self._stamp_ns = time.time_ns()
        self._flush_at = 0.0
        self._state: tuple[str, str | None] | None = None
        mission = {
            "format_version": FORMAT_VERSION,
            "upwind_version": __version__,
            "kind": kind,
            "seed": controller.seed,
            "config": controller.config.model_dump(mode="json"),
            "weights_sha256": controller.task.policy.weights_sha256,
        }
        self._write("/mission", mission)
        self._writer.flush()

    @property
    def error(self) -> str | None:
        """Why the log stopped short, if it did."""
        return self._file.error

    def record(self, tick: Tick) -> None:
        t, samples, decided, sent = tick
        controller = self._controller
        self._stamp_ns = self._began_ns + int(min(t, 1e9) * 1e9)
        self._write("/samples", {"t": t, "samples": [encode_sample(sample) for sample in samples]})
        self._write("/command", {"t": t, "decided": decided._asdict(), "sent": sent._asdict()})
        if controller.observations and (estimate := controller.estimate):
            self._write("/estimate", {"t": t, **estimate._asdict()})
        for sample in samples:
            if isinstance(sample, Event):
                self._write("/event", sample._asdict())
        if self._state != (controller.status, controller.reason):
            self._state = controller.status, controller.reason
            change = {
                "t": t,
                "name": controller.status,
                "source": "controller",
                "detail": controller.reason or "",
            }
            self._write("/event", change)
        if (now := time.monotonic()) >= self._flush_at:
            self._flush_at = now + FLUSH_S
            self._writer.flush()

    def close(self, result: dict[str, Any] | None) -> None:
        if result:
            self._write("/result", result)
        self._writer.finish()  # type: ignore[no-untyped-call]
        self._file.close()

    def _write(self, topic: str, message: dict[str, Any]) -> None:
        data = to_json(message, inf_nan_mode="strings")
        self._writer.add_message(self._channels[topic], self._stamp_ns, data, self._stamp_ns)
