"""With a plain compiler, the generated files build the same program, or say what to do."""

import os
import shutil
import time

import pytest

from tests.harness import FIXTURES, Project

ADVICE = "run yalla substitute --in-source main.cpp"
GENERATED = ("main.yalla.hpp", "main.yalla.cpp")

LIBRARY = """\
#ifndef LIB_HPP
#define LIB_HPP
extern "C" int printf(const char*, ...);
#define LIB_NORM(v) norm(v)
namespace lib {
#ifdef LIB_WIDE
constexpr int width = 2;
#else
constexpr int width = 1;
#endif
struct V {
  int v;
  void dump() const { for (int i = 0; i < v; ++i) printf("dump %d\\n", i); }
};
inline int norm(V) { return 7; }
inline void show(int n) { printf("%s %d %d %d\\n", LIB_NAME, n, width, LIB_LEVEL); }
inline void show(double n) { for (int i = 0; i < 2; ++i) printf("double %f\\n", n); }
template <class T> struct Traits { static constexpr int id = 0; };
template <class T> int hook(T*, ...) { return 0; }
template <class T> void report(T t) {
  for (int i = 0; i < 2; ++i) printf("%d %d\\n", Traits<T>::id, hook(&t, 0));
}
}  // namespace lib
#endif
"""
OWN = """\
#pragma once
#define LIB_LEVEL 1
#define LIB_NAME "one"
#include <lib.hpp>
constexpr int limit = 10;
inline int scaled(int n) { return n * 3; }
"""
MAIN = """\
#include "own.hpp"
int main() {
  lib::V v{1};
  lib::show(scaled(v.v) + limit);
  lib::report(v);
}
"""


def in_source(project, *headers):
    return project.substitute(*headers, options=["--in-source"])


def built(project, *others):
    return project.plain(*others, "main.yalla.cpp")


def with_real_headers(project, *others):
    real = Project(project.root, project.compiler, [*project.flags, "-DYALLA_REAL_HEADERS"])
    behaviour = real.plain(*others)
    assert behaviour.linked
    return behaviour


def warnings(behaviour):
    return [line for line in behaviour.diagnostics if " warning: " in line]


def is_stale(project):
    return "stale" in project.run("yalla", "status").stdout


def stamps(project):
    return [(project.root / name).stat().st_mtime_ns for name in GENERATED]


@pytest.fixture(scope="module")
def substituted(tmp_path_factory, compiler):
    flags = ["-std=c++17", "-O2", "-Wall", "-pedantic", "-isystem", "lib"]
    with Project(tmp_path_factory.mktemp("substituted"), compiler, flags) as project:
        project.write("lib/lib.hpp", LIBRARY)
        project.write("own.hpp", OWN)
        project.write("main.cpp", MAIN)
        in_source(project, "lib.hpp")
        assert not project.plain().linked  # so the wrappers do hold the library's code
        yield project


@pytest.fixture
def small(substituted, project):
    shutil.copytree(substituted.root, project.root, dirs_exist_ok=True)
    project.flags = [*substituted.flags]
    project.write_database()
    return project


@pytest.fixture
def shapes(project):
    project.copy(FIXTURES / "shapes")
    project.flags += ["-isystem", "lib"]
    return project


def test_builds_with_no_launcher(shapes):
    original, expected = shapes.read("main.cpp"), shapes.plain("other.cpp")
    in_source(shapes, "shapes.hpp")
    assert built(shapes, "other.cpp") == expected
    assert "shapes.hpp" not in shapes.run(shapes.compiler, *shapes.flags, "-M", "main.cpp").stdout
    assert not shapes.plain("other.cpp").linked

    shapes.flags.append("-D_GLIBCXX_DEBUG")  # not the build that they were made for
    assert built(shapes, "other.cpp").output == expected.output

    shapes.run("yalla", "restore", "main.cpp")
    assert shapes.read("main.cpp") == original
    assert not list(shapes.root.glob("*.yalla.*"))


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("own.hpp", "limit = 10", "limit = 20"),
        ("own.hpp", "n * 3", "n * 4"),
        ("own.hpp", "{ return n", "{ int unused; return n + 1"),
        ("main.cpp", "v{1}", "v{2}; int extra = 4; lib::show(extra)"),
    ],
)
def test_edit_is_honoured(small, file, old, new):
    before = built(small)
    small.edit(old, new, file)
    after, expected = built(small), with_real_headers(small)
    assert after.output == expected.output != before.output
    assert warnings(after) == warnings(expected)


