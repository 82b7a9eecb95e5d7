# shellcheck shell=bash
# Python for aarch64 under qemu, with no chroot and no binfmt.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need mmdebstrap debian-archive-keyring binutils-aarch64-linux-gnu python3-venv

# onnxruntime needs a newer qemu than Bookworm's.
qemu_10() {
    unpack trixie amd64 root qemu-user
}

# Debian's own Python and numpy, as on Raspberry Pi OS, with the libraries that tracking a clip needs beside them.
arm_bookworm() {
    unpack bookworm arm64 root python3 python3-numpy libstdc++6
    arm_install bookworm site --no-deps 'av<19' click msgspec onnxruntime tomli
}
arm_trixie() {
    unpack trixie arm64 root python3 python3-numpy libstdc++6
    arm_install trixie site --no-deps 'av<19' click msgspec onnxruntime tomli
}

# arm_install SUITE FOLDER PIP-ARGUMENT...
arm_install() {
    local -A python=([bookworm]=3.11 [trixie]=3.13)
    pip install --target "$2" --python-version "${python[$1]}" --only-binary :all: --no-compile \
        --platform={manylinux_2_28,manylinux2014,linux}_aarch64 "${@:3}"
}

# arm_python QEMU CACHED-FOLDER SITE ARGUMENT...
arm_python() {
    local root=$2/root libraries=$2/root/usr/lib/aarch64-linux-gnu
    # Where /usr is merged, nothing has made the link through which the loader is found.
    [[ -e $root/lib ]] || ln -s usr/lib "$root/lib"
    "$1" -cpu cortex-a53 -L "$root" -E "LD_LIBRARY_PATH=$libraries/blas:$libraries/lapack" \
        -E "PYTHONPATH=$3:$2/site" -E OPENBLAS_NUM_THREADS=1 "$root/usr/bin/python3" "${@:4}"
}
