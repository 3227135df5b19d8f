"""Reads a recording, even one that was cut short."""

import logging
import os
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

import zstandard
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk

from contactsim.errors import SceneError
from contactsim.runtime.forms import TYPES
from contactsim.support import limits

_log = logging.getLogger(__name__)


def read_messages(
    path: Path, types: Container[str], raw: bool = False
) -> Iterator[tuple[str, int, Any]]:
    """The topic, the time in ns and the message of each of some types, or its `raw` bytes."""
    named = sorted(path.glob("*.mcap")) if os.path.isdir(path) else [path]
    if not (files := list(filter(os.path.isfile, named))):
        raise SceneError(f"{path}: no recording is there")
    return (item for file in files for item in _messages(file, types, raw))


def _messages(file: Path, types: Container[str], raw: bool) -> Iterator[tuple[str, int, Any]]:
    kinds, topics = dict[int, str](), dict[int, tuple[str, str]]()
    try:
        for record in _records(file):
            if isinstance(record, Schema):
                kinds[record.id] = record.name
            elif isinstance(record, Channel):
                topics[record.id] = record.topic, kinds.get(record.schema_id, "")
            elif isinstance(record, Message):
                topic, kind = topics[record.channel_id]
                if kind in types:
                    message = record.data if raw else TYPES.deserialize_cdr(record.data, kind)
                    yield topic, record.log_time, message
    except SceneError as error:
        _log.warning("%s is read only as far as where %s", file, error)
    except Exception:  # the container, the compression and the messages each have their own
        _log.warning("%s is damaged or cut short, and is read as far as it goes", file)


def _records(file: Path) -> Iterator[McapRecord]:
    with file.open("rb") as stream:
        reader = StreamReader(stream, emit_chunks=True, record_size_limit=limits.CHUNK_BYTES.most)
        for record in reader.records:
            if isinstance(record, Chunk):
                limits.CHUNK_BYTES.check(record.uncompressed_size)
                if record.compression == "zstd":
                    limits.CHUNK_BYTES.check(zstandard.frame_content_size(record.data))
                yield from breakup_chunk(record, validate_crc=True)
            else:
                yield record
