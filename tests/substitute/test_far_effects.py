"""Edits that act at a distance: through headers, hooks, layouts and the optimizer's knowledge."""

import tomllib

import pytest

from tests.harness import FIXTURES, Project, require

CASES = tomllib.loads((FIXTURES / "far_effects.toml").read_text())


@pytest.mark.parametrize("name", CASES)
def test_far_effect(tmp_path, name):
    case = CASES[name]
    compiler, *flags = case["build"].split()
    with Project(tmp_path, require(compiler), [*flags, "-isystem", "lib"]) as project:
        for path, text in case["files"].items():
            project.write(path, text)
        project.substitute("lib.hpp")
        for path, old, new in case["edits"]:
            project.edit(old, new, path)
        behaviour = project.check(case["route"], *case["files"].keys() & {"other.cpp"})
        assert (behaviour.output if behaviour.linked else None) == case.get("prints")