def test_build_learns_that_it_depends_on_the_projects_header(small):
    assert "own.hpp" in small.run(small.compiler, *small.flags, "-MM", "main.cpp").stdout


COULD_DIFFER = {
    "overload that was left out": (
        "main.cpp",
        "int main() {",
        "int norm(...) { return -1; }\nint main() { lib::show(norm(lib::V{}));",
    ),
    "name from a macro": ("main.cpp", "v.v", "LIB_NORM(v)"),
    "function with no wrapper": ("main.cpp", "lib::report", "v.dump(); lib::report"),
    "specialization": (
        "main.cpp",
        "int main",
        "template <> struct lib::Traits<lib::V> { static constexpr int id = 5; };\nint main",
    ),
    "hook": ("main.cpp", "int main", "namespace lib { int hook(V*, int) { return 5; } }\nint main"),
    "new setting": ("own.hpp", "#include", "#define LIB_WIDE\n#include"),
    "number in a setting": ("own.hpp", "LIB_LEVEL 1", "LIB_LEVEL 2"),
    "text in a setting": ("own.hpp", '"one"', '"two"'),
}


@pytest.mark.parametrize("kind", COULD_DIFFER)
def test_edit_that_could_differ_is_stopped(small, kind):
    file, old, new = COULD_DIFFER[kind]
    small.edit(old, new, file)
    expected, stopped = with_real_headers(small), built(small)
    assert not stopped.compiled and ADVICE in next(d for d in stopped.diagnostics if "error" in d)
    if kind in ("specialization", "hook"):
        refused = small.run("yalla", "substitute", "--in-source", "main.cpp", check=False)
        assert "extends the library" in refused.stderr
    else:
        in_source(small)
        assert built(small) == expected


def test_setting_above_the_include_stops_the_link(small):
    small.edit("#include", "#define LIB_WIDE\n#include")
    assert small.plain().compiled
    assert "run_yalla_substitute_in_source" in small.link("main.yalla.cpp", check=False).stderr
    in_source(small)
    assert built(small) == with_real_headers(small)


def test_setting_of_the_build_gives_the_real_headers(small):
    before = built(small)
    small.flags.append("-DLIB_WIDE")
    assert built(small) == with_real_headers(small) != before


def test_edited_library_is_reported(small):
    small.edit("width = 1", "width = 3", "lib/lib.hpp")
    for name in GENERATED:
        os.utime(small.root / name, (time.time() - 60,) * 2)
    assert any(ADVICE in line for line in built(small).diagnostics)
    assert is_stale(small)
    assert small.launched("main.yalla.cpp").output == with_real_headers(small).output
    in_source(small)
    assert built(small) == with_real_headers(small)


def test_body_that_needs_nothing_new_rewrites_nothing(small):
    before = stamps(small)
    small.edit("lib::report(v);", "for (int round = 0; round < 2; ++round) lib::show(round);")
    small.edit("n * 3", "n * 5 /* more */", "own.hpp")
    assert not is_stale(small)
    assert "up to date" in in_source(small)
    assert stamps(small) == before
    assert built(small) == with_real_headers(small)


def test_body_that_needs_a_new_name_is_stale(small):
    small.edit("v.v", "norm(v)")
    assert is_stale(small)


def test_body_that_needs_a_new_overload_is_regenerated(small):
    small.edit("+ limit", "+ 0.5")
    assert not built(small).linked
    in_source(small)
    assert built(small) == with_real_headers(small)


