"""Cuts labelled crops out of scenes, and finds the false faces that a search would settle on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from edge.kernels.crops import cut_crops
from models.train.face_corpus import Picture, Random
from models.train.face_looks import WIDTH
from models.train.face_scenes import Scene

Network = Callable[[Picture], Picture]  # crops to (n, 6): face, dx, dy, log width, tilt, covered
FACE, POSE, COVERED = 0, slice(1, 5), 5

SEARCH_WINDOWS, SEARCH_STEPS = 24, 3


@dataclass(frozen=True)
class Design:
    """One network. `reach` is how far off (dx, dy, log width, tilt) a face must be found; past `beyond` it must not."""

    name: str
    side: int
    layers: tuple[tuple[int, int, int], ...]  # channels, kernel, stride
    reach: tuple[float, float, float, float]
    beyond: tuple[float, float, float, float]


TRACK = Design(
    "face-track.onnx",
    24,
    ((16, 4, 2), (32, 3, 2), (64, 3, 1), (128, 3, 1)),
    (0.37, 0.37, 0.38, 0.65),
    (0.6, 0.6, 0.7, 1.3),
)
CONFIRM = Design(
    "face-confirm.onnx",
    32,
    ((24, 4, 2), (48, 3, 2), (64, 3, 1), (96, 3, 1), (128, 3, 1)),
    (0.14, 0.14, 0.2, 0.3),
    (0.35, 0.35, 0.5, 0.9),
)
NEAR = np.array([0.04, 0.04, 0.05, 0.08])  # the spread of a tracked face's pose from frame to frame


class Examples(NamedTuple):
    crops: Picture
    targets: Picture  # (n, 6), as a network's outputs but with 0 or 1 for a logit
    weights: Picture  # (n, 6); 0 where any answer will do


def join(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def corrected(poses: Picture, corrections: Picture) -> Picture:
    """Poses (..., 4) moved by a network's dx, dy, log width and tilt."""
    x, y, width, tilt = np.moveaxis(poses, -1, 0)
    dx, dy, growth, turn = np.moveaxis(corrections, -1, 0)
    cos, sin = width * np.cos(tilt), width * np.sin(tilt)
    return np.stack([x + dx * cos - dy * sin, y + dx * sin + dy * cos, width * np.exp(growth), tilt + turn], axis=-1)


def displaced(poses: Picture, corrections: Picture) -> Picture:
    """The windows from which these corrections lead to `poses`."""
    unmoved = corrected(poses, corrections * (0, 0, -1, -1))
    return corrected(unmoved, corrections * (-1, -1, 0, 0))


def poses_of(scenes: Sequence[Scene]) -> Picture:
    return np.array([scene.pose for scene in scenes])


def hiding(scenes: Sequence[Scene]) -> tuple[Picture, Picture, Picture]:
    """Which faces count as visible, as covered, and as out of the frame. For the others either answer will do."""
    hidden, eyes, outside = np.array([(scene.hidden, scene.eyes_hidden, scene.outside) for scene in scenes]).T
    visible = (hidden + outside <= 0.42) & (eyes < 0.6) & (outside <= 0.36)
    return visible, (hidden > 0.72) | ((hidden > 0.52) & (eyes > 0.6)), outside > 0.65


def cut(scenes: Sequence[Scene], windows: Picture, side: int) -> Picture:
    """The crops for `windows` (scenes, windows in each, 4), one after another."""
    return np.concatenate([cut_crops(scene.frame, poses, side) for scene, poses in zip(scenes, windows, strict=True)])


