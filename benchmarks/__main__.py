"""Benchmark substitution. A full run rewrites the figures in docs/performance.md."""

import argparse
import itertools
import re
import sys
import tempfile
import tomllib
from pathlib import Path

from benchmarks import substitution_report, substitution_scale
from benchmarks.substitution import HERE, Bench, Program

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", default="", metavar="PATTERN", help="only these programs")
parser.add_argument("--compilers", nargs="+", default=["g++", "clang++-19"])
parser.add_argument("--levels", nargs="+", default=["3"], help="of optimization")
options = parser.parse_args()

listed = tomllib.loads((HERE / "programs.toml").read_text())["program"]
programs = [Program(**fields) for fields in listed if re.search(options.only, fields["name"])]
results = []
for compiler, level, program in itertools.product(options.compilers, options.levels, programs):
    if level == "0" and program.source.startswith("loops/"):  # they are there for their run time
        continue
    print(f"{program.name}, {compiler} -O{level}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        results.append(Bench(program, compiler, f"-O{level}", Path(folder)).measure())
print(substitution_report.tables(results))
if len(sys.argv) == 1:
    substitution_report.write(results, list(substitution_scale.measure()))
