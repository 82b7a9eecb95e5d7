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
GAIN_BEFORE_BLUR = 4.0  # the most gain that is taken to avoid a longer exposure
SILHOUETTE = 40  # of the shadows in the middle of the picture; darker ones may be a face that cannot be found
BACKLIGHT = 3.0  # times the shadows' level that the highlights must reach, or the whole room is merely dark
LIFTED = 110  # of the shadows, at which a face in them would have been found
SWEEP_STEP = 3.0  # times the exposure from one try to the next; the tracker's range is several times wider
SWEEP_DWELL_S = 0.6  # seconds at each try: the camera's delay, and the time that locking takes
SWEEP_TRIES = 5  # 243 times the automatic exposure covers dark skin before a sunlit window
SWEEP_REST_S = 4.0  # seconds of automatic exposure between sweeps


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


def shadows_and_highlights(frame: Frame) -> tuple[int, int]:
    """The lowest decile of luma over the middle two thirds of the picture, and the highest over all of it."""
    luma = frame.planes[0][:: frame.height // 24 or 1, :: frame.width // 24 or 1]
    rows, columns = (slice(size // 6, size - size // 6) for size in luma.shape)
    middle, whole = np.sort(luma[rows, columns], axis=None), np.sort(luma, axis=None)
    return int(middle[middle.size // 10]), int(whole[whole.size * 9 // 10])


class Metering:
    """Sets only the controls in `limits`, which maps each that the camera advertises to (least, most, default).

    Parameters:
        frame_us: microseconds from frame to frame.
        flicker_us: microseconds from one peak of a lamp on the mains to the next.
    """

    def __init__(self, limits: Mapping[str, tuple[Any, ...]], frame_us: int, flicker_us: int) -> None:
        self._limits, self._frame_us, self._flicker_us = limits, frame_us, flicker_us
        self._tries, self._next_try = 0, -math.inf  # of the sweep for a silhouette
        self._face: Face | None = None
        self._seen = self._measured = -math.inf
        self._locked, self._changed = False, 0.0  # whether there is a face, and since when that has been so
        self._manual = self._balance_held = False

    def update(self, frame: Frame, sample: Sample, metadata: Mapping[str, Any]) -> CameraControls:
        """The controls to change after this frame: usually none."""
        time = metadata["SensorTimestamp"] / 1e9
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
        # Scaling this frame's own exposure, not the last one asked for, makes the camera's delay harmless.
        taken = metadata["ExposureTime"] * metadata["AnalogueGain"] * metadata.get("DigitalGain", 1.0)
        if self._face is None or time - self._seen > KEEP_METERING_S:
            return self._sweep(frame, taken, time)

        self._tries, self._next_try = 0, time
        level = face_level(frame, self._face)
        in_band = BAND[0] <= level <= BAND[1]
        if in_band and self._manual:
            return {}
        self._manual = True
        # Levels go roughly as the square root of the light. A clipped one says only that there is too much.
        step = 1.0 if in_band else 1 / MAX_STEP if level >= 250 else (TARGET / max(level, 1)) ** 2
        return self._split(taken * min(step, MAX_STEP))

    def _sweep(self, frame: Frame, taken: float, time: float) -> CameraControls:
        """With no face to go by: automatic, and now and then ever brighter while the shadows might hide one."""
        if self._next_try == -math.inf:
            self._next_try = time + SETTLE_S  # automatic exposure gets the first chance
        if time < self._next_try:
            return {}
        shadows, highlights = shadows_and_highlights(frame)
        if self._manual:
            brighter = 0 < self._tries < SWEEP_TRIES and shadows < LIFTED
        else:
            brighter = shadows < SILHOUETTE and highlights > BACKLIGHT * max(shadows, SILHOUETTE / 2)
        was_manual, self._manual = self._manual, brighter
        self._tries = self._tries + 1 if brighter else 0
        self._next_try = time + (SWEEP_REST_S if was_manual and not brighter else SWEEP_DWELL_S)
        if brighter:
            return self._split(taken * SWEEP_STEP)
        return {"ExposureTime": 0, "AnalogueGain": 0.0} if was_manual else {}  # zero is automatic

    def _split(self, exposure: float) -> CameraControls:
        """As short a time as the gain allows, against blur, but in whole periods of the lamps' flicker, against bands.

        Only light too bright for one period gets less. No time is so long that the frame rate falls.
        """
        shortest, longest, _ = self._limits["ExposureTime"]
        least_gain, most_gain, _ = self._limits["AnalogueGain"]
        longest, period = min(longest, 0.95 * self._frame_us), self._flicker_us
        periods = min(math.ceil(exposure / (period * min(GAIN_BEFORE_BLUR, most_gain))), longest // period)
        time_us = int(max(min(exposure / least_gain, periods * period or longest), shortest, 1))
        return {"ExposureTime": time_us, "AnalogueGain": float(min(max(exposure / time_us, least_gain), most_gain))}

    def _white_balance(self, time: float) -> CameraControls:
        if "AwbEnable" not in self._limits or self._balance_held == self._locked or time - self._changed < SETTLE_S:
            return {}
        self._balance_held = self._locked
        return {"AwbEnable": not self._balance_held}
