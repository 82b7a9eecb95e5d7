"""Video files, decoded by FFmpeg and handed on without a copy."""

import itertools
import math
import os
import re
import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Protocol

import av
import numpy as np
from av.container import InputContainer

from edge.errors import InputError
from edge.frame import Frame, require_video_size
from edge.paths import typed_path
from edge.sources.base import DEADLINE_S, Capture, Source
from edge.sources.decoded import FrameWrapper

# Only formats that hold their own pictures: a playlist could name other files, or hosts.
_LOCAL_ONLY = {
    "protocol_whitelist": "file",
    "format_whitelist": "asf,avi,dv,flv,gif,h264,hevc,ivf,jpeg_pipe,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,"
    "mxf,nut,obu,ogg,yuv4mpegpipe",
}
# How much of a stream is studied before its first frame, in bytes and in microseconds. A live one waits meanwhile.
_PROMPTLY = {"formatprobesize": "16384", "analyzeduration": "100000"}
_URL = re.compile(r"[a-z][a-z0-9+.-]*(?=://)", re.IGNORECASE)
_END_SLACK_S = 0.2  # plus one frame, by which a whole file may fall short of the length that it states


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Clip:
    """The upright frames of a local video file, with their seconds from the first, as fast as they decode.

    Iterating raises an `InputError` on reaching damage, or the end of a file that was cut short.

    Parameters:
        path: "-" is standard input.
        pipe: read this instead, holding no frame back. The path then only names it.
    """

    def __init__(self, path: str | Path, pipe: Readable | None = None) -> None:
        if url := _URL.match(str(path)):  # the rest is not repeated, since it may hold a password
            raise InputError(
                f"{url[0]}://... is a URL, and only local video is read: "
                "pipe it in, as in `ffmpeg -i URL -an -c copy -f nut - | skintrack run --source -`"
            )
        self.name = "standard input" if path == "-" else str(path)
        try:
            self._container = _open(pipe) if pipe else _open_file("/dev/stdin" if path == "-" else path)
            try:
                self._stream = self._video_stream(threads=not pipe)
            except InputError:
                self.close()
                raise
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        self._piped = bool(pipe)
        self.rate = self._stream.guessed_rate or self._stream.average_rate or Fraction(30)
        #: In seconds, as the file's header has it; 0 if it does not say.
        self.length = self._stated_length()
        self._wrap = FrameWrapper()

    def __iter__(self) -> Iterator[tuple[Frame, float]]:
        count, seconds, origin, interval = 0, 0.0, 0.0, float(1 / self.rate)
        try:
            for picture in self._pictures():
                stamp = picture.time
                if not count:
                    origin, turn = stamp or 0.0, _orientation(picture)
                elif stamp is not None and stamp - origin > seconds:
                    seconds = stamp - origin
                else:  # raw streams carry no times, and those of joined files begin again
                    seconds += interval
                    origin = origin if stamp is None else stamp - seconds
                frame = self._wrap(picture)
                yield frame.turned(*turn) if any(turn) else frame, round(seconds, 6)
                count += 1
        except (av.FFmpegError, InputError) as error:
            cause = error if isinstance(error, InputError) else "damaged or cut short"
            if self._piped and not count and self._container.format.name.startswith("mov"):
                raise InputError(f"{self.name}: this MP4 cannot be read from a pipe; name the file") from None
            raise InputError(f"{self.name}: {cause} after {count} frames") from None
        if not count:
            raise InputError(f"{self.name}: holds no frames")

    def close(self) -> None:
        self._container.close()

    def _video_stream(self, threads: bool) -> av.VideoStream:
        cover = av.stream.Disposition.attached_pic
        stream = next((each for each in self._container.streams.video if not each.disposition & cover), None)
        if stream is None or stream.codec_context is None:
            raise InputError("holds no video that can be decoded")
        require_video_size(stream.width, stream.height)
        # Whole frames decode on FFmpeg's own threads, so the caller's work overlaps with that on the next ones.
        stream.thread_type = "AUTO" if threads else "SLICE"
        stream.codec_context.thread_count = min(len(os.sched_getaffinity(0)), 7) + 1
        return stream

    def _stated_length(self) -> float:
        stream, kind = self._stream, self._container.format.name
        if kind.startswith("matroska"):
            return (self._container.duration or 0) / av.time_base
        # FFmpeg shortens the duration of a cut AVI file to fit, and only estimates that of other formats.
        ticks = stream.frames if kind == "avi" else stream.duration if kind.startswith("mov") else 0
        return float((ticks or 0) * (stream.time_base or 0))

    def _pictures(self) -> Iterator[av.VideoFrame]:
        ends: dict[av.stream.Stream, int] = {}  # of every stream, since the sound may outlast the picture
        # A transport stream also flags the seam of joined files, so there the decoder is the judge.
        flags_cuts = self._container.format.name != "mpegts"
        for packet in self._container.demux():
            stream = packet.stream
            if packet.pts is not None or packet.dts is not None:
                ends[stream] = max(ends.get(stream, 0), (packet.pts or packet.dts or 0) + (packet.duration or 0))
            if stream is not self._stream:
                continue
            cut = flags_cuts and packet.is_corrupt
            for picture in self._stream.decode(None if cut else packet):
                if picture.is_corrupt:
                    raise InputError("damaged or cut short")
                yield picture
            if cut:
                raise InputError("damaged or cut short")
        reached = max((end * (stream.time_base or 0) for stream, end in ends.items()), default=0)
        if reached + 1 / self.rate + _END_SLACK_S < self.length:
            raise InputError("cut short")


def _open_file(name: str | Path) -> InputContainer:
    if not (path := Path(name)).exists():
        raise InputError("no such file")
    if path.is_file() and not path.stat().st_size:
        raise InputError("the file is empty")
    if path.is_char_device():
        raise InputError("a terminal or another device, not a video file or a pipe")
    return _open(f"file:{path.absolute()}")


def _open(file: str | Readable) -> InputContainer:
    options = _LOCAL_ONLY if isinstance(file, str) else _LOCAL_ONLY | _PROMPTLY
    try:
        return av.open(file, "r", container_options=options, metadata_errors="replace")
    except OSError as error:
        raise InputError(error.strerror) from None
    except av.FFmpegError:
        raise InputError("not a video file, or damaged or cut short") from None


def _orientation(picture: av.VideoFrame) -> tuple[int, bool]:
    """The arguments of `Frame.turned` that the file's display matrix asks for."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 0, False
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    mirror = a * d < b * c
    return 90 * round(math.degrees(math.atan2(b, -a if mirror else a)) / 90) % 360, mirror


class VideoSource(Source):
    """Plays a clip once at its own pace. If it falls behind it plays on from there, and skips no frame."""

    def __init__(self, path: str | Path) -> None:
        self._clip = Clip(typed_path(path) if str(path).startswith("~") else path)  # a Path would spoil a URL's "//"
        frames = iter(self._clip)
        try:
            first = next(frames)
        except InputError:
            self.close()
            raise
        self._frames = itertools.chain([first], frames)
        self.view = f"clip {first[0].width}x{first[0].height}"

    def __iter__(self) -> Iterator[Capture]:
        due, previous = -math.inf, 0.0
        for frame, seconds in self._frames:
            due, previous = max(due + seconds - previous, time.monotonic()), seconds
            while (wait := due - time.monotonic()) > DEADLINE_S:
                time.sleep(DEADLINE_S)
                yield Capture(None, min(time.monotonic(), due - 1e-6))
            time.sleep(max(0, wait))
            yield Capture(frame, due)

    def close(self) -> None:
        self._clip.close()
