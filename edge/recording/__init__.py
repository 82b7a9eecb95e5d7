"""Recordings: their file format, the writer and the replay."""
