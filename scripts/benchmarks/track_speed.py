"""Times `skintrack track` against decoding alone: whole processes, taking turns, the best of several runs."""

import argparse
import sys
import tempfile
from pathlib import Path

import av

from scripts.benchmarks.processes import SKINTRACK, Command, best_timings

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
        return f"{frames:,} of {stream.width}×{stream.height}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path, metavar="CLIP.mp4")
    parser.add_argument("--seconds", type=float, default=60, help="repeat each clip to this length; 0 leaves it be")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "clip.mp4")
        commands: list[Command] = [
            [SKINTRACK, "track", path],
            [sys.executable, "-c", DECODE, path, "1"],
            [sys.executable, "-c", DECODE, path, "0"],
            [SKINTRACK, "track", path, "--annotate", Path(scratch, "annotated.mp4")],
        ]
        print("| Frames | `track` | Cores used | Decoding on one thread | On every core | With `--annotate` |")
        for clip in arguments.clips:
            name = repeated(clip, arguments.seconds, path)
            track, one, every, annotated = best_timings(commands, arguments.runs)
            cells = f"{track.clock:.2f} s", f"{track.processor / track.clock:.1f}", *map(track.against, (one, every))
            print(f"| {name} | {' | '.join(cells)} | {annotated.clock:.1f} s |", flush=True)


if __name__ == "__main__":
    main()
