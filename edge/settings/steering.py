"""The [steering] table."""

from typing import Annotated, Literal

from msgspec import Meta

from edge.settings.base import Table


class SteeringSettings(Table, frozen=True):
    """How the head's position becomes a joystick position, and what lets it leave neutral."""

    arm: Annotated[
        Literal["button", "auto"],
        Meta(description='"auto" arms itself at neutral, for a bench robot with no button. Never use it on a chair.'),
    ] = "button"
    forward: Annotated[Literal["up", "down"], Meta(description="The way the face moves to drive forward.")] = "up"
    dead_zone: Annotated[
        float,
        Meta(ge=0.05, le=0.6, description="The share of each reach that counts as neutral. Tremor can widen it."),
    ] = 0.2
    smoothing: Annotated[
        float, Meta(ge=0, le=0.5, description="Seconds by which the tremor filter delays steering. 0 turns it off.")
    ] = 0.08
    disarm_after: Annotated[float, Meta(ge=0, le=10, description="Seconds without the face that disarm.")] = 1.0
    profile: Annotated[str, Meta(description="The calibration's file. Empty for the one in the state folder.")] = ""
