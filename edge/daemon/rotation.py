"""The rotation that was chosen on the page.

The service cannot write the settings file, so the choice is stored with the settings that it replaces. It holds until
they are edited, and is then forgotten. So only the last one made is ever in force.
"""

import logging
import threading
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from edge.errors import UnavailableError
from edge.files import replace_file
from edge.settings.loader import Settings

Rotation = Literal[0, 90, 180, 270]

log = logging.getLogger(__name__)


class _ChoiceV1(Struct, frozen=True):
    rotation: Rotation
    instead_of: Rotation  # camera.rotation when it was made
    mirror: bool  # camera.mirror then, which decides the direction


class _FileV1(Struct):
    version: Literal[1]
    sources: dict[str, _ChoiceV1]  # by the key `source`, so that turning a clip leaves the camera be


class RotationStore:
    def __init__(self, settings: Settings, folder: Path) -> None:
        self._path, self._source, self._camera = folder / "rotation.json", settings.source, settings.camera
        self._lock = threading.Lock()

    def load(self) -> Rotation:
        """The rotation in force."""
        camera = self._camera
        if not (choice := self._read().get(self._source)):
            return camera.rotation
        if (choice.instead_of, choice.mirror) == (camera.rotation, camera.mirror):
            log.warning("the rotation is %d, as chosen on the page, until camera.rotation is edited", choice.rotation)
            return choice.rotation
        with suppress(UnavailableError):
            self.save(camera.rotation)
        return camera.rotation

    def save(self, rotation: Rotation) -> None:
        """Return once it is on the disk."""
        with self._lock:
            sources = self._read()
            sources[self._source] = _ChoiceV1(rotation, self._camera.rotation, self._camera.mirror)
            sources = {source: each for source, each in sources.items() if each.rotation != each.instead_of}
            try:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                replace_file(self._path, msgspec.json.encode(_FileV1(1, sources)) + b"\n")
            except OSError as error:
                raise UnavailableError(f"{self._path} cannot be written: {error.strerror}") from error

    def _read(self) -> dict[str, _ChoiceV1]:
        """A wrong rotation cannot steer, since a calibration holds only for its own."""
        try:
            return msgspec.json.decode(self._path.read_text("utf-8-sig"), type=_FileV1).sources
        except FileNotFoundError:
            return {}
        except (OSError, UnicodeError, msgspec.DecodeError) as error:
            log.warning("%s cannot be read, so camera.rotation holds: %s", self._path, error)
            return {}
