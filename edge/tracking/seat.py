"""Which of several faces is the one that sits in front of the camera."""

from typing import Any, NamedTuple

from edge.kernels.crops import FaceBox

REACH = 0.7  # face widths from the calibrated place, within which a face is at the seat
SIZE_RATIO = 1.3  # from the calibrated size
OFF_CENTRE = 5.0  # how much a face's rank falls with its squared distance from the middle, in frames


class Seat(NamedTuple):
    """Where the user's face was when calibrated, in pixels."""

    x: float
    y: float
    size: float

    @property
    def box(self) -> FaceBox:
        return FaceBox(complex(self.x, self.y), complex(self.size))

    def holds(self, box: FaceBox) -> bool:
        near = abs(box.centre - complex(self.x, self.y)) < REACH * self.size
        return near and self.size / SIZE_RATIO < abs(box.across) < self.size * SIZE_RATIO


def rank(centre: Any, across: Any, width: int, height: int) -> Any:
    """How much a face looks like that of whoever sits in front of the camera: large and central. Arrays will do."""
    x, y = centre.real / width - 0.5, centre.imag / height - 0.5
    return abs(across) / width / (1 + OFF_CENTRE * (x * x + y * y))
