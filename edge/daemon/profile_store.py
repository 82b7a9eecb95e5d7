"""The calibration's file, as the daemon uses it."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from edge.errors import InputError
from edge.steering.profile import Profile, load_profile, save_profile
from edge.steering.report import Outcome, Report


class ProfileStore:
    """Saves off the loop's thread, since a flush to an SD card can take seconds."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer = ThreadPoolExecutor(1, "profile")
        self._kept: Profile | None = None
        self._saving: Future[None] | None = None

    def load(self, view: str) -> tuple[Profile | None, str | None]:
        """The profile for this view, or why the stored one is refused."""
        if not self._kept or self._kept.view != view:
            try:
                self._kept = load_profile(self._path, view)
            except InputError as error:
                return None, str(error)
        return self._kept, None

    def keep(self, profile: Profile | None) -> None:
        """Save the profile if it is a new one."""
        if profile and profile is not self._kept:
            self._kept, self._saving = profile, self._writer.submit(save_profile, profile, self._path)

    def amend(self, report: Report) -> Report:
        """Nobody is told that a calibration has succeeded until it is on the disk."""
        if not (self._saving and report.outcome and report.outcome.accepted):
            return report
        if not self._saving.done():
            return replace(report, mode="calibrating", outcome=None)
        if error := self._saving.exception():
            why = error.strerror if isinstance(error, OSError) else error
            message = f"The calibration holds only until skintrack stops: {self._path} cannot be written: {why}."
            return replace(report, outcome=Outcome(False, message))
        return report

    def close(self) -> None:
        self._writer.shutdown()
