"""Which library bodies stay in the lightweight header, and so are inlined as usual."""

import pytest

LIBRARY = """\
#include <cstdio>
struct Grid {
  explicit Grid(int size) : size(size), cells(new char[size * size + size % 3 + size % 5]()) {}
  char& at(int x, int y) { return cells[(y % size * size + x % size) ^ (x & y & 1)]; }
  int size;
  char* cells;
};
"""

# The body of a function, and the members of Grid that keep their bodies for it.
USES = {
    "hot loop": ("for (int i = 0; i < n; ++i) g.at(i, n) += 1;", {"Grid", "at"}),
    "many rounds": ("for (int i = 0; i < 99999; ++i) g.at(i, n) += 1;", {"Grid", "at"}),
    "few rounds": ("for (int i = 0; i < 3; ++i) g.at(i, n) += 1;", set()),
    "printing loop": ('for (int i = 0; i < n; ++i) std::printf("%d", g.at(i, n));', set()),
    "no loop": ("g.at(n, n) = 1;", set()),
}


def inlined(project, main):
    project.flags += ["-isystem", "lib"]
    project.write("lib/lib.hpp", LIBRARY)
    project.write("main.cpp", f'#include "lib.hpp"\n{main}\n')
    project.substitute("lib.hpp")
    headers = "".join(path.read_text() for path in project.root.glob(".yalla/*/*/lightweight.hpp"))
    bodies = {"Grid": "new char[", "at": "return cells["}
    return {name for name, text in bodies.items() if text in headers}


@pytest.mark.parametrize("use", USES)
def test_bodies_follow_the_heat(project, use):
    code, expected = USES[use]
    main = f"int main(int n, char**) {{ Grid g(n); {code} return g.cells[0]; }}"
    assert inlined(project, main) == expected


@pytest.mark.parametrize(("level", "expected"), [("-O2", {"at"}), ("-O0", set())])
def test_function_that_another_file_may_call_in_a_loop(project, level, expected):
    project.flags.append(level)
    assert inlined(project, "char corner(Grid& g, int n) { return g.at(n, n); }") == expected
