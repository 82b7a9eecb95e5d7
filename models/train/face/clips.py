"""Renders validation clips of held-out people and rooms: python -m models.train.face.clips CORPUS OUT

Each clip is OUT/SET/scenario-tone-n.mp4. A CSV file beside it has each frame's x, y, width, yaw and pitch,
and what to expect: "face", "none", "either" while it is half hidden, or "any".
"""

import cmath
import math
import re
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import av
import click
import cv2
import numpy as np

from edge.cli import Command
from edge.tracking.turn import yaw_and_pitch
from models.train.face import layers, props
from models.train.face.actors import Sitter, paste_sprite, real_turn
from models.train.face.corpus import PLAIN_HANDS, Photo, Picture, Random, list_photos, list_pictures, read
from models.train.face.props import blur
from models.train.face.stock import cut_hand

WIDTH = 480
HEIGHT = 360
FRAMES = 150
RATE = 25  # frames a second
RIDES = ("still", "steer", "lighting", "hand", "leave", "bystander")  # the head slides and tilts before a panning room
VISITS = ("crossing", "darting", "leaning", "swap", "poster", "reseat")
CONDITIONS = ("control", "stripes", "bluelamp", "infrared", "shake", "tilted", "ventilator", "surgical")
TONES = {"light": ("white", 1.0), "dark": ("black", 0.6), "dim": ("white", 0.3)}  # the sitters, and their exposure
EMPTY_CLIPS = 6
PAN = 3  # pixels a frame
ROWS, COLUMNS = np.indices((HEIGHT, WIDTH), np.float32)


class Truth(NamedTuple):
    picture: Picture
    centre: complex
    width: float
    turn: complex
    expect: str = "face"


class Cast(NamedTuple):
    user: Sitter
    returned: Sitter  # the user with another expression
    other: Sitter
    hand: Picture
    wall: Picture


def ease(frames: list[int], values: list[float]) -> Picture:
    """A value for each frame, moving smoothly through the given ones."""
    return blur(np.interp(np.arange(FRAMES), frames, values)[None], 1.5).ravel()


def wander(rng: Random, frames: float) -> Picture:
    """A complex value of about unit spread for each frame, that changes over so many frames."""
    path = blur(rng.standard_normal((2, FRAMES)).T.reshape(FRAMES, 1, 2), frames)[:, 0] @ (1, 1j)
    return np.asarray(path / path.std() * math.sqrt(2))


def user_path(rng: Random, scenario: str, side: int) -> tuple[Picture, Picture, Picture, Picture]:
    """The pivot, across, turn and jaw for each frame."""
    width, none = rng.uniform(85, 135), np.zeros(FRAMES, complex)
    pivots, zooms = complex(rng.uniform(215, 265), rng.uniform(150, 190)) + none, none
    turns, jaws = 0.1 * wander(rng, 7) + 0.012 * wander(rng, 1.5), np.clip(0.045 * wander(rng, 1.5).real, 0, 0.11)
    if scenario in RIDES:
        sway = {"still": 0, "steer": 1}.get(scenario, 0.25)
        pivots, turns, jaws = pivots + sway * 0.3 * width * wander(rng, 7), none, none.real
        zooms = sway * (0.04 * wander(rng, 9).real + 0.2j * wander(rng, 8).real)
    else:
        pivots, zooms = pivots + 0.04 * width * wander(rng, 9), 0.04j * wander(rng, 9).real
    if scenario in ("leave", "reseat", "swap", "bystander"):
        gone = {"bystander": 90, "swap": 50}.get(scenario, 30)
        back = 55 if scenario in ("leave", "reseat") else FRAMES + 10
        pivots = pivots + 1j * ease([gone, gone + 10, back, back + 10], [0, 400, 400, 0])
    pivots = pivots + side * width * ease([44, 46], [0, float(scenario == "reseat")])
    pivots = pivots + 1j * ease([35, 45], [400.0 if scenario == "poster" else 0, 0])
    zooms = zooms + 1j * side * (0.75 if scenario == "tilted" else 0)
    return pivots, width * np.exp(zooms), turns, jaws


