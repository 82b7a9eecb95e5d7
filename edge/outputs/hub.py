"""All the configured outputs as one, for the loop. An output's library is imported only if the output is used."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Self

from edge.outputs.base import Output, OutputUpdate
from edge.outputs.led import Led
from edge.outputs.lines import JsonLines
from edge.outputs.worker import Device, Worker
from edge.sample import Sample
from edge.settings.outputs import GpioSettings, MqttSettings, PwmSettings, SerialSettings, check_pins

if TYPE_CHECKING:
    from edge.outputs.mqtt import Mqtt


def devices(gpio: GpioSettings, pwm: PwmSettings, serial: SerialSettings) -> Iterator[tuple[str, Callable[[], Device]]]:
    """What opens each configured device. PWM comes first: it is the one that keeps driving after a crash."""
    if pwm.pins():
        from edge.outputs.pwm import Pwm

        yield "pwm", partial(Pwm, pwm)
    if gpio.pins():
        from edge.outputs.gpio import Gpio

        yield "gpio", partial(Gpio, gpio)
    if serial.port:
        from edge.outputs.uart import Uart

        yield "serial", partial(Uart, serial)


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
        self._workers: dict[str, Worker] = {}
        self._outputs: dict[str, Output] = {}
        self._mqtt: Mqtt | None = None
        try:
            for name, open_device in devices(gpio, pwm, serial):
                self._outputs[name] = self._workers[name] = Worker(open_device)
            if mqtt.url:
                from edge.outputs import mqtt as publisher

                # It goes first, before the other outputs' threads wake and compete for the interpreter.
                self._mqtt = publisher.Mqtt(mqtt)
                self._outputs = {"mqtt": self._mqtt, **self._outputs}
            if stdout:
                self._outputs["stdout"] = JsonLines(sys.stdout.fileno())
        except BaseException:
            self.close()
            raise

    def send(self, sample: Sample, *, fresh: bool, led: Led) -> None:
        """Hand over a sample, which must not change afterwards. Raises `BrokenPipeError` if stdout has closed."""
        update = OutputUpdate(sample, fresh, led, time.monotonic())
        for output in self._outputs.values():
            output.send(update)

    def button(self) -> bool:
        """Whether the button was down at the last sample. False if there is none."""
        return "gpio" in self._workers and self._workers["gpio"].device.pressed

    def disarm_request(self) -> str | None:
        """Why the daemon should disarm now, if it should. Ask once a frame, before steering."""
        if self._mqtt and self._mqtt.disarm_requested():
            return "a message on MQTT asked for it"
        # These two may be stuck off neutral. MQTT and serial fall silent, which their readers take as a stop.
        for name in ("gpio", "pwm"):
            if name in self._workers and (fault := self._workers[name].fault()):
                return f"the {name} output failed: {fault}"
        return None

    def health(self) -> dict[str, str | None]:
        """Each configured output's present fault, or None."""
        return {name: output.fault() for name, output in self._outputs.items()}

    def close(self) -> None:
        for output in self._outputs.values():
            output.stop()
        for output in self._outputs.values():
            output.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
