import itertools
import json
import time
from concurrent.futures import ThreadPoolExecutor

from click.testing import CliRunner

from edge.cli import main
from edge.settings.outputs import MqttSettings
from tests.support.broker import wait_for
from tests.support.wiring import open_outputs, sample


def watch(broker, *options):
    seqs = itertools.count()

    def send():
        seq = next(seqs)
        outputs.send(sample(seq, -0.5, 1, valid=bool(seq % 2), at=time.time()), fresh=True, led="driving")

    with open_outputs(MqttSettings(url=broker.url, name="chair")) as outputs, ThreadPoolExecutor() as pool:
        arguments = ["watch", "--mqtt", broker.url, "--name", "chair", "--count", "20", *options]
        watching = pool.submit(CliRunner().invoke, main, arguments)
        wait_for(lambda: send() or watching.done())
    assert watching.result().exit_code == 0
    return watching.result().stdout


def test_lines(broker):
    printed = watch(broker)
    assert "locked     face  320.0  240.0  size  100" in printed and "steer -0.50 +1.00" in printed
    assert "lost       no face" in printed


def test_json(broker):
    assert [json.loads(line)["width"] for line in watch(broker, "--json").splitlines()] == [640] * 20


def test_refusals(broker):
    broker.kill()
    for options, status, message in [
        ([], 78, "no broker is named"),
        (["--mqtt", "127.0.0.1"], 78, "must look like"),
        (["--mqtt", broker.url, "--name", "#"], 78, "name must be"),
        (["--mqtt", broker.url], 69, "Connection refused"),
    ]:
        result = CliRunner().invoke(main, ["watch", *options])
        assert (result.exit_code, result.output.count("\n")) == (status, 1)
        assert message in result.output
