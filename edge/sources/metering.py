"""Exposes for the face instead of the window behind it, and holds the white balance while the face is held.

It is handed frames and times, and answers with libcamera controls.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from edge.frame import Frame
from edge.sample import Face, Sample

CameraControls = dict[str, Any]

PERIOD_S = 0.1  # seconds between measurements
TARGET = 180  # of `face_level`, for every skin tone: chroma is least noisy just below clipping
BAND = (145, 220)  # levels that are left alone, so that the exposure does not hunt
MAX_STEP = 4.0
KEEP_METERING_S = 10.0  # seconds for which the lost face's place is metered
SETTLE_S = 1.0  # seconds of lock before the white balance is held, and of loss before it is let go


def face_level(frame: Frame, face: Face) -> float:
    """The upper quartile of red, which clips first on skin, over the middle of a face in a YUV frame."""
    luma, _, red_chroma = frame.planes
    reach, step = 0.15 * face.size, max(1, round(face.size / 32))  # in chroma pixels
    rows, columns = (
        slice(max(0, min(int(centre / 2 - reach), size - 1)), max(1, int(centre / 2 + reach) + 1), step)
        for centre, size in zip((face.y, face.x), red_chroma.shape, strict=True)
    )
    red = luma[::2, ::2][rows, columns] + 1.402 * (red_chroma[rows, columns] - 128.0)
    return float(np.sort(red, axis=None)[red.size * 3 // 4])


class Metering:
    """Sets only the controls in `limits`, which maps each that the camera advertises to (least, most, default)."""

    def __init__(self, limits: Mapping[str, tuple[Any, ...]], frame_us: int) -> None:
        self._limits, self._frame_us = limits, frame_us
        self._face: Face | None = None
        self._seen = self._measured = -math.inf
        self._locked, self._changed = False, 0.0  # whether there is a face, and since when that has been so
        self._manual = self._balance_held = False

    def update(self, frame: Frame, sample: Sample, metadata: Mapping[str, Any], time: float) -> CameraControls:
        """The controls to change after this frame: usually none."""
        if sample.face:
            self._face, self._seen = sample.face, time
        if sample.valid != self._locked:
            self._locked, self._changed = sample.valid, time
        if time - self._measured < PERIOD_S:
            return {}
        self._measured = time
        return self._exposure(frame, metadata, time) | self._white_balance(time)

    def _exposure(self, frame: Frame, metadata: Mapping[str, Any], time: float) -> CameraControls:
        if not all(name in self._limits and name in metadata for name in ("ExposureTime", "AnalogueGain")):
            return {}
        if self._face is None or time - self._seen > KEEP_METERING_S:
            was_manual, self._manual = self._manual, False
            return {"ExposureTime": 0, "AnalogueGain": 0.0} if was_manual else {}  # zero is automatic

        level = face_level(frame, self._face)
        in_band = BAND[0] <= level <= BAND[1]
        if in_band and self._manual:
            return {}
        self._manual = True
        # Levels go roughly as the square root of the light. A clipped one says only that there is too much.
        step = 1.0 if in_band else 1 / MAX_STEP if level >= 250 else (TARGET / max(level, 1)) ** 2
        # Scaling this frame's own exposure, not the last one asked for, makes the camera's delay harmless.
        taken = metadata["ExposureTime"] * metadata["AnalogueGain"] * metadata.get("DigitalGain", 1.0)
        return self._split(taken * min(step, MAX_STEP))

    def _split(self, exposure: float) -> CameraControls:
        """Time before gain, since gain adds noise; but never so long that the frame rate falls."""
        shortest, longest, _ = self._limits["ExposureTime"]
        least_gain, most_gain, _ = self._limits["AnalogueGain"]
        time_us = int(max(min(exposure / least_gain, longest, 0.95 * self._frame_us), shortest, 1))
        return {"ExposureTime": time_us, "AnalogueGain": float(min(max(exposure / time_us, least_gain), most_gain))}

    def _white_balance(self, time: float) -> CameraControls:
        if "AwbEnable" not in self._limits or self._balance_held == self._locked or time - self._changed < SETTLE_S:
            return {}
        self._balance_held = self._locked
        return {"AwbEnable": not self._balance_held}
