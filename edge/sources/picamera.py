"""The one adapter to picamera2: a running camera, from opening to closing."""

import logging
import math
import os
from contextlib import ExitStack
from typing import Any, NamedTuple

from edge.errors import UnavailableError
from edge.frame import Frame, Matrix
from edge.settings.camera import CameraSettings

_MATRICES: dict[str, Matrix] = {"Rec709": "bt709", "Rec2020": "bt2020"}


class NoCameraError(UnavailableError):
    """The camera that the settings name is not there."""


class CameraFrame(NamedTuple):
    """A frame in the camera's own buffer, and what libcamera says about it."""

    frame: Frame
    metadata: dict[str, Any]


def full_field_mode(modes: list[dict[str, Any]], settings: CameraSettings) -> dict[str, Any]:
    """Of the sensor modes that see everything, the smallest that is fast and sharp enough.

    Left to itself, libcamera would take a mode that sees a third of an IMX219's width.
    """

    def field(mode: dict[str, Any]) -> int:
        _, _, width, height = mode["crop_limits"]
        return int(width * height)

    def shortcomings(mode: dict[str, Any]) -> tuple[float, ...]:
        width = mode["size"][0]
        return max(0, settings.fps - mode["fps"]), max(0, settings.width - width), width, -mode["bit_depth"]

    widest = max(map(field, modes))
    return min((mode for mode in modes if field(mode) >= 0.99 * widest), key=shortcomings)


class Stream:
    """An open, running camera. It raises `UnavailableError` if it cannot become one."""

    def __init__(self, settings: CameraSettings) -> None:
        self._picamera2 = import_picamera2()
        cameras = self._picamera2.Picamera2
        self._job: Any = None
        self._lent = ExitStack()
        try:
            if settings.number >= (found := len(cameras.global_camera_info())):
                cameras._cm.reset()  # or libcamera keeps its list until the process ends
                raise NoCameraError(
                    f"there is no camera {settings.number}: the numbers go from 0 to {found - 1}"
                    if found
                    else "no camera found: switch off and check its cable, or try `skintrack demo`"
                )
            with ExitStack() as on_failure:
                self._camera = cameras(settings.number)
                on_failure.callback(self._camera.close)
                self._configure(settings)
                self._camera.start()
                on_failure.pop_all()
        except (RuntimeError, OSError) as error:
            raise UnavailableError(
                f"cannot start the camera ({error.__cause__ or error}): "
                "stop any program that uses it, such as with `sudo systemctl stop skintrack`"
            ) from error

    def _configure(self, settings: CameraSettings) -> None:
        import libcamera

        camera, size, sensor = self._camera, (settings.width, settings.height), {}
        if "ColorFilterArrangement" in camera.camera_properties:  # only raw sensors have modes
            mode = full_field_mode(camera.sensor_modes, settings)
            sensor = {"output_size": mode["size"], "bit_depth": mode["bit_depth"]}
            # Any other shape than the sensor's would be cropped from it.
            shape = mode["size"][0] / mode["size"][1]
            if not math.isclose(shape, settings.width / settings.height, rel_tol=0.01):
                size = (min(size[0], round(size[1] * shape)), min(size[1], round(size[0] / shape)))
        camera.configure(
            camera.create_video_configuration(
                main={"size": (size[0] & ~1, size[1] & ~1), "format": "YUV420"},
                raw=None,
                sensor=sensor,
                colour_space=libcamera.ColorSpace.Sycc(),
                buffer_count=4,
                queue=False,  # a queued frame is an old one
            )
        )

        # The camera changes what it cannot do, and says nothing.
        granted = camera.camera_configuration()
        if (pixel_format := granted["main"]["format"]) != "YUV420":
            raise UnavailableError(f"the camera gives {pixel_format}, not YUV420: use a Raspberry Pi camera module")
        space = granted["colour_space"] or libcamera.ColorSpace.Sycc()
        self._matrix = _MATRICES.get(space.ycbcrEncoding.name, "bt601")
        self._full_range = space.range.name == "Full"
        self._width, self._height = granted["main"]["size"]
        self.name = f"{camera.camera_properties.get('Model', 'unnamed')} at {self._width}x{self._height}"

        #: Each control that the camera advertises, with its (least, most, default).
        self.limits: dict[str, tuple[Any, ...]] = camera.camera_controls
        self.frame_us = round(1e6 / settings.fps)
        if durations := self.limits.get("FrameDurationLimits"):
            self.frame_us = min(max(self.frame_us, durations[0]), durations[1])
            self.set({"FrameDurationLimits": (self.frame_us, self.frame_us)})

    def capture(self, timeout: float) -> CameraFrame | None:
        """Give the last buffer back and lend the next frame's, or None if it takes longer than `timeout`."""
        self._lent.close()
        # A capture that timed out stays queued, so it is waited for again rather than replaced.
        self._job = self._job or self._camera.capture_request(wait=False)
        try:
            request = self._camera.wait(self._job, timeout)
        except TimeoutError:
            return None
        self._job = None
        self._lent.callback(request.release)
        array = self._lent.enter_context(self._picamera2.MappedArray(request, "main", write=False)).array
        frame = Frame.from_yuv420(array, self._width, self._height, matrix=self._matrix, full_range=self._full_range)
        return CameraFrame(frame, request.get_metadata())

    def set(self, controls: dict[str, Any]) -> None:
        with self._camera.request_lock:  # or a buffer given back by picamera2's thread could wipe them unsent
            self._camera.set_controls(controls)

    def close(self) -> None:
        self._lent.close()
        self._camera.cancel_all_and_flush()  # or stopping would wait behind a capture that never ends
        self._camera.stop()
        # picamera2 would unmap the buffers under a frame that is still held. Now each goes with its last frame.
        self._camera.allocator.mapped_buffers.clear()
        self._camera.close()


def import_picamera2() -> Any:
    # Both would repeat a fault at every attempt. It is reported once, by the error that follows.
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:FATAL")
    logging.getLogger("picamera2").setLevel(logging.CRITICAL)
    try:
        import picamera2
    except (ImportError, ValueError) as error:  # ValueError: built for another numpy
        raise UnavailableError(
            f"no camera: picamera2 cannot be loaded ({error}). On a Pi run `sudo scripts/install`; "
            "elsewhere try `skintrack demo` or `--source CLIP`"
        ) from error
    return picamera2
