import json
import sys

import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.daemon.status import Status
from edge.errors import UnavailableError
from edge.outputs import chips
from edge.system import doctor
from edge.system.doctor import CHECKS, Doctor
from tests.support.camera import Hardware
from tests.support.pi import make_card, put

RUNNING = {"LoadState": "loaded", "ActiveState": "active", "UnitFileState": "enabled", "StatusText": "", "NRestarts": 0}
PERSIST = "sys/module/pinctrl_{}/parameters/persist_gpio_outputs"


class Pi:
    """An installed Pi after its reboot, with no daemon running and none of the host's programs."""

    def __init__(self, root, monkeypatch):
        self.root, self.card, self._monkeypatch = root, make_card(root), monkeypatch
        self.card.install()
        self.card.reboot_flag.unlink()
        monkeypatch.setenv("STATE_DIRECTORY", str(root / "var/lib/skintrack"))
        monkeypatch.setenv("PATH", str(root / "bin"))
        monkeypatch.setattr(chips, "DEVICES", root / "dev")
        monkeypatch.setattr(chips, "PWM_CHIPS", root / "sys/class/pwm")

    def program(self, name, output):
        put(self.root, f"bin/{name}", f"#!/bin/sh\necho '{output}'\n").chmod(0o755)

    def unit(self, **changes):
        self.program("systemctl", "\n".join(f"{key}={value}" for key, value in (RUNNING | changes).items()))

    def daemon(self, **fields):
        self._monkeypatch.setattr(doctor, "ask", lambda: Status(**fields))

    def check(self, name, settings=None):
        if settings is not None:
            self.card.settings.write_text(settings)
        (finding,) = Doctor(self.card.settings, self.root).examine([name])
        assert bool(finding.advice) == (finding.verdict in ("warning", "fault"))
        return f"{finding.verdict}: {finding.detail}"


@pytest.fixture
def pi(tmp_path, monkeypatch):
    return Pi(tmp_path, monkeypatch)


def test_a_laptop_is_healthy(pi):
    result = CliRunner().invoke(main, ["doctor", "--json"])
    report = json.loads(result.stdout)
    assert (result.exit_code, report["ok"]) == (0, True)
    assert [finding["check"] for finding in report["checks"]] == list(CHECKS)
    passed = {finding["check"] for finding in report["checks"] if finding["verdict"] == "ok"}
    assert passed == {"os", "libraries", "kernels", "settings", "models"}


def test_a_mistake_in_the_settings_is_one_fault_with_advice(pi):
    pi.card.settings.write_text("[camera]\nrotation = 45\n")
    result = CliRunner().invoke(main, ["doctor", "--config", str(pi.card.settings), "settings", "pins"])
    mistake, advice, pins = result.stdout.splitlines()
    assert result.exit_code == 1
    assert mistake.startswith("fault") and "camera.rotation" in mistake
    assert "skintrack settings" in advice and pins.startswith("skipped")


def test_a_broken_installation(pi, monkeypatch):
    assert pi.check("models", f'[tracking]\nmodels = "{pi.root}"').startswith("fault: cannot read the model")
    assert "picamera2 cannot be loaded" in pi.check("libraries")
    hardware = Hardware(monkeypatch)
    monkeypatch.setattr(doctor, "version", lambda name: "0.3.9")
    assert pi.check("libraries").startswith("fault: picamera2 0.3.9 is too old")
    monkeypatch.setattr(doctor, "version", lambda name: "0.3.27")
    monkeypatch.setattr(doctor, "find_spec", lambda name: None)
    assert pi.check("libraries") == "fault: lgpio is missing"
    del hardware.libcamera.controls.ExposureTimeMode
    assert pi.check("libraries").startswith("fault: libcamera is older than 0.5")
    monkeypatch.setitem(sys.modules, "av", None)
    assert pi.check("libraries").startswith("fault: ModuleNotFoundError")


def test_the_camera_is_opened_when_nothing_holds_it(pi, monkeypatch):
    monkeypatch.setattr(doctor, "CAMERA_TIMEOUT_S", 0)
    hardware = Hardware(monkeypatch)
    assert pi.check("camera") == "ok: camera 0: imx219 at 640x480"
    hardware.stalled = True
    assert pi.check("camera").startswith("fault: it opens but gives no frames")
    assert all(camera.closed for camera in hardware.opened)
    hardware.plugged = False
    assert pi.check("camera").startswith("fault: no camera found")
    assert pi.check("camera", 'source = "demo"').startswith("skipped")


def test_the_daemon_is_asked_about_the_camera_that_it_holds(pi, monkeypatch):
    hardware = Hardware(monkeypatch)
    for fps, verdict in ((30, "ok"), (12, "warning"), (0, "fault")):
        pi.daemon(view="camera 0: imx219 at 640x480", fps=fps)
        assert pi.check("camera").startswith(verdict)
    pi.daemon(view="no camera yet", fault="no camera found")
    assert pi.check("camera") == "fault: no camera found"
    assert not hardware.opened


