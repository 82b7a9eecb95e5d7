"""The steps of `skintrack outputs test`: made-up samples, and what a meter should read at each."""

from collections.abc import Iterator
from typing import NamedTuple

from edge.outputs.led import Led
from edge.outputs.pwm import FULL_POSE_DEGREES, Widths
from edge.sample import NEUTRAL, VERSION, Face, Sample, Steer
from edge.settings.outputs import GpioSettings, PwmSettings, SerialSettings

_VOLTS = 3.3
_DIRECTIONS = {"left": Steer(-1, 0), "right": Steer(1, 0), "forward": Steer(0, 1), "back": Steer(0, -1)}


class SelfTestStep(NamedTuple):
    name: str
    on: frozenset[str] = frozenset()  # the lines
    steer: Steer = NEUTRAL

    @property
    def fresh(self) -> bool:
        return "heartbeat" in self.on

    @property
    def led(self) -> Led:
        if "buzzer" in self.on:
            return "reverse"  # which beeps for as long as it lasts
        return "holding" if "led" in self.on else "returning"  # steadily on, steadily off

    def sample(self, seq: int, time: float) -> Sample:
        valid = "valid" in self.on
        yaw, pitch = self.steer.x * FULL_POSE_DEGREES, self.steer.y * FULL_POSE_DEGREES
        face = Face(x=1 + self.steer.x, y=1 - self.steer.y, size=1, track=0, yaw=yaw, pitch=pitch) if valid else None
        return Sample(
            version=VERSION,
            boot="test",
            seq=seq,
            time=time,
            width=2,
            height=2,
            state="locked" if valid else "searching",
            valid=valid,
            reason=None if valid else "no face",
            face=face,
            blobs=(),
            armed="armed" in self.on,
            steer=self.steer,
            mode="driving" if "armed" in self.on else "disarmed",
        )


def steps(gpio: GpioSettings, pwm: PwmSettings, serial: SerialSettings) -> Iterator[SelfTestStep]:
    """Lines come on one by one, then each direction is driven, with neutral between. Unwired steps are left out."""
    yield SelfTestStep("safe state")
    on: frozenset[str] = frozenset()
    for line in ("led", "heartbeat", "valid", "armed"):
        on |= {line}
        if line in gpio.pins() or (serial.port and line != "led"):
            yield SelfTestStep(line, on)
    for name, steer in _DIRECTIONS.items():
        if name in gpio.pins() or ("x" if steer.x else "y") in pwm.pins() or serial.port:
            yield SelfTestStep(name, on | {name}, steer)
            yield SelfTestStep("neutral", on)
    if gpio.buzzer is not None:
        yield SelfTestStep("buzzer", frozenset({"buzzer"}))


def readings(step: SelfTestStep, gpio: GpioSettings, pwm: PwmSettings, serial: SerialSettings) -> Iterator[str]:
    for key, pin in gpio.pins().items():
        if key == "heartbeat" and step.fresh:
            yield f"GPIO {pin:2} {key:9} toggling, {_VOLTS / 2:.2f} V on average"
        elif key in ("led", "buzzer") and "buzzer" in step.on:
            yield f"GPIO {pin:2} {key:9} {'blinking' if key == 'led' else 'beeping once a second'}"
        elif key != "button":
            on = key in step.on
            volts = _VOLTS if on != (key in gpio.active_low) else 0.0
            yield f"GPIO {pin:2} {key:9} {'on' if on else 'off'}, {volts:.1f} V"
    for axis, pin in pwm.pins().items():
        width = Widths(pwm).of(axis, getattr(step.steer, axis))
        yield f"GPIO {pin:2} pwm.{axis:5} {width / 1000:g} µs, {_VOLTS * width / pwm.period_ns():.3f} V on average"
    if serial.port:
        flags = [line for line in ("valid", "armed") if line in step.on]
        yield f"{serial.device()}: {', '.join(flags) or 'not valid'}, steer {step.steer.x:g} {step.steer.y:g}"
