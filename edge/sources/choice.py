"""Opens the source that a setting or an option names. Each kind loads its libraries only when it is chosen."""

import os
import stat
from functools import partial
from pathlib import Path
from typing import Literal

from edge.paths import typed_path
from edge.settings.camera import CameraSettings
from edge.sources.base import Source
from edge.sources.camera import Camera

Kind = Literal["camera", "webcam", "demo", "pipe", "clip"]

_V4L2_MAJOR = 81  # Linux's number for video devices


def kind_of(name: str) -> Kind:
    match name.lower():
        case "camera" | "webcam" | "demo" as kind:
            return kind
    if name.startswith(("/dev/video", "/dev/v4l/")):  # it may be plugged in later
        return "webcam"
    try:
        status = os.fstat(0) if name == "-" else typed_path(name).stat()
    except (OSError, ValueError):
        return "clip"  # which will say what is wrong with it
    if stat.S_ISCHR(status.st_mode) and os.major(status.st_rdev) == _V4L2_MAJOR:
        return "webcam"
    return "pipe" if stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode) else "clip"


def open_source(name: str, settings: CameraSettings, *, wait: bool = False) -> Source:
    """Any source but the demo, neither turned nor mirrored yet. With `wait`, a missing camera is waited for."""
    match kind_of(name):
        case "camera":
            from edge.sources.picamera import PiStream, drivers

            return Camera(partial(PiStream, settings, drivers()), wait=wait)
        case "webcam":
            from edge.sources.webcam import WebcamStream

            device: Path | None = None if name.lower() == "webcam" else typed_path(name)
            return Camera(partial(WebcamStream, device, settings), wait=wait)
        case "pipe":
            from edge.sources.pipe import PipeSource

            return PipeSource(name)
        case _:
            from edge.sources.video import VideoSource

            return VideoSource(name)
