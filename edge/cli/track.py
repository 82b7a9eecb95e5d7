"""`skintrack track`."""

import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import click
import msgspec

from edge.errors import InputError
from edge.recording.replay import Replayed, is_recording, replay
from edge.settings.loader import load_settings
from edge.settings.tracking import TrackingSettings
from edge.sources.video import Clip
from edge.tracking.tracker import Tracker


@click.command("track")
@click.argument("clip")
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="Take [tracking] from this file.")
@click.option("--annotate", type=click.Path(path_type=Path), metavar="OUT.mp4", help="Also draw what was seen.")
def command(clip: str, config: Path | None, annotate: Path | None) -> None:
    """Print one JSON sample for each frame of a video file or recording. Drives no output."""
    with ExitStack() as stack:
        if is_recording(clip):
            if config:
                raise InputError(f"{clip}: a recording is replayed with the settings that it holds; leave out --config")
            steps, length = replay(clip), Path(clip).stat().st_size
        else:
            video = stack.enter_context(closing(Clip(clip)))
            steps, length = _track(video, load_settings(config).tracking), round(video.length * video.rate)

        annotator = None
        if annotate:
            from edge.imaging.annotation import Annotator

            if annotate.exists() and annotate.samefile("/dev/stdin" if clip == "-" else clip):
                raise InputError(f"{annotate}: that is the clip itself; choose another name for --annotate")
            annotator = stack.enter_context(closing(Annotator(annotate)))

        if sys.stderr.isatty() and not sys.stdout.isatty():  # on a terminal the samples show the progress themselves
            steps = stack.enter_context(closing(_with_progress(steps, length)))

        encode, write = msgspec.json.Encoder().encode, sys.stdout.buffer.write
        for frame, mask, sample, seconds, _ in steps:
            write(encode(sample) + b"\n")
            if annotator:
                annotator.add(frame, mask, sample, seconds)


def _track(clip: Clip, settings: TrackingSettings) -> Iterator[Replayed]:
    tracker = Tracker(settings)
    for count, (frame, seconds) in enumerate(clip, 1):
        sample = tracker.update(frame, seconds)
        yield Replayed(frame, tracker.mask, sample, seconds, count)


def _with_progress(steps: Iterator[Replayed], length: int) -> Generator[Replayed, None, None]:
    """Show how far `position` has come towards `length`, or just count frames if that is 0 for unknown."""
    with click.progressbar(steps, length or None, show_pos=not length, file=sys.stderr) as bar:
        shown = 0
        for count, step in enumerate(steps):
            yield step
            if count % 25 == 0:
                bar.update(step.position - shown)
                shown = step.position
        bar.update(max(0, length - shown))
