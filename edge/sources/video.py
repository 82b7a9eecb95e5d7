"""Video files, decoded by FFmpeg and handed on without a copy."""

import math
import os
import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from edge.errors import InputError
from edge.frame import Frame, Matrix, require_video_size
from edge.sources.base import DEADLINE_S, Capture, Source

# Only formats that hold their own pictures: a playlist could name other files, or hosts.
_LOCAL_ONLY = {
    "protocol_whitelist": "file",
    "format_whitelist": "asf,avi,dv,flv,gif,h264,hevc,ivf,jpeg_pipe,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,"
    "mxf,nut,obu,ogg,yuv4mpegpipe",
}
_MATRICES: dict[int, Matrix] = {1: "bt709", 7: "bt709", 9: "bt2020", 10: "bt2020"}  # by their numbers in H.273
_END_SLACK_S = 0.2  # plus one frame, by which a whole file may fall short of the length that it states


class Clip:
    """The upright frames of a local video file, with their seconds from the first, as fast as they decode.

    Iterating raises an `InputError` on reaching damage, or the end of a file that was cut short.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if not self.path.exists():
            hint = "; only local files are read" if "://" in str(path) else ""
            raise InputError(f"{path}: no such file{hint}")
        if self.path.is_file() and not self.path.stat().st_size:
            raise InputError(f"{path}: the file is empty")
        try:
            self._container = av.open(
                f"file:{self.path.absolute()}", container_options=_LOCAL_ONLY, metadata_errors="replace"
            )
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except av.FFmpegError:
            raise InputError(f"{path}: not a video file, or damaged or cut short") from None
        try:
            self._stream = self._video_stream()
        except InputError as error:
            self.close()
            raise InputError(f"{path}: {error}") from None
        self.rate = self._stream.guessed_rate or self._stream.average_rate or Fraction(30)
        #: In seconds, as the file's header has it; 0 if it does not say.
        self.length = self._stated_length()
        self._reformatter = VideoReformatter()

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
        except av.FFmpegError:
            raise InputError(f"{self.path}: damaged or cut short after {count} frames") from None
        except InputError as error:
            raise InputError(f"{self.path}: {error} after {count} frames") from None
        if not count:
            raise InputError(f"{self.path}: holds no frames")

    def close(self) -> None:
        self._container.close()

    def _video_stream(self) -> av.VideoStream:
        cover = av.stream.Disposition.attached_pic
        stream = next((each for each in self._container.streams.video if not each.disposition & cover), None)
        if stream is None or stream.codec_context is None:
            raise InputError("holds no video that can be decoded")
        require_video_size(stream.width, stream.height)
        # Whole frames decode on FFmpeg's own threads, so the caller's work overlaps with that on the next ones.
        stream.thread_type = "AUTO"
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

    def _wrap(self, picture: av.VideoFrame) -> Frame:
        require_video_size(picture.width, picture.height)
        pixels = picture.format
        full_range = picture.color_range == ColorRange.JPEG or pixels.name.startswith("yuvj")
        matrix = _MATRICES.get(picture.colorspace, "bt601")
        if pixels.name not in ("yuv420p", "yuvj420p"):
            if pixels.is_rgb or len(pixels.components) < 3:
                return Frame.from_rgb(np.asarray(self._reformatter.reformat(picture, format="rgb24").to_ndarray()))
            levels = ColorRange.JPEG if full_range else ColorRange.MPEG
            picture = self._reformatter.reformat(
                picture, format="yuv420p", src_color_range=levels, dst_color_range=levels
            )
        y, u, v = (
            np.ndarray((plane.height, plane.width), np.uint8, plane, strides=(plane.line_size, 1))  # type: ignore[arg-type]
            for plane in picture.planes
        )
        return Frame((y, u, v), matrix, full_range)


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
        self._clip = Clip(path)
        self.view = f"clip {self._clip.path.name}"

    def __iter__(self) -> Iterator[Capture]:
        due, previous = -math.inf, 0.0
        for frame, seconds in self._clip:
            due, previous = max(due + seconds - previous, time.monotonic()), seconds
            while (wait := due - time.monotonic()) > DEADLINE_S:
                time.sleep(DEADLINE_S)
                yield Capture(None, min(time.monotonic(), due - 1e-6))
            time.sleep(max(0, wait))
            yield Capture(frame, due)

    def close(self) -> None:
        self._clip.close()
