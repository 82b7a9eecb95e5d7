"""The [mqtt], [gpio], [pwm] and [serial] tables. Each output is off until its table names an address, pin or port."""

import re
from pathlib import Path
from typing import Annotated, Literal, get_args

from msgspec import Meta

from edge.errors import SettingsError
from edge.settings.address import parse_address
from edge.settings.base import Table

Pin = Annotated[int, Meta(ge=2, le=27)]  # GPIO 0 and 1 are reserved for a HAT's memory
PwmPin = Literal[12, 13, 18, 19]
Line = Literal["left", "right", "forward", "back", "valid", "armed", "heartbeat", "led", "buzzer"]
LINES: tuple[Line, ...] = get_args(Line)
Microseconds = Annotated[float, Meta(ge=500, le=2500)]
Percent = Annotated[float, Meta(ge=0, le=100)]

SERVO_PERIOD_NS = 20_000_000
DUTY_PERIOD_NS = 250_000
_MIN_TRAVEL_NS = 50_000  # 500 steps of a 10 MHz clock


class MqttSettings(Table, frozen=True):
    """Publish every sample to an MQTT broker."""

    url: Annotated[str, Meta(description="mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS. Empty for no MQTT.")] = ""
    name: Annotated[
        str, Meta(description="The <name> in skintrack/<name>/sample. Each daemon on a broker needs its own.")
    ] = "default"
    username: Annotated[str, Meta(description="Empty to connect anonymously.")] = ""
    password: Annotated[str, Meta(description="Sent in the clear unless the url is mqtts://.")] = ""
    ca_file: Annotated[str, Meta(description="The certificate that signed the broker's. Empty for the system's.")] = ""
    cert_file: Annotated[str, Meta(description="A client certificate, if the broker asks for one.")] = ""
    key_file: Annotated[str, Meta(description="Its key, unless cert_file holds that too.")] = ""

    def check(self) -> None:
        if not re.fullmatch(r"[\w.-]{1,64}", self.name, re.ASCII):
            raise SettingsError("mqtt.name must be 1 to 64 letters from a to z, digits, dots, dashes or underscores")
        if self.key_file and not self.cert_file:
            raise SettingsError("mqtt.key_file needs cert_file")
        if not self.url:
            return
        address = parse_address(self.url)
        if self.password and not (self.username or address.username):
            raise SettingsError("mqtt.password needs username")
        if (self.ca_file or self.cert_file) and not address.tls:
            raise SettingsError("mqtt.ca_file and cert_file need an mqtts:// address: mqtt:// is not encrypted")


class GpioSettings(Table, frozen=True):
    """On/off lines, by GPIO (BCM) number. No pin is driven unless it is named here."""

    left: Annotated[Pin | None, Meta(description="Direction switch, on only while driving.")] = None
    right: Annotated[Pin | None, Meta(description="Direction switch, on only while driving.")] = None
    forward: Annotated[Pin | None, Meta(description="Direction switch, on only while driving.")] = None
    back: Annotated[Pin | None, Meta(description="Direction switch, on only while driving.")] = None
    valid: Annotated[Pin | None, Meta(description="On while the user's face is seen.")] = None
    armed: Annotated[Pin | None, Meta(description="On while driving.")] = None
    heartbeat: Annotated[Pin | None, Meta(description="Toggles at each fresh frame, for an outside watchdog.")] = None
    led: Annotated[Pin | None, Meta(description="The status LED.")] = None
    buzzer: Annotated[Pin | None, Meta(description="An active buzzer, which sounds each change of mode.")] = None
    button: Annotated[Pin | None, Meta(description="The push button that arms, disarms and calibrates.")] = None
    active_low: Annotated[tuple[Line, ...], Meta(description="The lines that are on at 0 V instead of 3.3 V.")] = ()
    button_to: Annotated[Literal["ground", "3v3"], Meta(description="What a press connects the pin to.")] = "ground"
    switch_at: Annotated[float, Meta(ge=0.01, le=1, description="How much steer closes a direction switch.")] = 0.02
    factory: Annotated[Literal["lgpio", "mock"], Meta(description='"mock" drives nothing, for trials.')] = "lgpio"
    chip: Annotated[
        Annotated[int, Meta(ge=0, le=255)] | None,
        Meta(description="The N of /dev/gpiochipN. Leave it out to find the header's chip by its label."),
    ] = None

    def check(self) -> None:
        for key, pin in self.pins().items():
            if pin in (2, 3) and not self.off_level(key) and key != "led":
                raise SettingsError(
                    f"the board pulls GPIO {pin} up, which would turn gpio.{key} on by itself: use another pin"
                )

    def pins(self) -> dict[str, int]:
        """The named pins, by key."""
        return {key: pin for key in (*LINES, "button") if (pin := getattr(self, key)) is not None}

    def off_level(self, key: str) -> int:
        """The level at which a line is off, or the button is up."""
        return int(self.button_to == "ground" if key == "button" else key in self.active_low)

    def off_levels(self) -> dict[int, int]:
        """The level at which each driven pin is off."""
        return {pin: self.off_level(key) for key, pin in self.pins().items() if key != "button"}


