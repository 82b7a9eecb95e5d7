"""Renders validation clips of held-out sitters before panning rooms: python -m models.train.rides CORPUS OUT

Each clip is OUT/rides/scenario-tone-n.mp4, with a CSV of the face's x, y and width in each frame, and what to expect:
"face", "none", or "either" while it is half hidden.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Self

import av
import click
import cv2
import numpy as np

from models.train.face_corpus import Photo, Picture, Random, face_free, list_cardboard, list_photos, read
from models.train.face_props import HAND_SIDE, PALM_WIDTH, blur, draw_hand, draw_room, field, oval

WIDTH, HEIGHT, FRAMES, RATE = 640, 480, 200, 30
SCENARIOS = ("still", "steer", "lighting", "hand", "leave", "bystander")
TONES = {"light": ("white", 1.0), "dark": ("black", 0.6), "dim": ("white", 0.3)}  # the sitters, and their exposure
EMPTY_CLIPS = 10
PAN = 3  # pixels a frame


@dataclass(frozen=True)
class Cutout:
    """An RGBA picture, with the point and the width by which it is placed."""

    rgba: Picture
    centre: Picture
    width: float

    @classmethod
    def of_sitter(cls, rng: Random, photo: Photo, exposure: float) -> Self:
        colour = photo.colour().astype(np.float32)
        shirt = (colour.min(axis=2) > 150) & (np.ptp(colour, axis=2) < 25)
        shirt[: int(photo.centre[1] + 0.6 * photo.width)] = False
        colour *= 1 + blur(shirt.astype(np.float32), 1)[..., None] * (rng.uniform(0.15, 0.9, 3) - 1)
        opacity = blur(cv2.erode(photo.mask("person"), np.ones((5, 5), np.uint8)), 1)
        rgba = np.dstack([colour * exposure, opacity]).astype(np.uint8)
        return cls(np.pad(rgba, ((0, HEIGHT), (0, 0), (0, 0)), "edge"), photo.centre, photo.width)

    def hand(self, rng: Random) -> Self:
        """A hand of this sitter's colour."""
        x, y = self.centre.astype(int)
        skin = np.median(self.rgba[y - 30 : y + 30, x - 40 : x + 40, :3], axis=(0, 1))
        shading, opacity = draw_hand(rng)
        rgba = np.dstack([np.clip(shading[..., None] * skin, 0, 255), opacity * 255]).astype(np.uint8)
        return type(self)(rgba, np.full(2, HAND_SIDE / 2), PALM_WIDTH)

    def paste(self, picture: Picture, x: float, y: float, width: float, degrees: float) -> Picture:
        """Draw onto `picture`, and give the opacity with which it was drawn."""
        matrix = cv2.getRotationMatrix2D(tuple(self.centre), -degrees, width / self.width)
        matrix[:, 2] += (x, y) - self.centre
        placed = cv2.warpAffine(self.rgba, matrix, (WIDTH, HEIGHT))
        opacity = placed[..., 3] / np.float32(255)
        picture[:] = cv2.blendLinear(cv2.cvtColor(placed, cv2.COLOR_RGBA2RGB), picture, opacity, 1 - opacity)
        return np.asarray(opacity)


def panorama(rng: Random, pictures: list[Picture]) -> Picture:
    """Drawn rooms and face-free photos side by side."""
    panels = []
    for index in range(4):
        panel = draw_room(rng, 480, HEIGHT, pictures) if index % 2 else pictures[rng.integers(len(pictures))]
        panels.append(cv2.resize(panel, (480, HEIGHT), interpolation=cv2.INTER_AREA))
    return np.hstack(panels)[:, rng.integers(600) :]


def ease(frames: list[int], values: list[float]) -> Picture:
    """A value for each frame, moving smoothly through the given ones."""
    return blur(np.interp(np.arange(FRAMES), frames, values)[None], 3).ravel()


def head_path(rng: Random, scenario: str) -> Picture:
    """x, y, width and tilt in degrees for each frame."""
    seat = np.array([rng.uniform(280, 360), rng.uniform(190, 250), rng.uniform(105, 175), 0])
    sway = {"still": 0, "steer": 1}.get(scenario, 0.25) * np.array([80, 35, 10, 18])
    seconds = np.arange(FRAMES)[:, None] / RATE
    path: Picture = seat + sway * np.sin(2 * np.pi * rng.uniform(0.2, 0.6, 4) * seconds) * rng.choice([-1, 1], 4)
    if scenario == "leave":
        path[:, 1] += ease([55, 75, 120, 140], [0, 520, 520, 0])
    if scenario == "bystander":
        path[:, 1] += ease([120, 140], [0, 520])
    return path


