#!/bin/bash
# Installs those Debian 12 packages of the named sets that are missing, and starts no daemon.
#
#   deploy/install-packages.sh build [test] [lint]
set -euo pipefail

declare -A sets=(
    [build]="ca-certificates cmake curl gcc libc6-dev libcbor-dev libcurl4-openssl-dev
             libjansson-dev libmbedtls-dev libmicrohttpd-dev libnanopb-dev libnng-dev libpcre2-dev
             libpq-dev libsqlite3-dev libssl-dev libuv1-dev libxxhash-dev libyaml-dev make nanopb
             libcrypt-dev ninja-build pkgconf protobuf-compiler python3 python3-protobuf uthash-dev"
    [run]="ca-certificates curl libcbor0.8 libcrypt1 libcurl4 libjansson4 libmicrohttpd12 libnng1
           libpcre2-8-0 libpq5 libsqlite3-0 libssl3 libuv1 libyaml-0-2"
    [test]="chromium kannel libcriterion-dev libnet-smpp-perl openssl postgresql prometheus
            python3-jsonschema python3-pytest python3-seccomp python3-yaml
            python3-pytest-timeout python3-pytest-xdist strace
            man-db zsh"
    [package]="debootstrap dpkg-dev file git iproute2"
    [boot]="e2fsprogs qemu-system-x86"
    [deployment]="buildah debootstrap iproute2"
    [screenshot]="chromium fonts-inter pngquant python3-seccomp"
    [fuzz]="clang libclang-rt-dev"
    [lint]="clang-format clang-tidy flake8 libclang-rt-dev shellcheck"
)
# The tests run private copies of these servers.
daemons=(kannel postgresql prometheus)
policy=/usr/sbin/policy-rc.d

fail() {
    echo "install-packages: $*" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

(($# > 0)) || fail "name the sets to install, from: ${!sets[*]}"
missing=()
for set in "$@"; do
    [[ -v sets[$set] ]] || fail "'$set' is not one of: ${!sets[*]}"
    for package in ${sets[$set]}; do
        status=$(dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>&1) || true
        grep -qx installed <<<"$status" || missing+=("$package")
    done
done
((${#missing[@]} > 0)) || exit 0

command -v apt-get >/dev/null || fail "this is not Debian; install the likes of: ${missing[*]}"
echo "Installing ${missing[*]}"
as_root true || fail "that needs root or sudo. Have root run this, and try again:
    $(realpath "$0") $*"

# Debian asks this program before it starts a daemon, and 101 forbids it. A policy that the machine
# has already is left to decide.
if [[ ! -e $policy ]]; then
    trap 'as_root rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' | as_root tee "$policy" >/dev/null
    as_root chmod 755 "$policy"
fi
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
as_root "${apt[@]}" update || echo "install-packages: going on with the lists at hand" >&2
as_root "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null

# Nor should the next boot start what only the tests asked for.
for daemon in "${daemons[@]}"; do
    if [[ -d /run/systemd/system && " ${missing[*]} " == *" $daemon "* ]]; then
        as_root systemctl --quiet disable "$daemon"
    fi
done
