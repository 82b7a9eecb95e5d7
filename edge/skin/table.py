"""The Bayesian skin probability table, and the check that a network was trained with it."""

import hashlib
import math
import struct
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from edge.errors import SettingsError
from edge.models import BUILT_IN, open_network, read_model

FILE = "skin-table.bin"
PARTNER_KEY = "skin-table"  # in a network's metadata

_SIGNATURE = b"skintrack table 1\n"
_LAYOUT = struct.Struct(f"{len(_SIGNATURE)}s B B {64**3}s")


@dataclass(frozen=True)
class SkinTable:
    """Probabilities are levels: 255ths.

    Parameters:
        fixed: τ0, the one threshold that did best over the training pictures.
        floor: the lowest threshold that is believed. A picture with nothing above it has no skin.
        levels: Zhang's eq. 1 for each colour, indexed by the top six bits of R, G and B.
    """

    fixed: int
    floor: int
    levels: bytes

    @classmethod
    def load(cls, folder: str | Path = "") -> Self:
        content = read_model(FILE, folder)
        if len(content) != _LAYOUT.size or not content.startswith(_SIGNATURE):
            raise SettingsError(f"the model file {Path(folder or BUILT_IN, FILE)} is not a version 1 skin table")
        return cls(*_LAYOUT.unpack(content)[1:])

    def to_bytes(self) -> bytes:
        return _LAYOUT.pack(_SIGNATURE, self.fixed, self.floor, self.levels)

    def fallback(self, peak: int) -> int:
        """τ0 on the axis of eq. 3, for a picture whose highest level is `peak`."""
        return max(math.ceil(self.fixed * peak / 255), self.floor)

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()

    def open_partner(self, name: str, folder: str | Path, takes: tuple[Any, ...], gives: tuple[Any, ...]) -> Any:
        """Open a network that reads this table's probabilities. With another table its answers would be nonsense."""
        session = open_network(name, folder, takes, gives)
        if session.get_modelmeta().custom_metadata_map.get(PARTNER_KEY) != self.fingerprint:
            raise SettingsError(
                f"the model file {Path(folder or BUILT_IN, name)} is mismatched: it was not trained with this {FILE}"
            )
        return session
