"""Named profiles, each with a calibration and a feel, and every change that can be made to them."""

import unicodedata
from typing import Self

from msgspec import Struct
from msgspec.structs import asdict, replace

from edge.errors import InputError
from edge.steering.calibration import Calibration, Signal
from edge.steering.feel import Feel

MAX_PROFILES = 50  # more cannot be chosen from on a phone
MAX_NAME = 40  # characters


class Dated(Struct, frozen=True):
    calibration: Calibration
    date: float | None = None  # Unix seconds when it was measured; None if unknown


class Profile(Struct, frozen=True):
    """One user in one kind of place."""

    name: str = "default"
    signal: Signal = "turn"  # what the next calibration measures
    feel: Feel = Feel()
    current: Dated | None = None
    previous: Dated | None = None  # the calibration before, which can be restored


class ActiveProfile(Struct, frozen=True):
    """As much of the profile in use as steering goes by."""

    name: str = "default"
    signal: Signal = "turn"
    feel: Feel = Feel()
    calibration: Calibration | None = None  # None unless there is one that can be used
    fault: str | None = None  # why the stored one cannot


class Profiles(Struct, frozen=True):
    """All of them. There is always at least one. A name is matched in any letter case."""

    active: str = "default"
    profiles: tuple[Profile, ...] = (Profile(),)

    @classmethod
    def of(cls, calibration: Calibration) -> Self:
        """One profile, with this calibration."""
        return cls(profiles=(Profile(signal=calibration.signal, current=Dated(calibration)),))

    def get(self, name: str | None = None) -> Profile:
        """The profile of that name, or the active one."""
        key = _key(self.active if name is None else name)
        for profile in self.profiles:
            if _key(profile.name) == key:
                return profile
        raise InputError(f"there is no profile {name!r}: choose from {', '.join(repr(p.name) for p in self.profiles)}")

    def changed(self, name: str | None, /, **fields: object) -> Self:
        """With these fields of one profile replaced."""
        old = self.get(name)
        new = replace(old, **fields)
        profiles = tuple(new if profile is old else profile for profile in self.profiles)
        return replace(self, active=new.name if old.name == self.active else self.active, profiles=profiles)

    def calibrated(self, name: str, calibration: Calibration, date: float) -> Self:
        """A new neutral keeps the date of the reaches, and leaves the calibration before them to be restored."""
        current = self.get(name).current
        if current and _range(current.calibration) == _range(calibration):
            return self.changed(name, current=Dated(calibration, current.date))
        return self.changed(name, current=Dated(calibration, date), previous=current)

    def free_name(self, name: str, owner: Profile | None = None) -> str:
        """`name` as it will be stored, if no profile but `owner` has it."""
        name = unicodedata.normalize("NFC", name.strip())
        if not (0 < len(name) <= MAX_NAME and name.isprintable()):
            raise InputError(f"a profile's name has 1 to {MAX_NAME} printable characters")
        if any(_key(profile.name) == _key(name) and profile is not owner for profile in self.profiles):
            raise InputError(f"there is a profile {name!r} already")
        return name


class _Edit(Struct, frozen=True, forbid_unknown_fields=True, tag_field="edit", tag=str.lower):
    """A change to the profiles. As JSON, such as {"edit": "use", "name": "outdoors"}, it can come from the page."""


class Use(_Edit, frozen=True):
    name: str

    def apply(self, profiles: Profiles) -> Profiles:
        return replace(profiles, active=profiles.get(self.name).name)


class Add(_Edit, frozen=True):
    name: str
    copy: str | None = None  # the profile whose calibration and feel it starts with

    def apply(self, profiles: Profiles) -> Profiles:
        if len(profiles.profiles) >= MAX_PROFILES:
            raise InputError(f"there are {MAX_PROFILES} profiles already: delete one first")
        model = Profile() if self.copy is None else profiles.get(self.copy)
        added = replace(model, name=profiles.free_name(self.name), previous=None)
        return replace(profiles, profiles=(*profiles.profiles, added))


class Rename(_Edit, frozen=True):
    name: str
    new_name: str

    def apply(self, profiles: Profiles) -> Profiles:
        return profiles.changed(self.name, name=profiles.free_name(self.new_name, profiles.get(self.name)))


class Delete(_Edit, frozen=True):
    name: str

    def apply(self, profiles: Profiles) -> Profiles:
        if (doomed := profiles.get(self.name)).name == profiles.active:
            raise InputError(f"the profile {doomed.name!r} is in use: choose another first")
        return replace(profiles, profiles=tuple(profile for profile in profiles.profiles if profile is not doomed))


class Restore(_Edit, frozen=True):
    """Swaps the calibration with the one before it, so doing it twice loses nothing."""

    name: str | None = None  # None for the active profile

    def apply(self, profiles: Profiles) -> Profiles:
        if not (profile := profiles.get(self.name)).previous:
            raise InputError(f"the profile {profile.name!r} has no earlier calibration")
        return profiles.changed(self.name, current=profile.previous, previous=profile.current)


class Set(_Edit, frozen=True):
    name: str | None = None  # None for the active profile
    signal: Signal | None = None
    feel: dict[str, float] = {}  # the fields of `Feel` to change

    def apply(self, profiles: Profiles) -> Profiles:
        profile = profiles.get(self.name)
        feel = asdict(profile.feel)
        if not self.feel.keys() <= feel.keys():
            raise InputError(f"the feel has only {', '.join(feel)}")
        return profiles.changed(self.name, signal=self.signal or profile.signal, feel=Feel(**feel | self.feel))


Edit = Use | Add | Rename | Delete | Restore | Set


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).casefold()


def _range(c: Calibration) -> tuple[object, ...]:
    return c.view, c.signal, c.tremor, c.left, c.right, c.up, c.down
