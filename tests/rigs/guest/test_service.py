"""One Pi's life, in order, from installing to removing. It runs inside the guest of tests/rigs/service."""

import hashlib
import http.client
import os
import re
import shutil
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import pi
from pi import BOOT, SETTINGS, STATE, UNPLUGGED, run, samples, unit, until

MAX_MIB = 96  # of PSS before a visit to the page: a library that is loaded by mistake goes past it
ERROR = BOOT / "skintrack-error.txt"


def releases():
    return sorted(Path("/opt/skintrack").iterdir())


def processor_seconds():
    """Used by the daemon, less the thread in which the virtual camera makes its pictures."""
    threads = Path(f"/proc/{unit('MainPID')}/task").iterdir()
    own = (thread for thread in threads if (thread / "comm").read_text() != "VirtualCamera\n")
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in own) / 1e9


def mebibytes():
    """The PSS of the service's processes, and how many there are."""
    processes = Path(f"/sys/fs/cgroup{unit('ControlGroup')}/cgroup.procs").read_text().split()
    rollups = "".join(Path(f"/proc/{process}/smaps_rollup").read_text() for process in processes)
    return sum(map(int, re.findall(r"^Pss: +(\d+) kB", rollups, re.MULTILINE))) / 1024, len(processes)


def test_a_32_bit_system_is_refused_with_the_reason(tmp_path):
    pi.make_pi()
    getconf = tmp_path / "getconf"
    getconf.write_text("#!/bin/sh\necho 32\n")
    getconf.chmod(0o755)
    script = f"mount --bind {getconf} /usr/bin/getconf; {pi.PROJECT}/scripts/install"
    refused = run("unshare", "--mount", "sh", "-ec", script, check=False)
    assert refused.returncode == 1
    assert "32-bit OS, and onnxruntime" in refused.stdout
    assert not Path("/opt/skintrack").exists()


def test_installed_without_a_camera_the_service_waits_for_one():
    UNPLUGGED.touch()
    assert "reboot" in pi.install().stdout
    assert (unit("ActiveState"), unit("UnitFileState")) == ("active", "enabled")
    until(lambda: "no camera found" in unit("StatusText"))
    assert {sample["reason"] for sample in samples(5)} == {"no frame"}
    assert pi.doctor("camera")["camera"]["verdict"] == "fault"


def test_in_a_terminal_a_missing_camera_is_one_line():
    refused = run("skintrack", "run", "--config", "/dev/null", check=False)
    assert refused.returncode == os.EX_UNAVAILABLE
    assert re.fullmatch(r"skintrack: no camera found.*\n", refused.stdout)


def test_the_face_reaches_mosquitto_once_the_camera_is_there():
    pi.draw_face()
    run("systemctl", "restart", "skintrack")  # libcamera has already read the blank picture
    UNPLUGGED.unlink()
    sample = pi.sample_on_the_face()
    assert (sample["width"], sample["height"], sample["armed"]) == (640, 480, False)
    until(lambda: unit("StatusText").startswith("locked"))


def test_config_txt_has_strict_gpiod_and_asks_for_one_reboot():
    config = (BOOT / "config.txt").read_text()
    assert config.startswith(pi.STOCK_CONFIG)
    assert "[all]\ndtparam=strict_gpiod\n" in config
    assert "next boot" in ERROR.read_text()
    Path("/run/skintrack.reboot").unlink()  # as a reboot would
    run("systemctl", "restart", "skintrack")
    assert not ERROR.exists()


def test_neither_the_service_nor_the_broker_waits_for_the_network():
    Path("/run/systemd/system/no-network.service").write_text(
        "[Unit]\nWants=network.target network-online.target\nBefore=network.target network-online.target\n"
        "[Service]\nType=oneshot\nExecStart=sleep infinity\n"
    )
    run("systemctl", "stop", "skintrack", "mosquitto", "network.target", "network-online.target")
    run("systemctl", "daemon-reload")
    run("systemctl", "start", "--no-block", "no-network")
    run("timeout", str(pi.TIMEOUT_S), "systemctl", "start", "skintrack", "mosquitto")
    pi.sample_on_the_face()
    assert run("systemctl", "list-jobs", "network.target", "network-online.target").stdout.count("waiting") == 2
    run("systemctl", "stop", "no-network")


def test_the_service_is_confined():
    status = Path(f"/proc/{unit('MainPID')}/status").read_text()
    assert f"Uid:\t{STATE.stat().st_uid}\t" in status and STATE.owner() == "skintrack"
    assert "CapEff:\t0000000000000000" in status
    run("systemd-analyze", "security", "--threshold=20", "skintrack")
    run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", "skintrack.service")


def test_numpy_is_still_the_systems():
    found = run("/opt/skintrack/current/bin/python", "-c", "import numpy; print(numpy.__file__)").stdout
    assert found.startswith("/usr/lib/python3/dist-packages/")


