"""Follows one face from frame to frame: its own picture gives the motion, and the reader keeps that honest.

The reader's answer wanders by 1% of a face and a degree. Matching a keyframe is ten times steadier and far cheaper, but
tells only what has changed since, and a chain of keyframes would drift. So every frame is aligned. One that differs
from the last that was read is read too, verified by `FaceTrack`, and fused. Only such a frame becomes a keyframe.
"""

from typing import Annotated

from edge.kernels import records
from edge.kernels.sizes import TEMPLATE_SIDE
from edge.kernels.source.alignment import best_match
from edge.kernels.source.crops import cut_crop
from edge.kernels.source.language import F64, I64, U8, export, f64, inline, length, ratio, record, scratch

Motion = Annotated[records.Motion, record(records.Motion)]
Answer = Annotated[records.Answer, record(records.Answer)]

SPAN = 1.275  # face widths across a template: the face, and little of the room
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


@inline
def lay(window: F64, centre: complex, across: complex) -> None:
    window[0], window[1], window[2], window[3] = centre.real, centre.imag, SPAN * across.real, SPAN * across.imag


@inline
def roll_of(across: complex) -> complex:
    return across * (1 / length(across))


@inline
def stand(face: Motion, correlation: float, residual: float) -> None:
    """The estimates have just been checked against a reading."""
    face.unread, face.read_centre = 0.0, face.match_centre
    face.read_correlation, face.read_residual = correlation, residual
    face.turn = face.own_turn * roll_of(face.across)


@inline
def cut(frame: I64, face: Motion, template: U8) -> None:
    window = scratch(f64, 4)
    lay(window, face.centre, face.across)
    cut_crop(frame, window, TEMPLATE_SIDE, 0, template)
    face.match_centre, face.match_across, face.shift, face.zoom, face.matched = face.centre, face.across, 0j, 1 + 0j, 1
    stand(face, 1.0, face.noise)


@export
def begin(frame: I64, face: Motion, template: U8, read: Answer) -> int:
    """`face` must be all zeros."""
    face.centre, face.across, face.own_turn = read.centre, read.across, ratio(read.turn, roll_of(read.across))
    face.turn_variance, face.shift_variance = (TURN_ERROR * read.doubt) ** 2, (SHIFT_ERROR * read.doubt) ** 2
    face.noise = RESIDUAL_JITTER
    cut(frame, face, template)
    return 0


@export
def align(frame: I64, face: Motion, template: U8, elapsed: float) -> int:
    """Move to where the keyframe matches, or else to where the face is expected. Returns whether to read it."""
    before, window = face.match_centre, scratch(f64, 4)
    face.match_centre += face.velocity * (MOMENTUM * min(elapsed, MAX_COAST_S))
    lay(window, face.match_centre, face.match_across)
    face.correlation, face.residual = best_match(frame, template, window)
    face.matched = face.correlation >= MIN_CORRELATION
    if face.matched:
        face.match_centre = complex(window[0], window[1])
        face.match_across = complex(window[2] / SPAN, window[3] / SPAN)
    else:
        face.residual = 255.0
    face.velocity, face.elapsed = (face.match_centre - before) * (1 / elapsed), elapsed
    face.centre, face.across = face.match_centre + face.match_across * face.shift, face.match_across * face.zoom
    face.turn = face.own_turn * roll_of(face.across)
    return needs_reading(face, elapsed)


@inline
def needs_reading(face: Motion, elapsed: float) -> bool:
    face.unread += elapsed
    face.noise = min(face.noise + NOISE_RISE * elapsed, face.residual, MAX_NOISE)
    since_read = abs(face.residual - face.read_residual)
    face.change = (max(face.residual - face.noise, since_read) - RESIDUAL_JITTER) / FULL_CHANGE
    moved = length(face.match_centre - face.read_centre) / length(face.match_across)
    face.slide = moved * min(max(face.change, 0.0), 1.0)
    return (
        face.unread > (STANDS_S if face.change > 0.5 else STANDS_AT_REST_S)
        or face.slide > MOTION_SLACK
        or face.turn_speed * face.unread > TURN_SLACK
        or face.correlation < face.read_correlation - CORRELATION_SLACK
        or since_read > RESIDUAL_SLACK
    )


@inline
def weigh(variance: float, error: float, miss: float) -> tuple[float, float]:
    """The Kalman gain, and the variance after it. A miss too large for both shows that the estimate was further off."""
    variance = max(variance, (miss / SURPRISE) ** 2 - error * error)
    gain = variance / (variance + error * error)
    return gain, (1 - gain) * variance


@export
def fuse(face: Motion, read: Answer) -> int:
    """Correct the estimates by a reading of this frame, as far as it is the more certain."""
    drift = min(max(face.change, MIN_CHANGE), MAX_CHANGE) ** 2 * face.unread
    slip = TURN_PER_MOTION * face.slide + TURN_MOMENTUM * face.turn_speed * face.unread
    variance = face.turn_variance + slip * slip + TURN_DRIFT**2 * drift
    miss = ratio(read.turn, roll_of(face.across if face.matched else read.across)) - face.own_turn
    gain, face.turn_variance = weigh(variance, TURN_ERROR * read.doubt, length(miss))
    face.own_turn += gain * miss
    face.turn_speed = gain * max(length(miss) - TURN_ERROR * read.doubt, 0.0) / face.unread

    variance = face.shift_variance + (SHIFT_PER_MOTION * face.slide) ** 2 + SHIFT_DRIFT**2 * drift
    if not face.matched:
        variance += 1
    miss = read.centre - face.centre
    gain, face.shift_variance = weigh(variance, SHIFT_ERROR * read.doubt, length(miss) / length(face.across))
    face.centre += gain * miss
    face.across += gain * (read.across - face.across)
    face.shift = ratio(face.centre - face.match_centre, face.match_across)
    face.zoom = ratio(face.across, face.match_across)
    if not face.matched:
        face.velocity += miss * (gain / face.elapsed)
    stand(face, face.correlation, face.residual)
    return 0


@export
def keyframe(frame: I64, face: Motion, template: U8) -> int:
    """Take this frame, which must be verified, as the keyframe if the old one no longer serves."""
    if face.residual > face.noise + MAX_RESIDUAL or length(face.shift) > MAX_SHIFT or not face.matched:
        cut(frame, face, template)
    return 0
