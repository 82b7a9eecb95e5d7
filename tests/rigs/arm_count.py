"""Under the counting plugin, `run CLIP...` marks each contender's turn; `report` turns the counts into a table."""

import itertools
import os
import sys
from collections import defaultdict
from pathlib import Path

SKIPPED, COUNTED = 15, 45  # frames of each clip


def run(*clips):
    import cv2

    from scripts.benchmarks.contenders import CHROMA_CHAIN, OURS_RGB, OURS_YUV, USUAL_CHAIN, forms
    from scripts.benchmarks.labelled import pictures

    cv2.setNumThreads(1)
    for clip in [*map(Path, clips)] or [None]:
        source = itertools.islice(pictures(clip, (640, 480)), SKIPPED + COUNTED)
        frames = [(forms(rgb), second) for rgb, second in source]
        for name, takes, start in OURS_YUV, OURS_RGB, CHROMA_CHAIN, USUAL_CHAIN:
            step = start(None)
            for index, (frame, second) in enumerate(frames):
                if index == SKIPPED:
                    os.getppid()
                step(frame[takes], second)
            os.getppid()
            print(name, flush=True)


def report():
    counts = defaultdict(list)
    for count, name in itertools.pairwise(sys.stdin.read().splitlines()):
        if not name.isdigit():
            counts[name].append(int(count) / COUNTED)
    assert len(counts) == 4, counts
    print("Thousands of aarch64 instructions a 640×480 frame")
    for name, each in counts.items():
        print(f"{name:26}{sum(each) / len(each) / 1000:8.0f}")


{"run": run, "report": report}[sys.argv[1]](*sys.argv[2:])