def test_only_the_page_is_reachable_from_outside_and_its_password_is_on_the_card():
    listening = {line.split()[3] for line in run("ss", "-Hltn").stdout.splitlines()}
    assert listening - {"[::1]:1883"} == {"127.0.0.1:1883", "0.0.0.0:8080"}
    note = (BOOT / "skintrack-page.txt").read_text()
    assert f"Password: {(STATE / 'page-password.txt').read_text()}" in note
    assert f"https://{os.uname().nodename}.local:8080" in note
    assert hashlib.sha256(pi.Page().certificate).digest().hex(" ").upper() in note
    plain = http.client.HTTPConnection("127.0.0.1", 8080, timeout=pi.TIMEOUT_S)
    plain.request("GET", "/")
    answer = plain.getresponse()
    assert (answer.status, answer.getheader("Location")) == (307, "https://127.0.0.1:8080/")


def test_no_other_account_can_read_the_password_or_the_key():
    for secret in (BOOT / "skintrack-page.txt", STATE / "page-password.txt", STATE / "page-certificate.pem"):
        assert "Permission denied" in run("runuser", "-u", "nobody", "cat", secret, check=False).stdout


def test_the_page_turns_the_camera_with_no_restart_and_the_turn_is_kept():
    def size():
        (sample,) = samples()
        return sample["width"], sample["height"]

    process = unit("MainPID")
    assert pi.Page().post("/change", edit="turn", rotation=90)[0] < 300
    until(lambda: size() == (480, 640))
    until(lambda: samples()[0]["reason"] == "sideways")
    assert unit("MainPID") == process
    run("systemctl", "restart", "skintrack")
    until(lambda: size() == (480, 640))
    assert pi.Page().post("/change", edit="turn", rotation=0)[0] < 300
    pi.sample_on_the_face()


def test_the_doctor_works_for_the_user_while_the_service_holds_the_camera():
    pi.sample_on_the_face()
    report = until(
        lambda: (done := run("runuser", "-u", "pi", "skintrack", "doctor", check=False)).returncode == 0 and done
    )
    assert re.search(r"camera +camera 0: virtual at 640x480, \d+ frames", report.stdout)
    assert re.search(r"ok +broker", report.stdout)


def test_steady_running_writes_nothing_and_hardly_logs(tmp_path):
    pi.sample_on_the_face()
    journal = ("journalctl", "--quiet", "--unit=skintrack", f"--cursor-file={tmp_path}/cursor")
    run(*journal)
    began, used = time.monotonic(), processor_seconds()
    samples(120)
    share = (processor_seconds() - used) / (time.monotonic() - began)
    print(f"{share:.1%} of a core")
    written = run("find", "/boot", "/etc", "/opt", "/var/lib", "-newer", tmp_path / "cursor").stdout
    assert written == ""
    assert len(run(*journal).stdout.splitlines()) < 15  # a busy host may cost it the lock now and then


def test_memory_with_mqtt_and_gpio():
    good = SETTINGS.read_text()
    SETTINGS.write_text(good.replace("\n[gpio]", '\n[gpio]\nfactory = "mock"\nforward = 16\nheartbeat = 24', 1))
    run("systemctl", "restart", "skintrack")
    pi.sample_on_the_face()
    samples(60)
    before, processes = mebibytes()
    page = pi.Page()
    assert all(page.get("/update")[0] == 200 for _ in range(15))
    print(f"PSS {before:.1f} MiB, and {mebibytes()[0]:.1f} after a visit to the page")
    SETTINGS.write_text(good)
    run("systemctl", "restart", "skintrack")
    Path("/run/skintrack.reboot").unlink()  # which the pins' pulls in config.txt asked for
    assert processes == 2 and before <= MAX_MIB


def test_a_stalled_camera_is_reopened_by_the_same_process():
    process = unit("MainPID")
    UNPLUGGED.touch()
    until(lambda: "no camera found" in unit("StatusText"))
    assert {sample["reason"] for sample in samples(3)} == {"no frame"}
    UNPLUGGED.unlink()
    pi.sample_on_the_face()
    assert unit("MainPID") == process


def test_a_frozen_process_is_killed_and_restarted_and_its_will_is_seen():
    before = pi.sample_on_the_face()
    Path("/run/skintrack/settings.toml").write_text("")  # or `outputs safe` would say offline too
    listen = ["mosquitto_sub", "-t", "skintrack/default/status", "-C", "3", "-W", str(pi.TIMEOUT_S)]
    with subprocess.Popen(listen, stdout=subprocess.PIPE, text=True) as statuses:
        assert statuses.stdout.readline() == "online\n"
        os.kill(int(unit("MainPID")), signal.SIGSTOP)
        assert statuses.stdout.read().split() == ["offline", "online"]
    assert pi.sample_on_the_face()["boot"] != before["boot"]
    assert "Watchdog timeout" in run("journalctl", "--unit=skintrack").stdout