def light(rng: Random, scenario: str) -> Iterator[Picture]:
    """The gain (1, WIDTH, 3) for each frame: it drifts, and in "lighting" also steps in level and colour."""
    across = np.linspace(-1, 1, WIDTH)[None, :, None]
    change = 1.0 if scenario == "lighting" else 0.0
    level = ease([30, 70, 110, 150], [0, rng.uniform(-0.7, -0.4), 0.15, -0.3]) - 0.3 * (np.arange(FRAMES) > 170)
    warmth = rng.choice([-1, 1]) * (ease([20, 80], [0, 0.2]) - 0.4 * (np.arange(FRAMES) > 100))
    side = ease([60, 120, 180], [0, 0.9, -0.9])
    for index in range(FRAMES):
        yield np.exp(change * (level[index] + warmth[index] * np.array([1, 0, -1]) + side[index] * across))


def render(
    rng: Random, scenario: str, user: Cutout, other: Cutout, wall: Picture
) -> Iterator[tuple[Picture, Picture, str]]:
    """Each frame, with the face's pose and what to expect."""
    path, hand, side = head_path(rng, scenario), user.hand(rng), rng.choice([-1, 1])
    seat = path[0]
    reach = ease([20, 45, 70, 95, 115, 135, 160, 185], [3, 0.95, 0.8, 0, 0, 0.7, 0.9, 3])
    lean = ease([30, 70], [3.5, rng.uniform(1.0, 1.3)])
    grain = [(2 * field(rng, (HEIGHT, WIDTH), HEIGHT, WIDTH))[..., None] for _ in range(7)]
    for index, gain in enumerate(light(rng, scenario)):
        x, y, width, degrees = path[index]
        picture = wall[:, PAN * index : PAN * index + WIDTH].copy()
        face = np.zeros((HEIGHT, WIDTH), np.uint8)
        if scenario == "bystander":
            other.paste(picture, seat[0] + side * lean[index] * seat[2], seat[1] - 25, 0.75 * seat[2], -10 * side)
        if scenario != "empty":
            user.paste(picture, x, y, width, degrees)
            oval(face, (x, y), (0.5 * width, 0.6 * width), 255, degrees=degrees)
        seen = face / np.float32(255)
        if scenario == "hand":
            seen *= 1 - hand.paste(picture, x + side * reach[index] * width, y + 0.15 * width, 0.85 * width, -20 * side)
        share = seen.sum() / (np.pi * 0.3 * width**2)
        exposed = picture * gain.astype(np.float32) + grain[rng.integers(len(grain))]
        expect = "face" if share > 0.75 else "either" if share > 0.2 else "none"
        yield np.clip(exposed, 0, 255).astype(np.uint8), path[index], expect


def write_clip(path: Path, frames: Iterator[tuple[Picture, Picture, str]]) -> None:
    rows = ["x,y,width,expect"]
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"crf": "23", "preset": "veryfast", "threads": "1"})
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for picture, (x, y, width, _), expect in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            rows.append(f"{x:.2f},{y:.2f},{width:.1f},{expect}")
        container.mux(stream.encode())
    path.with_suffix(".csv").write_text("\n".join(rows) + "\n")


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", default=1, help="Also the n in the clips' names, so that several seeds can share a folder.")
def main(corpus: Path, out: Path, seed: int) -> None:
    cv2.setNumThreads(1)
    rng = np.random.default_rng(seed)
    photos = list_photos(corpus, held_out=True)
    pictures = [face_free(photo, photo.colour())[0] for photo in photos if photo.group == "street"]
    pictures += map(read, list_cardboard(corpus, held_out=True))
    sitters = [photo for photo in photos if photo.group != "street"]
    clips = [(scenario, tone, f"{scenario}-{tone}-{seed}") for scenario, tone in product(SCENARIOS, TONES)]
    clips += [("empty", "light", f"empty-{(seed - 1) * EMPTY_CLIPS + n + 1}") for n in range(EMPTY_CLIPS)]
    (out / "rides").mkdir(parents=True, exist_ok=True)
    for scenario, tone, name in clips:
        group, exposure = TONES[tone]
        users = [photo for photo in sitters if photo.group == group]
        user = Cutout.of_sitter(rng, users[rng.integers(len(users))], exposure * rng.uniform(0.8, 1.1))
        other = Cutout.of_sitter(rng, sitters[rng.integers(len(sitters))], 0.9)
        write_clip(out / "rides" / f"{name}.mp4", render(rng, scenario, user, other, panorama(rng, pictures)))


if __name__ == "__main__":
    main()
