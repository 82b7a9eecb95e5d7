"""The [tracking] table."""

from typing import Annotated, Literal

from msgspec import Meta

from edge.settings.base import Table


class TrackingSettings(Table, frozen=True):
    """What to follow."""

    follow: Annotated[
        Literal["face", "blob"],
        Meta(description='"blob" follows one patch of anyone\'s skin, such as a hand. Never use it on a chair.'),
    ] = "face"
    forget_after: Annotated[
        float, Meta(ge=1, le=86400, description="Seconds without the user before another face may be taken.")
    ] = 10.0
    blobs: Annotated[int, Meta(ge=0, le=16, description="How many blobs a sample lists at most.")] = 4
    models: Annotated[str, Meta(description="A folder of retrained models. Empty for the built-in ones.")] = ""
