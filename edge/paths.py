"""Where every command finds the settings file and the daemon's state."""

import os
from pathlib import Path

PI_SETTINGS = Path("/boot/firmware/skintrack.toml")
PI_STATE = Path("/var/lib/skintrack")


def settings_file() -> Path | None:
    """The file to use when `--config` names none: $SKINTRACK_CONFIG, the Pi's, or the user's own."""
    if named := os.environ.get("SKINTRACK_CONFIG"):
        return Path(named)
    own = _user_folder("XDG_CONFIG_HOME", ".config") / PI_SETTINGS.name
    return next((path for path in (PI_SETTINGS, own) if path.exists()), None)


def state_folder() -> Path:
    """Holds the calibration, recordings and the page's password. It may not exist yet."""
    if named := os.environ.get("STATE_DIRECTORY"):
        return Path(named)
    return PI_STATE if PI_STATE.is_dir() else _user_folder("XDG_STATE_HOME", ".local/state")


def typed_path(text: str | Path) -> Path:
    """A path from the settings, where no shell has expanded the ~."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's raises for a name such as ~1.mp4)


def _user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default, "skintrack")
