# shellcheck shell=bash
# What the scripts share: they run from the checkout, in a virtual environment that they keep up to date.

set -euo pipefail
PROJECT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
VENV=$PROJECT/.venv

# need_packages PACKAGE...: installs the Debian packages that are missing.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so see to these yourself: $*" >&2
    elif [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]]; then
        echo "Installing $*" >&2
        local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
        [[ $EUID == 0 ]] || apt=(sudo "${apt[@]}")
        "${apt[@]}" update >&2 || true  # one stale third-party source need not stop us
        "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
    fi
}

# need_skintrack EXTRA: installs the checkout in $VENV, again whenever its dependencies or kernels have changed.
need_skintrack() {
    local stamp=$VENV/installed-${1:-base} state
    state=$(cat "$PROJECT"/pyproject.toml "$PROJECT"/edge/kernels/{build.py,records.py,sizes.py,source/*.py} | sha256sum)
    if [[ ! -f $stamp || $(<"$stamp") != "$state" ]]; then
        command -v ld >/dev/null || need_packages binutils
        python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
        [[ -x $VENV/bin/pip ]] || python3 -m venv "$VENV"
        echo "Installing skintrack in $VENV and compiling its kernels, which takes a minute or two" >&2
        "$VENV/bin/pip" install --quiet --editable "$PROJECT${1:+[$1]}" >&2
        echo "$state" >"$stamp"
    fi
}
