"""Measures the trained face networks on held-out people and photos: python -m models.train.face_validation CORPUS"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import click
import cv2
import numpy as np

from edge.models import open_network
from models.train.face_corpus import Picture, Random
from models.train.face_examples import (
    CONFIRM,
    TRACK,
    Design,
    Network,
    displaced,
    false_faces,
    hiding,
    judge,
    poses_of,
    settle,
)
from models.train.face_scenes import CHANCES, Scene, Stock, draw_conditions, empty_scene, face_scene

TRACK_THRESHOLD, CONFIRM_THRESHOLD = 0.0, 2.0
GROUPS = {"Black sitters": {"black"}, "Asian sitters": {"east_asian", "west_asian"}, "White sitters": {"white"},
          "Street faces": {"street"}}  # fmt: skip
TAKES = 10  # scenes of one head, among which the pose should not move


def open_design(design: Design, folder: str | Path) -> Network:
    session = open_network(design.name, folder, (1, design.side, design.side), (6,))
    return lambda crops: np.asarray(session.run(None, {"crops": crops})[0])


@dataclass(frozen=True)
class Networks:
    track: Network
    confirm: Network

    @classmethod
    def open(cls, folder: str | Path = "") -> Self:
        return cls(open_design(TRACK, folder), open_design(CONFIRM, folder))

    def logits(self, scenes: Sequence[Scene]) -> Picture:
        """Each network's face logit (2, n) at the scenes' poses."""
        return np.array([judge(self.track, TRACK, scenes), judge(self.confirm, CONFIRM, scenes)])

    def find(self, rng: Random, scenes: Sequence[Scene]) -> tuple[Picture, Picture]:
        """Start anywhere within reach of each face and settle. Gives the logits, and the misses in face widths."""
        truth = poses_of(scenes)
        ends = settle(self.track, scenes, displaced(truth, rng.uniform(-0.95, 0.95, truth.shape) * TRACK.reach), 4)
        return self.logits(ends), (poses_of(ends) - truth)[:, :2] / truth[:, 2:3]


def accepted(logits: Picture) -> tuple[Picture, Picture]:
    """Whether the first network accepts, and whether both do."""
    tracked = logits[0] > TRACK_THRESHOLD
    return tracked, tracked & (logits[1] > CONFIRM_THRESHOLD)


def face_row(rng: Random, networks: Networks, scenes: Sequence[Scene]) -> str:
    logits, misses = networks.find(rng, scenes)
    visible = hiding(scenes)[0]
    tracked, confirmed = (100 * (passed & (np.hypot(*misses.T) < 0.25))[visible].mean() for passed in accepted(logits))
    takes = misses.reshape(-1, TAKES, 2)
    wander = np.hypot(*(takes - np.median(takes, axis=1, keepdims=True)).reshape(-1, 2).T)[visible]
    return f"{tracked:.1f} | {confirmed:.1f} | {100 * np.median(wander):.1f} | {100 * np.percentile(wander, 95):.1f}"


def draw_trials(rng: Random, stock: Stock, heads: int) -> dict[str, list[Scene]]:
    def draw(source: Stock, conditions: set[str] | None) -> list[Scene]:
        return [
            face_scene(
                rng, stock, head, draw_conditions(rng) - {"hand", "leaving"} if conditions is None else conditions
            )
            for head in source.pick_heads(rng, heads)
            for _ in range(TAKES)
        ]

    trials = {}
    for name, groups in GROUPS.items():
        for label, conditions in (("plain", set[str]()), ("dim", {"dim"}), ("mixed", None)):
            trials[f"{name}, {label}"] = draw(stock.only(groups), conditions)
    turned = replace(stock, heads=[head for head in stock.heads if head.turn > 0.15])
    trials["Street faces, really turned"] = draw(turned, set())
    return trials | {f"All, {condition}": draw(stock, {condition}) for condition in CHANCES}


def report(rng: Random, networks: Networks, trials: dict[str, list[Scene]], empties: Sequence[Scene]) -> None:
    print("| Faces | Tracked % | Confirmed % | Wander, median % | Wander, p95 % |\n|---|---|---|---|---|")
    for name, scenes in trials.items():
        print(f"| {name} | {face_row(rng, networks, scenes)} |")
    handled = trials["All, hand"]
    covered = [scene for scene, hidden in zip(handled, hiding(handled)[1], strict=True) if hidden]
    _, ends = false_faces(rng, networks.track, empties)
    print("\n| No face | Scenes | Tracked | Confirmed | Highest confirming logit |\n|---|---|---|---|---|")
    for name, scenes in (("Covered by a hand", covered), ("Face-free, after a search", ends)):
        logits = networks.logits(scenes)
        tracked, confirmed = accepted(logits)
        print(f"| {name} | {len(scenes)} | {tracked.sum()} | {confirmed.sum()} | {logits[1].max():.1f} |")


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--models", default="", help="A folder of trained files, in place of the built-in ones.")
@click.option("--seed", default=1)
def main(corpus: Path, models: str, seed: int) -> None:
    cv2.setNumThreads(1)
    rng = np.random.default_rng(seed)
    stock = Stock.load(corpus, True, rng)
    report(rng, Networks.open(models), draw_trials(rng, stock, 100), [empty_scene(rng, stock) for _ in range(50_000)])


if __name__ == "__main__":
    main()
