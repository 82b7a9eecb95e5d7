import base64
import hashlib
import io
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

from edge.daemon.handle import Turn
from edge.daemon.practice import Game
from edge.errors import UnavailableError
from edge.frame import Frame
from edge.recording.status import RecordingStatus
from edge.steering.profile import Use
from edge.web.certificate import fingerprint
from edge.web.listener import MAX_CONNECTIONS_PER_ADDRESS
from tests.support.page import Puppet, Viewer

PRIVATE = {
    "/update": None,
    "/recordings": None,
    "/command": {"command": "disarm"},
    "/change": {"edit": "turn", "rotation": 90},
    "/ticket": {"name": "a.skintrack"},
    "/logout": {},
}


@pytest.fixture
def puppet(tmp_path):
    with closing(Puppet(tmp_path)) as puppet:
        yield puppet


@pytest.fixture
def viewer(puppet):
    with closing(Viewer(puppet.url, "")) as viewer:
        yield viewer


def test_the_files_are_served_and_cannot_be_framed_or_borrowed(viewer):
    response = viewer.request("/?from=bookmark", Authorization=None)
    assert b"<title>skintrack" in response.body
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert response.headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert viewer.request("/../password.py").status == 404


def test_an_update_has_the_status_and_a_picture_with_its_mask(puppet, viewer):
    puppet.mask[10, 20:23] = 1
    update = viewer.update()
    assert (update["status"]["steering"]["mode"], update["advice"]["headline"]) == ("driving", "The head is steering")
    assert Image.open(io.BytesIO(base64.b64decode(update["preview"]["jpeg"]))).size == (320, 240)
    bits = np.frombuffer(base64.b64decode(update["preview"]["mask"]["bits"]), np.uint8)
    assert np.array_equal(np.unpackbits(bits).reshape(60, 80), puppet.mask)


def test_without_frames_the_status_still_comes_and_no_old_picture(puppet, viewer):
    assert viewer.update()["preview"]
    puppet.frame = None
    assert viewer.update()["preview"] is None


def test_pictures_are_taken_only_when_asked_for(puppet, viewer):
    viewer.command("disarm")
    assert puppet.copies == 0
    viewer.update()
    viewer.command("disarm")
    assert (puppet.copies, puppet.commands) == (1, ["disarm"] * 2)


def test_a_foreign_host_name_gets_nothing(viewer):
    assert viewer.request("/", Host="rebound.test").status == 421
    assert viewer.request("/", Host=f"{socket.gethostname()}.local").status == 421  # anyone on a network can claim it
    assert viewer.request("/login", {"password": ""}, Host="rebound.test", Origin="http://rebound.test").status == 421


@pytest.mark.parametrize("origin", [None, "null", "http://other.test", "http://127.0.0.1:1"])
def test_another_site_cannot_post(puppet, viewer, origin):
    assert viewer.request("/login", {"password": ""}, Origin=origin).status == 403
    assert viewer.request("/command", {"command": "disarm"}, Origin=origin).status == 403
    assert not puppet.commands


def test_nothing_arms_or_resumes_and_rubbish_is_refused(puppet, viewer, caplog):
    puppet.steer(mode="disarmed")
    for content in ({"command": "arm"}, {"command": "resume"}, {}, b"", b'"\xff"', {"edit": "turn", "rotation": 45}):
        assert [viewer.request(path, content).status for path in ("/command", "/change", "/login")] == [400] * 3
    assert viewer.request("/command", b"x" * 5000).status == 413
    assert not (puppet.commands or puppet.changes or caplog.records)


@pytest.mark.parametrize("mode", ["driving", "paused", "calibrating"])
def test_what_interrupts_needs_a_word_first_and_changes_wait_for_stop(puppet, viewer, mode):
    puppet.steer(mode=mode)
    for command in ("record", "practice", "free practice"):
        assert ("cancels" if mode == "calibrating" else "disarms") in viewer.command(command).json["confirm"]
    for path, content in (("/change?confirmed", {"edit": "use", "name": "b"}), ("/ticket", {"name": "a.skintrack"})):
        assert "Press Stop first" in viewer.request(path, content).json["error"]
    assert viewer.command("record", "?confirmed").status == viewer.command("end recording").status == 200
    assert (puppet.commands, puppet.changes) == (["record", "end recording"], [])


def test_to_begin_what_is_under_way_does_nothing(puppet, viewer):
    puppet.set(recording=RecordingStatus("a", 1, 1, None), game=Game(0).status)
    for mode, command in (("calibrating", "calibrate"), ("practice", "practice"), ("driving", "record")):
        puppet.steer(mode=mode)
        assert viewer.command(command).status == 200
    assert not puppet.commands


def test_a_turn_that_costs_a_calibration_needs_a_word_first(puppet, viewer):
    puppet.steer(mode="disarmed")
    turn = {"edit": "turn", "rotation": 90}
    assert "a new one will be needed" in viewer.request("/change", turn).json["confirm"]
    viewer.request("/change?confirmed", turn)
    viewer.request("/change", {"edit": "use", "name": "b"})
    assert puppet.changes == [Turn(90), Use("b")]


