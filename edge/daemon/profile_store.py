"""The profiles' file, as the daemon uses it."""

import itertools
import threading
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from edge.daemon.handle import COMMAND_TIMEOUT_S
from edge.errors import InputError, UnavailableError
from edge.paths import typed_path
from edge.settings.steering import SteeringSettings
from edge.steering.calibration import Calibration
from edge.steering.profile import ActiveProfile, Edit, Profiles
from edge.steering.profile_file import load_profiles, save_profiles
from edge.steering.report import Outcome, Report

_TRIAL_VIEWS = "demo", "clip ", "stream "  # how the views of sources that are no camera begin


def profiles_file(settings: SteeringSettings, state: Path, trial: bool) -> Path:
    """A trial, on a clip or the demo, uses the file that the settings name only if no camera's calibration is in it."""
    if not trial:
        return typed_path(settings.profile or state / "calibration.json")
    if settings.profile:
        with suppress(InputError):
            profiles = load_profiles(named := typed_path(settings.profile)).profiles
            views = [dated.calibration.view for each in profiles for dated in (each.current, each.previous) if dated]
            if all(view.startswith(_TRIAL_VIEWS) for view in views):
                return named
    return state / "trial-calibration.json"


class ProfileStore:
    """Every change is made on one thread, which is not the loop's, since a flush to an SD card can take seconds."""

    def __init__(self, path: Path) -> None:
        self._path, self._view = path, ""
        self._writer = ThreadPoolExecutor(1, "profile")
        self._saving: Future[None] | None = None
        self._changes: deque[threading.Event] = deque()  # that the loop has yet to take up
        self._taken: list[threading.Event] = []
        self._fault: str | None = None
        try:
            self.profiles = load_profiles(path)
        except InputError as error:
            self.profiles, self._fault = Profiles(), str(error)
        self._unread = self._fault is not None  # whether the file holds something that must be kept

    def load(self, view: str) -> ActiveProfile:
        """For the loop: the profile in use, as it holds for this view."""
        self._view, profile, fault = view, self.profiles.get(), self._fault
        calibration = profile.current.calibration if profile.current else None
        if calibration and not calibration.fits(view):
            fault = f'The calibration in {self._path} is for "{calibration.view}", and this is "{view}".'
        return ActiveProfile(profile.name, profile.signal, profile.feel, None if fault else calibration, fault)

    def take_change(self) -> ActiveProfile | None:
        """For the loop: the profile in use, if anything has been stored since the last call."""
        if not self._changes or (self._saving and not self._saving.done()):
            return None
        self._taken += [self._changes.popleft() for _ in range(len(self._changes))]
        return self.load(self._view)

    def acknowledge(self) -> None:
        """For the loop: the status now shows the effect of the changes that it took."""
        while self._taken:
            self._taken.pop().set()

    def keep(self, name: str, calibration: Calibration) -> None:
        """For the loop: save a new calibration. If that fails, it still holds for this run."""

        def save() -> None:
            self._changes.append(threading.Event())
            try:
                self._save(profiles := self.profiles.calibrated(name, calibration, round(time.time())))
            except OSError:
                self.profiles = profiles
                raise

        self._saving = self._writer.submit(save)

    def edit(self, edit: Edit) -> None:
        """For any other thread: return once the change is on the disk and the loop goes by it."""

        def save() -> None:
            if self._fault:
                raise InputError(f"{self._fault} Calibrate again.")
            self._save(edit.apply(self.profiles))
            self._changes.append(taken)

        taken = threading.Event()
        try:
            self._writer.submit(save).result()
        except OSError as error:
            raise UnavailableError(f"{self._path} cannot be written: {error.strerror}") from error
        if not taken.wait(COMMAND_TIMEOUT_S):
            raise UnavailableError("the change is stored, but skintrack's loop does not respond")

    def amend(self, report: Report) -> Report:
        """Nobody is told that a calibration has succeeded until it is on the disk."""
        if not (self._saving and report.outcome and report.outcome.accepted):
            return report
        if not self._saving.done():
            return replace(report, mode="calibrating", outcome=None)
        if error := self._saving.exception():
            why = error.strerror if isinstance(error, OSError) else error
            message = f"The calibration holds only until skintrack stops: {self._path} cannot be written: {why}."
            return replace(report, outcome=Outcome(False, message, unsaved=True))
        return report

    def close(self) -> None:
        self._writer.shutdown()

    def _save(self, profiles: Profiles) -> None:
        self._fault = None
        if self._unread and self._path.is_file():  # a later release or a repair may yet open it
            asides = (self._path.with_name(f"{self._path.name}.unread-{number}") for number in itertools.count(1))
            self._path.rename(next(aside for aside in asides if not aside.exists()))
        self._unread = False
        save_profiles(profiles, self._path)
        self.profiles = profiles
