"""Keeps the boot partition in step with the service, for someone with only a card reader and the board's LED.

This runs as root, apart from the daemon. It writes a file only when its text changes.
"""

import logging
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.errors import SettingsError, UnavailableError
from edge.files import remove_file, replace_file
from edge.paths import PI_SETTINGS, PI_STATE
from edge.settings.loader import Settings, load_settings
from edge.settings.outputs import MqttSettings
from edge.settings.printout import render
from edge.settings.web import WebSettings
from edge.system import boot_config
from edge.web.address import is_loopback, resolve, url_of
from edge.web.certificate import fingerprint
from edge.web.password import password

FIRST_SETTINGS = Settings(mqtt=MqttSettings(url="mqtt://127.0.0.1:1883"), web=WebSettings(listen="0.0.0.0:8080"))
REBOOT = "config.txt or /etc/fstab was changed to suit skintrack, and takes effect at the next boot."
WITHHELD = "not shown while every account on the Pi can read this card. Reboot, or run the installer again."
BLINK_MS = 100  # on, and then off: faster than any of the board's own signals

log = logging.getLogger(__name__)


class BootPartition:
    """The boot partition of the system at `root`."""

    def __init__(self, root: Path = Path("/")) -> None:
        self.settings = root / PI_SETTINGS.relative_to("/")
        self.config = self.settings.with_name("config.txt")
        self.cmdline = self.settings.with_name("cmdline.txt")
        self.error = self.settings.with_name("skintrack-error.txt")
        self.page = self.settings.with_name("skintrack-page.txt")
        self.fstab = root / "etc/fstab"
        #: Exists from a change of the boot's set-up until the next boot.
        self.reboot_flag = root / "run/skintrack.reboot"
        self._state = root / PI_STATE.relative_to("/")
        self._led = root / "sys/class/leds/ACT"
        self._usual_trigger = root / "run/skintrack.led"

    def install(self) -> None:
        """Make the settings file if there is none, and set up the boot for it. No password is made."""
        if not self.settings.exists():
            _write(self.settings, render(FIRST_SETTINGS))
        self._configure_boot(load_settings(self.settings))
        if self.fstab.exists():
            self._edit(self.fstab, lambda text: boot_config.with_private_boot(text, self._state.stat().st_gid))

    def update(self, failure: str | None) -> None:
        """Follow a start or an exit of the service. `failure` is why it could not run, if so."""
        try:
            # A mistake is the daemon's to find, and arrives as `failure`.
            with suppress(SettingsError):
                settings = load_settings(self.settings) if self.settings.exists() else Settings()
                self._configure_boot(settings)
                self._describe_page(settings.web)
        except (OSError, UnavailableError) as error:
            log.warning("cannot update the boot partition: %s", error)
        faults = [failure] if failure else []
        if self.reboot_flag.exists():
            faults.append(REBOOT)
        self._blink(bool(faults))
        advice = "Correct anything named above, then switch the Pi off and on. This file goes away once all is well."
        _write(self.error, "\n\n".join([*faults, advice]) + "\n" if faults else None)

    def remove(self) -> None:
        """Undo everything but the settings file and the serial console."""
        self._edit(self.config, boot_config.without_block)
        if self.fstab.exists():
            self._edit(self.fstab, boot_config.without_private_boot)
        self._blink(False)
        for path in (self.error, self.page, self.reboot_flag):
            _write(path, None)

    def _configure_boot(self, settings: Settings) -> None:
        self._edit(self.config, lambda text: boot_config.with_block(text, settings))
        if settings.serial.pins() and self.cmdline.exists():
            self._edit(self.cmdline, boot_config.without_serial_console)

    def _edit(self, path: Path, change: Callable[[str], str]) -> None:
        if _write(path, change(read(path))):
            self.reboot_flag.touch()

    def _describe_page(self, web: WebSettings) -> None:
        if not web.listen or is_loopback(address := resolve(web.listen)[1]):
            _write(self.page, None)
            return
        with _as_owner_of(self._state):
            secret, certificate = password(web, self._state), fingerprint(self._state)
        # On FAT the mount's options decide a file's mode, so only a file that is there can tell who may read it.
        if not self.page.exists():
            _write(self.page, "", 0o600)
        note = (
            "skintrack's set-up page\n\n"
            f"Address:  {url_of(address)}\n"
            f"Password: {WITHHELD if self.page.stat().st_mode & stat.S_IROTH else secret}\n\n"
            "The browser warns that it does not know the certificate. Go on if it shows this fingerprint.\n"
            f"Certificate (SHA-256): {certificate}\n"
        )
        _write(self.page, note, 0o600)

    def _blink(self, on: bool) -> None:
        """The kernel does the blinking, so no process has to stay. No header pin is touched."""
        trigger = self._led / "trigger"
        if not trigger.exists() or on == self._usual_trigger.exists():
            return
        if on:
            usual = re.search(r"\[(.+?)\]", trigger.read_text())
            self._usual_trigger.write_text(usual[1] if usual else "none")
            trigger.write_text("timer")
            for phase in ("delay_on", "delay_off"):
                (self._led / phase).write_text(str(BLINK_MS))
        else:
            trigger.write_text(self._usual_trigger.read_text())
            self._usual_trigger.unlink()


def read(path: Path) -> str:
    """A boot file's text, such that writing it back gives the same bytes."""
    return path.read_bytes().decode(errors="surrogateescape")


def _write(path: Path, text: str | None, mode: int = 0o644) -> bool:
    """Replace a file whole, or delete it for None. Says whether that changed anything."""
    if text == (read(path) if path.exists() else None):
        return False
    if text is None:
        remove_file(path)
    else:
        replace_file(path, text.encode(errors="surrogateescape"), mode)
    return True


@contextmanager
def _as_owner_of(folder: Path) -> Iterator[None]:
    """The service can put links in its folder. Root must not follow one and copy a secret to the card."""
    owner, user, group = folder.stat(), os.geteuid(), os.getegid()
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(user)
        os.setegid(group)
