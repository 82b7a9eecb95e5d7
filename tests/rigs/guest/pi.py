"""Makes a guest look like a Pi, and looks at it as its user would."""

import http.client
import json
import os
import shutil
import ssl
import subprocess
import time
from pathlib import Path

BOOT = Path("/boot/firmware")
SETTINGS = BOOT / "skintrack.toml"
STATE = Path("/var/lib/skintrack")
PROJECT = Path("/rig/project")
UNPLUGGED = Path("/run/unplugged")
STOCK_CONFIG = "dtparam=audio=on\ncamera_auto_detect=1\ndtoverlay=vc4-kms-v3d\n\n[cm4]\notg_mode=1\n"
FACE = (410, 200)  # off centre, so that neither a mirror nor a constant passes
TIMEOUT_S = 180  # seconds

_DRAW = f"""
from PIL import Image
from edge.sources.scene import Person, Scene
Image.fromarray(Scene().rgb(Person(*{FACE}))).save("/opt/frames/0.jpg", quality=95)
"""
_VIRTUAL_CAMERA = """%YAML 1.1
---
Virtual0:
  model: virtual
  supported_formats: [{width: 640, height: 480, frame_rates: [30, 30]}]
  frames: {path: /opt/frames/}
"""


def run(*command, check=True):
    """The finished command, with its output and errors together in `stdout`."""
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "/rig/wheels"}
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | offline, timeout=600
    )
    assert not (check and done.returncode), f"{command} ended with {done.returncode}:\n{done.stdout}"
    return done


def until(condition):
    end = time.monotonic() + TIMEOUT_S
    while not (result := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.11)  # out of step with the frames
    return result


def unit(name):
    return run("systemctl", "show", "--value", "--property", name, "skintrack").stdout.strip()


def samples(count=1):
    lines = run("mosquitto_sub", "-t", "skintrack/default/sample", "-C", str(count), "-W", str(TIMEOUT_S)).stdout
    return [json.loads(line) for line in lines.splitlines()]


def sample_on_the_face():
    sample = until(lambda: next((sample for sample in samples(5) if sample["valid"]), None))
    assert abs(sample["face"]["x"] - FACE[0]) < 15
    assert abs(sample["face"]["y"] - FACE[1]) < 40
    return sample


def doctor(*checks):
    report = json.loads(run("skintrack", "doctor", "--json", *checks, check=False).stdout)
    return {finding["check"]: finding for finding in report["checks"]}


class Page:
    """The set-up page, logged in to as a phone would after accepting the certificate."""

    def __init__(self):
        self._headers = {"Origin": "https://127.0.0.1:8080", "Content-Type": "application/json"}
        password = (STATE / "page-password.txt").read_text().strip()
        self._headers["Authorization"] = f"Bearer {json.loads(self.post('/login', password=password)[1])['token']}"

    def post(self, path, **fields):
        """The status and the body of the answer."""
        return self._ask("POST", path, json.dumps(fields))

    def get(self, path):
        return self._ask("GET", path, None)

    def _ask(self, method, path, body):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection("127.0.0.1", 8080, timeout=TIMEOUT_S, context=context)
        connection.connect()
        self.certificate = connection.sock.getpeercert(binary_form=True)
        connection.request(method, path, body, self._headers)
        with connection.getresponse() as response:
            return response.status, response.read()


def make_pi():
    BOOT.mkdir(parents=True, exist_ok=True)
    (BOOT / "config.txt").write_text(STOCK_CONFIG)
    run("useradd", "--uid", "1000", "--user-group", "pi")
    for shim in ("pykms.py", "virtual_camera.py"):
        shutil.copy(Path(__file__).with_name(shim), "/usr/lib/python3/dist-packages")
    described = Path("/usr/share/libcamera/pipeline/virtual/virtual.yaml")
    described.parent.mkdir(parents=True)
    described.write_text(_VIRTUAL_CAMERA)
    Path("/opt/frames").mkdir()
    run("python3", "-c", "from PIL import Image; Image.new('RGB', (640, 480)).save('/opt/frames/0.jpg')")


def install(wheel=None, project=PROJECT, check=True):
    return run(project / "scripts/install", "--wheel", wheel or next(Path("/rig/dist").glob("*.whl")), check=check)


def draw_face():
    run("/opt/skintrack/current/bin/python", "-c", _DRAW)
