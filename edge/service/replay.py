"""Runs a recording through the pipeline again."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from edge.errors import InputError
from edge.frame import Frame, Pixels
from edge.sample import Sample
from edge.service.pipeline import Pipeline
from edge.service.recording import SIGNATURE, VERSION, End, Header, Turn, Versioned, chunks, unpack
from edge.sources.base import Capture

log = logging.getLogger(__name__)


class Replayed(NamedTuple):
    """One turn of the recorded run."""

    frame: Frame | None  # None where the camera gave none
    mask: Pixels | None  # good until the next turn
    sample: Sample
    seconds: float  # since the first turn, on a clock that never steps
    position: int  # bytes of the file that have been read


def is_recording(path: str | Path) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE


def replay(path: str | Path) -> Iterator[Replayed]:
    """Compute every sample afresh from the recorded frames, controls, settings and calibration.

    Logs a warning if the file is cut short, and at the first sample that differs from the one that was published.
    """
    with Path(path).open("rb") as file:
        try:
            if file.read(len(SIGNATURE)) != SIGNATURE:
                raise InputError("not a recording")
            bodies = chunks(file)
            header = _header(next(bodies, b""))
            pipeline, decoder = Pipeline(header.setup), msgspec.msgpack.Decoder(Turn | End)
            count, origin, faithful = 0, 0.0, True
            for body in bodies:
                turn = decoder.decode(body)
                if isinstance(turn, End):
                    return
                frame = unpack(turn.frame) if turn.frame else None
                sample = pipeline.step(Capture(frame, turn.timestamp), turn.controls)
                sample.time = turn.time
                if faithful and sample != msgspec.json.decode(turn.sample, type=Sample):
                    faithful = False
                    log.warning(
                        "%s: from sample %d on, this release and its models differ from what release %s published",
                        *(path, count, header.release),
                    )
                origin, count = origin if count else turn.timestamp, count + 1
                yield Replayed(frame, pipeline.mask, sample, turn.timestamp - origin, file.tell())
        except (InputError, msgspec.DecodeError) as error:
            raise InputError(f"{path}: {error}") from error
    log.warning("%s: the recording is cut short or damaged after %d samples", path, count)


def _header(body: bytes) -> Header:
    if not body:
        raise InputError("the recording is cut short or damaged before its first frame")
    if (version := msgspec.msgpack.decode(body, type=Versioned).version) > VERSION:
        raise InputError(f"the recording has version {version}, from a later release")
    return msgspec.msgpack.decode(body, type=Header)
