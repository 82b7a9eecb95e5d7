import socket
from contextlib import closing

import pytest

from edge.daemon.control import SOCKET, ControlSocket, NotRunningError, ask
from edge.daemon.handle import DaemonHandle
from edge.daemon.status import Status
from edge.errors import UnavailableError


@pytest.fixture
def folder(tmp_path):
    with closing(ControlSocket(DaemonHandle(lambda: Status(name="first")), tmp_path)):
        yield tmp_path


def test_it_gives_the_status_to_the_owner_and_group_only(folder):
    assert ask("status", folder) == Status(name="first")
    assert (folder / SOCKET).stat().st_mode & 0o777 == 0o660


@pytest.mark.parametrize("word", ["arm", "", "é" * 20])
def test_it_refuses_other_words(folder, word):
    with pytest.raises(UnavailableError, match="must be one of"):
        ask(word, folder)


def test_a_silent_client_holds_up_no_other(folder):
    with socket.socket(socket.AF_UNIX) as silent:
        silent.connect(str(folder / SOCKET))
        assert ask("status", folder).name == "first"


def test_a_second_daemon_does_not_take_it_over(folder):
    with pytest.raises(UnavailableError, match="another skintrack has it"):
        ControlSocket(DaemonHandle(), folder)
    assert ask("status", folder).name == "first"


def test_one_left_by_a_killed_daemon_is_replaced(tmp_path):
    with socket.socket(socket.AF_UNIX) as left:
        left.bind(str(tmp_path / SOCKET))
    with pytest.raises(NotRunningError):
        ask("status", tmp_path)
    with closing(ControlSocket(DaemonHandle(), tmp_path)):
        assert ask("status", tmp_path) == Status()
    assert not list(tmp_path.iterdir())
