"""Writes a clip that shows what the tracker saw."""

import math
from contextlib import suppress
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
from av.video.reformatter import ColorRange, VideoReformatter
from PIL import Image, ImageDraw, ImageFont

from edge.errors import InputError
from edge.frame import Frame, Pixels
from edge.imaging.frames import to_image
from edge.sample import Sample

Colour = tuple[int, int, int]

SKIN = (0, 220, 255)
BLOB = (255, 255, 255)
NOSE = (255, 230, 0)
FACE = (80, 255, 120)
STATE = (255, 255, 255)
_MAX_SIDE = 1920  # pixels
_TINT = 50  # the skin colour's opacity, of 255
_ENCODING = {"preset": "ultrafast", "crf": "25"}  # at any slower preset, encoding is most of the time
_TICK = Fraction(1, 90000)
_BT601 = 6  # its number in H.273


class Annotator:
    """An H.264 MP4 file of the frames, with the skin mask, blobs, face and state drawn on them."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".mp4":
            raise InputError(f"{path}: the annotated clip's name must end in .mp4")
        self._path = path
        path.touch()  # FFmpeg would not find out that it cannot write until the encoder has filled up
        self._container = av.open(f"file:{path.absolute()}", "w", format="mp4")
        self._stream = self._container.add_stream("libx264", options=_ENCODING)
        self._stream.thread_type = "FRAME"  # so that it encodes while the next frames are drawn
        self._reformatter = VideoReformatter()  # a frame's own would be set up anew each time
        self._size: tuple[int, int] | None = None  # of the last picture; None while there is nothing to finish
        self._ticks = -1

    def add(self, frame: Frame | None, mask: Pixels | None, sample: Sample, seconds: float) -> None:
        """Draw one sample. One without a frame is drawn on black."""
        if frame is not None:
            picture = to_image(frame, _MAX_SIDE)
            if self._size is None:
                self._begin(picture.size)
            self._size = picture.size
        elif self._size is None:
            return
        else:
            picture = Image.new("RGB", self._size)
        draw(picture, mask, sample)
        video = av.VideoFrame.from_image(picture)  # type: ignore[no-untyped-call]
        self._ticks = max(self._ticks + 1, round(seconds / _TICK))
        video.pts, video.time_base = self._ticks, _TICK
        size = self._stream.width, self._stream.height
        self._write(self._reformatter.reformat(video, *size, "yuv420p", dst_color_range=ColorRange.MPEG))

    def close(self) -> None:
        if self._size is not None:
            self._write(None)
        self._container.close()

    def _begin(self, size: tuple[int, int]) -> None:
        codec = self._stream.codec_context
        codec.width, codec.height = (side + side % 2 for side in size)  # H.264's 4:2:0 needs even sides
        codec.pix_fmt, codec.colorspace, codec.color_range = "yuv420p", _BT601, ColorRange.MPEG
        codec.time_base = _TICK

    def _write(self, video: av.VideoFrame | None) -> None:
        try:
            self._container.mux(self._stream.encode(video))
        except av.FFmpegError as error:
            self._size = None  # FFmpeg crashes if it is written to again
            with suppress(av.FFmpegError):
                self._container.close()
            raise OSError(error.errno, error.strerror, str(self._path)) from None


def draw(picture: Image.Image, mask: Pixels | None, sample: Sample) -> None:
    """Tint the skin, box the blobs, ring the face, show where it points and write the state."""
    scale = picture.width / max(sample.width, 1)
    line = max(1, round(min(picture.size) / 240))
    if mask is not None:
        _tint(picture, mask)
    pen = ImageDraw.Draw(picture)

    def write(x: float, y: float, text: str, colour: Colour, anchor: str) -> None:
        """On black, since outlining the letters would take longer than tracking."""
        font = _font(max(10, 9 * line))
        left, top, right, bottom = pen.textbbox((x, y), text, font, anchor)
        pen.rectangle((left - line, top - line, right + line, bottom + line), "black")
        pen.text((x, y), text, colour, font, anchor)

    for blob in sample.blobs:
        left, top, width, height = (side * scale for side in blob.box)
        write(left + 2 * line, top + 2 * line, str(blob.id), BLOB, "lt")
        pen.rectangle((left, top, left + width, top + height), outline=BLOB, width=max(1, line // 2))
    if face := sample.face:
        x, y, radius = face.x * scale, face.y * scale, face.size * scale / 2
        pen.ellipse((x - radius, y - 1.3 * radius, x + radius, y + 1.3 * radius), outline=FACE, width=line)
        if face.yaw is not None and face.pitch is not None:
            across, up = (2 * radius * math.sin(math.radians(angle)) for angle in (face.yaw, face.pitch))
            pen.line((x, y, x + across, y - up), NOSE, 2 * line)
            write(x, y - 1.3 * radius - 2 * line, f"yaw {face.yaw:+.0f}  pitch {face.pitch:+.0f}", NOSE, "md")
        pen.line((x - 5 * line, y, x + 5 * line, y), FACE, line)
        pen.line((x, y - 5 * line, x, y + 5 * line), FACE, line)
    words = f"{sample.seq}  {sample.state}: {f'track {face.track}' if face else sample.reason}"
    if sample.armed:
        words += f"  armed {sample.steer.x:+.2f} {sample.steer.y:+.2f}"
    write(3 * line, picture.height - 3 * line, words, STATE, "ld")


def _tint(picture: Image.Image, mask: Pixels) -> None:
    """Only the box round the skin is blended."""
    cells = Image.fromarray(mask * _TINT)
    if box := cells.getbbox():
        scales = (picture.width / cells.width, picture.height / cells.height) * 2
        left, top, right, bottom = (round(side * scale) for side, scale in zip(box, scales, strict=True))
        size = max(right - left, 1), max(bottom - top, 1)
        picture.paste(SKIN, (left, top), cells.resize(size, Image.Resampling.NEAREST, box))


_font = cache(ImageFont.load_default)
