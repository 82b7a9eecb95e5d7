"""Small video files, made on the spot."""

from fractions import Fraction

import av
import numpy as np

from edge.sources.scene import Person, Scene


def write_clip(
    path,
    pictures,
    *,
    codec="libx264",
    pixels="yuv420p",
    rate=30,
    matrix=None,
    full_range=False,
    rotation=None,
    ticks=None,
    sound=0,
    **options,
):
    """Encode RGB arrays. `matrix` is (PyAV's name, H.273's number); `rotation` is (counter-clockwise, hflip, vflip)."""
    with av.open(f"file:{path}", "w", options=options) as container:
        stream = container.add_stream(codec, rate, options={"crf": "12"} if codec == "libx264" else {})
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = pixels
        conversion = {}
        if matrix:
            stream.codec_context.colorspace, stream.codec_context.color_range = matrix[1], 1 + full_range
            conversion = {"dst_colorspace": matrix[0], "dst_color_range": 1 + full_range}
        if rotation:
            stream.set_display_rotation(*rotation)
        audio = container.add_stream("aac", 8000) if sound else None
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture).reformat(format=pixels, **conversion)
            frame.pts, frame.time_base = ticks[index] if ticks else index, Fraction(1, rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(audio.encode(silence) + audio.encode())
    return path


def sliding_face(count):
    """320×240 pictures of a face whose centre is (150 + index, 115)."""
    scene = Scene(320, 240)
    return [scene.rgb(Person(150 + index, 115, 90)) for index in range(count)]
