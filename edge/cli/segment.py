"""`skintrack segment`."""

import ctypes
import os
import sys
import unicodedata
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from edge.errors import InputError

if TYPE_CHECKING:
    from edge.frame import Pixels

M_TRIM_THRESHOLD = -1  # parameters of glibc's mallopt
M_MMAP_THRESHOLD = -3
BYTES_PER_JOB = 400 << 20  # a phone's photo needs about a quarter of this
METHODS = "auto", "fixed", "zhang", "bergasa", "uagm"  # named again here, so that --help need not load them
# The endings of a picture's files.
MASK = ".png"
OVERLAY = ".overlay.png"
EXPLAIN = ".explain.png"
PROBABILITY = ".probability.png"
DETAILS = ".json"


class Job(NamedTuple):
    """What is done for each picture."""

    endings: list[str]
    method: str
    threshold: float | None
    models: str


@click.command("segment")
@click.argument("images", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False), metavar="IMAGE...")
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="For masks."
)
@click.option("--method", type=click.Choice(METHODS, False), default="auto", show_default=True)
@click.option("--threshold", type=float, metavar="P", help="The least probability that is skin, from 0 to 1.")
@click.option("--details", is_flag=True, help="Also write <stem>.probability.png and <stem>.json: the numbers behind.")
@click.option("--overlay", is_flag=True, help="Also write <stem>.overlay.png, the mask over the picture.")
@click.option("--explain", is_flag=True, help="Also write <stem>.explain.png: thresholds and colour clusters.")
@click.option("--models", default="", metavar="DIR", help="Use retrained models.")
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="Use the models that this file names.")
@click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Pictures at a time.  [default: one a core, but at most one for each 400 MiB of memory]",
)
def command(
    images: tuple[Path, ...],
    out: Path,
    method: str,
    threshold: float | None,
    details: bool,
    overlay: bool,
    explain: bool,
    models: str,
    config: Path | None,
    jobs: int | None,
) -> None:
    """Write DIR/<stem>.png, white for skin, for each picture or folder of pictures."""
    from edge.skin.methods import load_method

    if threshold is not None and not 0 <= threshold <= 1:
        raise click.BadParameter(f"{threshold} is not from 0 to 1", param_hint="--threshold")
    if config and not models:
        from edge.settings.loader import load_settings

        models = load_settings(config).tracking.models
    load_method(method, models)
    warnings.filterwarnings("ignore", module="PIL")  # about damaged metadata, and sizes below our own limit
    _keep_freed_memory()
    pictures, failures = _find(images)
    out.mkdir(parents=True, exist_ok=True)
    endings = [MASK]
    if overlay:
        endings.append(OVERLAY)
    if explain:
        endings.append(EXPLAIN)
    if details:
        endings += [PROBABILITY, DETAILS]
    stems = _choose_stems(pictures, out, endings)
    job = Job(endings, method, threshold, models)

    def work(path: Path) -> str | None:
        try:
            _segment(path, out, stems[path], job)
        except InputError as error:
            return str(error)
        except MemoryError:
            return f"{path}: not enough memory for this picture"
        return None

    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    pool = ThreadPoolExecutor(jobs or max(min(len(os.sched_getaffinity(0)), memory // BYTES_PER_JOB), 1))
    try:
        for path, failure in zip(pictures, pool.map(work, pictures), strict=True):
            if failure:
                failures += 1
                _say(failure)
            elif stems[path] != path.stem:
                _say(f"{path}: the name {path.stem} is taken, so its mask is {out / stems[path]}.png")
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        sys.exit(InputError.exit_status)


def _keep_freed_memory() -> None:
    """glibc would hand each picture's memory back to the kernel, and faulting it in again costs as much as decoding."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_THRESHOLD, 32 << 20)
    mallopt(M_TRIM_THRESHOLD, 64 << 20)


def _find(images: Iterable[Path]) -> tuple[list[Path], int]:
    """The pictures, each once, and how many folders had none."""
    from edge.imaging.pictures import pictures_in

    pictures: dict[Path, Path] = {}
    failures = 0
    for image in images:
        try:
            found, reason = pictures_in(image) if image.is_dir() else [image], "the folder has no pictures"
        except OSError as error:
            found, reason = [], str(error.strerror)
        if not found:
            failures += 1
            _say(f"{image}: {reason}")
        for path in found:
            pictures.setdefault(path.absolute(), path)
    return list(pictures.values()), failures


def _choose_stems(pictures: list[Path], out: Path, endings: list[str]) -> dict[Path, str]:
    """Each picture's own stem if its files would replace only those of an earlier run; else stem-2 and on."""
    from edge.imaging.results import may_replace

    inputs, taken = {_identity(path) for path in pictures} - {None}, set[str]()
    stems: dict[Path, str] = {}

    def claim(path: Path, stem: str) -> bool:
        # Memory cards and some disks take names that differ only in case or accents' encoding to be the same.
        names = {unicodedata.normalize("NFC", stem + ending).casefold() for ending in endings}
        if names & taken or any(_identity(out / (stem + ending)) in inputs for ending in endings):
            return False
        if not all(may_replace(out / (stem + ending)) for ending in endings):
            return False
        taken.update(names)
        stems[path] = stem
        return True

    numbers: dict[str, count[int]] = {}
    for path in [path for path in pictures if not claim(path, path.stem)]:
        for number in numbers.setdefault(path.stem, count(2)):
            if claim(path, f"{path.stem}-{number}"):
                break
    return stems


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def _segment(path: Path, out: Path, stem: str, job: Job) -> None:
    from edge.imaging.pictures import read_picture
    from edge.imaging.results import write_json, write_png

    rgb = read_picture(path, padded=True)
    try:
        results = _results(rgb, job)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    for ending, result in results.items():
        target = out / (stem + ending)
        try:
            if isinstance(result, dict):
                write_json(result, target)
            else:
                write_png(result, target)
        except OSError as error:
            raise InputError(f"{path}: cannot write {target}: {error.strerror}") from error


def _results(rgb: "Pixels", job: Job) -> dict[str, Any]:
    """The content of each of a picture's files, by its ending."""
    import numpy as np

    import edge

    endings, method, threshold, models = job
    results: dict[str, Any] = {}
    if DETAILS in endings:
        analysis = edge.analyse(rgb, method, threshold=threshold, models=models)
        results[MASK] = analysis.mask
        results[PROBABILITY] = np.rint(65535 * analysis.probability).astype(np.uint16)
        results[DETAILS] = {
            "method": method,
            "threshold": analysis.threshold,
            "zhang": analysis.zhang._asdict(),
            "clusters": [{"cells": cells, "gaussian": gaussian._asdict()} for cells, gaussian in analysis.clusters],
            "gaussian": analysis.gaussian and analysis.gaussian._asdict(),
            "radius": analysis.radius,
        }
    else:
        results[MASK] = edge.segment(rgb, method, threshold=threshold, models=models)
    if OVERLAY in endings:
        from edge.imaging.overlay import overlay

        results[OVERLAY] = np.asarray(overlay(rgb, results[MASK]))
    if EXPLAIN in endings:
        from edge.imaging.explain import explain

        results[EXPLAIN] = explain(rgb, method, models)
    return results


def _say(message: str) -> None:
    click.echo(f"skintrack: {' '.join(message.splitlines())}", err=True)
