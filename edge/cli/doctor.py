"""`skintrack doctor`."""

from pathlib import Path

import click
import msgspec

from edge.cli._daemon import config_option
from edge.system.doctor import CHECKS, Doctor

_COLOURS = {"ok": "green", "skipped": None, "warning": "yellow", "fault": "red"}


@click.command("doctor", epilog=f"The checks: {', '.join(CHECKS)}.")
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead.")
@click.argument("checks", nargs=-1, metavar="[CHECK]...", type=click.Choice(list(CHECKS), case_sensitive=False))
def command(config: Path | None, as_json: bool, checks: tuple[str, ...]) -> None:
    """Check the installation, and say what to do about each fault. The exit status is 1 if there is one."""
    findings = []
    for finding in Doctor(config).examine(checks or CHECKS):
        findings.append(finding)
        if not as_json:
            verdict = click.style(f"{finding.verdict:8}", fg=_COLOURS[finding.verdict])
            click.echo(f"{verdict} {finding.check:13} {finding.detail}")
            if finding.advice:
                click.echo(f"{'':22} {finding.advice}")
    healthy = all(finding.verdict != "fault" for finding in findings)
    if as_json:
        click.echo(msgspec.json.encode({"ok": healthy, "checks": findings}))
    if not healthy:
        raise SystemExit(1)
