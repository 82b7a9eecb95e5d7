import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from edge.errors import UnavailableError
from edge.web.certificate import FILE, fingerprint


def test_each_device_makes_one_even_when_asked_twice_at_once_and_keeps_its_key_private(tmp_path):
    with ThreadPoolExecutor() as pool:
        (first,) = set(pool.map(fingerprint, [tmp_path / "a"] * 4))
    assert fingerprint(tmp_path / "a") == first != fingerprint(tmp_path / "b")
    assert (tmp_path / "a" / FILE).stat().st_mode & 0o777 == 0o600


def test_openssl_agrees_on_the_fingerprint_and_finds_what_an_iphone_needs(tmp_path):
    ours = fingerprint(tmp_path)
    command = ["openssl", "x509", "-in", tmp_path / FILE, "-noout"]
    text = subprocess.check_output([*command, "-fingerprint", "-sha256", "-text"], text=True)
    assert ours.replace(" ", ":") in text
    assert "TLS Web Server Authentication" in text and "DNS:localhost" in text and "CA:FALSE" in text
    assert subprocess.run([*command, "-checkend", str(825 * 86400)], capture_output=True).returncode == 1


@pytest.mark.parametrize("kept", [0, 300])
def test_a_damaged_one_is_replaced(tmp_path, kept):
    first = fingerprint(tmp_path)
    (tmp_path / FILE).write_bytes((tmp_path / FILE).read_bytes()[:kept])
    assert first != fingerprint(tmp_path) == fingerprint(tmp_path)


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UnavailableError, match=r"the page's certificate .*file"):
        fingerprint(tmp_path / "file")
