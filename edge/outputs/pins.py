"""The gpiozero pin factory. It is always named: left to itself, gpiozero falls back to another without failing."""

from collections import deque
from typing import Any

from edge.errors import UnavailableError
from edge.outputs.chips import gpio_chip
from edge.settings.outputs import GpioSettings


def pin_factory(settings: GpioSettings) -> Any:
    if settings.factory == "mock":
        return _mock_factory()
    return _lgpio_factory(gpio_chip() if settings.chip is None else settings.chip)


def _lgpio_factory(chip: int) -> Any:
    try:
        import lgpio
    except ImportError:
        raise UnavailableError("GPIO needs lgpio: sudo apt install python3-lgpio") from None
    from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin

    class SteadyPin(LGPIOPin):  # type: ignore[misc]
        def output_with_state(self, state: bool) -> None:
            """gpiozero would claim the pin low and then raise it, which blips an active-low switch."""
            lgpio.gpio_claim_output(self.factory._handle, self._number, int(state))

        def close(self) -> None:
            """gpiozero would let the pin float. It stays off instead, and closing the chip frees it."""

    factory = LGPIOFactory(chip=chip)
    factory.pin_class = SteadyPin
    return factory


def _mock_factory() -> Any:
    from gpiozero.pins.mock import MockFactory, MockPin

    class ForgetfulPin(MockPin):  # type: ignore[misc]
        def clear_states(self) -> None:
            """A mock pin would remember every heartbeat for ever."""
            super().clear_states()
            self.states: deque[object] = deque(self.states, maxlen=1000)

    return MockFactory(pin_class=ForgetfulPin)
