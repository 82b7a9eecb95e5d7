"""skintrack: finds skin in camera frames and holds on to the user's face.

import edge

sample = edge.Tracker().update(rgb_array, timestamp=0.0)
if sample.valid:
    print(sample.face.x, sample.face.y)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edge.errors import SkintrackError
    from edge.frame import Frame
    from edge.imaging.pictures import read_picture
    from edge.sample import Sample
    from edge.settings.steering import SteeringSettings
    from edge.settings.tracking import TrackingSettings
    from edge.skin.analysis import analyse
    from edge.skin.segment import segment
    from edge.steering.calibration import Calibration
    from edge.steering.steering import Steering
    from edge.tracking.tracker import Tracker

__all__ = [
    "Calibration",
    "Frame",
    "Sample",
    "SkintrackError",
    "Steering",
    "SteeringSettings",
    "Tracker",
    "TrackingSettings",
    "analyse",
    "read_picture",
    "segment",
]

# Imported on first use, so that a controller's `import edge.client` loads neither numpy nor onnxruntime.
_HOMES = {
    "Calibration": "edge.steering.calibration",
    "Frame": "edge.frame",
    "Sample": "edge.sample",
    "SkintrackError": "edge.errors",
    "Steering": "edge.steering.steering",
    "SteeringSettings": "edge.settings.steering",
    "Tracker": "edge.tracking.tracker",
    "TrackingSettings": "edge.settings.tracking",
    "analyse": "edge.skin.analysis",
    "read_picture": "edge.imaging.pictures",
    "segment": "edge.skin.segment",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'edge' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_HOMES[name]), name)
    return value
