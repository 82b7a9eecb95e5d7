"""Who may see the page: checks of Host, Origin and the password, and the tokens of those who have passed them."""

import ipaddress
import math
import re
import secrets
from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

FREE_TRIES = 3  # wrong passwords before any wait, for slips of the finger
MAX_WAIT_S = 60.0  # the wait doubles with each wrong password, up to this
_RESET_AFTER_S = 900.0  # without a wrong password, after which an address's count is dropped
_MAX_ADDRESSES = 64  # any more share one count, so changing address gains a guesser little
_HOST = re.compile(r"(?:\[([\da-f:.]+)\]|([\w.-]+?)\.?)(?::\d+)?", re.ASCII)
_MAX_TOKENS = 64  # of one kind; beyond this, the one that has been idle longest is dropped
T = TypeVar("T")


class Refusal(NamedTuple):
    wrong: bool  # false if the password was not looked at, since it came during a wait
    wait: int  # seconds until the next try counts


class Tokens(Generic[T]):
    """Random words, each of which stands for a value until it has been idle for `lifetime` seconds."""

    def __init__(self, lifetime: float) -> None:
        self._lifetime = lifetime
        self._issued: dict[str, tuple[T, float]] = {}  # with the last use, oldest first

    def issue(self, value: T, now: float) -> str:
        if len(self._issued) >= _MAX_TOKENS:
            self.revoke(next(iter(self._issued)))
        self._issued[token := secrets.token_urlsafe(24)] = value, now
        return token

    def use(self, token: str, now: float) -> T | None:
        """None if it was never issued, or has lapsed."""
        if not (found := self._issued.pop(token, None)) or now - found[1] > self._lifetime:
            return None
        self._issued[token] = found[0], now
        return found[0]

    def revoke(self, token: str) -> None:
        self._issued.pop(token, None)


class AccessControl:
    """Checks host names, origins and passwords, and slows a guesser down. It reads no clock.

    Parameters:
        password: None to let in everyone who can reach the port.
        names: the host names to answer to, besides addresses and localhost.
    """

    def __init__(self, password: str | None, names: Iterable[str] = ()) -> None:
        self._password, self.guarded = password, password is not None
        self._names = {"localhost", *(name.strip().lower().rstrip(".") for name in names)}
        self._failures: dict[str, tuple[int, float]] = {}  # by address: how many, and when the last was

    def knows(self, host: str) -> bool:
        """Whether a Host header means this machine. Another site can point its own name here, but not an address."""
        if not (match := _HOST.fullmatch(host.lower())):
            return False
        try:
            ipaddress.ip_address(match[1] or match[2])
        except ValueError:
            return match[2] in self._names
        return True

    @staticmethod
    def is_own(origin: str, host: str) -> bool:
        """Whether the page that makes a request is this one."""
        return origin.lower() in (f"http://{host.lower()}", f"https://{host.lower()}")

    def admit(self, attempt: str, address: str, now: float) -> Refusal | None:
        """None to let the visitor in. An empty attempt never counts."""
        if self._password is None:
            return None
        self._failures = {key: past for key, past in self._failures.items() if now - past[1] < _RESET_AFTER_S}
        if address not in self._failures and len(self._failures) >= _MAX_ADDRESSES:
            address = "others"
        count, last = self._failures.get(address, (0, now))
        if (wait := last + _penalty(count) - now) > 0 or not (attempt := attempt.strip()):
            return Refusal(wait <= 0, max(0, math.ceil(wait)))
        if secrets.compare_digest(attempt.encode(), self._password.encode()):
            self._failures.pop(address, None)
            return None
        self._failures[address] = count + 1, now
        return Refusal(True, math.ceil(_penalty(count + 1)))


def _penalty(failures: int) -> float:
    return 0.0 if failures < FREE_TRIES else min(2.0 ** min(failures - FREE_TRIES + 1, 16), MAX_WAIT_S)
