"""The [camera] table."""

from typing import Annotated, Literal

from msgspec import Meta

from edge.settings.base import Table


class CameraSettings(Table, frozen=True):
    """The Pi camera. Calibrate again after changing it, its size, its rotation or its mirroring."""

    number: Annotated[int, Meta(ge=0, le=7, description="Which camera, as `rpicam-hello --list-cameras` counts.")] = 0
    width: Annotated[int, Meta(ge=160, le=1920, description="The whole view is scaled to fit this many pixels.")] = 640
    height: Annotated[int, Meta(ge=120, le=1440, description="Like the width, counted before any rotation.")] = 480
    fps: Annotated[float, Meta(ge=15, le=120, description="Frames a second, if the sensor is that fast.")] = 30.0
    rotation: Annotated[
        Literal[0, 90, 180, 270], Meta(description="Degrees to turn the picture clockwise, to make the face upright.")
    ] = 0
    mirror: Annotated[bool, Meta(description="Flip left and right. Steering follows the user either way.")] = False
    meter_face: Annotated[
        bool, Meta(description="Once locked, expose for the face rather than the room, and hold the white balance.")
    ] = True
