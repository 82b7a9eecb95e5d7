"""Follows one face from frame to frame: its own picture gives the motion, and the reader keeps that honest.

The reader's answer wanders by 1% of a face and a degree. Matching a keyframe is ten times steadier and far cheaper, but
tells only what has changed since, and a chain of keyframes would drift. So every frame is aligned. One that differs
from the last that was read is read too, verified by `FaceTrack`, and fused. Only such a frame becomes a keyframe.
"""

import cmath

from edge.frame import Frame
from edge.kernels.crops import FaceBox, Template
from edge.tracking.networks import Reading

MIN_CORRELATION = 0.6  # below which a match is not followed
MOMENTUM = 0.8  # of the last speed that is expected to last
MAX_COAST_S = 0.1  # for which it is

# The residual says how far the face's picture has changed, which a head that only slides or rolls does not do.
MAX_NOISE = 2.5  # levels of it that may be put down to the camera
NOISE_RISE = 0.5  # levels a second by which that estimate may grow
RESIDUAL_JITTER = 0.4  # levels
FULL_CHANGE = 1.0  # levels beyond those, at which all of a movement is put down to turning
MAX_RESIDUAL = 2.0  # levels above the noise, beyond which a new keyframe is cut
MAX_SHIFT = 0.1  # face widths between the match and the face, likewise

# A reading stands for a while, as long as each frame matches the keyframe just as the one that was read did.
STANDS_S = 0.12
STANDS_AT_REST_S = 0.28
MOTION_SLACK = 0.025  # face widths
TURN_SLACK = 0.01  # radians that the head would have turned at its last speed
CORRELATION_SLACK = 0.03
RESIDUAL_SLACK = 1.0  # levels

# The two Kalman filters: how far off a reading is, and how far the estimate may have strayed since the last one.
TURN_ERROR = 0.4  # of the reader's doubt; the rest is a constant for this face
SHIFT_ERROR = 0.12  # face widths for each radian of doubt
TURN_PER_MOTION = 4.0  # radians that a head turns while its face moves by a width
SHIFT_PER_MOTION = 0.7  # of that motion by which the match, which lies on the surface, outruns the face's centre
TURN_MOMENTUM = 0.8  # of that turn by which the estimate may be off
TURN_DRIFT = 0.03  # radians in a second, at FULL_CHANGE
SHIFT_DRIFT = 0.012  # face widths in a second, at FULL_CHANGE
SURPRISE = 3.0  # standard deviations beyond which a miss is not noise
MIN_CHANGE = 0.03  # of those drifts, even at rest, so that no error stays for good
MAX_CHANGE = 4.0  # times those drifts, as when nothing matches


class TemplateTracker:
    """`box` and `turn` are the best estimates for the last frame aligned."""

    _centre: complex  # where the keyframe matches
    _across: complex
    _shift: complex  # from there to the box
    _zoom: complex
    _read_centre: complex  # the match when the face was last read
    _read_residual: float
    _min_correlation: float

    def __init__(self, frame: Frame, reading: Reading) -> None:
        self._template, self.box = Template(), reading.box
        self._turn = reading.turn * _upright(reading.box)  # in the face's own axes, so that it rolls with the match
        self._turn_variance = (TURN_ERROR * reading.doubt) ** 2
        self._shift_variance = (SHIFT_ERROR * reading.doubt) ** 2
        self._velocity, self._elapsed, self._unread = 0j, 0.0, 0.0
        self._turn_speed, self._noise = 0.0, RESIDUAL_JITTER
        self._cut(frame)

    @property
    def turn(self) -> complex:
        """In the picture's axes."""
        across = self.box.across
        return self._turn * across / abs(across)

    def align(self, frame: Frame, elapsed: float) -> bool:
        """Move to where the keyframe matches, or else to where the face is expected. Returns whether to read it."""
        before = self._centre
        expected = before + self._velocity * MOMENTUM * min(elapsed, MAX_COAST_S)
        centre, across, correlation, residual = self._template.find(frame, expected, self._across)
        self.matched = correlation >= MIN_CORRELATION
        if not self.matched:
            centre, across, residual = expected, self._across, 255.0
        self._centre, self._across, self._correlation, self._residual = centre, across, correlation, residual
        self._velocity, self._elapsed, self._unread = (centre - before) / elapsed, elapsed, self._unread + elapsed
        self.box = FaceBox(centre + across * self._shift, across * self._zoom)
        self._noise = noise = min(self._noise + NOISE_RISE * elapsed, residual, MAX_NOISE)
        shift = abs(residual - self._read_residual)
        self._change = change = (max(residual - noise, shift) - RESIDUAL_JITTER) / FULL_CHANGE
        self._motion = abs((centre - self._read_centre) / across) * min(change, 1.0) if change > 0 else 0.0
        return (
            self._unread > (STANDS_S if change > 0.5 else STANDS_AT_REST_S)
            or self._motion > MOTION_SLACK
            or self._turn_speed * self._unread > TURN_SLACK
            or correlation < self._min_correlation
            or shift > RESIDUAL_SLACK
        )

    def fuse(self, reading: Reading) -> None:
        """Correct the estimates by a reading of this frame, as far as it is the more certain."""
        drift = min(max(self._change, MIN_CHANGE), MAX_CHANGE) ** 2 * self._unread
        slip = TURN_PER_MOTION * self._motion + TURN_MOMENTUM * self._turn_speed * self._unread
        variance = self._turn_variance + slip * slip + TURN_DRIFT**2 * drift
        miss = reading.turn * _upright(self.box if self.matched else reading.box) - self._turn
        gain, self._turn_variance = _weigh(variance, TURN_ERROR * reading.doubt, abs(miss))
        self._turn += gain * miss
        self._turn_speed = gain * max(abs(miss) - TURN_ERROR * reading.doubt, 0) / self._unread

        (centre, across), (read_centre, read_across) = self.box, reading.box
        variance = self._shift_variance + (SHIFT_PER_MOTION * self._motion) ** 2 + SHIFT_DRIFT**2 * drift
        miss = read_centre - centre
        gain, self._shift_variance = _weigh(
            variance + (not self.matched), SHIFT_ERROR * reading.doubt, abs(miss / across)
        )
        self.box = FaceBox(centre + gain * miss, across + gain * (read_across - across))
        self._shift, self._zoom = (self.box.centre - self._centre) / self._across, self.box.across / self._across
        if not self.matched:
            self._velocity += gain * miss / self._elapsed
        self._stand(self._correlation, self._residual)

    def keyframe(self, frame: Frame) -> None:
        """Take this frame, which must be verified, as the keyframe if the old one no longer serves."""
        if self._residual > self._noise + MAX_RESIDUAL or abs(self._shift) > MAX_SHIFT or not self.matched:
            self._cut(frame)

    def _cut(self, frame: Frame) -> None:
        self._template.cut(frame, (self.box,))
        self._centre, self._across = self.box
        self._shift, self._zoom = 0j, 1 + 0j
        self.matched = True
        self._stand(1.0, self._noise)

    def _stand(self, correlation: float, residual: float) -> None:
        self._unread, self._read_centre = 0.0, self._centre
        self._min_correlation, self._read_residual = correlation - CORRELATION_SLACK, residual


def _upright(box: FaceBox) -> complex:
    return cmath.rect(1, -cmath.phase(box.across))


def _weigh(variance: float, error: float, miss: float) -> tuple[float, float]:
    """The Kalman gain, and the variance after it. A miss too large for both shows that the estimate was further off."""
    variance = max(variance, (miss / SURPRISE) ** 2 - error * error)
    gain = variance / (variance + error * error)
    return gain, (1 - gain) * variance
