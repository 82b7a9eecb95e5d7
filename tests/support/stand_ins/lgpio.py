"""The lgpio calls that the pin process makes, on files in the folder that $HEADER names. See tests/support/header.py.

It is as unkind as the real one: it makes a FIFO in the working directory, a line has one user, and a line keeps its
level when that user dies, as on a kernel without strict_gpiod.
"""

import fcntl
import os

SET_PULL_UP = 32
SET_PULL_DOWN = 64

_FOLDER = os.environ["HEADER"]
_pulls = {}
os.mkfifo(".lgd-nfy0")


def gpiochip_open(number):
    _note("chip", number)
    return 0


def gpio_claim_input(handle, pin, flags=0):
    try:
        fcntl.flock(os.open(f"{_FOLDER}/line{pin}", os.O_CREAT | os.O_RDWR), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise RuntimeError("'GPIO busy'") from None
    _pulls[pin] = flags
    _note(f"pull{pin}", {SET_PULL_UP: 1, SET_PULL_DOWN: 0}.get(flags, -1))


def gpio_claim_output(handle, pin, level=0, flags=0):
    gpio_claim_input(handle, pin, flags)
    gpio_write(handle, pin, level)


def gpio_write(handle, pin, level):
    if os.access(f"{_FOLDER}/broken{pin}", os.F_OK):
        raise RuntimeError("'bad write'")
    _note(pin, level)


def gpio_read(handle, pin):
    for level in (0, 1):
        if os.access(f"{_FOLDER}/pulled{pin}-{level}", os.F_OK):
            return level
    return int(_pulls[pin] == SET_PULL_UP)


def _note(what, value):
    log = os.open(f"{_FOLDER}/log", os.O_WRONLY | os.O_APPEND)
    os.write(log, f"{what} {value}\n".encode())
    os.close(log)
