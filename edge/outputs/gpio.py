"""The on/off lines and the button."""

from contextlib import ExitStack

from gpiozero import InputDevice, OutputDevice

from edge.errors import SkintrackError, UnavailableError
from edge.outputs.base import OutputUpdate, describe, steer_of
from edge.outputs.led import Blinker
from edge.outputs.pins import pin_factory
from edge.outputs.worker import Device
from edge.settings.outputs import GpioSettings

RELEASE_RATIO = 0.75  # a closed switch opens below this share of `switch_at`, so that it does not chatter


class Gpio(Device):
    """Safe state: every line off. The heartbeat stays where it is until closing: an edge would feed a watchdog."""

    def __init__(self, settings: GpioSettings) -> None:
        self._switch_at = settings.switch_at
        self._blinker = Blinker()
        self._on: set[str] = set()
        self._lines: dict[str, OutputDevice] = {}
        self._button: InputDevice | None = None
        self._opened = ExitStack()
        failures = self._open(settings)
        if failures:
            self._opened.close()
            raise UnavailableError(failures[0])
        self.pressed = bool(self._button and self._button.is_active)

    def _open(self, settings: GpioSettings) -> list[str]:
        """One pin's failure does not keep the others from being switched off."""
        try:
            factory = pin_factory(settings)
        except SkintrackError:
            raise
        except Exception as error:  # lgpio's errors have no narrower base
            return [f"cannot open the GPIO chip: {describe(error)}"]
        self._opened.callback(factory.close)
        failures = []
        for key, pin in settings.pins().items():
            try:
                if key == "button":
                    device = self._button = InputDevice(
                        pin, pull_up=settings.button_to == "ground", pin_factory=factory
                    )
                else:
                    active_high = key not in settings.active_low
                    device = self._lines[key] = OutputDevice(pin, active_high=active_high, pin_factory=factory)
                self._opened.callback(device.close)
            except Exception as error:
                failures.append(f"cannot use GPIO {pin} for gpio.{key}: {describe(error)}")
        return failures

    def write(self, update: OutputUpdate) -> None:
        sample, steer = update.sample, steer_of(update.sample)
        wanted = {
            "left": self._closed("left", -steer.x),
            "right": self._closed("right", steer.x),
            "forward": self._closed("forward", steer.y),
            "back": self._closed("back", -steer.y),
            "valid": sample.valid,
            "armed": sample.armed,
            "heartbeat": ("heartbeat" in self._on) != update.fresh,
            "led": self._blinker.lit(update.led, update.sent),
        }
        on = {key for key in self._lines if wanted[key]}
        for key in self._on - on:  # first, so that opposite switches are never both closed
            self._lines[key].off()
        for key in on - self._on:
            self._lines[key].on()
        self._on = on
        if self._button:
            self.pressed = self._button.is_active

    def _closed(self, switch: str, amount: float) -> bool:
        return amount >= self._switch_at * (RELEASE_RATIO if switch in self._on else 1)

    def rest(self) -> None:
        self._on &= {"heartbeat"}
        with ExitStack() as each:  # runs every call, whichever fails
            for key, line in self._lines.items():
                if key != "heartbeat":
                    each.callback(line.off)

    def close(self) -> None:
        with self._opened:
            for line in self._lines.values():
                self._opened.callback(line.off)
