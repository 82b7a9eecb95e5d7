"""skintrack bench: what tracking costs on this machine."""

import platform
import time
from collections.abc import Iterator, Sequence

import click
import numpy as np

from edge.frame import Frame, Pixels
from edge.settings.tracking import TrackingSettings
from edge.sources.scene import Scene
from edge.sources.scene.demo import USER
from edge.tracking.tracker import Tracker

WIDTH = 640  # pixels, the camera's default
HEIGHT = 480
RATE = 30  # frames a second
PICTURES = 20  # drawn beforehand and shown in a cycle, so that drawing is not timed
FRAMES = 200  # in one run
REPEATS = 3  # runs of each case
SKIN = 200, 140, 115


@click.command()
def command() -> None:
    """Time the tracker on this machine.

    It runs on drawn 640×480 frames, one after another. Stop the service first for steady figures.
    """
    click.echo(f"{platform.machine()}, Python {platform.python_version()}, numpy {np.__version__}")
    click.echo(f"{'':34}{'mean µs':>9}{'slowest µs':>12}{'core at 30 fps':>16}{'valid':>8}")
    for name, follow, frames in _cases():
        takes = [_run(follow, frames) for _ in range(REPEATS)]
        # Every take does the same work on a frame, so the least time is the one that nothing else disturbed.
        micros = 1e6 * np.min([seconds for seconds, _ in takes], axis=0)
        mean, valid = micros.mean(), takes[0][1] / FRAMES
        click.echo(f"{name:34}{mean:9.0f}{micros.max():12.0f}{mean * RATE / 1e6:16.1%}{valid:8.0%}")


def _cases() -> Iterator[tuple[str, TrackingSettings, Sequence[Frame | Pixels]]]:
    scene, face, blob = Scene(WIDTH, HEIGHT), TrackingSettings(), TrackingSettings(follow="blob")
    leans = np.sin(np.linspace(0, 2 * np.pi, PICTURES, endpoint=False)).tolist()
    users = [USER._replace(x=USER.x + 12 * lean, turn=5 * lean) for lean in leans]
    swaying = [scene.frame(user) for user in users]
    yield "a face, YUV420", face, swaying
    yield "a face, RGB", face, [scene.rgb(user) for user in users]
    yield "an empty room", face, [scene.frame() for _ in leans]
    yield "a followed blob", blob, swaying

    rows, columns = np.indices((HEIGHT, WIDTH))
    skin = np.full((HEIGHT, WIDTH, 3), SKIN, np.uint8)
    worst = {
        "noise": list(np.random.default_rng(0).integers(0, 256, (4, HEIGHT, WIDTH, 3), np.uint8)),
        "a chequerboard of skin": [
            skin * ((rows // side + columns // side) % 2 == 0)[..., None] for side in (4, 8, 16)
        ],
        "all skin": [skin],
    }
    for name, frames in worst.items():
        yield name, face, frames
        yield f"{name}, as blobs", blob, frames


def _run(settings: TrackingSettings, frames: Sequence[Frame | Pixels]) -> tuple[list[float], int]:
    """Each frame's seconds, and how many were valid."""
    tracker, seconds, valid = Tracker(settings), [], 0
    for index in range(FRAMES):
        start = time.perf_counter()
        valid += tracker.update(frames[index % len(frames)], index / RATE).valid
        seconds.append(time.perf_counter() - start)
    return seconds, valid
