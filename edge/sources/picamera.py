"""The one adapter to picamera2: a running camera, from opening to closing."""

import faulthandler
import logging
import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from edge.errors import UnavailableError
from edge.frame import Frame, Matrix
from edge.sample import Sample
from edge.settings.camera import CameraSettings
from edge.sources.base import Capture
from edge.sources.camera import REOPEN_TIMEOUT_S, NoCameraError, RestartNeededError, Stream
from edge.sources.metering import Metering

DEVICES = Path("/dev")
HANG_TIMEOUT_S = REOPEN_TIMEOUT_S + 5  # seconds; later than the orderly exit, which needs the loop to be running
UPGRADE = "run `sudo apt update && sudo apt install python3-picamera2 python3-libcamera`"
#: Degrees across the whole sensor, with the lens of Raspberry Pi's own module. The other sensors come without a lens.
LENSES = {"ov5647": 53.5, "imx219": 62.2, "imx708": 66.0, "imx708_wide": 102.0, "imx500": 66.0}
_MATRICES: dict[str, Matrix] = {"Rec709": "bt709", "Rec2020": "bt2020"}


def drivers() -> set[Path]:
    """picamera2 tells a Pi 5 from the others by these, once, as it is imported; early in a boot they are missing."""
    return set(DEVICES.glob("video*"))


def field_of_view(model: str, share: float) -> float:
    """Degrees across the middle `share` of this sensor's width, or 0 if its lens is not known."""
    half = math.radians(LENSES.get(model.removesuffix("_noir"), 0.0)) / 2
    return round(2 * math.degrees(math.atan(share * math.tan(half))), 1)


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


class PiStream(Stream):
    """Frames in the camera's own buffers, without a copy.

    Parameters:
        first_drivers: what `drivers` gave before picamera2 was imported.
    """

    remedy = "switch off and check its cable"

    def __init__(self, settings: CameraSettings, first_drivers: set[Path]) -> None:
        if drivers() != first_drivers:
            raise RestartNeededError("the camera's drivers have changed, which takes a restart")
        self._picamera2 = import_picamera2()
        cameras = self._picamera2.Picamera2
        self._job: Any = None
        self._lent = ExitStack()
        self._metadata: dict[str, Any] = {}
        try:
            with _exit_if_hung(), ExitStack() as on_failure:
                if settings.number >= (found := len(cameras.global_camera_info())):
                    cameras._cm.reset()  # or libcamera keeps its list until the process ends
                    raise NoCameraError(
                        f"there is no camera {settings.number}: the numbers go from 0 to {found - 1}"
                        if found
                        else f'no camera found: {self.remedy}; a USB camera is the source "webcam"'
                    )
                # Given no tuning, picamera2 would clear this variable.
                self._camera = cameras(settings.number, tuning=os.environ.get("LIBCAMERA_RPI_TUNING_FILE"))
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
        model = camera.camera_properties.get("Model", "unnamed")
        if "ColorFilterArrangement" in camera.camera_properties:  # only raw sensors have modes
            mode = full_field_mode(camera.sensor_modes, settings)
            sensor = {"output_size": mode["size"], "bit_depth": mode["bit_depth"]}
            share = mode["crop_limits"][2] / camera.camera_properties["PixelArraySize"][0]
            self.field_of_view = field_of_view(model, share)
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
            raise UnavailableError(f'the camera gives {pixel_format}, not YUV420: a USB camera is the source "webcam"')
        space = granted["colour_space"] or libcamera.ColorSpace.Sycc()
        self._matrix = _MATRICES.get(space.ycbcrEncoding.name, "bt601")
        self._full_range = space.range.name == "Full"
        self._width, self._height = granted["main"]["size"]
        self.view = f"camera {settings.number}: {model} at {self._width}x{self._height}"

        limits, frame_us = camera.camera_controls, round(1e6 / settings.fps)
        if durations := limits.get("FrameDurationLimits"):
            frame_us = min(max(frame_us, durations[0]), durations[1])
            self._set({"FrameDurationLimits": (frame_us, frame_us)})
        flicker_us = round(1e6 / (2 * settings.mains))  # a lamp peaks twice in each cycle
        if "AeFlickerPeriod" in limits:
            self._set({"AeFlickerMode": 1, "AeFlickerPeriod": flicker_us})  # 1 is FlickerManual
        self._metering = Metering(limits, frame_us, flicker_us) if settings.meter_face else None

    def capture(self, timeout: float) -> Capture | None:
        """Give the last buffer back, and lend the next frame's."""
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
        self._metadata = request.get_metadata()
        # On a Pi, which never suspends, the sensor's clock is that of time.monotonic.
        return Capture(frame, self._metadata["SensorTimestamp"] / 1e9)

    def meter(self, frame: Frame, sample: Sample) -> None:
        if self._metering and (controls := self._metering.update(frame, sample, self._metadata)):
            self._set(controls)

    def _set(self, controls: dict[str, Any]) -> None:
        with self._camera.request_lock:  # or a buffer given back by picamera2's thread could wipe them unsent
            self._camera.set_controls(controls)

    def close(self) -> None:
        with _exit_if_hung():
            self._lent.close()
            self._camera.cancel_all_and_flush()  # or stopping would wait behind a capture that never ends
            self._camera.stop()
            # picamera2 would unmap the buffers under a frame that is still held. Now each goes with its last frame.
            self._camera.allocator.mapped_buffers.clear()
            self._camera.close()


@contextmanager
def _exit_if_hung() -> Iterator[None]:
    """libcamera keeps the GIL while it waits, so if it hangs no Python runs again, not even a signal's handler.

    faulthandler's timer needs no GIL. It prints where each thread stands, and ends the process with status 1.
    """
    faulthandler.dump_traceback_later(HANG_TIMEOUT_S, file=2, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def import_picamera2() -> Any:
    # Both would repeat a fault at every attempt. It is reported once, by the error that follows.
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:FATAL")
    logging.getLogger("picamera2").setLevel(logging.CRITICAL)
    try:
        import libcamera
        import picamera2
    except (ImportError, ValueError) as error:  # ValueError: built for another numpy
        raise UnavailableError(
            f"no camera: picamera2 cannot be loaded ({error}). On a Pi run `sudo scripts/install`; "
            "elsewhere try `--source webcam`, `--source CLIP` or `skintrack demo`"
        ) from error
    # picamera2 uses this control from 0.3.27, without asking apt for it, and only when an exposure is first set.
    if not hasattr(libcamera.controls, "ExposureTimeMode"):
        raise UnavailableError(f"libcamera is older than 0.5: {UPGRADE}")
    return picamera2
