"""What recording and replay cost for each frame, in processor time, beside the tracking that replay repeats.

python -m scripts.benchmarks.recording [CLIP]
"""

import itertools
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from edge.frame import Frame
from edge.imaging.frames import to_image
from edge.pipeline import Pipeline, Setup
from edge.recording.replay import replay
from edge.recording.writer import Recorder
from edge.settings.loader import Settings
from edge.sources.base import Capture
from edge.sources.scene.demo import RATE, DemoSource
from edge.sources.video import Clip
from edge.steering.session import SteeringInputs

SIZES = ((320, 240), (640, 480), (1920, 1080))
PICTURES = 30
FRAMES = 300


def resized(frame: Frame, width: int, height: int) -> Frame:
    picture = av.VideoFrame.from_ndarray(np.asarray(to_image(frame, 4096)))
    return Frame.from_yuv420(
        np.asarray(picture.to_ndarray(format="yuv420p", width=width, height=height)), width, height
    )


def row(frames: list[Frame], path: Path) -> str:
    settings, inputs = Settings(), SteeringInputs()
    setup = Setup("benchmark", "benchmark", False, False, settings.tracking, settings.steering)
    captures = [Capture(frame, n / RATE) for n, frame in zip(range(FRAMES), itertools.cycle(frames + frames[::-1]))]
    pipeline, began = Pipeline(setup), time.process_time()
    samples = [pipeline.step(capture, inputs) for capture in captures]
    tracking = time.process_time() - began

    recorder, in_loop = Recorder(path, setup, settings.camera, 100_000), 0.0
    others = time.process_time() - time.thread_time()
    for count, (capture, sample) in enumerate(zip(captures, samples, strict=True)):
        began = time.thread_time()
        recorder.add(capture, inputs, sample)
        in_loop += time.thread_time() - began
        while recorder.running and recorder.status().frames <= count:
            time.sleep(0.001)
    recorder.close()
    writing = time.process_time() - time.thread_time() - others

    began = time.process_time()
    if [step.sample for step in replay(path)] != samples:
        sys.exit(f"the replay differs: {recorder.status().ended}")
    spent = [f"{1000 * seconds / FRAMES:.2f}" for seconds in (in_loop, writing, time.process_time() - began, tracking)]
    return f"{' | '.join(spent)} | {path.stat().st_size / FRAMES * RATE / 1e6:.1f}"


def main(clip: str | None = None) -> None:
    source: Iterator[Frame]
    source = (frame for frame, _ in Clip(clip)) if clip else map(DemoSource().picture, itertools.repeat(0))
    frames = [frame.copy() for frame in itertools.islice(source, PICTURES)]
    print("| ms a frame | In the loop | Writing | Replay | Of which tracking | MB a second |\n" + "|---" * 6 + "|")
    for width, height in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            figures = row([resized(frame, width, height) for frame in frames], Path(folder, "ride.skintrack"))
        print(f"| {width}×{height} | {figures} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
