"""Kernels compiled ahead of time. `source/` is the Numba code; the modules here check arguments and call it."""
