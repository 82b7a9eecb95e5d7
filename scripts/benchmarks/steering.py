"""Whether real heads steer only when they should, and what steering costs.

python -m scripts.benchmarks.steering [FOLDER [--labels DEGREES]]

Without a folder it gives only the cost and the tremor filter's response.

Each clip goes through `edge.Tracker`, and its first second gives neutral. With --labels the clip's model-labelled pose
stands in for the tracker's, with noise of that 95th percentile added. It exits with 1 if a target is missed.
"""

import argparse
import csv
import math
import random
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

import numpy as np
from msgspec.structs import replace

from edge import Calibration, Steering, SteeringSettings, Tracker
from edge.sample import NEUTRAL, Face, Sample
from edge.sources.video import Clip
from edge.steering.filter import TremorFilter

RATE = 30
PAUSED_REACHES = 10, 20  # degrees
DRIVING_REACH = 15  # degrees
MAX_DIFFERENCE = 0.2  # of steer, between a hazard and its control
NOISE_MEMORY = 0.7  # from one frame to the next: a tracker's errors last a tenth of a second


def tracked(path: Path) -> list[Sample]:
    tracker = Tracker()
    with closing(Clip(path)) as clip:
        return [tracker.update(frame, seconds) for frame, seconds in clip]


def labelled(path: Path, noise: float) -> list[Sample]:
    samples, error, gauss = [], 0j, random.Random(path.name).gauss
    spread = noise / 2.45 * math.sqrt(1 - NOISE_MEMORY**2)
    with path.with_suffix(".csv").open() as file, closing(Clip(path)) as clip:
        for index, row in enumerate(csv.DictReader(file)):
            error, face = NOISE_MEMORY * error + complex(gauss(0, spread), gauss(0, spread)), None
            if row["expect"] == "face" and row["yaw"]:
                x, y, size, yaw, pitch = (float(row[key]) for key in ("x", "y", "width", "yaw", "pitch"))
                face = Face(x, y, size, 1, 0, yaw + error.real, pitch + error.imag)
            samples.append(_sample(index / float(clip.rate), face))
    return samples


def armed(samples: list[Sample], reach: float) -> Steering | None:
    """Driving, as if the user had sat at neutral and tapped the button just before the first face."""
    seen = [(sample, face) for sample in samples if (face := sample.face) and face.yaw is not None]
    if not seen:
        return None
    first, face = seen[0]
    yaw, pitch = (median(getattr(each, key) for _, each in seen[:RATE]) for key in ("yaw", "pitch"))
    steering = Steering(Calibration.by_turn(yaw, pitch, reach, reach, reach, reach))
    for frame in range(-2 * RATE, 0):
        resting = replace(first, time=first.time + frame / RATE, face=replace(face, yaw=yaw, pitch=pitch))
        steering.update(resting, button=-20 <= frame < -10)
    assert steering.mode == "driving"
    return steering


def play(samples: list[Sample], reach: float, paused: bool) -> list[Sample]:
    if not (steering := armed(samples, reach)):
        return samples
    if paused:
        steering.pause()
    first = next(index for index, sample in enumerate(samples) if sample.face)
    return samples[:first] + [steering.update(sample) for sample in samples[first:]]


def check_paused(clips: dict[str, list[Sample]]) -> Iterator[str]:
    for name, samples in clips.items():
        for reach in PAUSED_REACHES:
            if any(sample.armed or sample.steer != NEUTRAL for sample in play(samples, reach, paused=True)):
                yield f"{name} resumes with reaches of {reach}°"


def check_hazards(clips: dict[str, list[Sample]]) -> Iterator[str]:
    worst, steering, frames = 0.0, 0, 0
    for name, samples in clips.items():
        kind, _, number = name.removeprefix("hazards/").rpartition("-")
        if name.startswith("hazards/") and kind not in ("control", "tilted"):
            control = play(clips[f"hazards/control-{number}"], DRIVING_REACH, paused=False)
            pairs = zip(play(samples, DRIVING_REACH, paused=False), control, strict=True)
            gaps = [max(abs(a.steer.x - b.steer.x), abs(a.steer.y - b.steer.y)) for a, b in pairs if a.steer != NEUTRAL]
            worst, steering, frames = max([worst, *gaps]), steering + len(gaps), frames + len(samples)
            if over := sum(gap > MAX_DIFFERENCE for gap in gaps):
                yield f"{name} differs from its control by up to {max(gaps):.2f}, in {over} frames"
    print(f"Hazards: {steering} of {frames} frames steer, and differ from the control by at most {worst:.2f}")


def cost() -> float:
    """Microseconds of processor time for `Steering.update`, while driving along a curve."""
    faces = (Face(320, 240, 100, 1, 0, 9 * math.sin(index / RATE), 8) for index in range(20_000))
    samples = [_sample(index / RATE, face) for index, face in enumerate(faces, RATE)]
    rest, times = [_sample(1 - 1 / RATE, Face(320, 240, 100, 1, 0, 0, 0))], []
    for _ in range(5):
        steering = armed(rest, DRIVING_REACH)
        assert steering
        began = time.process_time()
        for sample in samples:
            steering.update(sample)
        times.append(time.process_time() - began)
        assert steering.steer.y
    return 1e6 * min(times) / len(samples)


def filter_response() -> Iterator[str]:
    """Of the default filter, in simulated time."""
    seconds = np.arange(10 * RATE) / RATE

    def response(signal: np.ndarray) -> np.ndarray:
        smooth = TremorFilter(SteeringSettings().smoothing)
        return np.array([smooth.update(value, now).real for value, now in zip(signal, seconds, strict=True)])

    yield f"a steady movement is {1000 * (seconds - response(seconds))[-1]:.0f} ms late"
    step = response(np.sign(seconds))
    for share in (0.5, 0.9):
        yield f"a jump is {share:.0%} through after {1000 * (seconds[step >= share][0] - 1 / RATE):.0f} ms"
    for hertz in (1, 3, 5, 8):
        wave = np.sin(2 * np.pi * hertz * seconds)
        yield f"{response(wave)[RATE:].std() / wave.std():.0%} of {hertz} Hz passes"


def _sample(seconds: float, face: Face | None) -> Sample:
    return Sample(1, "", 0, seconds, 640, 480, "locked", bool(face), None if face else "no face", face, ())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, help="with seated/ and hazards/")
    parser.add_argument("--labels", type=float, metavar="DEGREES")
    options = parser.parse_args()
    print(f"Steering.update: {cost():.1f} µs\nThe filter: {'; '.join(filter_response())}")
    if not options.folder:
        return
    clips = {
        f"{kind}/{path.stem}": tracked(path) if options.labels is None else labelled(path, options.labels)
        for kind in ("seated", "hazards")
        for path in sorted((options.folder / kind).glob("*.mp4"))
    }
    usable = sum(bool(armed(samples, DRIVING_REACH)) for samples in clips.values())
    if not usable:
        sys.exit("no clip gave a pose")
    print(f"{usable} of {len(clips)} clips gave a pose")
    misses = [*check_paused(clips), *check_hazards(clips)]
    print("\n".join(f"MISSED: {miss}" for miss in misses) or "No paused clip resumes, and every hazard is within 0.2")
    sys.exit(bool(misses))


if __name__ == "__main__":
    main()