def other_path(scenario: str, side: int) -> Picture | None:
    """Where the other person is in each frame, in face widths from the seat."""
    paths = {
        "bystander": side * ease([20, 50], [3.5, 1.1]) - 0.2j,
        "crossing": side * ease([30, 110], [3.5, -3.5]),
        "darting": side * ease([42, 64], [3.5, -3.5]),
        "leaning": side * ease([25, 55, 95, 125], [3.5, 0.1, 0.1, 3.5]),
        "swap": 1j * ease([62, 74], [4, 0]),
        "poster": np.full(FRAMES, 1.3 * side - 0.8j),
    }
    return paths.get(scenario)


def lit(rng: Random, scenario: str, pictures: Iterable[Truth]) -> Iterator[Truth]:
    level = ease([25, 55, 85, 115, 125, 126], [0, rng.uniform(-0.7, -0.4), 0.15, -0.3, -0.3, -0.6])
    warmth, slope = ease([15, 60, 75, 76], [0, 0.2, 0.2, -0.2]), ease([45, 90, 135], [0, 0.9, -0.9])
    stripes = cmath.rect(math.tau / rng.uniform(50, 110), rng.uniform(0, math.pi))
    grain = [rng.normal(0, 2, (HEIGHT, WIDTH, 1)).astype(np.float32) for _ in range(5)]
    for index, truth in enumerate(pictures):
        picture, gain = truth.picture, np.ones(1)
        if scenario == "lighting":
            gain = np.exp(
                level[index] + warmth[index] * np.array([1, 0, -1]) + slope[index] * (COLUMNS[:1, :, None] / 240 - 1)
            )
        elif scenario == "stripes" and index > 25:
            gain = (
                0.8 + np.clip(np.sin(stripes.real * COLUMNS + stripes.imag * ROWS + 0.5 * index), -0.4, 0.4)[..., None]
            )
        elif scenario == "bluelamp" and index > 25:
            gain = np.array([0.2, 0.25, 1.0])
        elif scenario == "infrared":
            picture = picture[..., [0, 0, 0]]
        exposed = picture * gain.astype(np.float32) + grain[rng.integers(len(grain))]
        yield truth._replace(picture=np.clip(exposed, 0, 255).astype(np.uint8))


def render(rng: Random, scenario: str, cast: Cast) -> Iterator[Truth]:
    side = int(rng.choice([-1, 1]))
    pivots, acrosses, turns, jaws = user_path(rng, scenario, side)
    seat, width, others = pivots[-1 if scenario == "poster" else 0], abs(acrosses[0]), other_path(scenario, side)
    size = width * {"bystander": 0.75, "poster": 0.45}.get(scenario, rng.uniform(0.9, 1.2))
    glances = 0.08 * wander(rng, 8) * (scenario != "poster")
    reach = side * ease([15, 35, 55, 70, 85, 100, 120, 140], [3, 0.95, 0.8, 0, 0, 0.7, 0.9, 3])
    jolts = 0.12 * width * wander(rng, 1) * (scenario == "shake")
    mask = props.cloth_mask(rng) if scenario == "surgical" else props.ventilator_mask(rng)
    for index in range(FRAMES):
        picture = cast.wall[:, PAN * index * (scenario in (*RIDES, "empty")) :][:, :WIDTH].copy()
        pivot, across, turn = pivots[index] + jolts[index], acrosses[index], turns[index]
        centre, seen = Sitter.centre(pivot, across, turn), np.ones((HEIGHT, WIDTH))
        behind = scenario in ("bystander", "poster")
        if others is not None and behind:
            cast.other.draw(picture, seat + width * others[index], size, glances[index], 0)
        if scenario != "empty":
            user = cast.returned if scenario == "reseat" and index > 45 else cast.user
            user.draw(picture, pivot, across, turn, jaws[index])
        if scenario in ("ventilator", "surgical"):
            paste_sprite(
                picture, mask, np.array([170, 200, 220]), centre + 0.35 * layers.direction(turn) * across, across
            )
        if others is not None and not behind:
            seen -= cast.other.draw(picture, seat + width * others[index], size, glances[index], 0)
        if scenario == "hand":
            seen -= paste_sprite(
                picture, cast.hand, cast.user.skin, centre + (reach[index] + 0.2j) * width, 1.1 * width
            )
        if scenario == "shake" and index:
            jolt = jolts[index] - jolts[index - 1]
            shifts = [(round(part * jolt.imag), round(part * jolt.real)) for part in np.linspace(-0.4, 0.4, 7)]
            picture = np.mean([np.roll(picture, shift, (0, 1)) for shift in shifts], axis=0)
        oval = np.hypot(COLUMNS - centre.real, (ROWS - centre.imag) / 1.2) < width / 2
        share = seen[oval].sum() / (0.3 * np.pi * width**2)
        expect = "face" if share > 0.8 else "either" if share > 0.2 else "none"
        expect = "none" if scenario == "empty" else "any" if scenario == "poster" and index < 55 else expect
        yield Truth(picture, centre, abs(across), turn * across / abs(across), expect)


