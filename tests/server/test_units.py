"""The worker's cache of parsed files: shared between analyses, never stale, and bounded."""

import contextlib
import time

import pytest

from yalla_lsp.costs import includes as cost
from yalla_lsp.frontend.units import MAX_UNITS
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.project.command import CompileCommand

TEXT = '#include "header.hpp"\nType value;\n'


def type_of_value(unit):
    return list(unit.cursor.get_children())[-1].type.get_canonical().spelling


def was_seen_before(unit):
    seen, unit.seen = hasattr(unit, "seen"), True
    return seen


@pytest.fixture
def worker():
    with contextlib.closing(Worker()) as made:
        yield made


def command(project, name="main.cpp"):
    project.write(name, "")
    return CompileCommand(["g++", "-c", name], str(project.root))


def test_same_text_is_parsed_again_once_a_header_changes(gcc_project, worker):
    main = command(gcc_project)
    assert worker.analyze(type_of_value, main, TEXT) != "char"
    gcc_project.write("header.hpp", "using Type = char;")
    time.sleep(2.1)  # a header younger than this is never taken to be unchanged
    for _ in range(2):
        assert worker.analyze(type_of_value, main, TEXT) == "char"
    gcc_project.write("header.hpp", "using Type = double;")
    assert worker.analyze(type_of_value, main, TEXT) == "double"


def test_least_recently_used_unit_is_dropped(gcc_project, worker):
    oldest, *others = (command(gcc_project, f"{n}.cpp") for n in range(MAX_UNITS + 1))
    assert not any(worker.analyze(was_seen_before, it, "") for it in (oldest, *others))
    assert all(worker.analyze(was_seen_before, it, "") for it in others)
    assert not worker.analyze(was_seen_before, oldest, "")


def test_symbols_are_counted_around_code_that_is_skipped(gcc_project, worker):
    gcc_project.write("header.hpp", "using Type = char;")
    main, text = command(gcc_project), f"{TEXT}#if 0\nskipped here\n#endif\nint unfinished(stray"
    assert cost.symbols_used(worker, main, text, cost.profile(worker, main, text)) == {0: ["Type"]}
