#!/bin/sh
# Compiles the CPU back end for 64-bit Arm, and compares its NEON kernels with the reference under QEMU.
set -eu
cd "$(dirname "$0")/.."
[ "${SETUP:-yes}" = no ] || tools/setup.sh arm
mkdir -p build-arm
aarch64-linux-gnu-gcc -std=c11 -O3 -ffp-contract=off -fno-math-errno -fopenmp -static -Wall -Wextra -Wpedantic -Wshadow -Werror \
    -D_GNU_SOURCE -DJUML_ARM_KERNELS -Iinclude -Isrc -o build-arm/kernels \
    src/base/*.c src/backend/filter.c src/backend/cpu/*.c src/backend/cpu/vector/*.c \
    tests/backend/compare.c tests/backend/learners.c tests/backend/neighbours.c tests/backend/problem.c \
    tests/backend/recipes.c tests/backend/trees.c tests/backend/without_mpi.c -lm
qemu-aarch64 build-arm/kernels neon
