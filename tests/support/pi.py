"""The files of a Pi that skintrack looks at, under a folder."""

from edge.system.boot_partition import BootPartition

CONFIG = "dtparam=audio=on\n[cm4]\notg_mode=1\n"
CMDLINE = "console=serial0,115200 console=tty1 root=PARTUUID=5c1a7ac4-02 rootwait\n"
FSTAB = "#a /boot/firmware vfat ro\nPARTUUID=5c1a7ac4-01\t/boot/firmware  vfat  defaults  0 2\n/dev/a / ext4 noatime\n"


def put(root, name, text):
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def make_card(root):
    put(root, "boot/firmware/config.txt", CONFIG)
    put(root, "boot/firmware/cmdline.txt", CMDLINE)
    put(root, "etc/fstab", FSTAB)
    put(root, "sys/class/leds/ACT/trigger", "none timer [mmc0] heartbeat\n")
    for folder in ("run", "var/lib/skintrack"):
        (root / folder).mkdir(parents=True)
    return BootPartition(root)
