"""`skintrack track`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import click
import msgspec

from edge.config import load_settings
from edge.errors import InputError
from edge.frame import Frame, Pixels
from edge.sample import Sample
from edge.sources.video import Clip
from edge.tracking.settings import TrackingSettings
from edge.tracking.tracker import Tracker

Seen = tuple[Frame | None, Pixels | None, Sample]  # a frame, its skin mask and its sample


@click.command("track")
@click.argument("clip")
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="Take [tracking] from this file.")
@click.option("--annotate", type=click.Path(path_type=Path), metavar="OUT.mp4", help="Also draw what was seen.")
def command(clip: str, config: Path | None, annotate: Path | None) -> None:
    """Print one JSON sample for each frame of a video file or recording. Drives no output."""
    with ExitStack() as stack:
        video = stack.enter_context(closing(Clip(clip)))
        seen, length = _track(video, load_settings(config).tracking), round(video.length * video.rate)

        annotator = None
        if annotate:
            from edge.sources.annotation import Annotator

            if annotate.exists() and annotate.samefile(clip):
                raise InputError(f"{annotate}: that is the clip itself; choose another name for --annotate")
            annotator = stack.enter_context(closing(Annotator(annotate)))

        if sys.stderr.isatty() and not sys.stdout.isatty():  # on a terminal the samples show the progress themselves
            bar = click.progressbar(seen, length or None, show_pos=True, file=sys.stderr, update_min_steps=25)
            seen = iter(stack.enter_context(bar))

        encode, write = msgspec.json.Encoder().encode, sys.stdout.buffer.write
        for frame, mask, sample in seen:
            write(encode(sample) + b"\n")
            if annotator:
                annotator.add(frame, mask, sample)


def _track(clip: Clip, settings: TrackingSettings) -> Iterator[Seen]:
    tracker = Tracker(settings)
    for frame, seconds in clip:
        sample = tracker.update(frame, seconds)
        yield frame, tracker.mask, sample
