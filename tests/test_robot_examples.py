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
from tests.support.broker import wait_for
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
