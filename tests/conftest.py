import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

pytest_plugins = ["tests.support.broker"]


@pytest.fixture(scope="session", autouse=True)
def apart_from_any_installation(tmp_path_factory):
    """On a machine that uses skintrack, no test may read its settings, drive its pins or change its calibration."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKINTRACK_CONFIG", os.devnull)
        patch.setenv("STATE_DIRECTORY", str(tmp_path_factory.mktemp("state")))
        yield
