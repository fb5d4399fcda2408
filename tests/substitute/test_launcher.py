"""The launcher in a build: changed inputs, recovery, depfiles and passing through."""

import contextlib
import os
import re
import resource
import shutil
import signal
from pathlib import Path

import pytest

from tests.harness import PATCH, PLAIN, REAL_HEADERS, STORED

LIBRARY = """\
#pragma once
#include <cstdio>
template <class T>
void show(T value) { for (int i = 0; i < 2; ++i) std::printf("v%d ", int(value)); }
inline void other() { for (int i = 0; i < 2; ++i) std::puts("other"); }
#if defined(LOUD) || __has_include("loud.h")
#define LEVEL 2
#else
#define LEVEL 1
#endif
"""
MAIN = "#include <lib.hpp>\nint main() {\n  show(LEVEL);\n}\n"


def substitute(project, main=MAIN):
    project.write("second/lib.hpp", LIBRARY)
    project.write("main.cpp", main)
    project.flags += ["-Ifirst", "-Isecond"]
    project.substitute("lib.hpp")
    return project


@pytest.fixture
def small(project):
    return substitute(project)


CHANGES = {
    "library upgrade": lambda p: p.edit('"v%d "', '"w%d "', "second/lib.hpp"),
    "flag": lambda p: p.flags.append("-DLOUD"),
    "header that hides another": lambda p: p.write("first/lib.hpp", LIBRARY.replace("v%d", "x%d")),
    "header that is tested for": lambda p: p.write("second/loud.h", ""),
}


@pytest.mark.parametrize("change", CHANGES)
def test_right_at_once_and_fast_again_later(small, change):
    before = small.plain()
    CHANGES[change](small)
    assert small.check(PLAIN) != before
    small.settle()
    small.check(STORED)


def test_error_comes_from_the_real_headers_and_its_fix_is_fast(small):
    small.edit("show(LEVEL);", "show(nullptr, 2);")
    assert not small.check(REAL_HEADERS).compiled
    small.edit("nullptr, ", "")
    assert small.check(PATCH).output == "v2 v2 "


@pytest.mark.parametrize("damaged", ["snapshot", "*/image", "*/blocks", "head*/*.?ch"])
def test_damaged_cache_recovers(small, damaged):
    path = min(small.root.glob(f".yalla/*/{damaged}"))
    path.write_bytes(path.read_bytes()[:500])
    small.edit("show(LEVEL);", "show(7);")
    assert small.launched() == small.plain()
    small.settle()
    small.check(STORED)


def test_fresh_clone_becomes_fast(small):
    shutil.rmtree(small.root / ".yalla")
    small.settle()
    small.check(STORED)
    assert small.read(".yalla/.gitignore") == "*\n"


@pytest.mark.parametrize("flags", [["-MD"], ["-MMD", "-MP", "-MT", "target", "-MF", "main.d"]])
def test_depfile_names_the_real_headers(small, flags):
    def words():
        text = small.read("main.d").replace("\\\n", " ")
        return {(small.root / word).resolve() for word in text.split()}

    small.edit("show(LEVEL);", "show(3);")
    small.run(*small.compile_command(), *flags)
    expected = words()
    (small.root / "main.d").unlink()
    small.launch(*flags)
    assert small.route.startswith("substituted")
    assert (small.root / "second/lib.hpp").resolve() in words()
    # Clang also lists headers that were only tested for.
    assert words() == expected if small.compiler == "g++" else words() <= expected


def test_warnings_as_errors(project):
    project.flags += ["-Wall", "-Wextra", "-pedantic", "-Werror"]
    substitute(project).edit("show(LEVEL);", "show(3);")
    assert project.launched().output == "v3 v3 "
    assert project.route.startswith("substituted")
    project.edit("show(3);", "int unused;")
    assert not project.check(REAL_HEADERS).compiled


def test_warnings_of_untouched_functions_are_repeated(project):
    project.flags.append("-Wall")
    substitute(
        project, MAIN.replace("int main", "void noisy() { int a; show(1); show(2); }\nint main")
    )
    project.edit("show(LEVEL);", "int b; show(LEVEL);")
    assert project.launch().stderr == project.run(*project.compile_command()).stderr != ""
    assert project.route.startswith("substituted")


