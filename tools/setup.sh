#!/bin/sh
# Installs what is missing for one job, from Debian's packages and into .venv and .laszip, and says so first.
# Usage: tools/setup.sh build|test|lint|bench|arm [--no-python]
# shellcheck disable=SC2086  # the lists of packages are meant to be split
set -eu
cd "$(dirname "$0")/.."

build="build-essential cmake ninja-build pkg-config openmpi-bin libopenmpi-dev libhdf5-openmpi-dev libcsv-dev
       libnetcdf-mpi-dev libgdal-dev zlib1g-dev libpng-dev libjansson-dev libcmocka-dev ocl-icd-opencl-dev
       libscotch-dev"
opencl="pocl-opencl-icd"

job=${1:-}
case $job in
build) packages=$build ;;
test) packages="$build $opencl python3-venv time groff-base git ccache libsimgrid-dev iproute2" ;;
lint) packages="$build $opencl python3-venv clang-format clang-tidy libomp-dev shellcheck" ;;
bench) packages="$build scotch python3-venv time libsimgrid-dev" ;;
arm) packages="gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user" ;;
*) echo "usage: $0 build|test|lint|bench|arm" >&2 && exit 2 ;;
esac

has() {
    command -v "$1" >/dev/null
}

missing_packages() {
    for package in $packages; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || printf ' %s' "$package"
    done
}

give_up() {
    cat >&2 <<ADVICE
juml cannot install them, because $1. Choose one:
  - have an administrator run: apt-get install$missing
  - use conda, which needs no root: see environment.yml
  - provide them yourself, as modules for example, and run make with SETUP=no
ADVICE
    exit 1
}

install_system_packages() {
    missing=$(missing_packages)
    [ -n "$missing" ] || return 0
    echo "juml will install these Debian packages:$missing"
    as_root=
    if [ "$(id -u)" != 0 ]; then
        { has sudo && sudo true; } || give_up "you are not root and cannot use sudo"
        as_root=sudo
    fi
    $as_root apt-get -qq update
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends $missing
}

# environment.yml provides all but this.
add_libcsv_to_conda() {
    [ ! -e "$CONDA_PREFIX/include/csv.h" ] || return 0
    has apt-get || { echo "Install libcsv first, as environment.yml describes." >&2 && exit 1; }
    echo "juml will unpack Debian's libcsv3 and libcsv-dev into $CONDA_PREFIX"
    folder=$(mktemp -d)
    (cd "$folder" && apt-get -qq download libcsv3 libcsv-dev)
    for archive in "$folder"/*.deb; do dpkg -x "$archive" "$folder"; done
    cp -P "$folder"/usr/lib/*/libcsv.so* "$CONDA_PREFIX/lib"
    cp "$folder/usr/include/csv.h" "$CONDA_PREFIX/include"
    rm -r "$folder"
}

# Debian 12 has no LASzip. All but LAZ files works without it, so a failure here stops nothing.
fetch_laszip() {
    [ ! -e .laszip/lib/liblaszip.so ] && [ ! -e "${CONDA_PREFIX:-/nowhere}/lib/liblaszip.so" ] || return 0
    ! PATH=$PATH:/sbin ldconfig -p 2>/dev/null | grep -q 'liblaszip\.so' || return 0
    for conda in micromamba mamba conda; do
        has $conda || continue
        echo "juml will install conda-forge's LASzip in .laszip"
        rm -rf .laszip
        $conda create --yes --quiet --prefix "$PWD/.laszip" --override-channels --channel conda-forge --no-deps \
            'laszip=3.4' >/dev/null && return 0
    done
    echo "LAZ files will need LASzip, which juml could not fetch; see docs/reference/las.md."
}

# A copy of the list in .venv records that it has been installed.
install_python_packages() {
    list=tools/requirements-$job.txt
    cmp -s "$list" ".venv/requirements-$job.txt" && return 0
    echo "juml will install these Python packages in .venv: $(grep -v '^#' "$list" | paste -sd ' ' -)"
    [ -x .venv/bin/pip ] || python3 -m venv .venv
    .venv/bin/pip install --quiet --disable-pip-version-check --no-compile --requirement "$list"
    # pip would compile the packages' own tests too, which are more than half of them.
    .venv/bin/python -m compileall -qq -x 'site-packages/(.*/tests|mypyc?)/' .venv/lib
    cp "$list" .venv/
}

if [ -x "${CONDA_PREFIX:-/nowhere}/bin/mpicc" ]; then
    add_libcsv_to_conda
elif has apt-get; then
    install_system_packages
else
    echo "This is not Debian or Ubuntu, so juml relies on your own equivalents of:" $packages
fi
fetch_laszip
[ ! -e "tools/requirements-$job.txt" ] || [ "${2:-}" = --no-python ] || install_python_packages
