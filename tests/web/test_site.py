import base64
import http.client
import io
import json
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed, InvalidStatus

from edge.errors import UnavailableError
from edge.frame import Frame
from edge.web.site import MAX_CONNECTIONS_PER_ADDRESS
from tests.support.broker import wait_for
from tests.support.page import Puppet, update, viewer


@pytest.fixture
def puppet(tmp_path):
    with closing(Puppet(tmp_path)) as puppet:
        yield puppet


def request(url, path="/", method="GET", **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", urlsplit(url).port, timeout=20)) as connection:
        connection.putrequest(method, path, skip_host="Host" in headers)
        for header in headers.items():
            connection.putheader(*header)
        connection.endheaders()
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


def test_the_files_are_served_and_cannot_be_framed_or_borrowed(puppet):
    response = request(puppet.url, "/?from=bookmark")
    assert "<title>skintrack" in response.text
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert response.headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert request(puppet.url, "/../password.py").status == 404


def test_an_update_has_the_status_and_a_picture_with_its_mask(puppet):
    puppet.mask[10, 20:23] = 1
    with viewer(puppet.url) as connection:
        message = update(connection)
    assert message["status"]["steering"]["mode"] == "driving"
    assert Image.open(io.BytesIO(base64.b64decode(message["preview"]["jpeg"]))).size == (320, 240)
    bits = np.frombuffer(base64.b64decode(message["preview"]["mask"]["bits"]), np.uint8)
    assert np.array_equal(np.unpackbits(bits).reshape(60, 80), puppet.mask)


def test_without_frames_the_status_still_comes_and_no_old_picture(puppet):
    with viewer(puppet.url) as connection:
        assert update(connection)["preview"]
        puppet.frame = None
        assert update(connection)["preview"] is None


def test_pictures_are_taken_only_when_asked_for(puppet):
    with viewer(puppet.url) as connection:
        connection.send("disarm")
        wait_for(lambda: puppet.commands)
        assert puppet.copies == 0
        update(connection)
        connection.send("disarm")
        wait_for(lambda: len(puppet.commands) == 2)
        assert puppet.copies == 1


def test_a_foreign_host_name_gets_nothing(puppet):
    assert request(puppet.url, Host="rebound.test").status == 421
    assert request(puppet.url, Host=f"{socket.gethostname()}.local").status == 421  # anyone on a network can claim it
    assert request(puppet.url, "/socket", Host="rebound.test", Origin="http://rebound.test").status == 421


@pytest.mark.parametrize("origin", [None, "null", "http://other.test", "http://127.0.0.1:1"])
def test_another_site_cannot_open_the_socket(puppet, origin):
    with pytest.raises(InvalidStatus, match="403"), viewer(puppet.url, origin=origin):
        pass


def test_nothing_can_be_posted(puppet):
    assert request(puppet.url, "/socket", "POST", Origin=puppet.url.rstrip("/")).status == 405


@pytest.mark.parametrize("command", ["arm", b"disarm", "x" * 5000])
def test_there_is_no_command_to_arm(puppet, command):
    with viewer(puppet.url) as connection, pytest.raises(ConnectionClosed):
        connection.send(command)
        connection.recv(20)
    assert not puppet.commands


@pytest.mark.parametrize("settings", [{"listen": "0.0.0.0:0"}, {"names": ("chair.test",)}])
def test_off_loopback_nothing_is_shown_or_obeyed_without_the_password(tmp_path, settings):
    with closing(Puppet(tmp_path, **settings)) as puppet:
        url = f"http://127.0.0.1:{urlsplit(puppet.url).port}/"
        for attempt in ("", "calibrate"):
            with viewer(url, attempt) as connection:
                assert json.loads(connection.recv(20)) == {"type": "refused", "wait": 0}
                with pytest.raises(ConnectionClosed):
                    update(connection)
        with viewer(url, puppet.page.password_file.read_text()) as connection:
            assert update(connection)["preview"]
        assert not puppet.commands
        assert request(url, Host=f"{socket.gethostname().partition('.')[0]}.local:80").status == 200


def test_loopback_makes_no_password(puppet, tmp_path):
    assert puppet.url.startswith("http://127.0.0.1:")
    assert puppet.page.password_file is None and not list(tmp_path.iterdir())


def test_a_viewer_that_reads_nothing_holds_up_neither_others_nor_its_own_stop(puppet):
    puppet.frame = Frame.from_rgb(np.random.default_rng(0).integers(0, 256, (640, 640, 3), np.uint8))
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    narrow.connect(("127.0.0.1", urlsplit(puppet.url).port))
    with viewer(puppet.url, sock=narrow, max_queue=0) as stalled, viewer(puppet.url) as other:
        for _ in range(20):  # about 6 MB, which is more than the kernel buffers
            stalled.send("next")
            update(other)
        stalled.send("disarm")
        assert wait_for(lambda: puppet.commands) == ["disarm"]


def test_idle_connections_are_limited_and_leave_a_viewer_be(puppet, caplog):
    address = ("127.0.0.1", urlsplit(puppet.url).port)
    with viewer(puppet.url) as connection, ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(address, 3)) for _ in range(MAX_CONNECTIONS_PER_ADDRESS)]
        assert idle[-1].recv(1) == b""
        idle[0].sendall(b"not a request\r\n\r\n")
        assert update(connection)["preview"]
    assert not caplog.records


def test_closing_drops_viewers_and_frees_the_port(tmp_path):
    puppet = Puppet(tmp_path)
    listen = urlsplit(puppet.url).netloc
    with pytest.raises(UnavailableError, match=f"{listen}: .*in use"):
        Puppet(tmp_path, listen=listen)
    with viewer(puppet.url) as connection, pytest.raises(ConnectionClosed):
        update(connection)
        puppet.close()
        connection.recv(20)
    Puppet(tmp_path, listen=listen).close()


def test_the_server_is_not_loaded_until_someone_comes(tmp_path):
    script = f"""
import sys, pathlib
from edge.web.server import Page, DaemonHandle, WebSettings
Page(WebSettings(listen="0"), DaemonHandle(), pathlib.Path({str(tmp_path)!r})).close()
print([name for name in ("asyncio", "websockets", "PIL") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