def test_a_recording_is_fetched_whole_or_in_part_by_a_ticket_that_ends_with_the_session(puppet, viewer, tmp_path):
    puppet.steer(mode="disarmed")
    name = 'a "ride"; é.skintrack'
    (tmp_path / "recordings").mkdir()
    (tmp_path / "recordings" / name).write_bytes(b"0123456789")
    (tmp_path / "beside.skintrack").touch()
    assert [(each["name"], each["size"]) for each in viewer.request("/recordings").json] == [(name, 10)]
    assert viewer.request("/ticket", {"name": "../beside.skintrack"}).status == 400
    url = "/" + viewer.request("/ticket", {"name": name}).json["url"]
    whole = viewer.request(url, Authorization=None)
    assert whole.body == b"0123456789"
    assert whole.headers["Content-Disposition"] == "attachment; filename*=UTF-8''a%20%22ride%22%3B%20%C3%A9.skintrack"
    assert viewer.request(url, Range="bytes=7-").body == b"789"
    assert viewer.request(url + "x").status == 404
    viewer.request("/logout", {})
    assert viewer.request(url).status == viewer.request("/update").status == 401


@pytest.mark.parametrize("settings", [{"listen": "0.0.0.0:0"}, {"names": ("chair.test",)}])
def test_off_loopback_nothing_is_shown_or_obeyed_without_the_password(tmp_path, settings):
    with closing(Puppet(tmp_path, **settings)) as puppet, closing(Viewer(puppet.url)) as stranger:
        puppet.steer(mode="uncalibrated")
        for attempt in ("", "a guess"):
            assert stranger.request("/login", {"password": attempt}).json == {"wrong": True, "wait": 0}
        assert {stranger.request(*each).status for each in PRIVATE.items()} == {401}
        assert not (puppet.commands or puppet.changes or puppet.copies)
        with closing(Viewer(puppet.url, puppet.page.password_file.read_text())) as viewer:
            assert viewer.update()["preview"]
        assert stranger.request("/", Host=f"{socket.gethostname().partition('.')[0]}.local:80").status == 200


def test_off_loopback_it_is_tls_with_the_fingerprint_on_the_card_and_http_only_redirects(tmp_path):
    with closing(Puppet(tmp_path, listen="0.0.0.0:0")) as puppet, ExitStack() as stack:
        secret = puppet.page.password_file.read_text()
        viewer = stack.enter_context(closing(Viewer(puppet.url, secret)))
        assert hashlib.sha256(viewer.connection.sock.getpeercert(True)).digest().hex(" ").upper() == fingerprint(
            tmp_path
        )
        plain = stack.enter_context(closing(Viewer(puppet.url.replace("https", "http"))))
        plain.token = viewer.token
        for each in ("/", None), ("/login", {"password": secret}), *PRIVATE.items():
            response = plain.request(*each)
            assert (response.status, response.headers["Location"], response.body) == (307, f"{viewer.origin}/", b"")


def test_without_a_certificate_nothing_is_served(tmp_path, caplog):
    (tmp_path / "page-certificate.pem").mkdir()
    with closing(Puppet(tmp_path, listen="0.0.0.0:0")) as puppet, pytest.raises(ConnectionError):
        Viewer(puppet.url.replace("https", "http")).request("/")
    assert "there is no page: the page's certificate" in caplog.text


def test_loopback_makes_no_password_or_certificate(puppet, viewer, tmp_path):
    assert puppet.url.startswith("http://127.0.0.1:")
    assert puppet.page.password_file is None and not list(tmp_path.iterdir())


def test_a_viewer_that_reads_nothing_holds_up_neither_others_nor_a_stop(puppet, viewer):
    puppet.frame = Frame.from_rgb(np.random.default_rng(0).integers(0, 256, (640, 640, 3), np.uint8))
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", urlsplit(puppet.url).port))
        for _ in range(20):  # about 6 MB, which is more than the kernel buffers
            stalled.sendall(
                f"GET /update HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {viewer.token}\r\n\r\n".encode()
            )
            assert viewer.update()["preview"]
        assert viewer.command("disarm").status == 200
        assert stalled.recv(12) == b"HTTP/1.1 200"


def test_idle_connections_make_way_for_a_stop_and_rubbish_is_not_logged(puppet, caplog):
    address = ("127.0.0.1", urlsplit(puppet.url).port)
    with ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(address, 30)) for _ in range(MAX_CONNECTIONS_PER_ADDRESS)]
        assert stack.enter_context(closing(Viewer(puppet.url, ""))).command("disarm").status == 200
        assert idle[0].recv(1) == b""
        idle[1].sendall(b"not a request\r\n\r\n")
        assert b" 400 " in idle[1].recv(100)
    assert not [record for record in caplog.records if record.levelname != "DEBUG"]


def test_closing_drops_viewers_and_frees_the_port(tmp_path):
    puppet = Puppet(tmp_path)
    listen = urlsplit(puppet.url).netloc
    with pytest.raises(UnavailableError, match=f"{listen}: .*in use"):
        Puppet(tmp_path, listen=listen)
    with closing(Viewer(puppet.url, "")) as viewer:
        puppet.close()
        assert viewer.connection.sock.recv(1) == b""
    Puppet(tmp_path, listen=listen).close()


def test_neither_the_server_nor_the_certificate_costs_anything_until_someone_comes(tmp_path):
    script = f"""
import sys, pathlib
from edge.web.server import Page, DaemonHandle, WebSettings
Page(WebSettings(listen="0.0.0.0:0"), DaemonHandle(), pathlib.Path({str(tmp_path)!r})).close()
print([name for name in ("asyncio", "aiohttp", "cryptography", "ssl", "PIL") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
