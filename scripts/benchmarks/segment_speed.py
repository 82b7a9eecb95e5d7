"""The time and memory of `edge.segment` by picture size, and `skintrack segment` on a folder beside decoding alone.

    python -m scripts.benchmarks.segment_speed PHOTO...

The photos are resized to each size, and saved as JPEG for the folders.
"""

import argparse
import itertools
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from PIL import Image

import edge
from edge.imaging.pictures import read_picture
from edge.skin.methods import METHODS

FOLDERS = {(640, 480): 600, (1920, 1080): 200, (4000, 3000): 48}  # pictures of each size
ROUNDS = 3
# The least that any Python program must do to have the pixels, and the usual way to have them as an array.
DECODERS = {"decoding": "Image.open(path).load()", "decoding to numpy": "numpy.asarray(Image.open(path))"}


def time_calls(photos: list[Image.Image]) -> None:
    print("| Size |", " | ".join(METHODS), "|")
    for size in FOLDERS:
        arrays, cells = [np.asarray(photo.resize(size)) for photo in photos], []
        for method in METHODS:
            edge.segment(arrays[0], method)
            seconds = []
            for rgb in arrays * ROUNDS:
                start = time.thread_time()
                edge.segment(rgb, method)
                seconds.append(time.thread_time() - start)
            tracemalloc.start()
            edge.segment(arrays[0], method)
            cells.append(
                f"{1e3 * statistics.median(seconds):.1f} ms, {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MiB"
            )
            tracemalloc.stop()
        print(f"| {size[0]}×{size[1]} |", " | ".join(cells), "|")


def run(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and on all processors together."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, check=True)
    clock, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return clock, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_folder(photos: list[Image.Image], size: tuple[int, int], scratch: Path) -> None:
    for index, photo in enumerate(photos):
        photo.resize(size).save(scratch / f"{index}.jpg", quality=92)
    (folder := scratch / "in").mkdir()
    for index, source in zip(range(FOLDERS[size]), itertools.cycle(range(len(photos)))):
        (folder / f"{index}.jpg").hardlink_to(scratch / f"{source}.jpg")
    loop = f"import numpy, pathlib\nfrom PIL import Image\nfor path in pathlib.Path({str(folder)!r}).iterdir(): "
    commands = {name: [sys.executable, "-c", loop + step] for name, step in DECODERS.items()}
    commands["segment"] = [
        str(Path(sys.executable).with_name("skintrack")),
        "segment",
        str(folder),
        "--out",
        f"{scratch}/out",
    ]
    rounds = [{name: run(command) for name, command in commands.items()} for _ in range(ROUNDS)]
    best = {name: min(timings[name] for timings in rounds) for name in commands}
    clock, processors = best["segment"]
    ratios = " | ".join(f"{best[name][0]:.2f} s: {clock / best[name][0]:.2f}×" for name in DECODERS)
    print(f"| {FOLDERS[size]} of {size[0]}×{size[1]} | {clock:.2f} s | {processors / clock:.1f} | {ratios} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", nargs="+", type=Path, metavar="PHOTO", help="the first eight are used")
    photos = [Image.fromarray(read_picture(path)) for path in parser.parse_args().photos[:8]]
    time_calls(photos)
    print("\n| Folder | segment | Cores used |", " | ".join(f"Against {name}" for name in DECODERS), "|")
    for size in FOLDERS:
        with tempfile.TemporaryDirectory() as scratch:
            time_folder(photos, size, Path(scratch))


if __name__ == "__main__":
    main()
