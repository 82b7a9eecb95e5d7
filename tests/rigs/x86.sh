# shellcheck shell=bash
# What the rigs on a real x86 kernel share: Debian 13 with skintrack installed, booted in qemu.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need apt-utils binutils cpio e2fsprogs gcc git kmod libc6-dev mmdebstrap python3-venv qemu-system-x86 swig \
    systemd-container xz-utils

# A kernel with gpio-sim and vivid, and lgpio built for Trixie's Python, which has no wheel of it.
x86_kernel() {
    unpack trixie amd64 root linux-image-amd64/trixie-backports busybox-static libpython3.13-dev
    pip download --no-deps --no-binary lgpio lgpio==0.2.2.0
    tar --strip-components=1 -xf lgpio-*.tar.gz
    swig -python lgpio.i
    quietly gcc -O2 -shared -fPIC -pthread -Isrc -Iroot/usr/include/python3.13 -idirafter root/usr/include \
        lgpio_wrap.c src/{lg*,rgpiod}.c -o _lgpio.so
}

# install_and_boot PYTHON MODULE...: after prepare_trixie. PYTHON installs skintrack, in a container, at full speed.
install_and_boot() {
    local installing=$1 kernel
    shift
    kernel=$(cached x86_kernel)
    cd "$WORK" || exit
    say "installing"
    cp -a "$ROOT" root
    cp rig/rig.service root/etc/systemd/system
    quietly container root --chdir=/rig python3 -Bc "import pi; pi.make_pi(); $installing; pi.draw_face()"
    cp "$kernel"/{lgpio.py,_lgpio.so} root/usr/lib/python3/dist-packages
    quietly mke2fs -t ext4 -d root root.img 3G
    initrd "$kernel/root" 'busybox mount -t ext4 /dev/vda /root; busybox mount -t 9p -o trans=virtio rig /root/rig' \
        virtio_pci virtio_blk ext4 9p 9pnet_virtio "$@" >initrd.img

    say "booting"
    # The guest's clock counts instructions, so it meets the daemon's deadlines however slow or busy the host is.
    timeout 3000 qemu-system-x86_64 -accel tcg -icount shift=0,sleep=off -cpu max -m 1536 \
        -nodefaults -nic none -display none -no-reboot \
        -serial file:console -serial file:rig/serial -virtfs local,path=rig,mount_tag=rig,security_model=none \
        -drive file=root.img,format=raw,if=virtio -kernel "$kernel"/root/usr/lib/modules/*/vmlinuz -initrd initrd.img \
        -append "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests systemd.unit=rig.service" || true
    verdict
}
