"""Reads a bag from front to back, when its recorder died without writing the index that rosbags needs."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags.rosbag1.reader import Header, RecordType, decompressors, normalize, read_uint32
from rosbags.typesys.msg import normalize_msgtype

from upwind.logs.reader import MAX_RECORD_BYTES


class Topic(NamedTuple):
    name: str
    type: str
    ros1_definition: str | None = None


Salvaged = Iterator[tuple[Topic, int, bytes]]  # with the time in nanoseconds


def salvage(path: Path) -> Salvaged:
    """Raises whatever the container's library does, where the readable part ends."""
    files = [*path.glob("*.db3"), *path.glob("*.mcap")] if path.is_dir() else [path]
    for file in sorted(files, key=lambda file: [int(number) for number in re.findall(r"\d+", file.stem)]):
        with file.open("rb") as stream:
            start = stream.read(6)
            stream.seek(0)
            if start == b"SQLite":
                yield from _sqlite(file)
            elif start == b"#ROSBA":
                stream.readline()
                yield from _ros1(stream, {})
                raise EOFError  # it has no index, so its end is missing
            else:
                yield from _mcap(stream)


def _mcap(stream: BinaryIO) -> Salvaged:
    types, topics = {0: ""}, {}
    for record in StreamReader(stream, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES).records:
        if isinstance(record, Schema):
            types[record.id] = record.name
        elif isinstance(record, Channel):
            topics[record.id] = Topic(record.topic, types[record.schema_id])
        elif isinstance(record, Message):
            yield topics[record.channel_id], record.log_time, record.data


def _sqlite(path: Path) -> Salvaged:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # or it refuses a file shorter than its header says
        topics = {key: Topic(*topic) for key, *topic in database.execute("SELECT id, name, type FROM topics")}
        for key, nanoseconds, data in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            yield topics[key], nanoseconds, data


def _ros1(stream: BinaryIO, topics: dict[int, Topic]) -> Salvaged:
    while stream.read(1):
        stream.seek(-1, 1)
        header = Header.read(stream)
        kind = header.get_uint8("op")
        if kind == RecordType.CONNECTION:
            fields = Header.read(stream)
            name, written = normalize(header.get_string("topic")), fields.get_string("type")
            definition = fields.get_string("message_definition")
            topics[header.get_uint32("conn")] = Topic(name, normalize_msgtype(written), definition)
            continue
        size = read_uint32(stream)
        data = stream.read(min(size, MAX_RECORD_BYTES))
        if kind == RecordType.CHUNK:
            yield from _ros1(BytesIO(decompressors[header.get_string("compression")](data)), topics)
        elif kind == RecordType.MSGDATA and len(data) == size:
            yield topics[header.get_uint32("conn")], header.get_time("time"), data
