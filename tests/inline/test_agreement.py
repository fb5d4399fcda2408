"""The plan for a real program, against what g++ does with it."""

import contextlib

from benchmarks.inlining_programs import DOCS, decisions_of_gcc, score
from tests.harness import require
from yalla_lsp.flow.inlining.model import Algorithm
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.inline import actions
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.project.settings import InlineSettings


def test_both_algorithms_mostly_agree_with_gcc_and_with_each_other(standard):
    source = require(str(DOCS / "rapidjson-doc/examples/filterkey/filterkey.cpp"))
    command = CompileCommand([require("g++"), standard, "-O3", "-c", source], "/")
    requests = (actions.request_for(command, InlineSettings(), each) for each in Algorithm)
    with contextlib.closing(Worker()) as worker:
        greedy, naive = (actions.plan_file(worker, command, read_text(source), r) for r in requests)
    verdicts = decisions_of_gcc(command)
    for plan in (greedy, naive):
        found = score(plan.calls, verdicts, shows_differences=False)
        assert found.compared >= 30
        assert found.agreed >= 0.85 * found.compared
    assert naive.after.time <= 1.03 * greedy.after.time
