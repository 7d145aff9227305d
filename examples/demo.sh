#!/bin/sh
# Clusters and classifies the sample data on several ranks, and shows each command. `make demo` runs it.
# Usage: examples/demo.sh BUILD_FOLDER
set -eu
data=$(cd "$(dirname "$0")/../data" && pwd)
build=$(cd "$1" && pwd)
PATH=$build/bin:$PATH

rm -rf "$build/demo"
mkdir "$build/demo"
cd "$build/demo"
ln -s "$data" data

say() {
    printf '\n# %s\n' "$1"
}

show() {
    echo "\$ $*"
    "$@"
}

mpirun() {
    command "${MPIEXEC:-mpirun}" "$@"
}

say "Group Fisher's irises into three clusters."
show mpirun -n 2 juml fit kmeans data/iris.csv -k 3 --output iris-clusters.csv

say "Learn land cover from Landsat pixels, choosing the forest's parameters by cross-validation."
show mpirun -n 4 juml search forest data/landsat-train.csv.gz --labels cover \
    --grid min_samples_leaf=1,4 --grid max_features=3,6 --model cover.h5 --report search.html

say "Score it on pixels that it has not seen."
show mpirun -n 4 juml score cover.h5 data/landsat-test.csv.gz --labels cover

say "Label them."
show mpirun -n 3 juml predict cover.h5 data/landsat-test.csv.gz --output cover.csv
show head -n 4 cover.csv

say "The model is the same to the byte on four ranks and on one."
show mpirun -n 4 juml fit kmeans data/landsat-train.csv.gz -k 6 --model four.h5 --quiet
show juml fit kmeans data/landsat-train.csv.gz -k 6 --model one.h5 --quiet
show sha256sum four.h5 one.h5
cmp four.h5 one.h5

say "The results are in $PWD. Open the report: file://$PWD/search.html"
