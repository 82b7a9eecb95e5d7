# shellcheck shell=bash
# What the rigs share: a cache, a scratch folder, Debian roots, and stand-ins for Raspberry Pi's own packages.

set -euo pipefail
shopt -s inherit_errexit
exec </dev/null
export DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8

RIGS=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
PROJECT=$(realpath "$RIGS/../..")
CACHE=${SKINTRACK_RIG_CACHE:-/var/cache/skintrack-rigs}

say() { printf '[%3d s] %s\n' "$SECONDS" "$*" >&2; }
die() { say "$*"; exit 1; }

[[ $EUID == 0 ]] || die "the rigs need root"
mkdir -p "$CACHE"
WORK=$(mktemp -d "$CACHE/run.XXXXXX")
chmod 755 "$WORK"

# Every mount is made in a namespace of its own, so only jobs and files are left to clear away.
clean_up() {
    wait
    rm -rf --one-file-system "$WORK"
}
trap clean_up EXIT

# need PACKAGE...: installs on the host what it lacks.
need() {
    local apt=(apt-get -qq -o DPkg::Lock::Timeout=600 -o Acquire::Retries=3)
    if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]]; then
        quietly "${apt[@]}" update
        quietly "${apt[@]}" install -y --no-install-recommends "$@"
    fi
}

# quietly COMMAND...: shows the output only of a command that fails.
quietly() {
    local log
    log=$(mktemp "$WORK/log.XXXXXX")
    "$@" >"$log" 2>&1 || { tail -n 60 "$log" >&2; die "failed: $*"; }
}

# cached FUNCTION: prints the folder that FUNCTION filled. It runs again when its text changes.
cached() {
    local folder
    folder=$CACHE/$1-$(declare -f "$1" | sha256sum | cut -c1-12)
    if [[ ! -d $folder ]]; then
        say "making $1"
        rm -rf --one-file-system "$CACHE/$1"-*
        mkdir "$WORK/$1"
        (cd "$WORK/$1" && "$1") >&2
        mv -T "$WORK/$1" "$folder"
    fi
    echo "$folder"
}

