"""What a sample asks of the on/off lines, and what the loop is told of the button."""

from edge.outputs.base import OutputUpdate
from edge.outputs.led import Blinker, Buzzer
from edge.outputs.pin_process import DOWN, HELD, PRESSES
from edge.sample import Steer
from edge.settings.outputs import LINES, GpioSettings

RELEASE_RATIO = 0.75  # a closed switch opens below this share of `switch_at`, so that it does not chatter


class Levels:
    """Turns each update into a number with a bit for each GPIO that is on."""

    def __init__(self, settings: GpioSettings) -> None:
        pins = settings.pins()
        self._bits = {key: 1 << pins[key] if key in pins else 0 for key in LINES}
        self._switch_at = settings.switch_at
        self._blinker, self._buzzer = Blinker(), Buzzer()
        self._on = 0

    def on(self, update: OutputUpdate, steer: Steer) -> int:
        sample, bits = update.sample, self._bits
        on = self._on & bits["heartbeat"]
        if update.fresh:
            on ^= bits["heartbeat"]
        if sample.valid:
            on |= bits["valid"]
        if sample.armed:
            on |= bits["armed"]
        if steer.x:
            on |= self._closed(bits["right" if steer.x > 0 else "left"], abs(steer.x))
        if steer.y:
            on |= self._closed(bits["forward" if steer.y > 0 else "back"], abs(steer.y))
        if bits["led"] and self._blinker.lit(update.led, update.link_down, update.sent):
            on |= bits["led"]
        if bits["buzzer"] and self._buzzer.sounding(update.led, sample.mode, update.sent):
            on |= bits["buzzer"]
        self._on = on
        return on

    def _closed(self, switch: int, amount: float) -> int:
        return switch if amount >= self._switch_at * (RELEASE_RATIO if self._on & switch else 1) else 0


class LatchedButton:
    """The pin process watches the button, stall or no stall. The loop sees each press for as long as it lasted.

    Several presses in one stall are seen as one, so that someone who keeps pressing stop does not arm again.
    """

    def __init__(self, status: "memoryview[float]") -> None:
        self._status = status
        self._presses = 0.0
        self._seen_at: float | None = None

    def down(self, now: float) -> bool:
        down, presses = self._status[DOWN], self._status[PRESSES]
        if presses != self._presses:
            self._presses, self._seen_at = presses, now
            return True
        if not down and self._seen_at is not None and now >= self._seen_at + self._status[HELD]:
            self._seen_at = None
        return self._seen_at is not None
