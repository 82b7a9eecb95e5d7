"""Under the counting plugin, `run CLIP...` marks each contender's turn; `report` turns the counts into a table."""

import itertools
import os
import sys
from collections import defaultdict
from pathlib import Path

FINDING = 15  # frames of each clip, in which the face is found
HOLDING = 135  # the frames after those


def run(*clips: str) -> None:
    import cv2

    from scripts.benchmarks.contenders import CHROMA_CHAIN, OURS_RGB, OURS_YUV, USUAL_CHAIN, forms
    from scripts.benchmarks.labelled import pictures

    cv2.setNumThreads(1)
    paths: list[Path | None] = [*map(Path, clips)]
    for clip in paths or [None]:
        source = itertools.islice(pictures(clip, (640, 480)), FINDING + HOLDING)
        frames = [(forms(rgb), second) for rgb, second in source]
        for name, takes, start in OURS_YUV, OURS_RGB, CHROMA_CHAIN, USUAL_CHAIN:
            step = start((0, 0, 0))  # none of these needs to be told where the face is
            for index, (frame, second) in enumerate(frames):
                if index in (0, FINDING):
                    os.getppid()
                step(frame[takes], second)
            os.getppid()
            print(name, flush=True)


def report() -> None:
    counts = defaultdict(list)
    lines = sys.stdin.read().splitlines()
    for finding, holding, name in zip(lines, lines[1:], lines[2:], strict=False):
        if not name.isdigit():
            counts[name].append((int(holding) / HOLDING, (int(finding) + int(holding)) / (FINDING + HOLDING)))
    assert len(counts) == 4, counts
    print(f"Thousands of aarch64 instructions a 640×480 frame: from frame {FINDING} on, and over all frames")
    for name, clips in counts.items():
        print(f"{name:26}" + "".join(f"{sum(each) / len(each) / 1000:8.0f}" for each in zip(*clips, strict=True)))


if __name__ == "__main__":
    if sys.argv[1] == "run":
        run(*sys.argv[2:])
    else:
        report()
