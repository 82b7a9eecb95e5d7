"""FFmpeg's decoded pictures as frames, without a copy where the kernels can read them as they lie."""

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from edge.frame import Frame, Matrix, Pixels, require_video_size

_MATRICES: dict[int, Matrix] = {1: "bt709", 7: "bt709", 9: "bt2020", 10: "bt2020"}  # by their numbers in H.273
_PLANAR = ("yuv420p", "yuvj420p", "yuvj422p")  # the last is a webcam's MJPEG


class FrameWrapper:
    """Call it with each picture of one stream."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def __call__(self, picture: av.VideoFrame) -> Frame:
        width, height, pixels = picture.width, picture.height, picture.format
        require_video_size(width, height)
        name = pixels.name
        full_range = picture.color_range == ColorRange.JPEG or name.startswith("yuvj")
        matrix = _MATRICES.get(picture.colorspace, "bt601")
        # 4:2:2 is 4:2:0 with every other row of chroma passed over.
        if name == "yuyv422" and not width & 1:
            packed = _array(picture.planes[0], 2 * width)
            return Frame((packed[:, ::2], packed[::2, 1::4], packed[::2, 3::4]), matrix, full_range)
        if name not in _PLANAR:
            if pixels.is_rgb or len(pixels.components) < 3:
                return Frame.from_rgb(np.asarray(self._reformatter.reformat(picture, format="rgb24").to_ndarray()))
            levels = ColorRange.JPEG if full_range else ColorRange.MPEG
            picture = self._reformatter.reformat(
                picture, format="yuv420p", src_color_range=levels, dst_color_range=levels
            )
        y, u, v = (_array(plane, plane.width) for plane in picture.planes)
        return Frame((y, u[::2], v[::2]) if name == "yuvj422p" else (y, u, v), matrix, full_range)


def _array(plane: av.video.plane.VideoPlane, columns: int) -> Pixels:
    return np.ndarray((plane.height, columns), np.uint8, plane, strides=(plane.line_size, 1))  # type: ignore[arg-type]
