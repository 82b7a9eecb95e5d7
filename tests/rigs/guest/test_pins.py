"""The outputs on a real kernel, under the unit's device policy. It runs inside the guest of tests/rigs/pins."""

import os
import signal
import stat
import time
from pathlib import Path

import pi
import pytest
from pi import SETTINGS, run, unit, until

SIMULATOR = Path("/sys/kernel/config/gpio-sim/header")
VALID, ARMED, HEARTBEAT, BUTTON = 17, 22, 27, 23
CALIBRATE = """
import pathlib, sys, edge, msgspec
from edge.daemon.control import ask
from edge.steering.profile_file import save_calibration

reaches = edge.Calibration.by_turn(*map(float, sys.argv[1:]), 20, 20, 12, 12)
save_calibration(msgspec.structs.replace(reaches, view=ask().view), pathlib.Path("/var/lib/skintrack/calibration.json"))
"""


def line(pin, name="value"):
    device, chip = ((SIMULATOR / file).read_text().strip() for file in ("dev_name", "bank/chip_name"))
    return Path("/sys/devices/platform", device, chip, f"sim_gpio{pin}", name)


def level(pin):
    return int(line(pin).read_text())


def pin_process():
    """Its id, or 0 between two of them."""
    return int(run("pgrep", "--parent", unit("MainPID"), "--full", "pin_process.py", check=False).stdout or 0)


def test_the_service_sees_the_face_through_a_real_dma_heap_and_raises_the_pin():
    (SIMULATOR / "bank").mkdir(parents=True)
    (SIMULATOR / "bank/num_lines").write_text("54")
    (SIMULATOR / "bank/label").write_text("pinctrl-rp1")
    (SIMULATOR / "live").write_text("1")
    Path("/dev/dma_heap/vidbuf_cached").symlink_to("system")  # as Raspberry Pi OS does
    run("udevadm", "settle")
    SETTINGS.write_text(
        '[web]\nlisten = "0.0.0.0:8080"\n'
        f'[mqtt]\nurl = "mqtt://127.0.0.1"\n[serial]\nport = "/dev/ttyS1"\n[gpio]\nactive_low = ["armed"]\n'
        f"valid = {VALID}\narmed = {ARMED}\nheartbeat = {HEARTBEAT}\nbutton = {BUTTON}\n"
    )
    assert (level(VALID), level(ARMED)) == (0, 0)
    run("systemctl", "start", "mosquitto", "skintrack")
    pi.sample_on_the_face()
    until(lambda: level(VALID))
    assert level(ARMED) == 1  # off
    assert "/dmabuf:" in Path(f"/proc/{unit('MainPID')}/maps").read_text()


def test_the_lines_are_pulled_to_their_off_level():
    pulls = [line(pin, "pull").read_text().strip() for pin in (VALID, ARMED, BUTTON)]
    assert pulls == ["pull-down", "pull-up", "pull-up"]


def test_lgpio_leaves_no_fifo():
    assert not list(Path(f"/proc/{unit('MainPID')}/cwd").glob(".lgd*"))
    assert not Path(f"/proc/{pin_process()}/cwd").resolve().exists()


def test_the_heartbeat_toggles():
    for wanted in (0, 1, 0, 1):
        until(lambda wanted=wanted: level(HEARTBEAT) == wanted)


def test_frames_leave_by_the_serial_port():
    until(lambda: Path("/rig/serial").read_bytes().count(b"\xa5\x5a\x01") > 3)
    until(lambda: Path("/rig/serial").read_bytes().count(b"\xa5\x5b") > 3)


def test_the_doctor_passes_the_pins_and_the_port():
    until(lambda: {finding["verdict"] for finding in pi.doctor("pins", "serial").values()} == {"ok"})


def test_the_policy_refuses_a_device_that_it_does_not_list():
    os.mknod("/dev/unlisted", stat.S_IFCHR | 0o666, Path("/dev/kmsg").stat().st_rdev)
    join = f"echo $$ >/sys/fs/cgroup{unit('ControlGroup')}/cgroup.procs"
    run("sh", "-ec", ": </dev/unlisted")
    run("sh", "-ec", f"{join}; : </dev/gpiochip0")
    assert "Operation not permitted" in run("sh", "-ec", f"{join}; : </dev/unlisted", check=False).stdout


def test_the_pin_process_switches_off_while_the_daemon_is_frozen():
    daemon, first = int(unit("MainPID")), pin_process()
    until(lambda: level(VALID))
    os.kill(daemon, signal.SIGSTOP)
    until(lambda: not level(VALID))
    os.kill(daemon, signal.SIGCONT)
    until(lambda: level(VALID))
    assert (int(unit("MainPID")), pin_process()) == (daemon, first)  # so it was not systemd's watchdog


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
def test_the_daemon_replaces_a_pin_process_that_fails(ending):
    daemon, first = unit("MainPID"), pin_process()
    os.kill(first, ending)
    until(lambda: pin_process() not in (0, first))
    test_the_heartbeat_toggles()
    until(lambda: pi.doctor("pins")["pins"]["verdict"] == "ok")
    assert (unit("MainPID"), level(ARMED)) == (daemon, 1)


def test_only_the_button_arms_and_the_page_stops():
    def mode():
        return pi.samples()[0]["mode"]

    def tap():
        time.sleep(1.5)  # a press that comes soon after another only stops
        line(BUTTON, "pull").write_text("pull-down")
        time.sleep(0.3)
        line(BUTTON, "pull").write_text("pull-up")
        time.sleep(1.5)
        return mode() == "driving"

    face = pi.sample_on_the_face()["face"]
    run("/opt/skintrack/current/bin/python", "-c", CALIBRATE, str(face["yaw"]), str(face["pitch"]))
    run("systemctl", "restart", "skintrack")
    page = pi.Page()
    pi.sample_on_the_face()
    assert page.post("/command", command="arm")[0] == 400
    assert (mode(), level(ARMED)) == ("disarmed", 1)
    until(tap)
    until(lambda: level(ARMED) == 0)
    assert page.post("/command", command="disarm")[0] < 300
    until(lambda: (mode(), level(ARMED)) == ("disarmed", 1))
    time.sleep(1.5)


def test_a_long_press_of_the_button_begins_calibration():
    line(BUTTON, "pull").write_text("pull-down")
    until(lambda: "calibrating" in unit("StatusText"))
    line(BUTTON, "pull").write_text("pull-up")


def test_after_a_kill_the_outputs_that_were_running_are_made_safe_even_if_the_file_is_now_broken():
    until(lambda: level(VALID))
    SETTINGS.write_text("[gpio")
    os.kill(int(unit("MainPID")), signal.SIGKILL)
    until(lambda: unit("ActiveState") == "failed" and unit("ExecMainStatus") == str(os.EX_CONFIG))
    log = run("journalctl", "--unit=skintrack").stdout
    assert "gpio: safe" in log and "serial: safe" in log
    assert (level(VALID), level(ARMED)) == (0, 1)  # released, and held off by their pulls
