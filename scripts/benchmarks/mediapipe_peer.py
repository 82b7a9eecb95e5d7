"""One of MediaPipe's solutions, in a process of its own, since it needs another numpy and OpenCV."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Self

import numpy as np

from edge.frame import Pixels
from scripts.benchmarks.labelled import Point

SOLUTIONS = "BlazeFace", "Face Mesh", "Hands"


class MediaPipe:
    """`python` is the interpreter of an environment that has MediaPipe."""

    def __init__(self, python: str, solution: str) -> None:
        self.name = f"MediaPipe {solution}"
        self._file = tempfile.NamedTemporaryFile(suffix=".npy", dir="/dev/shm")  # noqa: SIM115
        command, pipe = [python, str(Path(__file__).with_name("mediapipe_worker.py")), solution], subprocess.PIPE
        self._worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.communicate()
        self._file.close()

    def new_clip(self) -> None:
        """It waits for the reset, which would otherwise share the core with whatever is timed next."""
        assert self._worker.stdout
        print(file=self._worker.stdin, flush=True)
        self._worker.stdout.readline()

    def run(self, frames: list[Pixels]) -> list[tuple[float, Point]]:
        """Each RGB frame's seconds, and what was found in it."""
        assert self._worker.stdout
        np.save(self._file.name, frames)
        print(self._file.name, file=self._worker.stdin, flush=True)
        return [(seconds, point) for seconds, point in json.loads(self._worker.stdout.readline())]
