import math
from pathlib import Path

import numpy as np
import pytest

from edge import SkintrackError, TrackingSettings
from edge.client import Client
from edge.settings.base import settings_of, tables_of
from edge.settings.loader import Settings
from edge.settings.outputs import GpioSettings, MqttSettings, PwmSettings
from edge.settings.steering import SteeringSettings

TABLES = [Settings, *tables_of(Settings).values()]


@pytest.mark.parametrize(
    ("table", "values", "words"),
    [
        (SteeringSettings, {"dead_zone": 5}, "steering.dead_zone must be a number from 0.05 to 0.6"),
        (SteeringSettings, {"arm": "x"}, "steering.arm must be"),
        (SteeringSettings, {"disarm_after": math.nan}, "steering.disarm_after must be"),
        (TrackingSettings, {"blobs": 2.5}, "tracking.blobs must be a whole number"),
        (GpioSettings, {"left": True}, "gpio.left must be"),
        (GpioSettings, {"forward": 3}, "pulls GPIO 3 up"),
        (PwmSettings, {"servo_us": (2000, 1500, 1000)}, "pwm.servo_us must be three rising"),
        (MqttSettings, {"name": "a/#"}, "mqtt.name must be"),
        (Settings, {"steering": {"arm": "auto"}}, "steering must be a SteeringSettings"),
        (Client, {"url": "mqtt://127.0.0.1:1", "name": "#"}, "mqtt.name must be"),
    ],
)
def test_values_from_python_are_checked_like_those_from_a_file(table, values, words):
    with pytest.raises(SkintrackError, match=words):
        table(**values)


@pytest.mark.parametrize("table", TABLES)
def test_every_key_allows_its_default_and_refuses_another_type_by_name(table):
    prefix = next((f"{name}." for name, each in tables_of(Settings).items() if each is table), "")
    for key, setting in settings_of(table).items():
        assert setting.convert(setting.default) == setting.default
        with pytest.raises(SkintrackError, match=f"^{prefix}{key} must be"):
            table(**{key: object()})


def test_paths_lists_and_numpys_numbers_become_what_a_file_would_give():
    tracking = TrackingSettings(forget_after=np.float32(2), blobs=np.int64(3), models=Path("mine"))
    assert repr(tracking) == repr(TrackingSettings(forget_after=2.0, blobs=3, models="mine"))
    assert GpioSettings(active_low=["left"]).active_low == ("left",)
