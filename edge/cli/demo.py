"""`skintrack demo`."""

import tempfile
from pathlib import Path

import click

from edge.cli._daemon import mqtt_option, overridden, run_daemon, seconds_option
from edge.paths import state_folder
from edge.settings.loader import Settings
from edge.settings.outputs import MqttSettings
from edge.settings.record import RecordSettings
from edge.settings.steering import SteeringSettings
from edge.steering.profile_file import save_calibration


@click.command("demo")
@mqtt_option
@click.option("--web", default="127.0.0.1:0", metavar="HOST:PORT", help="Serve the page here, not on any free port.")
@seconds_option
def command(mqtt: str | None, web: str, seconds: float) -> None:
    """Run the whole daemon on a drawn scene. It needs no camera, reads no settings and drives no pin."""
    from edge.daemon.demo import ready_calibration

    with tempfile.TemporaryDirectory(prefix="skintrack-") as scratch:
        profile = Path(scratch, "calibration.json")
        save_calibration(ready_calibration(), profile)
        settings = Settings(
            steering=SteeringSettings(arm="auto", profile=str(profile)),
            # It arms itself, so it keeps off the topics that a real controller follows.
            mqtt=MqttSettings(name="demo"),
            # Only recordings outlast it.
            record=RecordSettings(folder=str(state_folder() / "recordings")),
        )
        run_daemon(overridden(settings, "demo", mqtt, web), seconds=seconds, storage=Path(scratch))
