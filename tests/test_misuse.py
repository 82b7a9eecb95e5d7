import json
import subprocess
import sys

import edge


def test_no_call_through_the_public_api_crashes_the_interpreter():
    command = [sys.executable, "-X", "faulthandler", "-m", "tests.support.misuse"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    reached = {name for name, count in json.loads(done.stdout).items() if count >= 3}
    assert reached >= {*edge.__all__, "valid", "steer", "threads"} - {"SkintrackError"}