def sweeps(rng: Random, photos: list[Photo]) -> Iterator[tuple[str, list[Photo]]]:
    """For each sitting of Pointing'04, stills that turn to each side and then nod, by the angles in their names."""
    sittings: dict[str, dict[tuple[int, int], Photo]] = {}
    for photo in photos:
        if photo.kind == "pointing" and (name := re.match(r"person(\d{3})\d\d([+-]\d+)([+-]\d+)", photo.path.stem)):
            sittings.setdefault(name[1], {})[int(name[2]), int(name[3])] = photo
    for sitting, stills in sittings.items():
        side = int(rng.choice([-15, 15]))
        poses = [(0, side * step) for step in (0, 0, 0, *range(6), *range(6, -6, -1), *range(-6, 0))]
        yield sitting, [stills[pose] for pose in poses + [(pitch, 0) for pitch in (0, 15, 30, 15, 0, -15, -30, -15, 0)]]


def write_clip(path: Path, truths: Iterable[Truth]) -> None:
    rows = ["x,y,width,yaw,pitch,expect"]
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"crf": "24", "preset": "veryfast", "threads": "1"})
        assert isinstance(stream, av.VideoStream)
        for picture, centre, width, turn, expect in truths:
            if len(rows) == 1:
                stream.height, stream.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            yaw, pitch = yaw_and_pitch(turn)
            rows.append(f"{centre.real:.2f},{centre.imag:.2f},{width:.1f},{yaw:.2f},{pitch:.2f},{expect}")
        container.mux(stream.encode())
    path.with_suffix(".csv").write_text("\n".join(rows) + "\n")


def pick_cast(rng: Random, corpus: Path, sitters: list[Photo], tone: str) -> Cast:
    """The other person is of the user's own group and in the same light, which is the hard case."""
    group, exposure = TONES[tone]
    people = sorted({photo.person for photo in sitters if photo.group == group})
    user, other = ([photo for photo in sitters if photo.person == person] for person in rng.choice(people, 2, False))
    shirts, first = rng.uniform(0.15, 0.9, (2, 3)), rng.integers(2)
    rooms, hands = (list_pictures(corpus, pattern, held_out=True) for pattern in ("rooms/*", PLAIN_HANDS))
    wall = np.hstack([cv2.resize(read(rooms[index]), (WIDTH, HEIGHT)) for index in rng.integers(len(rooms), size=2)])
    takes = (user[-first], shirts[0]), (user[first - 1], shirts[0]), (other[-first], shirts[1])
    one, two, three = (Sitter(photo, exposure, shirt) for photo, shirt in takes)
    return Cast(one, two, three, cut_hand(read(hands[rng.integers(len(hands))])), wall)


@click.command(cls=Command, help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", default=1, help="Also the n in the clips' names, so that several seeds can share a folder.")
def main(corpus: Path, out: Path, seed: int) -> None:
    cv2.setNumThreads(1)
    rng = np.random.default_rng(seed)
    photos = list_photos(corpus, held_out=True)
    sitters = [photo for photo in photos if photo.kind == "portraits"]
    clips = [
        (scenario, tone, f"{scenario}-{tone}-{seed}") for scenario, tone in product(RIDES + VISITS + CONDITIONS, TONES)
    ]
    clips += [("empty", "light", f"empty-{(seed - 1) * EMPTY_CLIPS + n + 1}") for n in range(EMPTY_CLIPS)]
    for scenario, tone, name in clips:
        truths = lit(rng, scenario, render(rng, scenario, pick_cast(rng, corpus, sitters, tone)))
        write_clip(out / ("hazards" if scenario in VISITS + CONDITIONS else "rides") / f"{name}.mp4", truths)
    for sitting, stills in sweeps(rng, photos):
        write_clip(out / "turns" / f"sitting-{sitting}.mp4", (Truth(*frame) for frame in real_turn(rng, stills)))


if __name__ == "__main__":
    main()
