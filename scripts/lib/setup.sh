# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. Source it from the root.

BUILD_PACKAGES=(build-essential cmake ninja-build libdeflate-dev libdw-dev libelf-dev libiberty-dev
        liblzma-dev libmicrohttpd-dev libmono-2.0-dev libxxhash-dev libyajl-dev libzip-dev libzstd-dev
    libzydis-dev openjdk-17-jdk-headless zlib1g-dev)

if ((EUID == 0)); then
    : "${JITSIGHT_VMS:=/var/cache/jitsight/vms}"
else
    : "${JITSIGHT_VMS:=${XDG_CACHE_HOME:-$HOME/.cache}/jitsight/vms}"
fi
export JITSIGHT_VMS

say() {
    echo "==> $*" >&2
}

# CI may skip nothing.
skip() {
    if [[ ${CI:-} == true ]]; then
        say "Cannot go on without $*"
        exit 1
    fi
    say "Skipping $*"
}

have() {
    command -v "$1" >/dev/null
}

# Takes Debian's names. Other systems are only told.
install_packages() {
    if ! have apt-get || ! have dpkg-query; then
        say "Install what your system calls these Debian packages, if a step fails: $*"
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for package in "$@"; do
        if [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        if ! have sudo; then
            say "There is no sudo. As root, run: apt-get install ${missing[*]}"
            exit 1
        fi
        apt=(sudo "${apt[@]}")
    fi
    say "Installing with apt-get: ${missing[*]}"
    "${apt[@]}" update
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

install_build_packages() {
    install_packages "${BUILD_PACKAGES[@]}" "$@"
}

# Those of scripts/vms.txt whose folder is named; without arguments, all.
install_vms() {
    local folder package program
    while read -r -u 3 folder package program _; do
        [[ $folder != \#* && ($# == 0 || " $* " == *" $folder "*) ]] || continue
        if [[ $program == /* ]]; then
            [[ -x $program ]] || install_packages "$package"
            continue
        fi
        [[ ! -x $JITSIGHT_VMS/$folder/$program ]] || continue
        if ! have micromamba; then
            skip "$folder: it comes from conda-forge, and micromamba is not installed."
            continue
        fi
        say "Installing with micromamba: $package, into $JITSIGHT_VMS/$folder"
        # Under root, the tests run as another user.
        (umask 022 && micromamba create -q -y -p "$JITSIGHT_VMS/$folder" -c conda-forge "$package")
    done 3<scripts/vms.txt
}

# Puts node and npm on the PATH: conda-forge's Node 20, else those that are there, else Debian's.
install_node() {
    install_vms node20
    if [[ -x $JITSIGHT_VMS/node20/bin/node ]]; then
        PATH=$JITSIGHT_VMS/node20/bin:$PATH
    elif ! have npm; then
        install_packages nodejs npm
    fi
}

install_node_modules() {
    [[ package-lock.json -nt node_modules/.package-lock.json ]] || return 0
    say "Installing with npm: the packages of package.json, into node_modules"
    npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null
}

# build FOLDER [CMAKE_OPTION...]
build() {
    say "Building in $1"
    local generator=(-G Ninja)
    [[ ! -f $1/CMakeCache.txt ]] || generator=()
    cmake -S . -B "$1" "${generator[@]}" "${@:2}" >/dev/null
    cmake --build "$1" --parallel "$(nproc)" >&2
}
