"""Stands in for the display library, which picamera2 imports for a preview that skintrack never opens."""

from unittest.mock import Mock

PixelFormat = Mock()
