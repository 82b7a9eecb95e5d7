"""Asks systemd about the service."""

import subprocess


def service_properties(*names: str) -> dict[str, str]:
    """These properties of skintrack.service; nothing where systemd does not run."""
    try:
        shown = subprocess.run(
            ["systemctl", "show", "skintrack.service", f"--property={','.join(names)}"],
            capture_output=True,
            text=True,
            timeout=10,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return {}
    return dict(line.split("=", 1) for line in shown.stdout.splitlines() if "=" in line)
