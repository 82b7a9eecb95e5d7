import os
from contextlib import ExitStack, closing

import pytest

from tests.support.browser import browser
from tests.support.chair import PASSWORD, Chair


@pytest.fixture(scope="session")
def new_tab():
    with browser(os.environ.get("SKINTRACK_BROWSER", "chromium")) as opener:
        yield opener


@pytest.fixture
def start(tmp_path):
    """Starts the daemon, given `Chair`'s options."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(Chair(tmp_path, **options)))


@pytest.fixture
def visit(new_tab):
    """Opens an address on the smallest phone, or logs in to a chair. A script that throws fails the test."""
    tabs = []

    def visit(place):
        tabs.append(tab := new_tab())
        tab.goto(place.url if isinstance(place, Chair) else place)
        tab.resize(375, 553)
        if isinstance(place, Chair):
            tab.log_in(PASSWORD)
            tab.shows("#mode", "Disarmed|Not calibrated|Armed|Practice")
        return tab

    yield visit
    for tab in tabs:
        tab.close()
    assert not [fault for tab in tabs for fault in tab.faults]
