"""`python -m models.train`: rebuilds the trained files from a folder of pictures and masks."""

import logging
import os
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path

import click

from edge.cli import Command
from edge.errors import UnavailableError
from edge.models import BUILT_IN

log = logging.getLogger(__name__)

# A set of faces for the skin models may well have one or two of these names, but hardly all.
FACE_TABLES = ("fairface.csv", "pointing.csv", "faces.csv")
LAYOUT = """\b
DATA is one set of pictures, or holds a folder for each set. A set is one of:
  images/ and masks/                 white for skin, black for the rest
  images/, face-skin/ and person/    portraits: white for face skin, and for the whole sitter
  pictures, and SET.csv beside them  faces with their eyes, or hands
  pictures with no folders           things that are not skin
A mask has its picture's stem and size. The face networks need more: see docs/training.md."""


@click.command(cls=Command, epilog=LAYOUT, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="DIR")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("--only", type=click.Choice(["skin", "face"]), help="[default: both, or skin if DATA has no more]")
@click.option("--effort", type=click.FloatRange(0, 100, min_open=True), default=1.0, help="Scales the training time.")
def main(data: Path, out: Path, seed: int, only: str | None, effort: float) -> None:
    """Train on DATA, and leave a whole set of models in DIR. Those neither trained nor there are the built-in ones."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the same sums on any machine
    out.mkdir(parents=True, exist_ok=True)
    # A run that is cut short must not leave a new table beside an old network.
    with tempfile.TemporaryDirectory(prefix=".training-", dir=out) as staging:
        _train(data, Path(staging), seed, only, effort)
        for path in Path(staging).iterdir():
            path.replace(out / path.name)
    for path in BUILT_IN.iterdir():
        if not (out / path.name).exists():
            shutil.copyfile(path, out / path.name)
    log.info('to use them, set models = "%s" under [tracking], or pass --models to skintrack segment', out.resolve())


def _train(data: Path, out: Path, seed: int, only: str | None, effort: float) -> None:
    from models.train.face import corpus  # with numpy, which must load after its threads are set

    if only is None and (absent := [name for name in FACE_TABLES if not (data / name).is_file()]):
        log.info("%s has no %s, so only the skin models are trained", data, " or ".join(absent))
        only = "skin"
    if only != "skin":
        corpus.check(data)  # now, and not after the skin models' hour
    if missing := [name for name in ("cv2", "onnx", "sklearn", "torch") if not find_spec(name)]:
        raise UnavailableError(f"cannot import {', '.join(missing)}; run: pip install -e '.[train]'")
    import cv2

    from models.train import skin
    from models.train.face import training as face

    cv2.setNumThreads(1)
    if only != "face":
        skin.train(data, out, seed, effort)
    if only != "skin":
        face.train(data, out, seed, effort)


if __name__ == "__main__":
    main()
