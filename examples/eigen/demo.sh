#!/usr/bin/env bash
# Substitute Eigen in fit.cpp, make some edits, and recompile both ways after each.
# Usage: demo.sh EIGEN_INCLUDE_FOLDER
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
compile=("${CXX:-g++}" -std=c++17 -O0 -g -isystem "$(realpath "$1")")
cp "$(dirname "$0")"/{fit.cpp,model.hpp} "$work"
cd "$work"
touch .yalla.toml

recompile() {
  printf '\n%s:\n' "$1"
  TIMEFORMAT='  plain     %3R s'; time "${compile[@]}" -c fit.cpp -o plain.o
  TIMEFORMAT='  yalla-cc  %3R s'; time yalla-cc "${compile[@]}" -c fit.cpp -o fast.o
  for build in plain fast; do
    "${compile[0]}" $build.o -o $build
    ./$build > $build.txt
  done
  cmp plain.txt fast.txt
  echo "  Both programs print the same. $(tail -n 1 fast.txt)"
}

echo '$ yalla substitute fit.cpp'
yalla substitute fit.cpp -- "${compile[@]}"
exec 9> .yalla/worker.lock
flock 9 # the folder is about to go, so nothing is renewed in the background

sed -i 's/LinSpaced(50,/LinSpaced(80,/' fit.cpp
recompile 'An edit to main'

sed -i 's/^int main() {/void report(long count) { std::cout << count << " points\\n"; }\n\n&/' fit.cpp
sed -i 's/^  std::cout << "coefficients/  report(x.size());\n&/' fit.cpp
recompile 'A new function'

sed -i 's/curvature = 0.5/curvature = 0.75/' model.hpp
recompile 'An edit to a class in a header'
