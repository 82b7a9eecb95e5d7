"""The sample: what skintrack says about one frame. Positions are pixels of the source frame, from its top left."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

VERSION = 1

State = Literal["searching", "locked", "lost"]
Mode = Literal["disarmed", "paused", "driving"]
Reason = Literal[
    "no face",
    "covered",
    "too small",
    "sideways",
    "upside down",
    "too dark",
    "overexposed",
    "no colour",
    "no skin",
    "no frame",
    "frozen",
]
CAMERA_FAULTS: tuple[Reason, ...] = "no frame", "frozen"


class Face(Struct, frozen=True, gc=False):
    """The user's face."""

    x: Annotated[float, Meta(description="Centroid of the face's skin, pixels from the left")]
    y: Annotated[float, Meta(description="Centroid of the face's skin, pixels from the top")]
    size: Annotated[float, Meta(description="Width of the face in pixels")]
    track: Annotated[int, Meta(description="Changes whenever this may be another person")]
    angle: Annotated[float, Meta(description="Tilt of the head in degrees, clockwise in the picture")] = 0.0
    yaw: Annotated[float | None, Meta(description="Degrees towards the picture's right; null for a blob")] = None
    pitch: Annotated[float | None, Meta(description="Degrees up in the picture; null for a blob")] = None


class Blob(Struct, frozen=True, gc=False):
    """A connected patch of a person's skin: a face, a hand or an arm."""

    id: Annotated[int, Meta(description="Stays the same while the blob is followed from frame to frame")]
    x: Annotated[float, Meta(description="Centroid, pixels from the left")]
    y: Annotated[float, Meta(description="Centroid, pixels from the top")]
    area: Annotated[int, Meta(description="Pixels")]
    box: Annotated[tuple[int, int, int, int], Meta(description="Left, top, width and height")]
    angle: Annotated[float, Meta(description="The long axis in degrees clockwise from horizontal, -90 to 90")]
    face: Annotated[bool, Meta(description="Whether this is the user's face")] = False


class Steer(Struct, frozen=True, gc=False):
    """A joystick position. Both axes are exactly 0 unless the sample is armed and valid."""

    x: Annotated[float, Meta(ge=-1, le=1, description="-1 is the user's left, 1 the user's right")] = 0.0
    y: Annotated[float, Meta(ge=-1, le=1, description="1 is forward, -1 is back")] = 0.0


NEUTRAL = Steer()


class Sample(Struct, gc=False):
    """One frame's result. Act on `face` and `steer` only while `valid` is true."""

    version: Annotated[int, Meta(description="Of this format")]
    boot: Annotated[str, Meta(description="Changes at every start, when seq begins again")]
    seq: Annotated[int, Meta(description="Counts the samples of this boot from 0")]
    time: Annotated[float, Meta(description="Of capture, in Unix seconds; `track` counts from the clip's start")]
    width: Annotated[int, Meta(description="Of the frame, in pixels")]
    height: Annotated[int, Meta(description="Of the frame, in pixels")]
    state: Annotated[State, Meta(description="Searching for a user, locked on one, or waiting for the lost one")]
    valid: Annotated[bool, Meta(description="True when `face` is the user's face in this very frame")]
    reason: Annotated[Reason | None, Meta(description="Why the sample is not valid; null when it is")]
    face: Annotated[Face | None, Meta(description="Null unless valid")]
    blobs: Annotated[tuple[Blob, ...], Meta(description="The largest skin blobs, largest first")]
    armed: Annotated[bool, Meta(description="Whether `steer` and the drive outputs may leave neutral")] = False
    steer: Steer = NEUTRAL
    mode: Annotated[Mode, Meta(description="Of the steering. `armed` is true only while driving")] = "disarmed"
