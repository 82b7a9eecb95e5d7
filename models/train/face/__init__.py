"""Trains and validates the two face networks."""
