"""Times what comes before the tracker: wrapping a frame, and taking a webcam's packet through to a frame.

python -m scripts.benchmarks.webcam [CLIP]

Times are of the processor, the least of several rounds. The device is a stand-in; the copy and the decoder are real.
"""

import itertools
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from edge.frame import Frame, Pixels
from edge.imaging.frames import to_image
from edge.settings.camera import CameraSettings
from edge.sources.choice import open_source
from edge.sources.scene.demo import DemoSource
from edge.sources.video import Clip
from tests.support.webcam import Webcam, encode

SIZES = ((320, 240), (640, 480), (1280, 720), (1920, 1080))
FRAMES = 30


def microseconds(call: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(call, timer=time.process_time, number=number, repeat=7)) / number * 1e6


def time_wrapping() -> None:
    yuv, rgb = np.zeros((720, 640), np.uint8), np.zeros((480, 640, 3), np.uint8)
    calls = {
        "Frame.from_yuv420": lambda: Frame.from_yuv420(yuv, 640, 480),
        "Frame.from_rgb": lambda: Frame.from_rgb(rgb),
        "from_yuv420, turned and mirrored": lambda: Frame.from_yuv420(yuv, 640, 480).turned(90, True),
    }
    for name, call in calls.items():
        print(f"{name:34}{microseconds(call, 5000):5.2f} µs")


def time_webcam(pictures: list[Pixels], pixels: str) -> str:
    """Beside the conversion to BGR with which OpenCV's VideoCapture hands on the same packets."""
    packets, (height, width, _) = [encode(picture, pixels) for picture in pictures], pictures[0].shape
    cycle = itertools.cycle(packets)

    def opencv() -> object:
        packet = np.frombuffer(next(cycle), np.uint8)
        if pixels == "mjpeg":
            return cv2.imdecode(packet, cv2.IMREAD_COLOR)
        return cv2.cvtColor(packet.reshape(height, width, 2), cv2.COLOR_YUV2BGR_YUYV)

    with (
        tempfile.TemporaryDirectory() as folder,
        Webcam(Path(folder), {pixels: 30}) as webcam,
        closing(open_source("webcam", CameraSettings(width=width, height=height))) as source,
    ):
        captures = iter(source)

        def capture() -> None:
            webcam.send(next(cycle))
            assert next(captures).frame

        ours, theirs = microseconds(capture, FRAMES), microseconds(opencv, FRAMES)
    return f"{ours:6.0f} µs (OpenCV {theirs:5.0f}; {sum(map(len, packets)) / len(packets) / 1000:4.0f} kB)"


def main(clip: str | None = None) -> None:
    cv2.setNumThreads(1)
    time_wrapping()
    frames: Iterator[Frame]
    frames = (frame for frame, _ in Clip(clip)) if clip else map(DemoSource().picture, itertools.count())
    images = [to_image(frame, 4096) for frame in itertools.islice(frames, FRAMES)]
    for width, height in SIZES:
        pictures = [np.asarray(image.resize((width, height))) for image in images]
        yuyv, mjpeg = time_webcam(pictures, "yuyv422"), time_webcam(pictures, "mjpeg")
        print(f"{width:4}×{height:<4}  YUYV {yuyv}  MJPEG {mjpeg}")


if __name__ == "__main__":
    main(*sys.argv[1:])
