"""Clips at any size, and their truth: a CSV file beside each, with x, y, width, expect and maybe yaw and pitch."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2

from edge.frame import Frame, Pixels
from edge.kernels.grid import Grid
from edge.sources.scene import demo
from edge.sources.video import Clip

Point = tuple[float, ...] | None  # x and y, and then yaw and pitch if they are known
Size = tuple[int, int]


class Truth(NamedTuple):
    x: float
    y: float
    width: float
    expect: str  # "face", "none", "either" while the face is half hidden, or "any" where nothing is judged
    yaw: float
    pitch: float


def size_of(clip: Path) -> Size:
    frame, _ = next(iter(Clip(clip)))
    return frame.width, frame.height


def read_truth(clip: Path, size: Size) -> list[Truth]:
    """For the clip scaled to `size`. Empty if it has no CSV file."""
    if not clip.with_suffix(".csv").exists():
        return []
    across, down = (new / old for new, old in zip(size, size_of(clip), strict=True))
    with clip.with_suffix(".csv").open(encoding="utf-8-sig") as file:
        return [
            Truth(
                float(row["x"]) * across,
                float(row["y"]) * down,
                float(row["width"]) * across,
                row["expect"],
                *(float(row.get(angle, "nan")) for angle in ("yaw", "pitch")),
            )
            for row in csv.DictReader(file)
        ]


def is_wrong(point: Point, truth: Truth) -> bool:
    """A point more than half a face width from the user, or with no user there."""
    return (
        point is not None
        and truth.expect != "any"
        and not (truth.expect != "none" and math.dist(point[:2], truth[:2]) <= truth.width / 2)
    )


def pictures(clip: Path | None, size: Size) -> Iterator[tuple[Pixels, float]]:
    """RGB frames and their seconds, of the clip or else the demo's story."""
    for frame, second in Clip(clip) if clip else _story():
        shrinking = size[0] < frame.width
        rgb = cv2.merge(list(Grid.of(frame).rgb))
        yield cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR), second


def _story() -> Iterator[tuple[Frame, float]]:
    story = demo.DemoSource()
    for index in range(int(demo.LENGTH_S * demo.RATE)):
        yield story.picture(index / demo.RATE), index / demo.RATE
