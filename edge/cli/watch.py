"""`skintrack watch`."""

import queue
from contextlib import suppress
from pathlib import Path

import click
import msgspec

from edge.cli._daemon import config_option
from edge.client import Client
from edge.errors import SettingsError
from edge.outputs.broker import check_broker
from edge.sample import Sample
from edge.settings.loader import load_settings
from edge.settings.outputs import MqttSettings

QUIET_S = 1.0  # seconds without a sample before saying so


@click.command()
@config_option
@click.option("--mqtt", "url", metavar="mqtt://HOST:PORT", help="The broker, in place of the settings' one.")
@click.option("--name", help="The daemon's mqtt.name.")
@click.option("--json", "as_json", is_flag=True, help="Print each sample as a line of JSON.")
@click.option("--count", type=click.IntRange(min=1), help="End after this many samples.")
def command(config: Path | None, url: str | None, name: str | None, as_json: bool, count: int | None) -> None:
    """Print a daemon's samples as they arrive over MQTT."""
    mqtt = msgspec.structs.asdict(load_settings(config).mqtt)
    mqtt |= {key: value for key, value in (("url", url), ("name", name)) if value is not None}
    if not mqtt["url"]:
        raise SettingsError("no broker is named: give --mqtt mqtt://HOST:PORT, or set url under [mqtt]")
    check_broker(MqttSettings(**mqtt))

    arrivals: queue.Queue[Sample] = queue.Queue(maxsize=64)

    def keep(sample: Sample) -> None:
        with suppress(queue.Full):
            arrivals.put_nowait(sample)

    with Client(on_sample=keep, **mqtt) as client:
        shown, said = 0, None
        while shown != count:
            try:
                sample = arrivals.get(timeout=QUIET_S)
            except queue.Empty:
                if (problem := client.problem()) != said:
                    click.echo(f"waiting for skintrack/{mqtt['name']}/sample: {problem}", err=True)
                said = problem
                continue
            click.echo(msgspec.json.encode(sample) if as_json else _line(sample, client.problem()))
            shown, said = shown + 1, None


def _line(sample: Sample, problem: str | None) -> str:
    face, steer = sample.face, sample.steer
    seen = f"face {face.x:6.1f} {face.y:6.1f}  size {face.size:4.0f}" if face else str(sample.reason)
    pose = f"yaw {face.yaw:+5.1f}  pitch {face.pitch:+5.1f}" if face and face.yaw is not None else ""
    line = f"{sample.seq:7}  {sample.state:9}  {seen:29}  {pose:22}  {sample.mode:8}"
    return f"{line}  steer {steer.x:+.2f} {steer.y:+.2f}" + (f"  ({problem})" if sample.valid and problem else "")
