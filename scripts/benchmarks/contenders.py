"""skintrack and its peers behind one interface: a frame in the form that suits each best, and a point out."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np

import edge
from edge.frame import Pixels
from scripts.benchmarks.labelled import Point

Step = Callable[[Any, float], Point]

# The Cr and Cb ranges of Chai and Ngan (1999), which most OpenCV skin detectors use.
CR, CB = (133, 173), (77, 127)
KERNEL = np.ones((3, 3), np.uint8)


class Contender(NamedTuple):
    name: str
    takes: str  # "yuv" (full-range I420), "rgb" or "bgr"
    #: Is told the first face's x, y and width, which only CamShift uses.
    start: Callable[[tuple[float, float, float]], Step]


def skintrack(follow: Literal["face", "blob"] = "face") -> Step:
    """Wrapping the array in a `Frame` is part of the step."""
    update, from_yuv420 = edge.Tracker(edge.TrackingSettings(follow=follow)).update, edge.Frame.from_yuv420

    def step(array: Pixels, seconds: float) -> Point:
        frame = from_yuv420(array, array.shape[1], len(array) * 2 // 3) if array.ndim == 2 else array
        face = update(frame, seconds).face
        return (face.x, face.y) if face else None

    return step


def largest_contour(mask: Any, scale: int) -> Point:
    contours, _ = cv2.findContours(
        cv2.morphologyEx(mask, cv2.MORPH_OPEN, KERNEL), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    moments = cv2.moments(max(contours, key=cv2.contourArea)) if contours else None
    if not moments or not moments["m00"]:
        return None
    return scale * moments["m10"] / moments["m00"], scale * moments["m01"] / moments["m00"]


def usual_chain(bgr: Pixels, _: float) -> Point:
    return largest_contour(
        cv2.inRange(cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb), (0, CR[0], CB[0]), (255, CR[1], CB[1])), 1
    )


def chroma_chain(yuv: Pixels, _: float) -> Point:
    rows, width = yuv.shape
    cb, cr = yuv[rows * 2 // 3 :].reshape(2, rows // 3, width // 2)
    return largest_contour(cv2.bitwise_and(cv2.inRange(cr, *CR), cv2.inRange(cb, *CB)), 2)


def camshift(face: tuple[float, float, float]) -> Step:
    """As in OpenCV's tutorial: back-projection of the first box's hue."""
    x, y, width = face
    window, hues = (max(int(x - width / 2), 0), max(int(y - width / 2), 0), int(width), int(width)), None

    def step(bgr: Pixels, _: float) -> Point:
        nonlocal window, hues
        hsv = cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV)
        coloured = cv2.inRange(hsv, (0, 60, 32), (180, 255, 255))
        if hues is None:
            box = np.s_[window[1] : window[1] + window[3], window[0] : window[0] + window[2]]
            hues = cv2.normalize(
                cv2.calcHist([hsv[box]], [0], coloured[box], [16], [0, 180]), None, 0, 255, cv2.NORM_MINMAX
            )
        likely = cv2.bitwise_and(cv2.calcBackProject([hsv], [0], hues, [0, 180], 1), coloured)
        (centre, size, _), moved = cv2.CamShift(
            likely, window, (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 10, 1)
        )
        if not min(*size, *moved[2:]):
            return None
        window = moved
        return centre[0], centre[1]

    return step


def plain_copy(yuv: Pixels, _: float) -> Point:
    yuv.copy()
    return None


OURS_YUV = Contender("skintrack, YUV420", "yuv", lambda _: skintrack())
OURS_RGB = Contender("skintrack, RGB", "rgb", lambda _: skintrack())
OURS_BLOB = Contender("skintrack, blob mode", "yuv", lambda _: skintrack("blob"))
CHROMA_CHAIN = Contender("OpenCV on chroma planes", "yuv", lambda _: chroma_chain)
USUAL_CHAIN = Contender("OpenCV's usual chain", "bgr", lambda _: usual_chain)
CAMSHIFT = Contender("CamShift", "bgr", camshift)
COPY = Contender("a copy of the frame", "yuv", lambda _: plain_copy)


def forms(rgb: Pixels) -> dict[str, Any]:
    """One picture in each form that a contender takes."""
    height, width, _ = rgb.shape
    y, cr, cb = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
    halves = (cv2.resize(plane, (width // 2, height // 2), interpolation=cv2.INTER_AREA) for plane in (cb, cr))
    yuv = np.concatenate([y, *halves], axis=None).reshape(-1, width)
    return {
        "rgb": rgb,
        "bgr": np.ascontiguousarray(rgb[..., ::-1]),
        "yuv": yuv,
    }
