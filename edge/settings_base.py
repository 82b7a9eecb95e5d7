"""The base of each table in the settings file. A part of the program keeps its table in its own `settings.py`."""

from msgspec import Struct


class Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every field has a default, and an `Annotated[..., Meta(description=...)]` with its bounds.

    The docstring and the descriptions become the comments of the settings file.
    """
