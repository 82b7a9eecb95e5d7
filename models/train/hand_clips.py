"""Judges the tracker's blobs on clips made from held-out hands, faces and rooms. Their limits were chosen on these."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np

from edge.cli import Command
from edge.errors import InputError
from edge.frame import Frame
from edge.settings.tracking import TrackingSettings
from edge.tracking.tracker import Tracker
from models.train.face.actors import paste
from models.train.labelling import SKIN
from models.train.photos import Photo, Photos, read_photos

WIDTH = 640
HEIGHT = 480
SECONDS = 5.0
ENTERS_S = 0.7
LEAVES_S = 4.2
CROSSING_S = 0.3  # to come into the frame, and to go
GRACE_S = 0.5
DARKER = (0.5, 0.42, 0.38)  # gains of R, G and B
KINDS = ("hand", "dark hand", "face", "empty")

Truth = tuple[complex, float, str]  # the skin's centroid and size, and whether it is "due", "near" or "gone"


def clip(photos: Photos, kind: str, seed: int, fps: int) -> Iterator[tuple[Frame, float, Truth]]:
    """A hand or face that comes in, wanders and leaves, while the camera pans over three rooms."""
    random = np.random.default_rng([seed, KINDS.index(kind)])

    def pick(some: list[Photo]) -> Photo:
        return some[random.integers(len(some))]

    rooms = np.hstack([cv2.resize(pick(photos.skinless).colours[0][..., :3], (WIDTH, HEIGHT)) for _ in range(3)])
    photo = pick(photos.faces if kind == "face" else photos.plain_hands if seed % 2 else photos.boxed_hands)
    rgba, (rows, columns) = photo.colours[0].copy(), np.nonzero(photo.labels == SKIN)
    if kind == "dark hand":
        rgba[..., :3] = rgba[..., :3] * DARKER
    size = random.uniform(60, 150)
    tilt = random.normal(0, 0.2 if kind == "face" else 0.8)
    phases = random.uniform(0, 7, 3)
    scale, own_centre = size / math.sqrt(len(rows)), complex(columns.mean(), rows.mean())
    noise = random.integers(0, 5, (HEIGHT + 16, WIDTH, 3), np.uint8)
    for index in range(round(SECONDS * fps)):
        time = index / fps
        away = max(1 - min(time - ENTERS_S, LEAVES_S - time) / CROSSING_S, 0)
        centre = complex(320 + 190 * math.sin(1.6 * time + phases[0]), 230 + 110 * math.sin(2.1 * time + phases[1]))
        centre += 500j * away
        turn = scale * cmath.exp(1j * (tilt + 0.3 * math.sin(2 * time + phases[2])))
        left = round(2 * WIDTH * time / SECONDS)
        picture = cv2.add(rooms[:, left : left + WIDTH], noise[random.integers(16) :][:HEIGHT])
        if kind != "empty":
            paste(picture, rgba, own_centre, centre, turn)
        due = ENTERS_S + CROSSING_S / 2 + GRACE_S < time < LEAVES_S - CROSSING_S
        state = "gone" if kind == "empty" or centre.imag > HEIGHT + 0.5 * size else "due" if due else "near"
        planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
        yield Frame.from_yuv420(planes, WIDTH, HEIGHT, full_range=False), time, (centre, size, state)


def judge(frames: Iterator[tuple[Frame, float, Truth]], models: str, tally: dict[str, list[bool]]) -> None:
    """Adds each frame's verdicts to the tally. They are defined in docs/blobs.md."""
    listing, following = (Tracker(TrackingSettings(follow=follow, models=models)) for follow in ("face", "blob"))
    for frame, time, (centre, size, state) in frames:
        distances = [abs(complex(blob.x, blob.y) - centre) / size for blob in listing.update(frame, time).blobs]
        face = following.update(frame, time).face
        held = face is not None and state != "gone" and abs(complex(face.x, face.y) - centre) <= size / 2
        tally["stray"].append(any(state == "gone" or distance > 2 for distance in distances))
        tally["wrong"].append(face is not None and not held)
        if state == "due":
            tally["listed"].append(any(distance <= 0.5 for distance in distances))
            tally["held"].append(held)


@click.command(cls=Command, help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--models", default="", metavar="DIR", help="Retrained models.")
@click.option("--clips", type=click.IntRange(1), default=40, show_default=True, help="Of each kind.")
@click.option("--fps", type=click.IntRange(3), default=30, show_default=True)
def main(data: Path, models: str, clips: int, fps: int) -> None:
    photos = read_photos(data)[1]
    if lacking := [kind for kind in ("skinless", "faces", "plain_hands", "boxed_hands") if not getattr(photos, kind)]:
        raise InputError(f"{data} has too few pictures of these kinds to hold any out: {', '.join(lacking)}")
    for kind in KINDS:
        tally: dict[str, list[bool]] = defaultdict(list)
        for seed in range(clips):
            judge(clip(photos, kind, seed, fps), models, tally)
        shares = (f"{name} {100 * np.mean(frames):.2f}%" for name, frames in tally.items())
        click.echo(f"{kind}: {', '.join(shares)}")


if __name__ == "__main__":
    main()
