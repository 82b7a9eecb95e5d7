"""Times `edge.segment` by picture size, and `skintrack segment` on one picture and on folders, beside decoding alone.

    python -m scripts.benchmarks.segment_speed PHOTO...

The photos are resized to each size, and saved as JPEG for the folders.
"""

import argparse
import shutil
import statistics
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
from scripts.benchmarks.processes import SKINTRACK, Command, best_timings

FOLDERS = {(640, 480): 600, (1920, 1080): 200, (4000, 3000): 48}  # pictures of each size
ROUNDS = 5
OPTIONS = *(f"--method {method}" for method in METHODS), "--overlay", "--explain", "--details"
# The least that a Python program must do to have the pixels. It starts with the same two libraries as `segment`.
DECODE = """
import concurrent.futures, numpy, os, pathlib, sys
from PIL import Image
def decode(path):
    Image.open(path).load()
paths, cores = pathlib.Path(sys.argv[1]).iterdir(), len(os.sched_getaffinity(0))
list((concurrent.futures.ThreadPoolExecutor(cores).map if sys.argv[2] == "every core" else map)(decode, paths))
"""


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


def time_commands(photos: list[Image.Image], size: tuple[int, int], scratch: Path) -> tuple[str, str]:
    """The table rows for one picture of this size, and for a folder of them."""
    for index, photo in enumerate(photos):
        photo.resize(size).save(scratch / f"{index}.jpg", quality=92)
    folder, out, name = scratch / "in", scratch / "out", f"{size[0]}×{size[1]}"
    folder.mkdir()
    for index in range(FOLDERS[size]):
        (folder / f"{index}.jpg").hardlink_to(scratch / f"{index % len(photos)}.jpg")
    commands: list[Command] = [[SKINTRACK, "segment", folder, "--out", out]]
    for cores in "one core", "every core":
        commands.append([sys.executable, "-c", DECODE, folder, cores])
    for option in OPTIONS:
        commands.append([SKINTRACK, "segment", folder / "0.jpg", "--out", out, *option.split()])
    ours, one, every, *singles = best_timings(commands, ROUNDS, lambda: shutil.rmtree(out, ignore_errors=True))
    return (
        f"| {name} | {' | '.join(f'{single.clock:.2f} s' for single in singles)} |",
        f"| {FOLDERS[size]} of {name} | {ours.clock:.2f} s | {ours.processor / ours.clock:.1f} | {ours.against(one)} "
        f"| {ours.against(every)} | {ours.processor / one.processor:.2f}× |",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", nargs="+", type=Path, metavar="PHOTO", help="the first eight are used")
    photos = [Image.fromarray(read_picture(path)) for path in parser.parse_args().photos[:8]]
    time_calls(photos)
    rows = []
    for size in FOLDERS:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(time_commands(photos, size, Path(scratch)))
    singles, folders = zip(*rows, strict=True)
    print(f"\n| Size | {' | '.join(option.split()[-1] for option in OPTIONS)} |", *singles, sep="\n")
    print("\n| Folder | `segment` | Cores used | Decoding on one core | On every core | Processor time |")
    print(*folders, sep="\n")


if __name__ == "__main__":
    main()
