#!/bin/sh
# Fuzzes one of juml's parsers with clang's libFuzzer, under ASan and UBSan. Run make first. Findings go to build/fuzz.
# Usage: tools/fuzz.sh las|npy|netcdf|table FOLDER_OF_SMALL_FILES [LIBFUZZER_FLAG]...      such as -max_total_time=600
# shellcheck disable=SC2046,SC2086  # the lists of flags and files are meant to be split
set -eu
parser=${1:?name a parser: las, npy, netcdf or table}
seeds=$(cd "${2:?name a folder of small files}" && pwd)
shift 2
cd "$(dirname "$0")/.."
case $parser in
netcdf) sources=src/formats/netcdf/classic.c ;;
npy) sources="src/formats/npy/*.c src/formats/boxes.c src/formats/layout.c" ;;
*) sources="src/formats/$parser/*.c" ;;
esac
mkdir -p "build/fuzz/$parser-corpus"

# The parser is compiled again to be instrumented; the static library gives the rest.
cached() {
    sed -n "s/^$1:[A-Z]*=//p" build/CMakeCache.txt
}
clang -std=c11 -D_GNU_SOURCE -DJUML_LIBRARY_FOLDER='"lib"' -DFUZZ="fuzz_$parser" -O1 -g -Wno-unknown-pragmas \
    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Iinclude -Isrc -I"$(cached NETCDF_INCLUDE_DIR)" \
    tests/formats/libfuzzer.c tests/sanitizers.c $sources build/lib/libjuml.a \
    $(pkg-config --cflags --libs mpi-c hdf5-mpi zlib libpng) -lcsv -l:libgomp.so.1 -lm -o "build/fuzz/$parser"
exec "build/fuzz/$parser" -artifact_prefix=build/fuzz/ -max_len=16384 -detect_leaks=0 -timeout=20 "$@" \
    "build/fuzz/$parser-corpus" "$seeds"
