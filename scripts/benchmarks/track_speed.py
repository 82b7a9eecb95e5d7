"""Times `skintrack track` against decoding alone: whole processes, taking turns, the best of several runs."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av

DECODE = """
import av, sys
with av.open(sys.argv[1]) as clip:
    stream = clip.streams.video[0]
    stream.thread_type, stream.codec_context.thread_count = "AUTO", int(sys.argv[2])
    for frame in clip.decode(stream):
        pass
"""


def repeated(clip: Path, seconds: float, path: Path) -> str:
    """Copy the clip's packets end to end until they last `seconds`, and describe the result."""
    frames = offset = 0
    with av.open(clip) as source, av.open(path, "w") as target:
        stream = source.streams.video[0]
        copy = target.add_stream_from_template(stream)
        while not frames or offset * (stream.time_base or 1) < seconds:
            source.seek(0)
            for packet in source.demux(stream):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, copy
                    target.mux(packet)
                    frames += 1
            offset += stream.duration or 1
        return f"{clip.name}: {stream.width}×{stream.height}, {frames} frames"


def timed(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    used, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path, metavar="CLIP.mp4")
    parser.add_argument("--seconds", type=float, default=300, help="repeat each clip to this length; 0 leaves it be")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "clip.mp4")
        commands = {
            "decoding, one thread": [sys.executable, "-c", DECODE, str(path), "1"],
            "decoding, every core": [sys.executable, "-c", DECODE, str(path), "0"],
            "skintrack track": [str(Path(sys.executable).with_name("skintrack")), "track", str(path)],
        }
        for clip in arguments.clips:
            print(repeated(clip, arguments.seconds, path))
            runs = [[timed(command) for command in commands.values()] for _ in range(arguments.runs)]
            best = [min(results) for results in zip(*runs, strict=True)]
            for name, (wall, cpu) in zip(commands, best, strict=True):
                print(f"  {name:22}{wall:6.2f} s  {cpu / wall:4.1f} cores  track takes {best[-1][0] / wall:.2f}×")


if __name__ == "__main__":
    main()
