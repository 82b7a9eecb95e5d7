"""Judges the networks on held-out people and rooms: python -m models.train.face.validation CORPUS [--models DIR]"""

from pathlib import Path
from typing import Any

import click
import numpy as np

from edge.cli import Command
from edge.models import open_network
from edge.tracking import networks
from edge.tracking.lock import LOCKABLE
from edge.tracking.networks import DOUBT, FACE, LOOKS, PROMISING, TURN
from edge.tracking.user import COLOURS_WEIGHT, RECOGNISED
from models.train.face import scenes
from models.train.face.corpus import Picture, Random
from models.train.face.examples import FINDER, MAX_HIDDEN, MIN_COVERED, READER, Design, boxes_in_reach, corrected
from models.train.face.scenes import CALM, Chances
from models.train.face.stock import TILE_SIDE, Stock, load_stock

SAME_PERSON = RECOGNISED - COLOURS_WEIGHT  # the least similarity at which a lost user is taken back elsewhere
SCENES = 2000  # for each row
EMPTY_WINDOWS = 200_000
CONDITIONS = [name for name in Chances._fields if name not in ("swing", "talking", "blink")]


class Judge:
    def __init__(self, stock: Stock, rng: Random, models: str) -> None:
        self._stock, self._rng = stock, rng
        shapes = networks.FINDER, networks.READER
        self._sessions = {s: open_network(s.file, models, (1, s.side, s.side), (s.outputs,)) for s in shapes}

    def faces(self, design: Design, chances: Chances, photos: Picture) -> tuple[Picture, Picture, Picture]:
        """The outputs, the turn's error in degrees as a complex number, and the share hidden."""
        crops, boxes = _crops(design, len(photos)), boxes_in_reach(self._rng, design, len(photos))
        mirrors = np.zeros(len(photos), bool)
        turns, hidden = scenes.stage_faces(self._stock, (chances,), photos, mirrors, boxes, design.shape.span, crops)
        outputs = self._run(design, crops)
        seen = outputs[:, TURN : TURN + 2] @ (1, 1j) if design is READER else 0
        return outputs, (seen * np.exp(-1j * np.angle(boxes[:, 1])) - turns) * 180 / np.pi, hidden

    def row(self, chances: Chances, photos: Picture, posed: Picture) -> list[float]:
        """Each face is seen once in calm conditions and once in these."""
        photos = self._rng.choice(photos, SCENES)
        found, _, hidden = self.faces(FINDER, chances, photos)
        found = found[hidden < MAX_HIDDEN, FACE] > PROMISING
        (calm, calm_miss, _), (read, miss, hidden) = (self.faces(READER, c, photos) for c in (CALM, chances))
        seen = hidden < MAX_HIDDEN
        a, b = (x[:, LOOKS:] / np.linalg.norm(x[:, LOOKS:], axis=1, keepdims=True) for x in (calm[seen], read[seen]))
        same, strangers = a @ b.T >= SAME_PERSON, photos[seen, None] != photos[seen]
        shares = found, _confidences(read[seen]) >= LOCKABLE, same.diagonal(), same[strangers]
        errors = np.abs(miss[seen & posed[photos]]), np.abs((miss - calm_miss)[seen & posed[photos]])
        return [100 * share.mean() for share in shares] + [np.median(errors[0]), *np.percentile(errors[1], (50, 95))]

    def false_faces(self) -> Picture:
        """The reader's confidence wherever the finder leads it in face-free pictures."""
        rng, confidences = self._rng, []
        for _ in range(EMPTY_WINDOWS // SCENES):
            tiles = rng.integers(len(self._stock.tiles), size=SCENES)
            centres = rng.uniform(10, TILE_SIDE - 10, (SCENES, 2)) @ (1, 1j)
            windows = np.stack([centres, 15 * 7 ** rng.random(SCENES)], axis=1)
            for design in (FINDER, FINDER, READER, READER):
                crops = _crops(design, len(tiles))
                scenes.stage_empties(self._stock, (CALM,), tiles, windows, design.shape.span, crops)
                outputs = self._run(design, crops)
                kept = outputs[:, FACE] > (PROMISING if design is FINDER else -np.inf)
                tiles, windows = tiles[kept], corrected(windows, outputs)[kept]
            confidences.append(_confidences(outputs))
        return np.concatenate(confidences)

    def _run(self, design: Design, crops: Picture) -> Any:
        return self._sessions[design.shape].run(None, {"crops": crops})[0]


def _confidences(outputs: Picture) -> Picture:
    return np.array([networks.confidence(row[FACE], row[DOUBT], np.hypot(*row[TURN : TURN + 2])) for row in outputs])


def _crops(design: Design, count: int) -> Picture:
    return np.empty((count, 1, design.shape.side, design.shape.side), np.uint8)


@click.command(cls=Command, help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--models", default="", metavar="DIR")
def main(corpus: Path, models: str) -> None:
    rng = np.random.default_rng(1)
    scenes.seed(1)
    photos, stock = load_stock(corpus, True, rng, 100)
    judge, posed = Judge(stock, rng, models), np.array([photo.turn_trust == 1 for photo in photos])
    groups, fairface = np.array([photo.group for photo in photos]), np.flatnonzero(stock.tight)
    rows = {group: (CALM, fairface[groups[fairface] == group]) for group in sorted(set(groups[fairface]))}
    rows |= {f"All, {name.replace('_', ' ')}": (CALM._replace(**{name: 1.0}), fairface) for name in CONDITIONS}
    click.echo("| Faces | Found % | Confirmed % | Known % | Mistaken % | Turn error ° | Change ° | Change, p95 ° |")
    for name, (chances, chosen) in rows.items():
        found, confirmed, known, mistaken, *errors = judge.row(chances, chosen, posed)
        cells = f"{found:.1f}", f"{confirmed:.1f}", f"{known:.1f}", f"{mistaken:.2f}", *(f"{e:.1f}" for e in errors)
        click.echo(f"| {name.capitalize()} | {' | '.join(cells)} |")
    outputs, _, hidden = judge.faces(READER, CALM._replace(hand_or_thing=1.0), rng.choice(fairface, 4 * SCENES))
    covered, false = _confidences(outputs[hidden > MIN_COVERED]), judge.false_faces()
    click.echo(f"Covered faces confirmed: {np.sum(covered >= LOCKABLE)} of {len(covered)}")
    click.echo(
        f"Of {EMPTY_WINDOWS} face-free windows, {len(false)} were read and {np.sum(false >= LOCKABLE)} confirmed"
    )
    click.echo(f"Their highest confidences: {np.sort(false)[-12:].round(1)}")


if __name__ == "__main__":
    main()
