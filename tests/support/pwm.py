"""A stand-in for the kernel's PWM files."""

from pathlib import Path


def pwm_folder(chip: Path, channels: int = 2) -> Path:
    """Plain files laid out as a chip of /sys/class/pwm whose channels are all exported."""
    for channel in range(channels):
        (chip / f"pwm{channel}").mkdir(parents=True)
        for name, value in {"period": 0, "duty_cycle": 0, "enable": 0, "polarity": "normal"}.items():
            (chip / f"pwm{channel}" / name).write_text(f"{value}\n")
    (chip / "npwm").write_text(f"{channels}\n")
    return chip
