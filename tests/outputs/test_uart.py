import os

import pytest

from edge.errors import UnavailableError
from edge.outputs.uart import Uart, pack
from edge.settings.outputs import SerialSettings
from tests.support.wiring import Cable, update


def test_the_version_1_frame_never_changes():
    assert pack(258, 7, (-1, 0.5, 0.25, 0)).hex(" ") == "a5 5a 01 07 02 01 18 fc f4 01 fa 00 00 00 af 0f"


def test_frames_and_a_last_stop():
    with Cable() as cable:
        uart = Uart(SerialSettings(port=cable.port))
        uart.write(update(65537, -0.25, 1, face=(480, 120)))
        uart.write(update(2, 1, 1, armed=False))
        uart.write(update(3, 1, 1, valid=False, fresh=False))
        uart.close()
        assert cable.frames() == [
            (7, 1, -250, 1000, 500, 500),
            (5, 2, 0, 0, 0, 0),
            (2, 3, 0, 0, 0, 0),
            (0, 3, 0, 0, 0, 0),
        ]


def test_a_full_port_is_a_fault_and_not_a_wait():
    with Cable() as cable:
        uart = Uart(SerialSettings(port=cable.port))
        with pytest.raises(UnavailableError, match="not taking frames"):
            for seq in range(100_000):
                uart.write(update(seq))
        uart.close()


def test_ports_that_cannot_be_used(tmp_path):
    with pytest.raises(UnavailableError, match="ttyUSB0: No such file"):
        Uart(SerialSettings(port=str(tmp_path / "ttyUSB0")))
    with pytest.raises(UnavailableError, match="not a serial port"):
        Uart(SerialSettings(port=os.devnull))
    with Cable() as cable:
        first = Uart(SerialSettings(port=cable.port))
        with pytest.raises(UnavailableError, match="another program"):
            Uart(SerialSettings(port=cable.port))
        first.close()
