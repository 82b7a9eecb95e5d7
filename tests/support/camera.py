"""A stand-in for picamera2 with the habits that libcamera's virtual camera lacks: modes, padding and controls."""

import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np


def _modes(*rows):
    return [dict(zip(("size", "bit_depth", "fps", "crop_limits"), row, strict=True)) for row in rows]


SENSORS = {
    "imx219": _modes(
        ((640, 480), 10, 206.65, (1000, 752, 1280, 960)),
        ((1640, 1232), 8, 83.7, (0, 0, 3280, 2464)),
        ((1640, 1232), 10, 41.85, (0, 0, 3280, 2464)),
        ((1920, 1080), 10, 47.57, (680, 692, 1920, 1080)),
        ((3280, 2464), 10, 21.19, (0, 0, 3280, 2464)),
    ),
    "imx708": _modes(
        ((1536, 864), 10, 120.13, (768, 432, 3072, 1728)),
        ((2304, 1296), 10, 56.03, (0, 0, 4608, 2592)),
        ((4608, 2592), 10, 14.35, (0, 0, 4608, 2592)),
    ),
}
LIMITS = {"ExposureTime": (75, 1_000_000, 20_000), "AnalogueGain": (1.0, 10.7, 1.0), "AwbEnable": (False, True, None)}
PADDING = 64
SYCC = SimpleNamespace(ycbcrEncoding=SimpleNamespace(name="Rec601"), range=SimpleNamespace(name="Full"))


class Hardware:
    """What is plugged in, and what has been done to it."""

    def __init__(self, monkeypatch):
        self.model, self.plugged, self.busy, self.stalled = "imx219", True, False, False
        self.limits = dict(LIMITS)
        self.granted = {}  # what configuring changes unasked
        self.lag = 0.02
        self.closable = threading.Event()
        self.closable.set()
        self.opened = []
        hardware = self

        class Picamera2(Camera):
            _cm = SimpleNamespace(reset=lambda: None)
            global_camera_info = staticmethod(lambda: [{}] * hardware.plugged)

            def __init__(self, number, tuning):
                super().__init__(hardware)
                self.tuning = tuning

        monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=Picamera2, MappedArray=_mapped))
        self.libcamera = SimpleNamespace(
            ColorSpace=SimpleNamespace(Sycc=lambda: SYCC), controls=SimpleNamespace(ExposureTimeMode=None)
        )
        monkeypatch.setitem(sys.modules, "libcamera", self.libcamera)
        monkeypatch.setenv("LIBCAMERA_LOG_LEVELS", "*:FATAL")


class Camera:
    def __init__(self, hardware):
        if hardware.busy:
            raise RuntimeError("Camera __init__ sequence did not complete.") from OSError("Device or resource busy")
        hardware.opened.append(self)
        self.hardware, self.controls, self.jobs, self.lent, self.closed = hardware, {}, [], [], False
        self.sensor_modes = SENSORS.get(hardware.model[:6], SENSORS["imx219"])
        whole = self.sensor_modes[-1]["size"]
        self.camera_properties = {"Model": hardware.model, "ColorFilterArrangement": 0, "PixelArraySize": whole}
        self.request_lock, self.allocator = threading.Lock(), SimpleNamespace(mapped_buffers={})

    def create_video_configuration(self, **asked):
        return asked

    def configure(self, config):
        self.config = config | self.hardware.granted
        mode = next(mode for mode in self.sensor_modes if config["sensor"] == _name(mode))
        self.camera_controls = self.hardware.limits | {"FrameDurationLimits": (int(1e6 / mode["fps"]), 10**7, None)}

    def camera_configuration(self):
        return self.config

    def set_controls(self, controls):
        if unknown := controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {unknown} is not advertised by libcamera")
        self.controls |= controls

    def start(self):
        pass

    def capture_request(self, wait):
        assert wait is False, "a capture with no deadline can block for ever"
        self.jobs.append(object())
        return self.jobs[-1]

    def wait(self, job, timeout):
        if isinstance(self.hardware.stalled, Exception):
            raise self.hardware.stalled
        if self.hardware.stalled or job is not self.jobs[0]:
            time.sleep(timeout)
            raise TimeoutError
        self.jobs.pop(0)
        width, height = self.config["main"]["size"]
        array = np.full((height * 3 // 2, width + PADDING), 128, np.uint8)
        array[:height, :width], array[0, 0] = 60, 255
        stamp = int((time.monotonic() - self.hardware.lag) * 1e9)
        metadata = {"SensorTimestamp": stamp, "ExposureTime": 5000, "AnalogueGain": 1.0}

        def release():
            self.lent.remove(array)
            array[:] = 0

        self.lent.append(array)
        return SimpleNamespace(array=array, release=release, get_metadata=lambda: metadata)

    def cancel_all_and_flush(self):
        self.jobs.clear()

    def stop(self):
        assert not self.jobs, "stopping blocks behind a queued capture"

    def close(self):
        self.hardware.closable.wait()
        self.closed = True


def _name(mode):
    return {"output_size": mode["size"], "bit_depth": mode["bit_depth"]}


@contextmanager
def _mapped(request, stream, write):
    yield request
