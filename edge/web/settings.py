"""The [web] table."""

from typing import Annotated

from msgspec import Meta

from edge.settings_base import Table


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
