"""Every error that a user can cause or cure. Each message is one line, and each class has its exit status."""

import os


class SkintrackError(Exception):
    """The root of the errors that skintrack raises on purpose."""

    exit_status = 1


class InputError(SkintrackError, ValueError):
    """A frame, clip, picture or recording is missing, damaged or too large."""

    exit_status = os.EX_DATAERR


class GreyPictureError(InputError):
    def __init__(self, message: str = "the picture is grey: it has no colour to find skin by") -> None:
        super().__init__(message)


class UnavailableError(SkintrackError):
    """A camera, pin, port or part of the installation cannot be used."""

    exit_status = os.EX_UNAVAILABLE


class SettingsError(SkintrackError, ValueError):
    """The settings, or a file that they name, cannot be used."""

    exit_status = os.EX_CONFIG
