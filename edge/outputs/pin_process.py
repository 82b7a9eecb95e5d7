"""The pin process: it drives the lines and PWM for as long as the daemon renews its lease, and reads the button.

    python -S pin_process.py CHIP|mock STATUS_FD KEY:PIN:OFF_LEVEL... pwm:FD:NEUTRAL_NS...

Updates come on standard input. Standard output carries an empty line once the pins are safe, and the reason for
ending. To stay small and quick to start, it runs as a script and imports nothing of the package.
"""

import mmap
import os
import select
import struct
import sys
import time

LEASE_S = 0.15  # seconds that an update holds an output off its safe state; the loop sends one at least every 0.1
POLL_S = 0.04  # between looks at the button while no update comes; above a frame time, so it adds no wake-up at 30 fps
#: When it was sent, by `time.monotonic`; a bit for each GPIO that is on; and the two pulse widths in nanoseconds.
UPDATE = struct.Struct("<dIII")
#: The status is an array of doubles in shared memory, which costs neither side a system call.
ALIVE = 0  # when the process last ran
DOWN = 1  # whether the button is down
PRESSES = 2  # how often it has gone down
HELD = 3  # seconds that the last press has lasted
STATUS_BYTES = 4 * 8
SIGNED_OFF = "the pins are closed"  # its last words, if nothing has failed


class Header:
    """The GPIO lines, through lgpio. With the chip "mock" nothing is driven, and the button is never down."""

    def __init__(self, chip: str, lines: list[tuple[str, int, int]]) -> None:
        self.heartbeat = sum(1 << pin for key, pin, _ in lines if key == "heartbeat")
        self.failures: list[str] = []
        self._off_levels: dict[int, int] = {}
        self._button: tuple[int, int] | None = None
        self._on = 0
        if chip == "mock":
            return
        try:
            import lgpio

            self._lgpio, self._chip = lgpio, lgpio.gpiochip_open(int(chip))
        except ImportError:
            self.failures.append("GPIO needs lgpio: sudo apt install python3-lgpio")
        except Exception as error:  # lgpio's errors have no narrower base
            self.failures.append(f"cannot open /dev/gpiochip{chip}: {_describe(error)}")
        else:
            for key, pin, off_level in lines:
                self._claim(key, pin, off_level)

    def _claim(self, key: str, pin: int, off_level: int) -> None:
        """The pull outlasts the claim, and holds a released line off. One failure does not stop the other claims."""
        pull = self._lgpio.SET_PULL_UP if off_level else self._lgpio.SET_PULL_DOWN
        try:
            if key == "button":
                self._lgpio.gpio_claim_input(self._chip, pin, pull)
                self._button = pin, off_level
            else:
                self._lgpio.gpio_claim_output(self._chip, pin, off_level, pull)
                self._off_levels[pin] = off_level
        except Exception as error:
            self.failures.append(f"cannot use GPIO {pin} for gpio.{key}: {_describe(error)}")

    def switch(self, on: int) -> None:
        """Lines go off first, so that opposite switches are never both closed. None goes on after a failure."""
        if going_off := self._on & ~on:
            self._write(going_off, 0)
        if (going_on := on & ~self._on) and not self.failures:
            self._write(going_on, 1)
        self._on = on

    def rest(self) -> None:
        """The heartbeat stays where it is: an edge would feed a watchdog."""
        self.switch(self._on & self.heartbeat)

    def button_down(self) -> bool:
        return self._button is not None and self._lgpio.gpio_read(self._chip, self._button[0]) != self._button[1]

    def _write(self, pins: int, on: int) -> None:
        while pins:
            pin = pins.bit_length() - 1
            pins ^= 1 << pin
            try:
                if pin in self._off_levels:
                    self._lgpio.gpio_write(self._chip, pin, self._off_levels[pin] ^ on)
            except Exception as error:
                self.failures.append(f"cannot set GPIO {pin}: {_describe(error)}")


class Pulses:
    """The `duty_cycle` files of PWM channels that the daemon has set running at neutral."""

    def __init__(self, channels: list[tuple[str, int, int]]) -> None:
        self.failures: list[str] = []
        self._files = [file for _, file, _ in channels]
        self._neutral = self._widths = tuple(neutral for _, _, neutral in channels)

    def set(self, widths: tuple[int, ...]) -> None:
        if widths == self._widths:
            return
        for file, width, before in zip(self._files, widths, self._widths, strict=False):
            try:
                if width != before:
                    os.pwrite(file, b"%d\n" % width, 0)
            except OSError as error:
                self.failures.append(f"cannot set the pulse width: {error.strerror}")
        self._widths = widths

    def rest(self) -> None:
        self.set(self._neutral)


def serve(header: Header, pulses: Pulses, status: "memoryview[float]") -> None:
    """Returns when the daemon has gone or an output has failed."""
    updates = select.poll()
    updates.register(0, select.POLLIN)
    started = now = pressed_at = expiry = time.monotonic()
    ready = False
    while not (header.failures or pulses.failures):
        if not header.button_down():
            status[DOWN] = 0
        elif status[DOWN]:
            status[HELD] = now - pressed_at
        else:
            pressed_at, status[HELD] = now, 0
            status[PRESSES] += 1
            status[DOWN] = 1
        status[ALIVE] = now
        if not ready:  # only after a first look at the button, which may be stuck
            os.write(1, b"\n")
            ready = True
        if updates.poll(1000 * (expiry - now if 0 < expiry - now < POLL_S else POLL_S)):
            if not (data := os.read(0, 16 * UPDATE.size)):
                return
            sent, on, first, second = UPDATE.unpack(data[-UPDATE.size :])
            if sent >= started and time.monotonic() < sent + LEASE_S:  # an earlier one was for a predecessor
                expiry = sent + LEASE_S
                header.switch(on)
                pulses.set((first, second))
        if (now := time.monotonic()) >= expiry:
            pulses.rest()
            header.rest()


def main(chip: str, status_file: str, *wiring: str) -> None:
    outputs = [(key, int(number), int(safe)) for key, number, safe in (each.split(":") for each in wiring)]
    header = Header(chip, [each for each in outputs if each[0] != "pwm"])
    pulses = Pulses([each for each in outputs if each[0] == "pwm"])
    try:
        if not header.failures:
            serve(header, pulses, memoryview(mmap.mmap(int(status_file), STATUS_BYTES)).cast("d"))
    except Exception as error:
        header.failures.append(_describe(error))
    finally:
        pulses.rest()
        header.switch(0)
    try:
        os.write(1, [*header.failures, *pulses.failures, SIGNED_OFF][0].encode())
    except BrokenPipeError:  # the daemon was killed
        return


def _describe(error: Exception) -> str:
    return str(error).strip("'")  # lgpio quotes its messages


if __name__ == "__main__":
    main(*sys.argv[1:])
