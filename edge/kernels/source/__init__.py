"""The kernels in Numba. Only the build imports these modules, and the wheel leaves them out."""
