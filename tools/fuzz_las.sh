#!/bin/sh
# Fuzzes the LAS reader with clang's libFuzzer, under ASan and UBSan. Run make first. Findings go to build/fuzz.
# Usage: tools/fuzz_las.sh FOLDER_OF_SMALL_TILES [LIBFUZZER_FLAG]...      such as -max_total_time=600
# shellcheck disable=SC2046  # the lists of flags and files are meant to be split
set -eu
seeds=$(cd "${1:?name a folder of small LAS and LAZ files}" && pwd)
shift
cd "$(dirname "$0")/.."
mkdir -p build/fuzz/corpus

# The reader is compiled again to be instrumented; the static library gives what little else it uses.
clang -std=c11 -D_GNU_SOURCE -DJUML_LIBRARY_FOLDER='"lib"' -O1 -g -fsanitize=fuzzer,address,undefined \
    -fno-sanitize-recover=all -Iinclude -Isrc tests/formats/las/libfuzzer.c tests/sanitizers.c \
    $(printf 'src/formats/las/%s.c ' attributes chunk_table copy file laszip laszip_library points projection) \
    build/lib/libjuml.a $(pkg-config --cflags --libs mpi-c) -lm -o build/fuzz/las
exec build/fuzz/las -artifact_prefix=build/fuzz/ -max_len=16384 -detect_leaks=0 -timeout=20 "$@" build/fuzz/corpus "$seeds"
