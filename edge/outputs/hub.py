"""All the configured outputs as one, for the loop. An output's library is imported only if the output is used."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Self

from edge.outputs.base import Output, OutputUpdate
from edge.outputs.json_lines import JsonLines
from edge.outputs.led import Led
from edge.outputs.pins import Pins
from edge.sample import Sample
from edge.settings.outputs import GpioSettings, MqttSettings, PwmSettings, SerialSettings, check_pins

if TYPE_CHECKING:
    from edge.outputs.mqtt import Mqtt


def wired(
    gpio: GpioSettings, pwm: PwmSettings, serial: SerialSettings
) -> Iterator[tuple[list[str], Callable[[], Output]]]:
    """What opens each wired output, with the tables that it serves. Pins come first: a crash may have left them on."""
    if tables := [name for name, table in (("pwm", pwm), ("gpio", gpio)) if table.pins()]:
        yield tables, partial(Pins, gpio, pwm)
    if serial.port:
        from edge.outputs.uart import Uart

        yield ["serial"], partial(Uart, serial)


class Outputs:
    """Opens every configured output in its safe state. Only opening and closing ever wait."""

    def __init__(
        self,
        mqtt: MqttSettings,
        gpio: GpioSettings,
        pwm: PwmSettings,
        serial: SerialSettings,
        *,
        stdout: bool = False,
    ) -> None:
        check_pins(gpio, pwm, serial)
        self._named: dict[str, Output] = {}
        self._outputs: list[Output] = []
        self._mqtt: Mqtt | None = None
        try:
            for names, open_output in wired(gpio, pwm, serial):
                self._add(open_output(), *names)
            if mqtt.url:
                from edge.outputs import mqtt as publisher

                self._mqtt = publisher.Mqtt(mqtt)
                self._add(self._mqtt, "mqtt")
            if stdout:
                self._add(JsonLines(sys.stdout.fileno()), "stdout")
        except BaseException:
            self.close()
            raise
        # MQTT goes first, before the other outputs wake and compete for the processor.
        self._outputs.sort(key=lambda output: output is not self._mqtt)
        self._pins = next((output for output in self._outputs if isinstance(output, Pins)), None)
        self._links = [self._named[name] for name in ("mqtt", "serial") if name in self._named]

    def _add(self, output: Output, *names: str) -> None:
        self._outputs.append(output)
        self._named |= dict.fromkeys(names, output)

    def send(self, sample: Sample, *, fresh: bool, led: Led) -> None:
        """Hand over a sample, which must not change afterwards. Raises `BrokenPipeError` if stdout has closed."""
        link_down = False
        for link in self._links:
            link_down |= link.fault() is not None
        update = OutputUpdate(sample, fresh, led, time.monotonic(), link_down)
        for output in self._outputs:
            output.send(update)

    def button(self) -> bool:
        """Whether the button is down. Ask once a step: a press that a stall hid is played back at its real length."""
        return self._pins is not None and self._pins.button.down(time.monotonic())

    def disarm_request(self) -> str | None:
        """Why the daemon should disarm now, if it should. Ask once a step, before steering."""
        if self._mqtt and self._mqtt.disarm_requested():
            return "a message on MQTT asked for it"
        # The pins may be stuck off neutral. MQTT and serial fall silent, which their readers take as a stop.
        if self._pins and (fault := self._pins.fault()):
            return f"the pins failed: {fault}"
        return None

    def health(self) -> dict[str, str | None]:
        """Each configured output's present fault, or None."""
        return {name: output.fault() for name, output in self._named.items()}

    def close(self) -> None:
        for output in self._outputs:
            output.stop()
        for output in self._outputs:
            output.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
