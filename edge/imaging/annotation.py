"""Writes a clip that shows what the tracker saw."""

import math
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import ColorRange
from PIL import Image, ImageDraw, ImageFont

from edge.errors import InputError
from edge.frame import Frame, Pixels
from edge.imaging.frames import to_image
from edge.sample import Sample

SKIN = (0, 220, 255)
BLOB = (255, 255, 255)
NOSE = (255, 230, 0)
FACE = (80, 255, 120)
_MAX_SIDE = 1920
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
        self._stream = self._container.add_stream("libx264", options={"preset": "veryfast", "crf": "20"})
        self._picture: Image.Image | None = None
        self._ticks = -1

    def add(self, frame: Frame | None, mask: Pixels | None, sample: Sample, seconds: float) -> None:
        """Draw one sample. One without a frame is drawn on black."""
        if frame is not None:
            picture = to_image(frame, _MAX_SIDE)
            if self._picture is None:
                self._begin(picture.size)
            self._picture = picture
        elif self._picture is None:
            return
        else:
            picture = Image.new("RGB", self._picture.size)
        draw(picture, mask, sample)
        video = av.VideoFrame.from_image(picture)  # type: ignore[no-untyped-call]
        self._ticks = max(self._ticks + 1, round(seconds / _TICK))
        video.pts, video.time_base = self._ticks, _TICK
        self._write(video.reformat(self._stream.width, self._stream.height, "yuv420p", dst_color_range=ColorRange.MPEG))

    def close(self) -> None:
        if self._picture is not None:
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
            self._picture = None  # FFmpeg crashes if it is written to again
            with suppress(av.FFmpegError):
                self._container.close()
            raise OSError(error.errno, error.strerror, str(self._path)) from None


def draw(picture: Image.Image, mask: Pixels | None, sample: Sample) -> None:
    """Tint the skin, box the blobs, ring the face, show where it points and write the state."""
    scale = picture.width / max(sample.width, 1)
    line = max(1, round(min(picture.size) / 240))
    font = ImageFont.load_default(max(10, 9 * line))
    if mask is not None:
        picture.paste(SKIN, mask=Image.fromarray(mask * 50).resize(picture.size, Image.Resampling.NEAREST))
    pen = ImageDraw.Draw(picture)
    for blob in sample.blobs:
        left, top, width, height = (side * scale for side in blob.box)
        pen.rectangle((left, top, left + width, top + height), outline=BLOB, width=max(1, line // 2))
        pen.text((left + 2 * line, top + line), str(blob.id), BLOB, font, stroke_width=1, stroke_fill="black")
    if face := sample.face:
        x, y, radius = face.x * scale, face.y * scale, face.size * scale / 2
        pen.ellipse((x - radius, y - 1.3 * radius, x + radius, y + 1.3 * radius), outline=FACE, width=line)
        if face.yaw is not None and face.pitch is not None:
            nose = (
                x + 2 * radius * math.sin(math.radians(face.yaw)),
                y - 2 * radius * math.sin(math.radians(face.pitch)),
            )
            pen.line((x, y, *nose), NOSE, 2 * line)
            pen.text(
                (x, y - 1.3 * radius),
                f"yaw {face.yaw:+.0f}  pitch {face.pitch:+.0f}",
                NOSE,
                font,
                "md",
                stroke_width=1,
                stroke_fill="black",
            )
        pen.line((x - 5 * line, y, x + 5 * line, y), FACE, line)
        pen.line((x, y - 5 * line, x, y + 5 * line), FACE, line)
    words = f"{sample.seq}  {sample.state}: {f'track {face.track}' if face else sample.reason}"
    if sample.armed:
        words += f"  armed {sample.steer.x:+.2f} {sample.steer.y:+.2f}"
    pen.text((3 * line, picture.height - 3 * line), words, "white", font, "ld", stroke_width=line, stroke_fill="black")
