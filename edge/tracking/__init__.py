"""Holding on to the user's face from frame to frame."""
