"""What `edge.client` costs a controller, with a sample of no blobs and one of many. It needs mosquitto.

python -m scripts.benchmarks.client
"""

import multiprocessing
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import msgspec
from paho.mqtt.client import Client as Publisher
from paho.mqtt.enums import CallbackAPIVersion

from edge.client import Client
from edge.sample import VERSION, Blob, Face, Sample
from tests.support.mosquitto import Broker, wait_for

RATE = 30
SECONDS = 10
BLOB = Blob(2, 317.5, 230.1, 34336, (232, 76, 176, 304), 87.7)
FACE = Face(320.29, 218.56, 149.9, 1, 0.7, 1.4, -2.1)
IMPORT = "import time; began = time.process_time(); import edge.client; print(time.process_time() - began)"


def publish(port: int, blobs: int) -> None:
    """In a process of its own, so that only the client is counted."""

    publisher = Publisher(CallbackAPIVersion.VERSION2)
    publisher.connect("127.0.0.1", port)
    for seq in range((SECONDS + 3) * RATE):
        sample = Sample(VERSION, "benchmark", seq, time.time(), 640, 480, "locked", True, None, FACE, (BLOB,) * blobs)
        publisher.publish("skintrack/default/sample", msgspec.json.encode(sample))
        time.sleep(1 / RATE)


def main() -> None:
    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(5)]
    print(f"import edge.client: {1000 * min(imports):.0f} ms")
    for blobs in (0, 16):
        with tempfile.TemporaryDirectory() as folder, Broker(Path(folder)) as broker, Client(broker.url) as client:
            publisher = multiprocessing.get_context("spawn").Process(target=publish, args=(broker.port, blobs))
            publisher.start()
            wait_for(client.latest)
            began = time.process_time()
            time.sleep(SECONDS)
            share = (time.process_time() - began) / SECONDS
            call = min(timeit.repeat(client.steer, number=1000, repeat=5)) / 1000
            print(f"{blobs:2} blobs at {RATE} fps: {share:.2%} of a core; steer() takes {1e6 * call:.2f} µs")
            publisher.terminate()


if __name__ == "__main__":
    main()
