"""The page's password: made once for each device, and kept in a file that its owner may edit."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from edge.errors import SettingsError
from edge.files import replace_file
from edge.paths import typed_path
from edge.settings.web import WebSettings

MIN_LENGTH = 8  # characters; fewer can be guessed
MAX_LENGTH = 200  # characters, which fit the largest request
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that look alike


def password_path(settings: WebSettings, folder: Path) -> Path:
    return typed_path(settings.password_file or folder / "page-password.txt")


def password(settings: WebSettings, folder: Path) -> str:
    """Read the password, after making one if the file is missing or empty."""
    path = password_path(settings, folder)
    try:
        if not path.exists() or not path.stat().st_size:
            path.parent.mkdir(parents=True, exist_ok=True)
            groups = ("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(3))
            replace_file(path, f"{'-'.join(groups)}\n".encode(), 0o600)
        if (status := path.stat()).st_uid == os.geteuid() and status.st_mode & 0o077:  # as an editor may leave it
            with suppress(OSError):  # some file systems have no permissions
                path.chmod(status.st_mode & 0o700)
        text = path.read_text("utf-8-sig").strip()
    except OSError as error:
        raise SettingsError(f"the page's password file {path}: {error.strerror}") from None
    except UnicodeError:
        raise SettingsError(f"the page's password file {path} must be saved as UTF-8") from None
    if not MIN_LENGTH <= len(text) <= MAX_LENGTH or not text.isprintable():
        raise SettingsError(
            f"the page's password file {path} must hold one line of {MIN_LENGTH} to {MAX_LENGTH} characters, "
            "with no no-break space or other invisible one"
        )
    return text
