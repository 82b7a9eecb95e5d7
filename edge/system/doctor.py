"""Checks an installation. Nothing here drives an output or disturbs a running daemon."""

import os
import pkgutil
import platform
import pwd
import re
import struct
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import cached_property
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from msgspec import Struct

from edge.daemon.control import NotRunningError, ask
from edge.daemon.log import summary
from edge.daemon.status import Status
from edge.errors import SettingsError, SkintrackError, UnavailableError
from edge.outputs import chips
from edge.paths import settings_file
from edge.settings.loader import Settings, load_settings
from edge.system import boot_config
from edge.system.boot_partition import BootPartition, read
from edge.system.systemd import service_properties

Verdict = Literal["ok", "skipped", "warning", "fault"]
#: A verdict, what was found, and what to do about it.
Result = tuple[Verdict, str, str]

WARM_C = 70  # little margin is left for a hot day
THROTTLING_C = 80  # the firmware slows the processor
CAMERA_TIMEOUT_S = 3.0  # for the first frame; starting takes up to one
MIN_PICAMERA2 = (0, 3, 27)  # as scripts/install asks of apt
REINSTALL = "Install skintrack again: on a Pi with `sudo scripts/install`."
RESTART = "Restart the service: `sudo systemctl restart skintrack`."
READ_LOG = "Read its log: `journalctl -u skintrack -e`."
POWER = "Use a 5.1 V supply or converter of at least 3 A, on a short, thick cable."

#: Each check, in order, with the advice for an error that it meets.
CHECKS = {
    "os": "Use 64-bit Raspberry Pi OS, Bookworm or later.",
    "libraries": REINSTALL,
    "kernels": REINSTALL,
    "settings": "Correct the file; `skintrack settings` explains every key.",
    "models": f"Correct [tracking] models if it is set. {REINSTALL}",
    "camera": "`rpicam-hello --list-cameras` must list a Pi camera, and `lsusb` a webcam; docs/camera.md has more.",
    "pins": "Correct [gpio], or join the group gpio.",
    "pwm": "Correct [pwm]. After naming its pins, restart the service and then reboot.",
    "strict_gpiod": REINSTALL,
    "serial": "Plug the adapter in, or correct [serial] port. The header's port needs a reboot after it is named.",
    "broker": "Correct [mqtt], or start the broker: `sudo systemctl start mosquitto`.",
    "power": "Join the group video.",
    "heat": "Update Raspberry Pi OS.",
    "service": READ_LOG,
}


class Finding(Struct, frozen=True):
    """What one check found."""

    check: str
    verdict: Verdict
    detail: str
    advice: str  # what to do; empty unless it is a warning or a fault


