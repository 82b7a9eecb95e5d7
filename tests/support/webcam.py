"""A stand-in for FFmpeg's V4L2 input, with real packets and a real decoder. The benchmark uses it too.

The kernel's test driver, which tests/rigs/webcam uses, has no MJPEG and damages no frame.
"""

import errno
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self
from unittest import mock

import av

from edge.frame import Pixels
from edge.sources import webcam


def encode(rgb: Pixels, pixels: str) -> bytes:
    """One frame as a USB camera sends it: "yuyv422" or "mjpeg"."""
    picture = av.VideoFrame.from_ndarray(rgb)
    if pixels != "mjpeg":
        return picture.reformat(format=pixels).to_ndarray().tobytes()
    encoder: Any = av.CodecContext.create("mjpeg", "w")
    encoder.width, encoder.height, encoder.pix_fmt = picture.width, picture.height, "yuvj422p"
    encoder.time_base, encoder.qmin, encoder.qmax = Fraction(1, 30), 3, 3
    return bytes(encoder.encode(picture.reformat(format="yuvj422p"))[0])


class Webcam(ExitStack):
    """Plugged in as `folder`/video0, a named pipe that is readable while frames wait.

    Parameters:
        rates: its formats, each with its frames a second.
    """

    def __init__(self, folder: Path, rates: dict[str, int]) -> None:
        super().__init__()
        self.rates, self.device = rates, folder / "video0"
        self.error = 0  # the errno of opening and of reading
        self.format: str | None = None  # while it is open
        self._queue: deque[av.Packet[Any]] = deque()
        os.mkfifo(self.device)
        self._writer = os.open(self.device, os.O_RDWR)
        self.callback(os.close, self._writer)
        (folder / "names/video0").mkdir(parents=True)
        (folder / "names/video0/name").write_text("Desk Cam\n")
        self.enter_context(mock.patch.multiple(webcam, DEVICES=folder, NAMES=folder / "names", fcntl=mock.Mock()))
        self.enter_context(mock.patch.object(av, "open", self._open))

    def send(self, content: bytes, age: float = 0.0) -> None:
        packet: av.Packet[Any] = av.Packet(content)
        packet.pts = round(1e6 * (time.monotonic() - age))
        self._queue.append(packet)
        os.write(self._writer, b".")

    def _open(self, name: str, mode: str, container_options: dict[str, str], **_: object) -> "_Container":
        asked = container_options["input_format"]
        if self.error:
            av.error.err_check(-self.error)  # type: ignore[attr-defined]
        if asked == "mjpeg" and asked not in self.rates:
            av.error.err_check(-errno.EINVAL)  # type: ignore[attr-defined]
        self.format = asked if asked in self.rates else next(iter(self.rates))
        decoder: Any = av.CodecContext.create(self.format if self.format in ("mjpeg", "h264") else "rawvideo", "r")
        decoder.width, decoder.height = map(int, container_options["video_size"].split("x"))
        if decoder.name == "rawvideo":
            decoder.pix_fmt = self.format
        return _Container(self, SimpleNamespace(codec_context=decoder, average_rate=self.rates[self.format]))


class _Container:
    def __init__(self, camera: Webcam, stream: object) -> None:
        self._camera, self.streams = camera, SimpleNamespace(video=[stream])
        self._descriptor = os.open(camera.device, os.O_RDONLY | os.O_NONBLOCK)

    def demux(self) -> Iterator["av.Packet[Any]"]:
        while not self._camera.error:
            os.read(self._descriptor, 1)  # raises BlockingIOError, as FFmpeg does, when nothing waits
            yield self._camera._queue.popleft()
        av.error.err_check(-self._camera.error)  # type: ignore[attr-defined]

    def close(self) -> None:
        os.close(self._descriptor)
        self._camera.format = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
