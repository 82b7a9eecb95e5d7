"""The one adapter to V4L2, through FFmpeg: a running webcam, from opening to closing."""

import errno
import fcntl
import os
import select
import struct
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import av
from av.container import Flags, InputContainer

from edge.errors import InputError, UnavailableError
from edge.settings.camera import CameraSettings
from edge.sources.base import Capture
from edge.sources.camera import NoCameraError, Stream
from edge.sources.decoded import FrameWrapper

DEVICES = Path("/dev")
NAMES = Path("/sys/class/video4linux")
FIRST_FRAME_S = 5.0  # seconds that a webcam may take to start
ENOUGH_RATE = 0.9  # of the rate that was asked for; 29.97 will do for 30
_GET_PARAMETERS = 0xC0CC5615  # VIDIOC_G_PARM, which takes a struct v4l2_streamparm
_OF_CAPTURE = struct.pack("I200x", 1)  # that struct, with the type V4L2_BUF_TYPE_VIDEO_CAPTURE
_REMEDIES = {
    errno.EACCES: "join the group video, and log in again",
    errno.EBUSY: "stop the program that uses it, such as a video call or `sudo systemctl stop skintrack`",
}


def webcams() -> list[Path]:
    """The video devices that have a frame rate, in order. Metadata nodes and a Pi's codecs and ISP have none."""
    found = []
    for device in sorted(DEVICES.glob("video[0-9]*"), key=lambda path: (len(path.name), path.name)):
        try:
            with device.open("rb", buffering=0) as file:
                fcntl.ioctl(file, _GET_PARAMETERS, _OF_CAPTURE)
        except OSError as error:
            if error.errno != errno.EACCES:  # opening it will explain that
                continue
        found.append(device)
    return found


class WebcamStream(Stream):
    """The webcam at `device`, or without one the webcam with the settings' number."""

    remedy = "check its cable"

    def __init__(self, device: Path | None, settings: CameraSettings) -> None:
        number, device = _find(device, settings.number)
        with ExitStack() as on_failure:
            try:
                others = _descriptors(device)
                self._container = on_failure.enter_context(_open_best(device, settings))
                (descriptor,) = _descriptors(device) - others  # FFmpeg cannot wait with a deadline, so this does
                name = (NAMES / device.name / "name").read_text(errors="replace").strip()
            except (OSError, av.FFmpegError) as error:
                remedy = _REMEDIES.get(error.errno or 0, "it must give MJPEG or uncompressed colour frames")
                raise UnavailableError(f"cannot start the webcam {device} ({error.strerror}): {remedy}") from error
            self._decoder = self._container.streams.video[0].codec_context
            if self._decoder.name not in ("rawvideo", "mjpeg"):  # any other frame needs those that are dropped
                raise UnavailableError(f"the webcam {device} gives {self._decoder.name}, not MJPEG or YUYV")
            on_failure.pop_all()
        self._decoder.thread_count = 1  # each further thread would hold a frame back
        self._decoder.options = {"err_detect": "explode"}  # a damaged frame is dropped, not patched up
        self._ready, self._wrap = select.poll(), FrameWrapper()
        self._ready.register(descriptor, select.POLLIN)
        self.view = f"webcam {number}: {name} at {self._decoder.width}x{self._decoder.height}"

    def capture(self, timeout: float) -> Capture | None:
        end = time.monotonic() + timeout
        while (left := end - time.monotonic()) > 0 and self._ready.poll(1000 * left):
            if (packet := self._newest()) is not None:
                with suppress(av.FFmpegError, InputError):  # USB loses data now and then
                    for picture in self._decoder.decode(packet):
                        # The kernel stamps each frame in microseconds, on the clock of time.monotonic.
                        return Capture(self._wrap(picture), (packet.pts or 0) / 1e6)
        return None

    def close(self) -> None:
        self._container.close()

    def _newest(self) -> "av.Packet[av.VideoStream] | None":
        """Empty the driver's queue, and copy the last packet: its own memory is unmapped when the camera closes."""
        newest = None
        try:
            for packet in self._container.demux():
                newest = packet if packet.size else newest  # one that the driver marks as damaged is empty
            raise OSError("the stream has ended")
        except BlockingIOError:
            return None if newest is None else _copy(newest)
        except av.FFmpegError as error:
            raise OSError(error.strerror) from None
        finally:
            packet = newest = None  # type: ignore[assignment]  # a traceback must not keep one past the closing


def _copy(packet: "av.Packet[Any]") -> "av.Packet[Any]":
    copy: av.Packet[Any] = av.Packet(packet.size)
    copy.update(packet)  # type: ignore[arg-type]
    copy.pts = packet.pts
    return copy


def _find(device: Path | None, number: int) -> tuple[int, Path]:
    found = webcams()
    if device is None:
        if number < len(found):
            return number, found[number]
        raise NoCameraError(
            f"there is no webcam {number}: the numbers go from 0 to {len(found) - 1}"
            if found
            else "no webcam found: plug one in, or try `skintrack demo`"
        )
    if device.resolve() in found:
        return found.index(device.resolve()), device.resolve()
    cause = "is not a webcam" if device.exists() else "does not exist"
    raise NoCameraError(f"{device} {cause}: " + (f"try {' or '.join(map(str, found))}" if found else "plug one in"))


def _open_best(device: Path, settings: CameraSettings) -> InputContainer:
    """YUYV needs no decoding, but USB 2 carries it at full rate only in small sizes. MJPEG comes next."""
    plain = _open(device, settings, "yuyv422")  # if the camera lacks it, FFmpeg takes another format
    stream = plain.streams.video[0]
    if (stream.average_rate or 0) >= ENOUGH_RATE * settings.fps and stream.codec_context.name == "rawvideo":
        return plain
    plain.close()
    try:
        return _open(device, settings, "mjpeg")
    except av.ArgumentError:
        return _open(device, settings, "yuyv422")


def _open(device: Path, settings: CameraSettings, pixels: str) -> InputContainer:
    """The driver grants the nearest size and rate that it has."""
    options = {
        "input_format": pixels,
        "video_size": f"{settings.width}x{settings.height}",
        "framerate": str(settings.fps),
        # A read that blocks on a stalled camera could never be ended, and a packet that is kept outlives its buffer.
        "fflags": str((Flags.non_block | Flags.no_buffer).value),
    }
    return av.open(str(device), "r", format="v4l2", container_options=options, timeout=(FIRST_FRAME_S, None))


def _descriptors(device: Path) -> set[int]:
    """Those of this process that are open on the device."""
    return {int(link.name) for link in Path("/proc/self/fd").iterdir() if os.path.realpath(link) == str(device)}
