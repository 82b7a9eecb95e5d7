"""Finds the kernel's chips for the 40-pin header. Their numbers differ between boards and between kernels."""

import fcntl
from pathlib import Path

from edge.errors import SettingsError, UnavailableError
from edge.outputs.base import describe
from edge.settings.outputs import PwmSettings

DEVICES = Path("/dev")
PWM_CHIPS = Path("/sys/class/pwm")

_GET_CHIP_INFO = 0x8044B401  # fills in a 32-byte name, a 32-byte label and the number of lines
_HEADER_LABELS = (b"pinctrl-rp1", b"pinctrl-bcm2711", b"pinctrl-bcm2835")
_HEADER_PWM = ("20c000.pwm", "1f00098000.pwm")  # by address: up to the Pi 4, and the Pi 5, whose other PWM is its fan's
#: Pin to channel, by how many channels the chip has.
_CHANNELS = {2: {12: 0, 13: 1, 18: 0, 19: 1}, 4: {12: 0, 13: 1, 18: 2, 19: 3}}


def gpio_chip() -> int:
    """The N of the header's /dev/gpiochipN."""
    cause = "is this a Raspberry Pi?"
    for path in sorted(DEVICES.glob("gpiochip*")):
        try:
            with path.open("rb") as chip:
                label = fcntl.ioctl(chip, _GET_CHIP_INFO, bytes(68))[32:64]
        except OSError as error:
            cause = f"{path}: {describe(error)}; is this user in the gpio group?"
            continue
        if label.rstrip(b"\0") in _HEADER_LABELS:
            return int(path.name.removeprefix("gpiochip"))
    raise UnavailableError(f"cannot find the header's GPIO chip: {cause}")


def pwm_chip() -> Path:
    """The header's folder in /sys/class/pwm."""
    for chip in sorted(PWM_CHIPS.glob("pwmchip*")):
        if (chip / "device").resolve().name.endswith(_HEADER_PWM):
            return chip
    raise UnavailableError(
        "there is no hardware PWM: it needs a pwm overlay in config.txt and a reboot (docs/wiring.md)"
    )


def pwm_channels(settings: PwmSettings) -> dict[str, Path]:
    """Each named axis's folder, which exists only once the channel is exported."""
    chip = Path(settings.chip) if settings.chip else pwm_chip()
    try:
        numbers = _CHANNELS[int((chip / "npwm").read_text())]
    except (OSError, ValueError, KeyError):
        raise UnavailableError(f"{chip} is not a Raspberry Pi's PWM chip") from None
    channels = {axis: chip / f"pwm{numbers[pin]}" for axis, pin in settings.pins().items()}
    if len(set(channels.values())) < len(channels):
        raise SettingsError(
            f"pwm.x and pwm.y: GPIO {settings.x} and {settings.y} share a channel here; use 12 and 13, or 18 and 19"
        )
    return channels
