"""Plan real programs with both algorithms, and compare each decision with g++'s own.

A call counts if it is written in the program's own file and g++ reports on it. Calls whose
callee has no body are trivially not inlined, so they are left out of the main figure.
"""

import argparse
import contextlib
import dataclasses
import functools
import os
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from yalla_lsp.flow.inlining.model import Algorithm
from yalla_lsp.flow.inlining.planner import plan
from yalla_lsp.flow.program import Program
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.inline import actions
from yalla_lsp.inline.survey import survey
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.project.settings import InlineSettings

DOCS = Path("/usr/share/doc")
BOOST = "libboost1.81-doc/examples/libs"
# The estimates were not adjusted to these.
PROGRAMS = [
    "rapidjson-doc/examples/jsonx/jsonx.cpp",
    "rapidjson-doc/examples/schemavalidator/schemavalidator.cpp",
    "opencv-doc/examples/cpp/calibration.cpp",
    "opencv-doc/examples/cpp/ffilldemo.cpp",
    "opencv-doc/examples/cpp/kalman.cpp",
    "opencv-doc/examples/cpp/minarea.cpp",
    "opencv-doc/examples/cpp/morphology2.cpp",
    "opencv-doc/examples/cpp/points_classifier.cpp",
    f"{BOOST}/date_time/example/posix_time/time_periods.cpp",
    f"{BOOST}/multi_index/example/composite_keys.cpp",
    f"{BOOST}/multi_index/example/hashed.cpp",
    f"{BOOST}/multi_index/example/sequenced.cpp",
]
FLAGS = ["-std=c++17", "-I/usr/include/opencv4", "-I/usr/include/eigen3"]

REMARK = re.compile(
    r"(?m)^(?P<file>[^:\n]+):(?P<line>\d+):\d+: (?:"
    r"optimized: +Inlin(?:ing|ed) (?P<inlined>.*?)/\d+ into "
    r"|missed: +not inlinable: .*?/\d+ -> (?P<refused>.*?)/\d+, (?P<why>.*))"
)
# The last part of a name, in a signature such as `T n::C<T>::f(int) [with T = int]`.
OPERATOR = re.compile(r"operator(\(\)|\[\]|[^\w\s(]+| )")
LAST_NAME = re.compile(r"(~?\w+)\(")


def short_name(signature):
    signature = signature.partition(" [with ")[0]
    if re.search(r"<lambda\(.*\)( mutable)?>$", signature):
        return "operator()"
    if operator := OPERATOR.search(signature):
        return operator[0]
    while (shorter := re.sub(r"<[^<>]*>", "", signature)) != signature:
        signature = shorter
    found = LAST_NAME.search(signature)
    return found[1] if found else signature.partition(".")[0]


def decisions_of_gcc(command):
    """By line and callee: for each verdict, whether it was to inline, or None without a body."""
    with tempfile.NamedTemporaryFile("r", errors="replace") as remarks:
        reporting = [f"-fopt-info-inline-optimized-missed={remarks.name}", "-S", "-o", "/dev/null"]
        subprocess.run(["g++", "-w", *command.flags(), command.source, *reporting], check=True)
        text = remarks.read()
    verdicts = defaultdict(set)
    for remark in REMARK.finditer(text):
        if remark["file"] == command.source:
            has_body = "body not available" not in (remark["why"] or "")
            name = short_name(remark["inlined"] or remark["refused"])
            verdicts[int(remark["line"]), name].add(bool(remark["inlined"]) if has_body else None)
    return verdicts


@dataclasses.dataclass
class Score:
    agreed: int = 0
    compared: int = 0
    bodiless: int = 0  # agreed, as neither has a body
    inlined_by_gcc: int = 0

    def add(self, other):
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    def __str__(self):
        return f"{self.agreed / self.compared:.0%}" if self.compared else "-"


def score(calls, verdicts, shows_differences):
    """Like a plan, g++ has inlined a call if it has inlined any copy of it."""
    ours = defaultdict(list)
    for call in calls:
        ours[call.place.line, short_name(call.callee.qualified + "(")].append(call)
    result = Score()
    for key in sorted(ours.keys() & verdicts.keys()):
        ours_inlined, theirs_inlined = any(c.inline for c in ours[key]), True in verdicts[key]
        if verdicts[key] == {None} and not ours_inlined:
            result.bodiless += 1
            continue
        result.compared += 1
        result.agreed += ours_inlined == theirs_inlined
        result.inlined_by_gcc += theirs_inlined
        if shows_differences and ours_inlined != theirs_inlined:
            call = ours[key][0]
            print(f"  line {key[0]}: {call.callee.qualified}: {call.code}, growth {call.growth}")
    return result


def graph_of(request, unit):
    return survey(Program(unit), request).graph


def measure(worker, command, settings, totals, shows_differences):
    text, verdicts = read_text(command.source), decisions_of_gcc(command)
    requests = [actions.request_for(command, settings, algorithm) for algorithm in Algorithm]
    graph = worker.analyze(functools.partial(graph_of, requests[0]), command, text)
    plans, seconds, scores = [], [], []
    for request, total in zip(requests, totals, strict=True):
        start = time.process_time()
        plans.append(plan(graph, request.options).after)
        seconds.append(f"{time.process_time() - start:.2f}")
        calls = actions.plan_file(worker, command, text, request).calls
        scores.append(score(calls, verdicts, shows_differences and not scores))
        total.add(scores[-1])
    greedy, naive = plans
    cells = [
        Path(command.source).stem,
        len(graph.calls),
        f"{greedy.time:,.0f} | {naive.time / greedy.time - 1:+z.1%}",
        f"{greedy.size:,} | {naive.size / greedy.size - 1:+z.1%}",
        " / ".join(seconds),
        scores[0].compared,
        " / ".join(map(str, scores)),
    ]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=[str(DOCS / name) for name in PROGRAMS])
    parser.add_argument("--level", default="3", help="as in -O3")
    parser.add_argument("--unit-floor", type=int, default=InlineSettings().unit_floor)
    parser.add_argument("--differences", action="store_true", help="list where greedy differs")
    options = parser.parse_args()
    settings = InlineSettings(unit_floor=options.unit_floor)
    print(
        "| Program | Calls in graph | Greedy's time | Naive's | Greedy's size | Naive's "
        "| Planning s, greedy / naive | Calls compared | Agreement, greedy / naive |\n"
        + "|---" * 9
        + "|"
    )
    totals = [Score() for _ in Algorithm]
    with contextlib.closing(Worker()) as worker:
        for source in options.sources:
            arguments = ["g++", *FLAGS, f"-O{options.level}", "-c", os.path.abspath(source)]
            measure(worker, CompileCommand(arguments, "/"), settings, totals, options.differences)
    for algorithm, total in zip(Algorithm, totals, strict=True):
        overall = (total.agreed + total.bodiless) / (total.compared + total.bodiless)
        print(
            f"{algorithm}: agrees on {total} of {total.compared} calls with a body, "
            f"and on {overall:.0%} of all {total.compared + total.bodiless}."
        )
    print(f"g++ inlines {totals[0].inlined_by_gcc / totals[0].compared:.0%} of those with a body.")


if __name__ == "__main__":
    # The worker must be able to import `graph_of`.
    from benchmarks.inlining_programs import main as imported_main

    imported_main()
