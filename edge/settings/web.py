"""The [web] table."""

import re
from typing import Annotated

from msgspec import Meta

from edge.errors import SettingsError
from edge.settings.base import Table


class WebSettings(Table, frozen=True):
    """The set-up page. It shows the user's face, so anywhere but on loopback it asks for a password."""

    listen: Annotated[
        str, Meta(description='HOST:PORT, such as "127.0.0.1:8080", or "0.0.0.0:8080" for a phone. Empty for no page.')
    ] = ""
    password_file: Annotated[
        str, Meta(description="Holds the password; made if missing. Empty for page-password.txt in the state folder.")
    ] = ""
    names: Annotated[
        tuple[str, ...],
        Meta(description="Further host names for the page. Addresses, localhost and this machine's name always work."),
    ] = ()

    def check(self) -> None:
        if self.listen:
            split_address(self.listen)


def split_address(listen: str) -> tuple[str, int]:
    """The host and port of HOST:PORT. A port alone is on loopback, and port 0 is any that is free."""
    match = re.fullmatch(r"(?:http://)?(?:([\w.-]*|\[[\da-f:.]+\]):)?(\d{1,5})/?", listen.strip().lower(), re.A)
    if not match or int(match[2]) > 65535:
        raise SettingsError(
            f"the page's address (web.listen) must be HOST:PORT, such as 127.0.0.1:8080, not {listen!r}"
        )
    return (match[1] or "127.0.0.1").strip("[]"), int(match[2])
