#!/bin/sh
# Runs every linter, and fails if any of them complains. `make lint` prepares what it needs.
# shellcheck disable=SC2317  # check() calls the functions
cd "$(dirname "$0")/.." || exit
failed=0

check() {
    echo "$*"
    "$@" || failed=1
}

c_format() {
    git ls-files -z --cached --others --exclude-standard '*.c' '*.cpp' '*.h' '*.cl' '*.cu' | xargs -0 clang-format --dry-run --Werror
}

# All that the build compiles, but for what it generates.
c_tidy() {
    sed -n 's/^ *"file": "\(.*\.c\)",\{0,1\}$/\1/p' build/compile_commands.json | grep -vF "$(pwd -P)/build/" | sort -u |
        xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy -p build --quiet --extra-arg=-fno-caret-diagnostics
}

check c_format
check c_tidy
check shellcheck .ci/run tools/*.sh examples/*.sh examples/*.sbatch cli/manual/*.bash
check .venv/bin/ruff check
check .venv/bin/ruff format --check
check .venv/bin/mypy .
exit $failed
