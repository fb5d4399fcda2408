"""Random edits to random programs. YALLA_TEST_PROGRAMS=25 makes this 2,000 edits."""

import os

import pytest

from tests.programs import LIBRARY, Program

PROGRAMS = int(os.environ.get("YALLA_TEST_PROGRAMS", "1"))
EDITS = 20


@pytest.mark.parametrize("flags", ["-O0", "-O3 -g"])
@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_launcher_agrees_with_the_plain_build(project, seed, flags):
    program = Program(f"{seed} {flags} {project.compiler}")
    project.flags = ["-std=c++17", *flags.split()]
    project.write("lib.hpp", LIBRARY)
    project.write("main.cpp", program.text())
    assert "substituted: " in project.substitute("lib.hpp")
    marked = project.read("main.cpp").partition("\n")[0]

    fast = 0
    for _ in range(EDITS):
        saved = program.edit()
        project.write("main.cpp", program.text().replace('#include "lib.hpp"', marked))
        launched = project.launched()
        assert launched.linked
        assert launched == project.plain()
        if project.route.startswith("substituted"):
            fast += 1
        else:  # or every later edit would miss as well
            program.undo(saved)
    print(f"{fast} of {EDITS} edits were substituted")
    assert fast
