"""Vector quantisation of an rg histogram."""

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.kernels.library import address, kernel
from edge.kernels.sizes import MAX_CLASSES, RG_BINS

Histogram = NDArray[np.int32]
Centres = NDArray[np.int32]  # (classes, 2): r and g in Q8 bins

_peaks = kernel("clusters", "peaks", 3)
_compete = kernel("clusters", "compete", 3)
_partition = kernel("clusters", "partition", 5)


def peaks(histogram: Histogram, classes: int) -> Centres:
    """Starting centres, the most prominent first. There are fewer than `classes` if fewer bins are filled."""
    centres = np.zeros((classes, 2), np.int32)
    return centres[: _peaks(*_arguments(histogram, centres))]


def compete(histogram: Histogram, start: Centres) -> Centres:
    """The centres after competitive learning."""
    if not histogram.any():
        raise InputError("cannot cluster an empty histogram")
    centres = start.copy()
    _compete(*_arguments(histogram, centres))
    return centres


def partition(histogram: Histogram, centres: Centres) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The class of each filled bin, and each class's sums of 1, r, g, r², rg and g², in bins."""
    labels, sums = np.zeros((RG_BINS, RG_BINS), np.uint8), np.empty((len(centres), 6), np.int64)
    outputs = address(labels, np.uint8, labels.shape), address(sums, np.int64, sums.shape)
    _partition(*_arguments(histogram, centres), *outputs)
    return labels, sums


def _arguments(histogram: Histogram, centres: Centres) -> tuple[int, int, int]:
    classes = len(centres)
    if not 1 <= classes <= MAX_CLASSES:
        raise InputError(f"there can be 1 to {MAX_CLASSES} classes, not {classes}")
    return address(histogram, np.int32, (RG_BINS, RG_BINS)), classes, address(centres, np.int32, (classes, 2))
