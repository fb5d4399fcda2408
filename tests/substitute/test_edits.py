"""Whatever the edit, a build through the launcher behaves as the plain build does."""

import random

import pytest

from tests.harness import FIXTURES, PATCH, PLAIN, REAL_HEADERS, STORED, WHOLE_FILE, Project, require

# name: (old text, new text, how the launcher must compile it)
CATALOGUE = {
    "nothing": ("return 0;", "return 0;", STORED),
    "statement": ("return 0;", 'std::puts("more"); return 3;', PATCH),
    "added line": ("  use_bag();", '  std::puts("more");\n  use_bag();', PATCH),
    "other overload": ("value = 3.5;", "value = 3;", PATCH),
    "new method": ("return 0;", "std::puts(value.shout().c_str()); return 0;", PATCH),
    "new standard container": (
        "return 0;",
        "std::vector<long> v(9, 4); v.insert(v.begin(), 5); return v[0];",
        PATCH,
    ),
    "first use of an inline function": ("return 0;", "return spare();", PATCH),
    "first use of a class": ("return 0;", "return Circle().describe().size();", PATCH),
    "name that libc also has": ("std::abs(-2)", "abs(-2.0)", PATCH),
    "library macro": ("return 0;", "\n#if SHAPES_VERSION > 2\nreturn 5;\n#endif\n", PATCH),
    "new instantiation": ("name_of<char>", "name_of<float>", PATCH),
    "new specialization": (
        "int defined_elsewhere();",
        'template <> struct shapes::Traits<char> { static const char* name() { return "c"; } };'
        "int defined_elsewhere();",
        REAL_HEADERS,
    ),
    "static that was never written": ("  choose();", "  choose(); verbosity = 9;", PATCH),
    "local static": ("static int last = 10;", "static long last = 20;", PATCH),
    "inlined function": ("return 2 * x;", "return 3 * x;", PATCH),
    "lines move": ("void choose() { ", "void choose() {\n\n", PATCH),
    "lambda body": ("item * scale", "item * scale + 1", PATCH),
    "lambda captures": ("[sum] { return sum + 1; }", "[sum, scale] { return sum * scale; }", PATCH),
    "function that the library calls": ("total += c;", "total -= c;", PATCH),
    "callback starts to throw": ("total += c;", "total += c; if (c == 'b') throw 4;", PATCH),
    "virtual function": ("return side * side;", "return side * side * side;", PATCH),
    "virtual function with no linkage": ("return 7;", "return 8;", PATCH),
    "layout": ("  int total = 0;", "  long first = 5; int total = 0;", PATCH),
    "global initializer": ('"hello "', '"goodbye "', PATCH),
    "start-up work removed": (
        "Registered<int>::token",
        "0",
        {"g++": REAL_HEADERS, "clang++-19": PLAIN},
    ),
    "start-up work added": ("return 0;", "return Registered<char>::token;", PATCH),
    "library's static": ("  choose();", "  choose(); calls_from_this_file = 50;", PATCH),
    "macro in a body": ("{ chosen = ", "{\n#define ticket() 0\n chosen = ", WHOLE_FILE),
    "counter": ("return 0;", "return __COUNTER__ + __COUNTER__;", PATCH),
    "macro above the includes": (
        "#include <shapes",
        "#define _GLIBCXX_DEBUG\n#include <shapes",
        PLAIN,
    ),
    "new function": ("  use_bag();", "  return 1; } int more() { Value value; use_bag();", PATCH),
    "warning": ("  use_bag();", "  int unused; use_bag();", PATCH),
    "last use of a static function": (
        "const auto hidden = make_hidden();",
        "std::unique_ptr<Shape> hidden(new Hidden);",
        WHOLE_FILE,
    ),
    "error": ("value = 3.5;", 'value = "text";', REAL_HEADERS),
    "unbalanced": ("  use_bag();", "  { use_bag();", REAL_HEADERS),
    "undefined function": ("return 0;", "int nowhere(); return nowhere();", PATCH),
}


@pytest.fixture(scope="module", params=["g++ -O2", "clang++-19 -O0"])
def substituted(request, tmp_path_factory):
    compiler, level = request.param.split()
    root = tmp_path_factory.mktemp("shapes")
    flags = ["-std=c++17", level, "-g", "-Wall", "-isystem", str(root / "lib")]
    with Project(root, require(compiler), flags) as project:
        project.copy(FIXTURES / "shapes")
        project.run(compiler, "-c", "other.cpp")
        assert "substituted: " in project.substitute("shapes.hpp")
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
    # The optimizer knows every subclass of `Hidden`, so it must see the whole file.
    shapes.check({"": route, "-O2": WHOLE_FILE} if route == PATCH else route, "other.o")


def test_removed_call_needs_no_definition(shapes):
    shapes.edit("defined_elsewhere());", "0);")
    assert shapes.check({"": PATCH, "-O2": WHOLE_FILE}).linked


@pytest.mark.parametrize("seed", range(2))
def test_several_edits_at_once(shapes, seed):
    fast = [edit for edit in CATALOGUE.values() if edit[2] == PATCH]
    for old, new, _ in random.Random(seed).sample(fast, 5):
        if old in shapes.read("main.cpp"):
            shapes.edit(old, new)
    shapes.check("substituted", "other.o")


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
    behaviour = project.check(WHOLE_FILE, "other.cpp")
    assert (behaviour.linked, behaviour.status) == (True, 0)