class PwmSettings(Table, frozen=True):
    """Two proportional signals on the kernel's hardware PWM, neutral unless driving."""

    x: Annotated[PwmPin | None, Meta(description="The GPIO pin for left and right.")] = None
    y: Annotated[PwmPin | None, Meta(description="The GPIO pin for back and forward.")] = None
    signal: Annotated[
        Literal["steer", "centroid", "pose"],
        Meta(description='"centroid" is the place of the face in the picture, and "pose" its yaw and pitch.'),
    ] = "steer"
    mode: Annotated[
        Literal["servo", "duty"], Meta(description="Servo pulses at 50 Hz, or a duty cycle at 4 kHz for an RC filter.")
    ] = "servo"
    servo_us: Annotated[
        tuple[Microseconds, Microseconds, Microseconds], Meta(description="Pulse widths at -1, neutral and 1.")
    ] = (1000.0, 1500.0, 2000.0)
    duty_percent: Annotated[tuple[Percent, Percent, Percent], Meta(description="Duty at -1, neutral and 1.")] = (
        10.0,
        50.0,
        90.0,
    )
    reverse: Annotated[tuple[Literal["x", "y"], ...], Meta(description="The axes that run the other way.")] = ()
    chip: Annotated[
        str, Meta(description="A folder such as /sys/class/pwm/pwmchip0. Empty to find the header's chip.")
    ] = ""

    def check(self) -> None:
        low, neutral, high = self.widths_ns()
        if not low < neutral < high or high - low < _MIN_TRAVEL_NS:
            key, travel = ("servo_us", 50) if self.mode == "servo" else ("duty_percent", 20)
            raise SettingsError(f"pwm.{key} must be three rising numbers that span at least {travel}")

    def pins(self) -> dict[str, int]:
        """The named pins, by axis."""
        return {axis: pin for axis, pin in (("x", self.x), ("y", self.y)) if pin is not None}

    def period_ns(self) -> int:
        return SERVO_PERIOD_NS if self.mode == "servo" else DUTY_PERIOD_NS

    def widths_ns(self) -> list[int]:
        """The pulse widths at -1, neutral and 1."""
        if self.mode == "servo":
            return [round(width * 1000) for width in self.servo_us]
        return [round(duty * DUTY_PERIOD_NS / 100) for duty in self.duty_percent]


class SerialSettings(Table, frozen=True):
    """Short checksummed frames for each sample, for a microcontroller."""

    port: Annotated[str, Meta(description="Such as /dev/serial0 or /dev/ttyUSB0. Empty for no serial output.")] = ""
    baud: Annotated[int, Meta(ge=9600, le=4_000_000, description="With 8 data bits, no parity, 1 stop bit.")] = 115200

    def device(self) -> str:
        """What to open. serial0 means GPIO 14, but a Pi 5 may point it at its debug socket, which is ttyAMA10."""
        port = Path(self.port)
        if port.name == "serial0" and port.resolve().name == "ttyAMA10":
            return str(port.with_name("ttyAMA0"))
        return self.port

    def pins(self) -> dict[str, int]:
        """The header pins that the port takes, if it is the header's UART."""
        names = {Path(self.port).name, Path(self.port).resolve().name} if self.port else set()
        on_header = names & {"serial0", "ttyAMA0", "ttyS0"}
        return {"port (transmit)": 14, "port (receive)": 15} if on_header else {}


def check_pins(gpio: GpioSettings, pwm: PwmSettings, serial: SerialSettings) -> None:
    """Refuse settings that give one pin two jobs."""
    jobs: dict[int, str] = {}
    for table, pins in (("gpio", gpio.pins()), ("pwm", pwm.pins()), ("serial", serial.pins())):
        for key, pin in pins.items():
            if pin in jobs:
                raise SettingsError(f"{jobs[pin]} and {table}.{key} both use GPIO {pin}: give each its own pin")
            jobs[pin] = f"{table}.{key}"
