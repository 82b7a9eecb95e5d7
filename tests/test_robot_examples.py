"""The examples of docs/robots.md. The ROS 2 node has a rig of its own, tests/rigs/ros."""

import itertools
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path

from edge.sample import Blob
from edge.settings.outputs import MqttSettings
from edge.sources.scene import Person, Scene
from tests.support.broker import wait_for
from tests.support.clips import write_clip
from tests.support.wiring import open_outputs, sample

EXAMPLES = Path(__file__).parents[1] / "examples"


def blob(number, x, y, face=False):
    return Blob(number, x, y, 900, (0, 0, 30, 30), 0.0, face)


def test_a_hand_is_followed_and_neither_the_face_nor_a_larger_newcomer_takes_over(broker):
    command = [sys.executable, EXAMPLES / "follow_hand.py", broker.url]
    printed, seqs = queue.SimpleQueue(), itertools.count()
    face, newcomer = blob(1, 320, 240, face=True), blob(3, 0, 480)

    def lines(*blobs):
        sent = sample(next(seqs), armed=False, at=time.time())
        sent.blobs = blobs
        outputs.send(sent, fresh=True, led="driving")
        time.sleep(0.03)
        return {printed.get().strip() for _ in range(printed.qsize())}

    def keeps_to_the_hand():
        """Tried again if a busy machine lets the samples lapse, which frees the choice."""
        wait_for(lambda: "+0.50 +0.50" in lines(face, blob(2, 480, 120)))
        return any("+0.75 +0.50" in lines(face, newcomer, blob(2, 560, 120)) for _ in range(10))

    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as pointer,
        open_outputs(MqttSettings(url=broker.url)) as outputs,
    ):
        threading.Thread(target=lambda: [printed.put(line) for line in pointer.stdout], daemon=True).start()
        try:
            wait_for(keeps_to_the_hand)
            wait_for(lambda: "-1.00 -1.00" in lines(face, newcomer))
            wait_for(lambda: "no hand" in lines(face))
        finally:
            pointer.kill()


def test_opencvs_frames_steer(tmp_path):
    scene, turns = Scene(320, 240), [0] * 60 + list(range(24)) + [24] * 20
    clip = write_clip(tmp_path / "a.mp4", [scene.rgb(Person(160, 115, 100, turn=turn)) for turn in turns])
    command = [sys.executable, EXAMPLES / "opencv_steering.py", clip]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert (len(lines), lines[0], lines[59]) == (len(turns), "disarmed +0.00 +0.00", "driving +0.00 +0.00")
    mode, x, _ = lines[-1].split()
    assert mode == "driving" and float(x) < -0.1  # the picture's right is the user's left
