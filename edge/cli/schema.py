"""`skintrack schema`."""

import json

import click
import msgspec

from edge.sample import Sample


@click.command()
def command() -> None:
    """Print the JSON Schema of a sample."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Sample)}
    click.echo(json.dumps(schema, indent=2))