def test_a_user_who_may_not_ask_the_daemon_is_told_so(pi, monkeypatch):
    def refuse():
        raise UnavailableError("join the group skintrack")

    monkeypatch.setattr(doctor, "ask", refuse)
    pi.unit()
    assert pi.check("camera").startswith("skipped")
    assert pi.check("service") == "fault: join the group skintrack"


def test_pins(pi):
    assert "cannot find the header's GPIO chip" in pi.check("pins", "[gpio]\nvalid = 17")
    assert pi.check("pins", '[gpio]\nvalid = 17\nfactory = "mock"').startswith("warning")
    put(pi.root, "dev/gpiochip3", "")
    assert pi.check("pins", "[gpio]\nvalid = 17\nchip = 3") == "ok: valid 17"
    pi.daemon(outputs={"gpio": "GPIO busy"})
    assert pi.check("pins") == "fault: GPIO busy"
    pi.daemon(outputs={})
    assert pi.check("pins") == "warning: the running daemon has other settings"


def test_pwm(pi):
    assert pi.check("pwm", "[pwm]\nx = 12").startswith("fault: there is no hardware PWM")
    chip = put(pi.root, "pwmchip0/npwm", "2").parent
    put(chip, "export", "")
    assert pi.check("pwm", f'[pwm]\nx = 12\nchip = "{chip}"') == "ok: x 12"
    assert (chip / "export").read_text() == ""


def test_strict_gpiod_must_be_in_config_txt_and_in_force(pi):
    assert pi.check("strict_gpiod") == "warning: this kernel does not have it"
    assert pi.check("strict_gpiod", "[gpio]\nvalid = 17") == "fault: config.txt does not suit the settings"
    pi.card.update(None)
    assert pi.check("strict_gpiod") == "fault: config.txt or fstab has changed since the Pi started"
    pi.card.reboot_flag.unlink()
    assert pi.check("strict_gpiod") == "fault: this kernel does not have it"
    put(pi.root, PERSIST.format("bcm2835"), "N\n")
    assert pi.check("strict_gpiod").startswith("ok")
    put(pi.root, PERSIST.format("rp1"), "Y\n")
    assert pi.check("strict_gpiod") == "fault: a pin would keep its level after a crash"


def test_serial(pi, monkeypatch):
    port = pi.root / "dev/ttyS0"
    assert pi.check("serial", f'[serial]\nport = "{port}"').endswith("does not exist")
    put(pi.root, "dev/ttyS0", "")
    put(pi.root, "proc/cmdline", "console=ttyS0,115200 rootwait")
    assert pi.check("serial").endswith("is also the system's console")
    put(pi.root, "proc/cmdline", "console=tty1")
    assert pi.check("serial") == f"ok: {port}"
    monkeypatch.setattr("os.access", lambda *_: False)
    assert "is not in the group" in pi.check("serial")


def test_the_broker_is_logged_in_to_and_no_password_is_shown(broker, pi):
    url = broker.url.replace("//", "//someone:secret@")
    found = pi.check("broker", f'[mqtt]\nurl = "{url}"')
    assert found.startswith("ok") and "secret" not in found
    broker.kill()
    found = pi.check("broker")
    assert found.startswith("fault") and "secret" not in found


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        ("throttled=0x0", "ok"),
        ("throttled=0x80008", "ok"),
        ("throttled=0x50005", "fault: the voltage is too low"),
        ("throttled=0x50000", "fault: the voltage has been too low"),
        ("VCHI initialization failed", "fault: vcgencmd cannot"),
    ],
)
def test_power(pi, answer, found):
    pi.program("vcgencmd", answer)
    assert pi.check("power").startswith(found)


@pytest.mark.parametrize(("reading", "found"), [(48312, "ok: 48"), (72000, "warning: 72"), (81000, "fault: 81")])
def test_heat(pi, reading, found):
    put(pi.root, "sys/class/thermal/thermal_zone0/temp", f"{reading}\n")
    assert pi.check("heat") == f"{found} °C"


@pytest.mark.parametrize(
    ("unit", "age", "found"),
    [
        ({}, 0, "ok"),
        ({}, 5, "fault: its last sample is 5 s old"),
        ({"ActiveState": "failed", "StatusText": "x = 1 is wrong"}, 0, "fault: it is failed: x = 1 is wrong"),
        ({"UnitFileState": "disabled"}, 0, "fault: it will not start at the next boot"),
        ({"NRestarts": 3}, 0, "warning"),
    ],
)
def test_service(pi, unit, age, found):
    assert pi.check("service") == "warning: it is not installed"
    pi.unit(**unit)
    pi.daemon(age=age)
    assert pi.check("service").startswith(found)
