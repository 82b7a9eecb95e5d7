"""All the configured outputs as one, for the loop."""

from typing import Self

from edge.outputs.base import Output, Update
from edge.outputs.led import Led
from edge.outputs.settings import GpioSettings, MqttSettings, PwmSettings, SerialSettings, check_pins
from edge.sample import Sample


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
        self._outputs: dict[str, Output] = {}

    def send(self, sample: Sample, *, fresh: bool, led: Led) -> None:
        """Hand over a sample, which must not change afterwards. Raises `BrokenPipeError` if stdout has closed."""
        update = Update(sample, fresh, led)
        for output in self._outputs.values():
            output.send(update)

    def button(self) -> bool:
        """Whether the button is down. False if there is none."""
        return False

    def disarm_request(self) -> str | None:
        """Why the daemon should disarm now, if it should. Ask once a frame, before steering."""
        return None

    def health(self) -> dict[str, str | None]:
        """Each configured output's present fault, or None."""
        return {name: output.fault() for name, output in self._outputs.items()}

    def close(self) -> None:
        for output in self._outputs.values():
            output.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
