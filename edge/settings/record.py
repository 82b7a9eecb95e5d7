"""The [record] table."""

from typing import Annotated

from msgspec import Meta

from edge.settings.base import Table


class RecordSettings(Table, frozen=True):
    """Recordings, which are made only when `skintrack record` or the page asks for one."""

    folder: Annotated[str, Meta(description="Where they go. Empty for recordings in the state folder.")] = ""
    max_megabytes: Annotated[
        int, Meta(ge=1, le=1_000_000, description="A recording ends before it grows past this size.")
    ] = 2000
