"""A seeded slice of the fuzzer, and checks of the fuzzer itself."""

import random
import subprocess

import pytest

from tests.harness import require
from tests.substitute.fuzzing.builds import Fault, Workspace
from tests.substitute.fuzzing.cases import Case
from tests.substitute.fuzzing.programs import KINDS, MAIN, Author, Program
from tests.substitute.fuzzing.series import edit_program


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("seed", range(2))
def test_launcher_agrees_with_the_plain_build(tmp_path, compiler, level, seed):
    routes = []
    for step in edit_program(tmp_path / "program", f"{seed}{compiler}{level}", 15, compiler, level):
        if step.failure:
            step.failure.keep(tmp_path / "case")
            pytest.fail(f"{tmp_path}/case/repro.sh: " + "\n".join(step.failure.fault))
        routes += step.routes if step.compiles else []
    assert sum(route.startswith("substituted") for route in routes) > len(routes) / 2


def test_every_kind_of_part_compiles_and_links(tmp_path, compiler):
    """One that did not would be passed over in silence, and test nothing."""
    author, program = Author(random.Random(0), 23, is_careful=True), Program()
    for kind in KINDS:
        program.parts.append(author.new_part(program, kind))
    with Workspace(tmp_path / "program", [], []) as workspace:
        workspace.write(program.files())
        command = [compiler, "-std=c++23", "-w", "-isystem", "vendor", "main.cpp", "other.cpp"]
        subprocess.run(command, cwd=workspace.root, check=True)
        subprocess.run("./a.out", cwd=workspace.root, check=True)


def test_kept_script_passes_where_nothing_is_wrong(tmp_path):
    author = Author(random.Random(0), 11)
    before = Program([author.new_part(Program(), "table")])
    after = Program(before.parts, tops={MAIN: "// a note"})
    command = [require("g++"), "-isystem", "vendor"]
    Case(command, [MAIN], 1, before, after, Fault("none", "nothing"), []).keep(tmp_path)
    done = subprocess.run(tmp_path / "repro.sh", capture_output=True, text=True, check=True)
    assert "substituted: patch" in done.stdout