@pytest.mark.parametrize(
    ("library", "own"),
    [
        ("#pragma once\nstruct S { int n = 4; };", "#include <lib.hpp>\nint f() { return S().n; }"),
        (
            "struct S { char c; int n; };",
            "#pragma pack(push, 1)\n#include <lib.hpp>\n#pragma pack(pop)\n"
            "int f() { return sizeof(S); }",
        ),
        (
            "int g(long) { return 1; }\ninline int h() { return g(0); }",
            "int g(int) { return 2; }\n#include <lib.hpp>\nint f() { return h(); }",
        ),
        (
            '#include "../settings.hpp"\ninline int h() { return setting; }',
            "#include <lib.hpp>\nint f() { return h(); }",
        ),
    ],
    ids=["pragma once", "packed", "earlier overload", "includes the project"],
)
def test_library_that_cannot_be_moved_is_read(gcc_project, library, own):
    project = gcc_project
    project.flags += ["-isystem", "lib"]
    guarded = library if "once" in library else f"#ifndef LIB\n#define LIB\n{library}\n#endif"
    project.write("lib/lib.hpp", f"{guarded}\n")
    project.write("settings.hpp", "constexpr int setting = 3;\n")
    project.write("own.hpp", f"{own}\n")
    project.write("main.cpp", '#include "own.hpp"\nint main() { return f(); }\n')
    in_source(project, "own.hpp")
    project.edit("3", "4", "settings.hpp")
    assert built(project) == with_real_headers(project)


def test_wrappers_draw_no_warnings(project):
    project.flags = ["-O0", "-Wall", "-Wextra", "-isystem", "lib"]
    project.write("lib/lib.hpp", "__attribute__((warn_unused_result)) inline int f() { return 0; }")
    project.write("main.cpp", "#include <lib.hpp>\nint main() { return f(); }\n")
    in_source(project, "lib.hpp")
    assert not project.plain().linked
    assert not project.run(project.compiler, *project.flags, "-c", "main.yalla.cpp").stderr


def test_setting_between_includes_is_stopped(gcc_project):
    project = gcc_project
    project.flags += ["-isystem", "lib"]
    project.write("lib/lib.hpp", LIBRARY.replace("LIB_NAME", '""').replace("LIB_LEVEL", "0"))
    source = "#include <cstddef>\n#include <lib.hpp>\nint main() { return lib::width; }\n"
    project.write("main.cpp", source)
    in_source(project, "cstddef")
    assert built(project).status == 1
    project.edit("#include <lib", "#define LIB_WIDE\n#include <lib")
    assert not built(project).compiled


@pytest.fixture
def of_format_1(gcc_project):
    gcc_project.copy(FIXTURES / "in_source_format_1")
    gcc_project.flags += ["-isystem", "lib"]
    gcc_project.write_database()
    return gcc_project


def test_format_1_is_refreshed(of_format_1):
    assert is_stale(of_format_1)
    in_source(of_format_1)
    assert all("(format 2)" in of_format_1.read(name) for name in GENERATED)
    assert not is_stale(of_format_1)
    assert built(of_format_1).output == "hello 0\nhello 1\n"


def test_format_1_is_restored(of_format_1):
    of_format_1.run("yalla", "restore", "main.cpp")
    assert not list(of_format_1.root.glob("*.yalla.*"))
    assert of_format_1.plain().output == "hello 0\nhello 1\n"


def test_missing_files_are_generated_again(small):
    for name in GENERATED:
        (small.root / name).unlink()
    in_source(small)
    assert built(small) == with_real_headers(small)


def test_leaves_a_file_of_the_users_alone(gcc_project):
    gcc_project.write("main.cpp", "#include <string>\nint main() {}\n")
    gcc_project.write("main.yalla.hpp", "mine")
    arguments = ["substitute", "main.cpp", "--header", "string", "--in-source", "--"]
    assert "did not write it" in gcc_project.run("yalla", *arguments, check=False).stderr
    assert gcc_project.read("main.yalla.hpp") == "mine"
