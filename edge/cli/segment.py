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

import click

from edge.errors import InputError

M_TRIM_THRESHOLD = -1  # parameters of glibc's mallopt
M_MMAP_THRESHOLD = -3
BYTES_PER_JOB = 400 << 20  # a phone's photo needs about a quarter of this


@click.command("segment")
@click.argument("images", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False), metavar="IMAGE...")
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="For masks."
)
@click.option(
    "--method", type=click.Choice(["auto", "fixed", "zhang", "uagm"], False), default="auto", show_default=True
)
@click.option("--overlay", is_flag=True, help="Also write <stem>.overlay.png, the mask over the picture.")
@click.option("--explain", is_flag=True, help="Also write <stem>.explain.png: thresholds and colour clusters.")
@click.option("--models", default="", metavar="DIR", help="Use retrained models.")
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="Use the models that this file names.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Pictures at a time.  [default: one a core]")
def command(
    images: tuple[Path, ...],
    out: Path,
    method: str,
    overlay: bool,
    explain: bool,
    models: str,
    config: Path | None,
    jobs: int | None,
) -> None:
    """Write DIR/<stem>.png, white for skin, for each picture or folder of pictures."""
    from edge.skin.segment import load_method

    if config and not models:
        from edge.settings.loader import load_settings

        models = load_settings(config).tracking.models
    load_method(method, models)
    warnings.filterwarnings("ignore", module="PIL")  # about damaged metadata, and sizes below our own limit
    _keep_freed_memory()
    pictures, failures = _find(images)
    out.mkdir(parents=True, exist_ok=True)
    endings = [".png"]
    if overlay:
        endings.append(".overlay.png")
    if explain:
        endings.append(".explain.png")
    stems = _choose_stems(pictures, out, endings)

    def work(path: Path) -> str | None:
        try:
            _segment(path, out, stems[path], endings, method, models)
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
                _say(f"{path}: the name {path.stem}.png is taken, so its mask is {out / stems[path]}.png")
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
    """Each picture's own stem if its files would replace no input, no other result and no photo; else stem-2 and on."""
    inputs, taken = {_identity(path) for path in pictures} - {None}, set[str]()
    stems: dict[Path, str] = {}

    def claim(path: Path, stem: str) -> bool:
        # Memory cards and some disks take names that differ only in case or accents' encoding to be the same.
        names = {unicodedata.normalize("NFC", stem + ending).casefold() for ending in endings}
        if names & taken or any(_identity(out / (stem + ending)) in inputs for ending in endings):
            return False
        if _is_photo(out / f"{stem}.png"):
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


def _is_photo(path: Path) -> bool:
    """Whether a file holds a picture that cannot be an earlier mask."""
    from PIL import Image

    try:
        with Image.open(path) as image:
            return image.mode != "1"
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return False


def _segment(path: Path, out: Path, stem: str, endings: list[str], method: str, models: str) -> None:
    from edge.imaging.pictures import read_picture, write_mask
    from edge.skin.segment import segment

    rgb = read_picture(path)
    try:
        mask = segment(rgb, method, models=models)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    for ending in endings:
        target = out / (stem + ending)
        try:
            if ending == ".png":
                write_mask(mask, target)
            elif ending == ".overlay.png":
                from edge.imaging.overlay import overlay

                overlay(rgb, mask).save(target, compress_level=1)
            else:
                from edge.imaging.explain import explain

                explain(rgb, models).save(target, compress_level=1)
        except OSError as error:
            raise InputError(f"{path}: cannot write {target}: {error.strerror}") from error


def _say(message: str) -> None:
    click.echo(f"skintrack: {' '.join(message.splitlines())}", err=True)
