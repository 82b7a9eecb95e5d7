"""A face's looks: LOOKS_SIZE numbers of length 1, in Q14. The dot product of two is their similarity."""

import math

from edge.kernels.sizes import LOOKS_ONE, LOOKS_SIZE
from edge.kernels.source.language import F32, F64, I16, at, dot, export, f64, inline, scratch


@inline
def store_unit(values: F64, looks: I16) -> None:
    squares = 1e-12
    for i in range(LOOKS_SIZE):
        squares += values[i] * values[i]
    scale = LOOKS_ONE / math.sqrt(squares)
    for i in range(LOOKS_SIZE):
        looks[i] = math.floor(values[i] * scale + 0.5)


@export
def normalise(outputs: F32, looks: I16) -> int:
    values = scratch(f64, LOOKS_SIZE)
    for i in range(LOOKS_SIZE):
        values[i] = outputs[i]
    store_unit(values, looks)
    return 0


@export
def blend(old: I16, new: I16, looks: I16, share: float) -> int:
    values = scratch(f64, LOOKS_SIZE)
    for i in range(LOOKS_SIZE):
        values[i] = old[i] + (new[i] - old[i]) * share
    store_unit(values, looks)
    return 0


@export
def closest(views: I16, count: int, looks: I16) -> int:
    """The highest similarity to one of `views` (count, LOOKS_SIZE), in Q28."""
    highest = -LOOKS_ONE * LOOKS_ONE
    for view in range(count):
        highest = max(highest, dot(at(views, view * LOOKS_SIZE), looks, LOOKS_SIZE))
    return highest
