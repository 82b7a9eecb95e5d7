"""The 40-pin header as a test sees it, through the stand-in for lgpio. Name `chip = 0` in the settings."""

import itertools
import os
from pathlib import Path

STAND_INS = Path(__file__).with_name("stand_ins")


class Header:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir()
        (folder / "log").touch()
        self._read = 0
        self._events: list[tuple[str, int]] = []
        self._latest: dict[str, int] = {}

    def environment(self) -> dict[str, str]:
        """What a daemon needs to find it."""
        search_path = filter(None, [str(STAND_INS), os.environ.get("PYTHONPATH")])
        return {"HEADER": str(self._folder), "PYTHONPATH": os.pathsep.join(search_path)}

    def events(self) -> list[tuple[str, int]]:
        """Each level written, as ("16", 1); each bias, as ("pull16", 0); and each chip opened, as ("chip", 0)."""
        with (self._folder / "log").open() as log:
            log.seek(self._read)
            news = log.read()
        self._read += len(news)
        events = [(what, int(value)) for what, value in map(str.split, news.splitlines())]
        self._events += events
        self._latest.update(events)
        return self._events

    def level(self, pin: int | str) -> int | None:
        self.events()
        return self._latest.get(str(pin))

    def history(self, pin: int) -> list[int]:
        """The pin's levels in turn."""
        return [level for level, _ in itertools.groupby(level for what, level in self.events() if what == str(pin))]

    def pull(self, pin: int, level: int | None) -> None:
        """Hold an input at a level, or let it go."""
        for each in (0, 1):
            (self._folder / f"pulled{pin}-{each}").unlink(missing_ok=True)
        if level is not None:
            (self._folder / f"pulled{pin}-{level}").touch()

    def fault(self, pin: int) -> Path:
        """Writes to the pin fail while this file exists."""
        return self._folder / f"broken{pin}"


def pin_process(parent: int) -> int | None:
    """The id of the pin process that `parent` has started, if there is one."""
    for children in Path(f"/proc/{parent}/task").glob("*/children"):
        try:
            for child in children.read_text().split():
                if b"pin_process.py" in Path(f"/proc/{child}/cmdline").read_bytes():
                    return int(child)
        except OSError:  # it has just ended
            continue
    return None
