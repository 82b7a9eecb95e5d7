"""Runs a recording through the pipeline again."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from edge.errors import InputError, SettingsError
from edge.frame import Frame, Pixels
from edge.pipeline import Pipeline, Setup
from edge.recording import version1, version2
from edge.recording.format import SIGNATURE, Versioned, chunks, is_cut
from edge.recording.frames import unpack
from edge.sample import Sample
from edge.sources.base import Capture

log = logging.getLogger(__name__)


class Replayed(NamedTuple):
    """One step of the recorded run."""

    frame: Frame | None  # None where the camera gave none
    mask: Pixels | None  # good until the next step
    sample: Sample
    seconds: float  # since the first step, on the monotonic clock
    position: int  # bytes of the file that have been read


def is_recording(path: str | Path) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE


def replay(path: str | Path) -> Iterator[Replayed]:
    """Compute every sample afresh from the recorded frames, controls, settings and calibration.

    Logs a warning if the file is cut short, and at the first sample that differs from the one that was published.
    A damaged file raises an `InputError`, after the samples before the damage.
    """
    with Path(path).open("rb") as file:
        try:
            if file.read(len(SIGNATURE)) != SIGNATURE:
                raise InputError("not a recording")
            bodies = chunks(file)
            header = _header(next(bodies, b""))
            release, pipeline = header.release, Pipeline(_setup(header))
            kind = version1.RecordedStep if isinstance(header, version1.Header) else version2.RecordedStep
            decoder = msgspec.msgpack.Decoder(kind | version1.End)
            count, origin, identical, position = 0, 0.0, True, file.tell()
            for body in bodies:
                step = decoder.decode(body)
                if isinstance(step, version1.End):
                    return
                frame = unpack(step.frame) if step.frame else None
                sample = pipeline.step(Capture(frame, step.timestamp), step.controls.restore())
                sample.time = step.time
                if identical and not _agrees(msgspec.json.decode(step.sample), msgspec.to_builtins(sample)):
                    identical = False
                    log.warning(
                        "%s: from sample %d on, this release and its models differ from what release %s published",
                        *(path, count, release),
                    )
                origin, count = origin if count else step.timestamp, count + 1
                position = file.tell()
                yield Replayed(frame, pipeline.mask, sample, step.timestamp - origin, position)
            if not is_cut(file, position):
                raise InputError(f"the recording is damaged after {count} samples")
        except (InputError, msgspec.DecodeError) as error:
            raise InputError(f"{path}: {error}") from error
    log.warning("%s: the recording is cut short after %d samples", path, count)


def _header(body: bytes) -> version1.Header | version2.Header:
    if not body:
        raise InputError("the recording is cut short or damaged before its first frame")
    if (version := msgspec.msgpack.decode(body, type=Versioned).version) > version2.VERSION:
        raise InputError(f"the recording has version {version}, from a later release")
    if version == 1:
        return msgspec.msgpack.decode(body, type=version1.Header)
    return msgspec.msgpack.decode(body, type=version2.Header)


def _setup(header: version1.Header | version2.Header) -> Setup:
    try:
        return header.setup.restore()
    except (SettingsError, msgspec.ValidationError) as error:
        raise InputError(f"the recording's settings are damaged: {error}") from error


def _agrees(recorded: object, replayed: object) -> bool:
    """Fields that the sample has gained since the recording was made are no difference."""
    if isinstance(recorded, dict) and isinstance(replayed, dict):
        return all(_agrees(value, replayed.get(key)) for key, value in recorded.items())
    if isinstance(recorded, list) and isinstance(replayed, list | tuple):
        return len(recorded) == len(replayed) and all(map(_agrees, recorded, replayed))
    return recorded == replayed