def face_examples(rng: Random, twins: Sequence[tuple[Scene, Scene]], design: Design, each: int) -> Examples:
    """Windows on faces: nearly half close to alignment, most others within reach, the rest well off.

    Examples 2k and 2k + 1 are of twin scenes.
    """
    scenes = [scene for pair in twins for scene in pair]
    shape = (len(scenes), each, 4)
    kind = np.repeat(rng.random((len(twins), each, 1)), 2, axis=0)
    near = rng.normal(0, NEAR, shape) * rng.uniform(0.3, 1.3, kind.shape)
    within = rng.uniform(-1.05, 1.05, shape) * design.reach
    far = rng.uniform(-1, 1, shape) * (design.beyond[0] + 0.25, design.beyond[1] + 0.5, 0.5, 0.6)
    far[..., 2] += rng.choice([0, 0, 0.9, -0.7], shape[:2])
    far[..., 0] *= np.exp(np.minimum(far[..., 2], 0))  # a large window must stay off the bystander
    offsets = np.where(kind < 0.45, near, np.where(kind < 0.85, within, far))
    crops = cut(scenes, displaced(poses_of(scenes)[:, None], offsets), design.side)

    offsets = offsets.reshape(-1, 4)
    visible, covered, gone = np.repeat(hiding(scenes), each, axis=1)
    reached = (np.abs(offsets) <= 1.05 * np.array(design.reach)).all(axis=1) & ~gone
    missed = (np.abs(offsets) > design.beyond).any(axis=1) | gone
    aligned = (np.abs(offsets) <= 3 * NEAR).all(axis=1)
    targets = np.column_stack([reached & visible, offsets, reached & covered])
    pose_weight = (reached & ~covered) * np.where(aligned, 2, 1) * np.where(visible, 1, 0.4)
    weights = np.column_stack(
        [missed | covered | (reached & visible), *[pose_weight] * 4, (reached & covered) | visible]
    )
    order = np.arange(len(crops)).reshape(-1, 2, each).transpose(0, 2, 1).ravel()
    return Examples(crops[order], targets[order].astype(np.float32), weights[order].astype(np.float32))


def empty_examples(rng: Random, scenes: Sequence[Scene], design: Design, spread: Picture, each: int) -> Examples:
    """Windows scattered round each face-free scene's pose."""
    windows = corrected(poses_of(scenes)[:, None], rng.normal(0, spread, (len(scenes), each, 4)))
    crops = cut(scenes, windows, design.side)
    targets = np.zeros((len(crops), 6), np.float32)
    return Examples(crops, targets, targets + np.array([1, 0, 0, 0, 0, 0.3], np.float32))


def posed(scenes: Sequence[Scene], poses: Picture) -> list[Scene]:
    return [replace(scene, pose=tuple(pose)) for scene, pose in zip(scenes, poses, strict=True)]


def settle(track: Network, scenes: Sequence[Scene], poses: Picture, steps: int) -> list[Scene]:
    """The scenes, posed where the network's corrections lead from `poses`."""
    for _ in range(steps):
        poses = corrected(poses, np.clip(track(cut(scenes, poses[:, None], TRACK.side))[:, POSE], -0.6, 0.6))
        poses[:, 2] = np.maximum(poses[:, 2], WIDTH / 2)  # any smaller could be a real passer-by
    return posed(scenes, poses)


def false_faces(rng: Random, track: Network, scenes: Sequence[Scene]) -> tuple[list[Scene], list[Scene]]:
    """Search face-free scenes as the tracker does. Gives each one's likeliest window, and where that settles."""
    offsets = rng.uniform(-1, 1, (len(scenes), SEARCH_WINDOWS, 4)) * (0.8, 0.8, 0.45, 0.3)
    windows = corrected(poses_of(scenes)[:, None], offsets)
    logits = track(cut(scenes, windows, TRACK.side))[:, FACE].reshape(len(scenes), -1)
    starts = windows[np.arange(len(scenes)), logits.argmax(axis=1)]
    return posed(scenes, starts), settle(track, scenes, starts, SEARCH_STEPS)


def judge(network: Network, design: Design, scenes: Sequence[Scene]) -> Picture:
    """The face logit at each scene's pose."""
    return np.asarray(network(cut(scenes, poses_of(scenes)[:, None], design.side))[:, FACE])


def likeliest(network: Network, design: Design, scenes: Sequence[Scene], count: int) -> list[Scene]:
    return [scenes[index] for index in np.argsort(-judge(network, design, scenes), kind="stable")[:count]]