def test_a_mistake_in_the_settings_is_reported_on_the_card_and_nothing_runs():
    good = SETTINGS.read_text()
    SETTINGS.write_text(good.replace("#rotation = 0", "rotation = 45"))
    assert run("systemctl", "restart", "skintrack", check=False).returncode
    until(lambda: unit("ActiveState") == "failed")
    assert "camera.rotation must be 0, 90, 180 or 270" in ERROR.read_text()
    assert run("mosquitto_sub", "-t", "skintrack/default/status", "-C", "1").stdout == "offline\n"
    assert [pi.doctor(check)[check]["verdict"] for check in ("settings", "service")] == ["fault", "fault"]

    SETTINGS.write_bytes(good.replace("\n", "\r\n").encode("utf-8-sig"))  # as Notepad may save it
    run("systemctl", "restart", "skintrack")
    assert not ERROR.exists()
    pi.sample_on_the_face()


def test_config_txt_follows_the_settings_although_the_service_cannot_start_before_the_reboot():
    good, config = SETTINGS.read_bytes(), (BOOT / "config.txt").read_text()
    SETTINGS.write_text("[pwm]\nx = 12\ny = 13\n")
    run("systemctl", "restart", "skintrack", check=False)
    until(lambda: ERROR.exists() and "next boot" in ERROR.read_text())
    assert "dtoverlay=pwm-2chan,pin=12,func=4,pin2=13,func2=4\n" in (BOOT / "config.txt").read_text()
    SETTINGS.write_bytes(good)
    run("systemctl", "restart", "skintrack")
    assert (BOOT / "config.txt").read_text() == config


def test_an_upgrade_to_a_broken_wheel_leaves_the_service_untouched(tmp_path):
    before, process = releases(), unit("MainPID")
    wheel = next(Path("/rig/dist").glob("*.whl"))
    with zipfile.ZipFile(wheel) as good, zipfile.ZipFile(tmp_path / wheel.name, "w") as broken:
        for name in good.namelist():
            broken.writestr(name, b"" if name.endswith(".so") else good.read(name))
    failed = pi.install(tmp_path / wheel.name, check=False)
    assert failed.returncode == 1
    assert "cannot load the compiled kernels" in failed.stdout
    assert (releases(), unit("MainPID")) == (before, process)


def test_an_upgrade_that_does_not_start_is_rolled_back(tmp_path):
    before = releases()
    for folder in ("scripts", "systemd"):
        shutil.copytree(pi.PROJECT / folder, tmp_path / folder)
    broken = tmp_path / "systemd/skintrack.service"
    broken.write_text(broken.read_text().replace("skintrack run", "skintrack run --no-such-option"))
    assert "the earlier release is still in place" in pi.install(project=tmp_path, check=False).stdout
    assert releases() == before
    pi.sample_on_the_face()


def test_an_upgrade_keeps_the_settings_the_calibration_and_the_password():
    (STATE / "calibration.json").write_text("the user's own")
    kept = [
        SETTINGS,
        BOOT / "config.txt",
        *(STATE / name for name in ("calibration.json", "page-password.txt", "page-certificate.pem")),
    ]
    contents, before = [path.read_bytes() for path in kept], releases()
    pi.install()
    assert [path.read_bytes() for path in kept] == contents
    assert len(releases()) == len(before) and releases() != before
    pi.sample_on_the_face()


def test_an_opened_broker_needs_the_password_and_takes_no_forged_sample():
    password = re.search(r"controller:(\w+)@", run("skintrack-install", "--open-broker").stdout)[1]
    login = ("-p", "1884", "-u", "controller", "-P", password)
    read = ("mosquitto_sub", "-t", "skintrack/default/sample", "-C", "1", "-W", str(pi.TIMEOUT_S))
    assert '"seq"' in run(*read, *login).stdout
    for stranger in (login[:2], (*login[:-1], "wrong")):
        assert "not authorised" in run(*read, *stranger, check=False).stdout
    publish = ("mosquitto_pub", *login, "-V", "5", "-q", "1", "-n", "-t")
    assert "Not authorized" in run(*publish, "skintrack/default/sample", check=False).stdout
    assert [run(*publish, f"skintrack/default/{topic}").stdout for topic in ("disarm", "ping")] == ["", ""]
    run("skintrack-install", "--close-broker")
    assert ":1884" not in run("ss", "-Hltn").stdout


def test_uninstalling_keeps_only_the_users_files():
    run("skintrack-install", "--uninstall")
    assert unit("LoadState") == "not-found"
    assert (BOOT / "config.txt").read_text() == pi.STOCK_CONFIG
    assert not Path("/etc/systemd/system/mosquitto.service").exists()
    assert run("systemctl", "is-enabled", "mosquitto").stdout == "enabled\n"
    left = run("find", "/boot", "/etc", "/opt", "/usr/local", "-iname", "*skintrack*").stdout
    assert left.split() == [str(SETTINGS)]
    assert (STATE / "calibration.json").exists()
