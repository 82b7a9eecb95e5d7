"""The [steering] table."""

from typing import Annotated, Literal

from msgspec import Meta

from edge.settings.base import Table


class SteeringSettings(Table, frozen=True):
    """How the head becomes a joystick, and what lets it leave neutral. Speeds belong to each profile."""

    arm: Annotated[
        Literal["button", "auto"],
        Meta(description='"auto" arms itself at neutral, for a bench robot with no button. Never use it on a chair.'),
    ] = "button"
    forward: Annotated[Literal["up", "down"], Meta(description="The way the head tips to drive. The other brakes.")] = (
        "up"
    )
    dead_zone: Annotated[
        float,
        Meta(ge=0.05, le=0.6, description="The share of each reach that counts as neutral. Tremor can widen it."),
    ] = 0.2
    smoothing: Annotated[
        float, Meta(ge=0, le=0.5, description="Seconds by which the tremor filter delays steering. 0 turns it off.")
    ] = 0.08
    disarm_after: Annotated[
        Annotated[float, Meta(ge=0, le=10)] | None,
        Meta(description="Seconds without the face that disarm. Unset, losing the face only pauses."),
    ] = None
    profile: Annotated[str, Meta(description="The file of profiles. Empty for the one in the state folder.")] = ""