def test_vendored_header_and_packing(project):
    project.flags += ["-Wno-pragma-pack"] if "clang" in project.compiler else []
    project.write("lib.hpp", LIBRARY + "#pragma pack(push, 1)\n")
    project.write(
        "main.cpp", '#include "lib.hpp"\nstruct S { char c; int i; };\nint main() { show(1); }\n'
    )
    project.substitute("lib.hpp")
    project.edit("show(1)", "show(int(sizeof(S)))")
    assert project.launched().output == "v5 v5 "
    assert project.route.startswith("substituted")


LAYOUTS = {
    "include at the end": MAIN + '#include "tail.inc"\n',
    "include in an array": MAIN.replace(
        "int m", 'int table[] = {\n#include "table.inc"\n};\nint m'
    ),
    "include in extern C": MAIN.replace("int m", 'extern "C" {\n#include <fcntl.h>\n}\nint m'),
    "all in a conditional": f"#if 1\n{MAIN}#else\n#include <missing>\nint main() {{}}\n#endif\n",
    "in the second branch": f"#if 0\n#include <missing>\nint main() {{}}\n#else\n{MAIN}#endif\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_includes_anywhere(project, layout):
    project.write("tail.inc", "int tail() { show(5); return 0; }\nint started = tail();\n")
    project.write("table.inc", "1, 2")
    substitute(project, LAYOUTS[layout]).edit("show(LEVEL);", "show(3);\n")
    project.check(PATCH)
    project.edit("5", "6", "tail.inc")
    assert project.launched() == project.plain()


def test_late_include_that_would_be_read_twice(project):
    project.write("once.hpp", "#pragma once\n#undef LEVEL\n#define LEVEL 7\n")
    late = '#undef LEVEL\n#define LEVEL 8\nnamespace {\n#include "once.hpp"\n}\nint m'
    substitute(project, MAIN.replace("int m", f'#include "once.hpp"\n{late}'))
    project.edit("show(LEVEL);", "show(LEVEL + 1);")
    assert project.launched().output == "v9 v9 "


@pytest.mark.parametrize("construct", ["__TIME__[0] > 0", "sizeof(__BASE_FILE__)"])
def test_unhandled_construct_is_named(gcc_project, construct):
    substitute(gcc_project, MAIN.replace("LEVEL", construct))
    assert re.search(r"__\w+", construct)[0] in gcc_project.run("yalla", "status").stdout
    assert gcc_project.launched() == gcc_project.plain()
    gcc_project.edit("show(", "show(1 + ")
    assert gcc_project.launched() == gcc_project.plain()
    assert not gcc_project.route.startswith("substituted")


def residents(folder):
    """Those whose command line is that of a launcher in this test."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [int(path.parent.name)] if str(folder).encode() in path.read_bytes() else []
    return found


@pytest.fixture
def apart(gcc_project):
    """With limits of its own, so that no other test's resident serves it."""
    gcc_project.flags.append(f"-I{gcc_project.root}")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (500 + os.getpid() % 500, hard))
    yield substitute(gcc_project)
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    for process in residents(gcc_project.root):
        os.kill(process, signal.SIGKILL)


def test_resident_compiles_in_each_launchers_environment(apart):
    apart.edit("show(LEVEL)", "show(5)")
    apart.launch(YALLA_NO_RESIDENT="1")
    assert not residents(apart.root)
    for _ in range(20):  # it may not be listening yet
        if "routes.patch" not in apart.launch(PYTHONPROFILEIMPORTTIME="1").stderr:
            break
    else:
        pytest.fail("each launcher compiled for itself")
    apart.edit("show(5)", "show(6)")
    assert apart.check(PATCH).output == "v6 v6 "
    apart.environment["CPATH"] = "elsewhere"
    apart.check(f"{PLAIN}: the compiler or its environment changed")


def test_launcher_does_without_a_resident_that_died(apart):
    apart.edit("show(LEVEL)", "show(5)")
    apart.launch()
    (process,) = residents(apart.root)
    os.kill(process, signal.SIGKILL)
    assert apart.check(PATCH).output == "v5 v5 "


def test_disabled(gcc_project):
    substitute(gcc_project)
    done = gcc_project.run(
        "yalla-cc", *gcc_project.compile_command(), YALLA_DISABLE="1", YALLA_VERBOSE="1"
    )
    assert done.stderr == ""


def test_other_commands_pass_through(gcc_project):
    substitute(gcc_project)
    assert "g++" in gcc_project.run("yalla-cc", "g++", "--version").stdout
    gcc_project.run("yalla-cc", "g++", "-Isecond", "main.cpp", "-o", "whole")
    assert gcc_project.run("./whole").stdout == "v1 v1 "
    assert gcc_project.run("yalla-cc", "no-such-compiler", check=False).returncode == 127
