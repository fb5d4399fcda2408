#!/usr/bin/env bash
# Substitute Eigen in fit.cpp, edit the file, and recompile it both ways.
# Usage: demo.sh EIGEN_INCLUDE_FOLDER
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
compile=("${CXX:-g++}" -std=c++17 -O2 -g -isystem "$(realpath "$1")")
cp "$(dirname "$0")/fit.cpp" "$work"
cd "$work"
touch .yalla.toml

echo '$ yalla substitute fit.cpp'
yalla substitute fit.cpp -- "${compile[@]}"

echo
echo 'Changing the curvature from 0.5 to 0.75, and recompiling:'
sed -i 's/curvature = 0.5/curvature = 0.75/' fit.cpp
TIMEFORMAT='  plain     %3R s'; time "${compile[@]}" -c fit.cpp -o plain.o
TIMEFORMAT='  yalla-cc  %3R s'; time yalla-cc "${compile[@]}" -c fit.cpp -o fast.o

for build in plain fast; do
  "${compile[0]}" $build.o -o $build
  ./$build > $build.txt
  printf '  %-9s %s\n' $build "$(cat $build.txt)"
done
cmp plain.txt fast.txt
echo 'Both programs print the same.'
