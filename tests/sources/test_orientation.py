import itertools

import numpy as np
import pytest

from edge.errors import InputError
from edge.frame import Frame
from edge.settings.camera import CameraSettings
from edge.sources.base import Capture, Source
from edge.sources.orientation import OrientedSource

PICTURE = np.arange(6, dtype=np.uint8).reshape(2, 3)


class Still(Source):
    view, field_of_view = "camera 0: imx219 at 640x480", 62.2

    def __iter__(self):
        return (Capture(None if self.fault else Frame([PICTURE] * 3, "rgb"), n) for n in itertools.count())

    def close(self):
        pass


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_the_picture_turns_clockwise_whether_or_not_it_is_mirrored(rotation, mirror):
    source = OrientedSource(Still(), CameraSettings(rotation=rotation, mirror=mirror))
    unturned = np.fliplr(PICTURE) if mirror else PICTURE
    assert np.array_equal(next(iter(source)).frame.planes[0], np.rot90(unturned, -rotation // 90))
    assert source.mirrored == mirror


@pytest.mark.parametrize(
    ("rotation", "mirror", "stored", "picture"),
    [
        (0, False, "", PICTURE),
        (90, False, ", turned 90", [[3, 0], [4, 1], [5, 2]]),
        (180, True, ", turned 180, mirrored", [[3, 4, 5], [0, 1, 2]]),
        (270, True, ", turned 90, mirrored", [[0, 3], [1, 4], [2, 5]]),
    ],
)
def test_a_view_names_the_same_picture_as_in_the_first_releases_calibrations(rotation, mirror, stored, picture):
    source = OrientedSource(Still(), CameraSettings(rotation=rotation, mirror=mirror))
    assert source.view == Still.view + stored
    assert np.array_equal(next(iter(source)).frame.planes[0], picture)


def test_a_new_rotation_and_its_view_arrive_together_with_the_next_capture():
    source = OrientedSource(Still(), CameraSettings())
    captures = iter(source)
    assert next(captures).frame.width == 3
    source.rotation = 90
    assert source.view == Still.view
    assert next(captures).frame.width == 2
    assert source.view.endswith("turned 90")
    with pytest.raises(InputError, match="0, 90, 180 or 270"):
        source.rotation = 45
    assert source.rotation == 90


def test_what_the_source_says_is_passed_on():
    still = Still()
    still.mirrored = still.sensor = True
    source = OrientedSource(still, CameraSettings(rotation=90, mirror=True))
    assert (source.mirrored, source.sensor, source.field_of_view) == (False, True, 62.2)
    still.fault = "no camera found"
    assert next(iter(source)).frame is None
    assert source.fault == "no camera found"
