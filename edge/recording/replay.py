"""Runs a recording through the pipeline again."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from edge.errors import InputError, SettingsError
from edge.frame import Frame, Pixels
from edge.pipeline import Pipeline, Setup
from edge.recording.format import SIGNATURE, Versioned, chunks
from edge.recording.frames import unpack
from edge.recording.version1 import VERSION, End, Header, RecordedStep, SampleV1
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
    """
    with Path(path).open("rb") as file:
        try:
            if file.read(len(SIGNATURE)) != SIGNATURE:
                raise InputError("not a recording")
            bodies = chunks(file)
            release, setup = _header(next(bodies, b""))
            pipeline, decoder = Pipeline(setup), msgspec.msgpack.Decoder(RecordedStep | End)
            count, origin, identical = 0, 0.0, True
            for body in bodies:
                step = decoder.decode(body)
                if isinstance(step, End):
                    return
                frame = unpack(step.frame) if step.frame else None
                sample = pipeline.step(Capture(frame, step.timestamp), step.controls.restore())
                sample.time = step.time
                if identical and SampleV1.of(sample) != msgspec.json.decode(step.sample, type=SampleV1):
                    identical = False
                    log.warning(
                        "%s: from sample %d on, this release and its models differ from what release %s published",
                        *(path, count, release),
                    )
                origin, count = origin if count else step.timestamp, count + 1
                yield Replayed(frame, pipeline.mask, sample, step.timestamp - origin, file.tell())
        except (InputError, msgspec.DecodeError) as error:
            raise InputError(f"{path}: {error}") from error
    log.warning("%s: the recording is cut short or damaged after %d samples", path, count)


def _header(body: bytes) -> tuple[str, Setup]:
    """The release that made the recording, and what its pipeline started from."""
    if not body:
        raise InputError("the recording is cut short or damaged before its first frame")
    if (version := msgspec.msgpack.decode(body, type=Versioned).version) > VERSION:
        raise InputError(f"the recording has version {version}, from a later release")
    header = msgspec.msgpack.decode(body, type=Header)
    try:
        return header.release, header.setup.restore()
    except SettingsError as error:
        raise InputError(f"the recording's settings are damaged: {error}") from error
