"""Whatever the edit, a build through the launcher behaves as the plain build does."""

import random

import pytest
from yalla_lsp.substitute.generate import generate

from tests.harness import FIXTURES, Project
from yalla_lsp.project.database import find_command

FAST, SPLICED, ANY = "substituted", "real headers", ""

# name: (old text, new text, how the launcher must compile it)
CATALOGUE = {
    "nothing": ("return 0;", "return 0;", FAST),
    "statement": ("return 0;", 'std::puts("more"); return 3;', FAST),
    "added line": ("  use_bag();", '  std::puts("more");\n  use_bag();', FAST),
    "other overload": ("value = 3.5;", "value = 3;", ANY),
    "new method": ("return 0;", "std::puts(value.shout().c_str()); return 0;", SPLICED),
    "new standard container": (
        "return 0;",
        "std::vector<long> v(9, 4); v.insert(v.begin(), 5); return v[0];",
        SPLICED,
    ),
    "first use of an inline function": ("return 0;", "return spare();", ANY),
    "first use of a class": ("return 0;", "return Circle().describe().size();", ANY),
    "name that libc also has": ("std::abs(-2)", "abs(-2.0)", ANY),
    "library macro": ("return 0;", "\n#if SHAPES_VERSION > 2\nreturn 5;\n#endif\n", FAST),
    "new instantiation": ("name_of<char>", "name_of<float>", ANY),
    "new specialization": (
        "int defined_elsewhere();",
        'template <> struct shapes::Traits<char> { static const char* name() { return "c"; } };'
        "int defined_elsewhere();",
        ANY,
    ),
    "static that was never written": ("  choose();", "  choose(); verbosity = 9;", FAST),
    "local static": ("static int last = 10;", "static long last = 20;", FAST),
    "inlined function": ("return 2 * x;", "return 3 * x;", FAST),
    "lines move": ("void choose() { ", "void choose() {\n\n", ANY),
    "lambda body": ("item * scale", "item * scale + 1", FAST),
    "lambda captures": ("[sum] { return sum + 1; }", "[sum, scale] { return sum * scale; }", FAST),
    "function that the library calls": ("total += c;", "total -= c;", FAST),
    "callback starts to throw": ("total += c;", "total += c; if (c == 'b') throw 4;", FAST),
    "virtual function": ("return side * side;", "return side * side * side;", ANY),
    "virtual function with no linkage": ("return 7;", "return 8;", ANY),
    "layout": ("  int total = 0;", "  long first = 5; int total = 0;", ANY),
    "global initializer": ('"hello "', '"goodbye "', ANY),
    "start-up work removed": ("Registered<int>::token", "0", ANY),
    "start-up work added": ("return 0;", "return Registered<char>::token;", ANY),
    "library's static": ("  choose();", "  choose(); calls_from_this_file = 50;", FAST),
    "macro in a body": ("{ chosen = ", "{\n#define ticket() 0\n chosen = ", ANY),
    "counter": ("return 0;", "return __COUNTER__ + __COUNTER__;", ANY),
    "macro above the includes": (
        "#include <shapes",
        "#define _GLIBCXX_DEBUG\n#include <shapes",
        ANY,
    ),
    "new function": ("  use_bag();", "  return 1; } int more() { Value value; use_bag();", ANY),
    "warning": ("  use_bag();", "  int unused; use_bag();", FAST),
    "last use of a static function": (
        "const auto hidden = make_hidden();",
        "std::unique_ptr<Shape> hidden(new Hidden);",
        ANY,
    ),
    "error": ("value = 3.5;", 'value = "text";', ANY),
    "unbalanced": ("  use_bag();", "  { use_bag();", ANY),
    "undefined function": ("return 0;", "int nowhere(); return nowhere();", ANY),
}


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def substituted(request, tmp_path_factory, compiler):
    flags = ["-std=c++17", request.param, "-g", "-Wall", "-isystem", "lib"]
    with Project(tmp_path_factory.mktemp("shapes"), compiler, flags) as project:
        project.copy(FIXTURES / "shapes")
        project.run(compiler, "-c", "other.cpp")
        assert "substituted: " in project.substitute("shapes.hpp")
        generate(find_command(project.root / "main.cpp"), with_spare=True)
        yield project


@pytest.fixture
def shapes(substituted):
    original = substituted.read("main.cpp")
    yield substituted
    substituted.write("main.cpp", original)


@pytest.mark.parametrize("name", CATALOGUE)
def test_edit(shapes, name):
    old, new, route = CATALOGUE[name]
    shapes.edit(old, new)
    assert shapes.launched("other.o") == shapes.plain("other.o")
    assert shapes.route.startswith(route)


def test_removed_call_needs_no_definition(shapes):
    shapes.edit("defined_elsewhere());", "0);")
    behaviour = shapes.launched()
    assert shapes.route.startswith(FAST)
    assert behaviour.linked
    assert behaviour == shapes.plain()


@pytest.mark.parametrize("seed", range(3))
def test_several_edits_at_once(shapes, seed):
    fast = [edit for edit in CATALOGUE.values() if edit[2] == FAST]
    for old, new, _ in random.Random(seed).sample(fast, 5):
        if old in shapes.read("main.cpp"):
            shapes.edit(old, new)
    assert shapes.launched("other.o") == shapes.plain("other.o")


def test_sanitizers_find_nothing(project):
    project.copy(FIXTURES / "shapes")
    project.flags += [
        "-isystem",
        "lib",
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
    ]
    project.substitute("shapes.hpp")
    project.edit("item * scale", "item * scale + 1")
    project.edit("return 0;", 'std::puts("more"); return 0;')
    behaviour = project.launched("other.cpp")
    assert project.route.startswith(FAST)
    assert (behaviour.linked, behaviour.status) == (True, 0)
    assert behaviour == project.plain("other.cpp")