class Doctor:
    """Examines the system at `root`, with the settings in `config` or else the usual ones."""

    def __init__(self, config: Path | None = None, root: Path = Path("/")) -> None:
        self._config, self._root, self._boot = config or settings_file(), root, BootPartition(root)
        self._on_pi = self._boot.config.exists()

    def examine(self, checks: Iterable[str] = CHECKS) -> Iterator[Finding]:
        for name in checks:
            check: Callable[[], Result] = getattr(self, f"_check_{name}")
            try:
                yield Finding(name, *check())
            except _NoSettingsError:
                yield Finding(name, *_skipped("the settings cannot be read"))
            except Exception as error:  # a broken installation can raise anything, and the other checks still help
                detail = str(error) if isinstance(error, SkintrackError) else f"{type(error).__name__}: {error}"
                yield Finding(name, "fault", " ".join(detail.split()), CHECKS[name])

    @cached_property
    def _settings(self) -> Settings:
        try:
            return load_settings(self._config)
        except SettingsError as error:
            raise _NoSettingsError from error

    @cached_property
    def _daemon(self) -> Status | UnavailableError:
        try:
            return ask()
        except UnavailableError as error:
            return error

    def _check_os(self) -> Result:
        system = f"{platform.freedesktop_os_release()['PRETTY_NAME']}, {platform.machine()}"
        if struct.calcsize("P") < 8:
            raise UnavailableError(f"{system} is 32-bit, and onnxruntime has no 32-bit build")
        found = f"{system}, Python {platform.python_version()}"
        return _ok(found if self._on_pi else f"{found}, not a Pi")

    def _check_libraries(self) -> Result:
        from edge.sources.picamera import UPGRADE, import_picamera2

        for name in ("av", "paho.mqtt.client", "serial", "edge.web.site", "cryptography.x509"):
            import_module(name)
        if self._on_pi:
            import_picamera2()
            # An older one does not tell libcamera 0.5 to leave automatic exposure, so metering would do nothing.
            if tuple(map(int, re.findall(r"\d+", found := version("picamera2")))) < MIN_PICAMERA2:
                raise UnavailableError(f"picamera2 {found} is too old: {UPGRADE}")
            if not find_spec("lgpio"):  # importing it would make a pipe in the working directory
                raise UnavailableError("lgpio is missing")
        found = f"numpy {import_module('numpy').__version__}"
        return _ok(f"{found}, picamera2, lgpio" if self._on_pi else found)

    def _check_kernels(self) -> Result:
        from edge import kernels

        for module in pkgutil.iter_modules(kernels.__path__):
            if module.name not in ("build", "source"):  # these need Numba
                import_module(f"{kernels.__name__}.{module.name}")
        return _ok("compiled for this processor")

    def _check_settings(self) -> Result:
        load_settings(self._config)
        return _ok(str(self._config or "no file, so the defaults"))

    def _check_models(self) -> Result:
        from edge.settings.tracking import TrackingSettings
        from edge.sources.scene.demo import RATE, USER, DemoSource
        from edge.tracking.tracker import Tracker

        tracker, scene = Tracker(TrackingSettings(models=self._settings.tracking.models)), DemoSource()
        for index in range(RATE):
            face = tracker.update(scene.picture(0), index / RATE).face
            if face and abs(complex(face.x - USER.x, face.y - USER.y)) < USER.width / 2:
                return _ok("they find the face in the demo scene")
        raise UnavailableError("they do not find the face in the demo scene")

    def _check_camera(self) -> Result:
        from edge.sources.choice import kind_of, open_source
        from edge.sources.orientation import OrientedSource

        settings, daemon = self._settings, self._daemon
        if (kind := kind_of(settings.source)) not in ("camera", "webcam"):
            return _skipped(f"the source is {'the' if kind == 'demo' else 'a'} {kind}")
        if isinstance(daemon, Status) and daemon.view.startswith((kind, "no camera")):
            if fault := daemon.fault or (None if daemon.fps else "it gives no new pictures"):
                raise UnavailableError(fault)
            seen = f"{daemon.view}, {daemon.fps:.0f} frames a second"
            if daemon.fps < 0.8 * settings.camera.fps:
                return "warning", seen, "Lower [camera] fps or the size, and see to power and heat."
            return _ok(seen)
        if not isinstance(daemon, Status | NotRunningError):
            return _skipped("the service has it, and cannot be asked")
        if kind == "camera" and not self._on_pi and not find_spec("picamera2"):
            return _skipped('only a Pi has one; the source "webcam", `skintrack demo` and clips work here')

        with closing(OrientedSource(open_source(settings.source, settings.camera), settings.camera)) as camera:
            end = time.monotonic() + CAMERA_TIMEOUT_S
            for capture in camera:
                if capture.frame:
                    return _ok(camera.view)
                if camera.fault or time.monotonic() > end:
                    break
        raise UnavailableError("it opens but gives no frames: switch off and check its cable")

    def _check_pins(self) -> Result:
        gpio = self._settings.gpio
        if not (pins := gpio.pins()):
            return _skipped("none is named")
        if gpio.factory == "mock":
            return "warning", "mock pins drive nothing", "Remove [gpio] factory when the trial is over."
        _require_access(chips.DEVICES / f"gpiochip{chips.gpio_chip() if gpio.chip is None else gpio.chip}")
        return self._output("gpio", ", ".join(f"{key} {pin}" for key, pin in pins.items()))

    def _check_pwm(self) -> Result:
        if not (pins := self._settings.pwm.pins()):
            return _skipped("no pin is named")
        for channel in chips.pwm_channels(self._settings.pwm).values():
            _require_access(channel.with_name("export"), os.W_OK)
        return self._output("pwm", ", ".join(f"{axis} {pin}" for axis, pin in pins.items()))

    def _check_strict_gpiod(self) -> Result:
        if not self._on_pi:
            return _skipped("not a Pi")
        config = read(self._boot.config)
        if boot_config.with_block(config, self._settings) != config:
            return "fault", "config.txt does not suit the settings", f"{RESTART} Then reboot."
        if self._boot.reboot_flag.exists():
            return "fault", "config.txt or fstab has changed since the Pi started", "Reboot."
        # A Pi 5 has both drivers, and its header belongs to the first.
        for driver in ("pinctrl_rp1", "pinctrl_bcm2835"):
            with suppress(FileNotFoundError):
                if (self._root / f"sys/module/{driver}/parameters/persist_gpio_outputs").read_text().strip() == "N":
                    return _ok("a pin is let go when its process dies")
                return "fault", "a pin would keep its level after a crash", "Update Raspberry Pi OS, and reboot."
        verdict: Verdict = "fault" if self._settings.gpio.off_levels() else "warning"
        return verdict, "this kernel does not have it", "Update Raspberry Pi OS before using any pin."

    def _check_serial(self) -> Result:
        serial = self._settings.serial
        if not serial.port:
            return _skipped("no port is named")
        device = Path(serial.device())
        _require_access(device)  # opening it would reset an Arduino
        if serial.pins():
            cmdline = (self._root / "proc/cmdline").read_text()
            if f"console={device.resolve().name}" in cmdline:
                return "fault", f"{device} is also the system's console", f"{RESTART} Then reboot."
        return self._output("serial", str(device))

    def _check_broker(self) -> Result:
        from edge.outputs.broker import check_broker
        from edge.settings.address import parse_address

        if not (mqtt := self._settings.mqtt).url:
            return _skipped("none is named")
        check_broker(mqtt)
        return self._output("mqtt", str(parse_address(mqtt.url)))

    def _check_power(self) -> Result:
        try:
            answer = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, text=True, timeout=5)
        except FileNotFoundError:
            return _skipped("only a Pi's firmware reports it")
        if not answer.stdout.startswith("throttled="):
            raise UnavailableError("vcgencmd cannot ask the firmware")
        flags = int(answer.stdout.removeprefix("throttled="), 16)
        if flags & 1:
            return "fault", "the voltage is too low", POWER
        if flags & 1 << 16:
            return "fault", "the voltage has been too low since the Pi started", POWER
        return _ok("no under-voltage since the Pi started")

    def _check_heat(self) -> Result:
        sensor = self._root / "sys/class/thermal/thermal_zone0/temp"
        if not (self._on_pi and sensor.exists()):
            return _skipped("no Pi's sensor here")
        degrees = int(sensor.read_text()) / 1000
        if degrees < WARM_C:
            return _ok(f"{degrees:.0f} °C")
        advice = f"At {THROTTLING_C} °C the Pi slows down: fit a heat sink, or let air through the case."
        return "fault" if degrees >= THROTTLING_C else "warning", f"{degrees:.0f} °C", advice

    def _check_service(self) -> Result:
        unit = service_properties("LoadState", "ActiveState", "UnitFileState", "StatusText", "NRestarts")
        daemon, installed = self._daemon, unit.get("LoadState", "not-found") != "not-found"
        if installed and unit["ActiveState"] != "active":
            said = f": {unit['StatusText']}" if unit["StatusText"] else ""
            return "fault", f"it is {unit['ActiveState']}{said}", f"{READ_LOG} {RESTART}"
        if not installed and isinstance(daemon, NotRunningError):
            return ("warning", "it is not installed", REINSTALL) if self._on_pi else _skipped("not installed")
        if not isinstance(daemon, Status):
            raise daemon
        if daemon.age > 1:
            raise UnavailableError(f"its last sample is {daemon.age:.0f} s old")
        if installed and unit["UnitFileState"] != "enabled":
            return "fault", "it will not start at the next boot", "Run `sudo systemctl enable skintrack`."
        if installed and int(unit["NRestarts"]):
            return "warning", f"{summary(daemon)}; restarts after a failure: {unit['NRestarts']}", READ_LOG
        return _ok(summary(daemon))

    def _output(self, name: str, detail: str) -> Result:
        """An output that looks right from outside, unless the running daemon knows better."""
        if isinstance(self._daemon, Status):
            if name not in self._daemon.outputs:
                return "warning", "the running daemon has other settings", RESTART
            if fault := self._daemon.outputs[name]:
                raise UnavailableError(fault)
        return _ok(detail)


class _NoSettingsError(Exception):
    """A check needs the settings, whose own check says what is wrong with them."""


def _ok(detail: str) -> Result:
    return "ok", detail, ""


def _skipped(why: str) -> Result:
    return "skipped", why, ""


def _require_access(path: Path, mode: int = os.R_OK | os.W_OK) -> None:
    if not path.exists():
        raise UnavailableError(f"{path} does not exist")
    if not os.access(path, mode):
        raise UnavailableError(f"{pwd.getpwuid(os.getuid()).pw_name} is not in the group {path.group()}, for {path}")
