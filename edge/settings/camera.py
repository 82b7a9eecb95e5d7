"""The [camera] table."""

from typing import Annotated, Literal

from msgspec import Meta

from edge.settings.base import Table


class CameraSettings(Table, frozen=True):
    """The Pi camera or webcam. Calibrate again after changing it, its size, its rotation or its mirroring."""

    number: Annotated[int, Meta(ge=0, le=7, description="Which Pi camera, or which webcam, counted from 0.")] = 0
    width: Annotated[int, Meta(ge=160, le=1920, description="The whole view is scaled to fit this many pixels.")] = 640
    height: Annotated[int, Meta(ge=120, le=1440, description="Like the width, counted before any rotation.")] = 480
    fps: Annotated[float, Meta(ge=15, le=120, description="Frames a second, if the sensor is that fast.")] = 30.0
    rotation: Annotated[
        Literal[0, 90, 180, 270], Meta(description="Degrees to turn any source clockwise, after any mirroring.")
    ] = 0
    mirror: Annotated[bool, Meta(description="Flip left and right. Steering follows the user either way.")] = False
    meter_face: Annotated[
        bool, Meta(description="A Pi camera exposes for the face rather than the room, and holds the white balance.")
    ] = True
    mains: Annotated[
        Literal[50, 60],
        Meta(description="Hertz of the mains, so that lamps draw no bands. Most of the Americas have 60."),
    ] = 50
