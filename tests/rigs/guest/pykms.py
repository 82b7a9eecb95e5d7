"""Stands in for the display library, which picamera2 imports for a preview that skintrack never opens."""


class _AnyFormat:
    def __getattr__(self, name):
        return name


PixelFormat = _AnyFormat()
