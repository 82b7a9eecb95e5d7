import pytest

from edge.errors import SettingsError
from edge.settings.web import WebSettings, split_address
from edge.web.password import password


def test_each_device_makes_its_own_password_once_and_keeps_it_private(tmp_path):
    first = password(WebSettings(), tmp_path / "a")
    assert password(WebSettings(), tmp_path / "a") == first != password(WebSettings(), tmp_path / "b")
    assert (tmp_path / "a/page-password.txt").stat().st_mode & 0o777 == 0o600
    assert len(first) == 14


def test_a_file_that_an_editor_left_open_to_others_is_closed(tmp_path):
    (path := tmp_path / "page-password.txt").write_text("my own words")
    path.chmod(0o644)
    assert password(WebSettings(), tmp_path) == "my own words"
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_empty_file_is_filled(tmp_path):
    (tmp_path / "page-password.txt").touch()
    assert len(password(WebSettings(), tmp_path)) == 14


@pytest.mark.parametrize("content", [b"my own words", b"\xef\xbb\xbfmy own words\r\n", b"\n my own words \n\n"])
def test_an_edited_file_is_read_as_it_was_meant(tmp_path, content):
    (tmp_path / "mine.txt").write_bytes(content)
    assert password(WebSettings(password_file=str(tmp_path / "mine.txt")), tmp_path) == "my own words"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"short", "8 to"),
        (b"a" * 201, "8 to"),
        (b"two long\nlines", "one line"),
        ("my own words".encode("utf-16"), "UTF-8"),
    ],
)
def test_an_unusable_file_is_refused_and_kept(tmp_path, content, cause):
    (tmp_path / "page-password.txt").write_bytes(content)
    with pytest.raises(SettingsError, match=cause):
        password(WebSettings(), tmp_path)
    assert (tmp_path / "page-password.txt").read_bytes() == content


@pytest.mark.parametrize(
    ("listen", "address"),
    [
        ("8080", ("127.0.0.1", 8080)),
        (":8080", ("127.0.0.1", 8080)),
        (" HTTP://Chair.local:80/", ("chair.local", 80)),
        ("[::]:0", ("::", 0)),
    ],
)
def test_addresses(listen, address):
    assert split_address(listen) == address


@pytest.mark.parametrize("listen", ["on", "0.0.0.0", "a:65536", "a b:80", "https://a:80", "::1:80"])
def test_bad_addresses(listen):
    with pytest.raises(SettingsError, match="HOST:PORT"):
        WebSettings(listen=listen)
