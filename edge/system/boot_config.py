"""What skintrack needs of the Pi's config.txt, cmdline.txt and fstab. Text in, text out."""

import re

from edge.settings.loader import Settings

BEGIN = "# skintrack: begin. These lines follow skintrack.toml, so edit that instead."
END = "# skintrack: end"
# A beginning whose end was deleted must not swallow the user's lines down to a later block.
_BLOCK = re.compile(r"^# skintrack: begin(?:(?!^# skintrack: begin).)*?^# skintrack: end[^\n]*\n?", re.M | re.S)
_SERIAL_CONSOLE = re.compile(r"(?<!\S)console=(?:serial0|ttyAMA0|ttyS0)(?:,\S*)?(?!\S) ?")
_BOOT_MOUNT = re.compile(r"^[ \t]*[^#\s]\S*[ \t]+/boot/firmware/?[ \t]+(?:vfat|auto)[ \t]+\S+", re.M)  # to its options
_PRIVATE = re.compile(r",gid=\d+,fmask=0027,x-skintrack\b")  # mount ignores the last, which marks them as ours
_PWM_FUNCTIONS = {12: 4, 13: 4, 18: 2, 19: 2}  # the overlays' numbers for ALT0 and ALT5


def needed_lines(settings: Settings) -> list[str]:
    # Without strict_gpiod a pin keeps its level when the process that drives it dies.
    lines = ["[all]", "dtparam=strict_gpiod"]
    # Pulled, not driven: until the next boot these lines may belong to older settings.
    lines += [f"gpio={pin}=ip,{'pu' if level else 'pd'}" for pin, level in sorted(settings.gpio.off_levels().items())]
    if pins := sorted(settings.pwm.pins().values(), key=lambda pin: pin % 2):  # even pins are the first channel
        channels = (f"pin{n}={pin},func{n}={_PWM_FUNCTIONS[pin]}" for n, pin in zip(("", "2"), pins, strict=False))
        overlay = "pwm-2chan" if len(pins) == 2 else "pwm"
        lines += [f"dtoverlay={overlay},{','.join(channels)}", "dtparam=audio=off"]  # the audio jack is PWM too
    if settings.serial.pins():
        lines += ["enable_uart=1", "[pi5]", "dtparam=uart0=on", "[all]"]
    return lines


def with_block(config: str, settings: Settings) -> str:
    """config.txt with skintrack's block brought up to date, where it stands or else at the end."""
    newline = "\r\n" if "\r\n" in config else "\n"
    block = newline.join([BEGIN, *needed_lines(settings), END, ""])
    if found := _BLOCK.search(config):
        return config[: found.start()] + block + without_block(config[found.end() :])
    if config and not config.endswith("\n"):
        config += newline
    return config + block


def without_block(config: str) -> str:
    return _BLOCK.sub("", config)


def without_serial_console(cmdline: str) -> str:
    """cmdline.txt without the console that would send boot messages and a login prompt to the controller."""
    return _SERIAL_CONSOLE.sub("", cmdline)


def with_private_boot(fstab: str, group: int) -> str:
    """fstab with the boot partition's files readable only by root and this group. FAT has no finer permissions."""
    return _BOOT_MOUNT.sub(rf"\g<0>,gid={group},fmask=0027,x-skintrack", without_private_boot(fstab))


def without_private_boot(fstab: str) -> str:
    return _PRIVATE.sub("", fstab)