# The host's Debian mirror, and how its apt reaches it.
mirror() {
    # shellcheck disable=SC2016
    { apt-get indextargets --format '$(REPO_URI)' 'Label: Debian'; echo http://deb.debian.org/debian; } | sed -n 1p
}
apt_options() {
    echo 'Acquire::Retries "3"; Acquire::Languages "none";'
    apt-config dump | sed -nE '/^Acquire::(Check-|https?::Proxy)/p'
}

# debian_root SUITE FOLDER MMDEBSTRAP-OPTION...
debian_root() {
    local suite=$1 folder=$2
    shift 2
    apt_options >"$folder.apt"
    quietly unshare --mount mmdebstrap --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
        --aptopt="$(realpath "$folder.apt")" --dpkgopt=force-unsafe-io \
        --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
        "$@" "$suite" "$folder" "deb $(mirror) $suite main" "deb $(mirror) $suite-backports main"
}

python_tools() {
    python3 -m venv venv
}
pip() {
    quietly "$(cached python_tools)/venv/bin/python" -m pip "$@"
}

# stand_in REPOSITORY NAME DEPENDS [VERSION]: packs the Python modules in the folder NAME as the Debian package NAME.
stand_in() {
    local package=$2.package
    mkdir -p "$package/DEBIAN" "$package/usr/lib/python3" "$1"
    mv "$2" "$package/usr/lib/python3/dist-packages"
    printf '%s\n' "Package: $2" "Version: ${4:-1}" "Architecture: all" "Maintainer: skintrack" "Depends: $3" \
        "Description: stands in for Raspberry Pi's package" >"$package/DEBIAN/control"
    quietly dpkg-deb -Znone --build "$package" "$1/$2.deb"
    rm -r "$package"
    (cd "$1" && apt-ftparchive packages . >Packages)
}

# checkout FOLDER: a copy of the project as it is now, without what git ignores.
checkout() {
    mkdir -p "$1"
    git -C "$PROJECT" ls-files -z --cached --others --exclude-standard |
        tar -C "$PROJECT" --null --ignore-failed-read -T - -cf - | tar -C "$1" -xf -
}

# wheel ARCHITECTURE CHECKOUT FOLDER: builds the wheel, unless SKINTRACK_WHEEL names one.
wheel() {
    mkdir -p "$3"
    if [[ -n ${SKINTRACK_WHEEL:-} ]]; then
        cp "$SKINTRACK_WHEEL" "$3"
    else
        SKINTRACK_ARCH=$1 pip wheel --no-deps --wheel-dir "$3" "$2"
    fi
}

# Debian 13 for x86 with systemd and libcamera. What the installer asks apt for waits in /srv/repository.
trixie() {
    # shellcheck disable=SC2016
    debian_root trixie root --variant=apt \
        --include=systemd,systemd-sysv,udev,dbus,kmod,passwd,procps,iproute2,python3,libarchive13t64 \
        --include=python3-{numpy,pil,prctl,piexif,jsonschema,tqdm,libarchive-c,pytest} \
        --include={python3-libcamera,libcamera0.8}/trixie-backports \
        --customize-hook='mkdir -p "$1/srv/repository/partial"' \
        --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -y --download-only \
            -o Dir::Cache::Archives="$1/srv/repository" install python3-venv mosquitto mosquitto-clients binutils'
    pip install --target python3-picamera2 --python-version 3.13 --only-binary :all: --no-deps --no-compile \
        picamera2==0.3.38 simplejpeg videodev2 OpenEXR av
    pip install --target python3-picamera2 --no-deps --no-compile PiDNG
    echo 'import virtual_camera' >>python3-picamera2/picamera2/__init__.py
    stand_in root/srv/repository python3-picamera2 "python3-libcamera, python3-numpy, python3-pil"
    install -D -m 644 /dev/null python3-lgpio/lgpio.py # a container has no GPIO chip
    stand_in root/srv/repository python3-lgpio python3
    echo 'deb [trusted=yes] file:/srv/repository ./' >root/etc/apt/sources.list
}

# prepare_trixie PYTEST-ARGUMENT...: sets ROOT, and fills the guest's /rig with all it needs to install offline.
prepare_trixie() {
    cp -r "$RIGS/guest" "$WORK/rig"
    printf '%s\n' "$@" >"$WORK/rig/arguments"
    checkout "$WORK/rig/project"
    cached python_tools >/dev/null
    {
        wheel x86_64 "$WORK/rig/project" "$WORK/rig/dist"
        pip download --dest "$WORK/rig/wheels" --python-version 3.13 --only-binary :all: "$WORK"/rig/dist/*.whl
    } &
    local building=$!
    # shellcheck disable=SC2034
    ROOT=$(cached trixie)/root
    wait "$building"
}

# verdict: shows the guest's report and ends with its status. A guest that left none has failed.
verdict() {
    [[ ! -f $WORK/rig/report ]] || cat "$WORK/rig/report"
    [[ -s $WORK/rig/status ]] || { tail -n 60 "$WORK/console" >&2; die "the guest did not finish"; }
    say "done"
    return "$(<"$WORK/rig/status")"
}

# container ROOT NSPAWN-OPTION...: runs systemd-nspawn, also where the host has no systemd or mixes cgroup versions.
container() {
    local group status=0
    group=$(findmnt --first-only --noheadings --types cgroup2 --output TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)
    group=$(mktemp -d "$group/skintrack-rig.XXXXXX")
    # shellcheck disable=SC2016
    SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 timeout --foreground --signal=KILL 900 \
        sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$group" \
        unshare --mount --cgroup --pid --kill-child --mount-proc \
        sh -ec 'mount -t tmpfs tmpfs /run; mount -t cgroup2 cgroup2 /sys/fs/cgroup; exec "$@"' - \
        systemd-nspawn --quiet --register=no --keep-unit --link-journal=no --private-network --console=pipe \
        --resolv-conf=off --timezone=off --machine=rig --bind="$WORK/rig:/rig" --directory "$@" || status=$?
    until find "$group" -depth -type d -delete 2>/dev/null; do sleep 0.2; done
    return "$status"
}

# unpack SUITE ARCHITECTURE FOLDER PACKAGE...: the files of these packages and their dependencies, with nothing run.
unpack() {
    local suite=$1 architecture=$2 folder=$3
    shift 3
    debian_root "$suite" "$folder" --variant=extract --skip=check/qemu --arch="$architecture" --include="$*"
}

# initrd UNPACKED SCRIPT MODULE...: prints an initrd that loads the modules, then mounts /root by running SCRIPT.
# UNPACKED holds a kernel and busybox. The guest's root then needs no modules of its own.
initrd() {
    local unpacked=$1 script=$2 folder=$WORK/initrd version file
    shift 2
    [[ -d $unpacked/lib/modules ]] || unpacked+=/usr
    version=$(ls "$unpacked/lib/modules")
    depmod --basedir "$unpacked" "$version"
    mkdir -p "$folder"/{bin,dev,root}
    cp "$unpacked/bin/busybox" "$folder/bin"
    printf '%s\n' '#!/bin/busybox sh' 'busybox mount -t devtmpfs dev /dev' >"$folder/init"
    for file in $(modprobe --dirname "$unpacked" --set-version "$version" --config /dev/null --show-depends --all "$@" |
        awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
        xz -dcf "$file" >"$folder/$(basename "$file" .xz)"
        echo "busybox insmod /$(basename "$file" .xz)" >>"$folder/init"
    done
    printf '%s\n' "$script" 'exec busybox switch_root /root /sbin/init' >>"$folder/init"
    chmod +x "$folder/init"
    (cd "$folder" && find . | cpio --quiet --create --format=newc)
}
