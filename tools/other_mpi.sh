#!/bin/sh
# Builds and tests juml with another MPI than the system's: environment.yml as it is, or with MPICH in it.
# All goes into FOLDER, so the system's own MPI stays the default. CTEST_FLAGS and JOBS work as for make.
# Usage: tools/other_mpi.sh openmpi|mpich [FOLDER]
# shellcheck disable=SC2086  # the flags are meant to be split
set -eu
mpi=${1:-}
case $mpi in
openmpi) ranks="1;2;3;7" ;;
mpich) ranks="1;2" && export JUML_TEST_MOST_RANKS=2 ;; # its ranks spin, so more than the cores would crawl
*) echo "usage: $0 openmpi|mpich [FOLDER]" >&2 && exit 2 ;;
esac
root=$(cd "$(dirname "$0")/.." && pwd)
folder=$(realpath -m "${2:-$root/build-other}")
prefix=$folder/conda-$mpi
build=$folder/build-$mpi
jobs=${JOBS:-$(nproc)}

command -v micromamba >/dev/null || { echo "$0 needs micromamba" >&2 && exit 1; }
mkdir -p "$folder"
sed "s/openmpi/$mpi/" "$root/environment.yml" >"$prefix.new.yml"
if ! cmp -s "$prefix.new.yml" "$prefix.yml"; then
    [ -d "$prefix" ] && verb=install || verb=create
    micromamba $verb --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge --file "$prefix.new.yml"
fi
mv "$prefix.new.yml" "$prefix.yml"

inside() {
    micromamba run --prefix "$prefix" "$@"
}

export JUML_TEST_BACKENDS=cpu PYTEST_ADDOPTS="--ignore tests/packaging"
inside "$root/tools/setup.sh" build
# Not .venv: a Python that has loaded the system's libraries cannot load conda's newer ones.
inside python -m pip install --quiet --disable-pip-version-check --requirement "$root/tools/requirements-test.txt"
inside cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DJUML_WERROR=ON -DJUML_CUDA=OFF -DJUML_OPENCL=OFF \
    -DJUML_TEST_RANKS="$ranks" -DJUML_TEST_TIMEOUT=600 -DJUML_PYTHON="$prefix/bin/python"
inside cmake --build "$build" --parallel "$jobs" -- -k 0
inside ctest --test-dir "$build" --parallel "$jobs" --output-on-failure ${CTEST_FLAGS:-}
