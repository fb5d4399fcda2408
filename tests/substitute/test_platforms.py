"""Other build systems, machines and standards."""

import pytest

from tests.harness import PATCH, Project, require

CONFIGURED = """\
#include <stdio.h> // yalla: substitute
#ifdef LARGE_PAGES
const int page = 64;
#else
const int page = 4;
#endif
int main() { printf("old %d %d", page, copies); }
"""


def write_with_precompiled_header(project):
    project.write("main.cpp", CONFIGURED)
    project.write("pch/all.hpp", '#include <stdlib.h>\n#include "../options.hpp"\n')
    project.write("options.hpp", "#define LARGE_PAGES\nconstexpr int copies = 1;\n")


def rebuild_after_edits(project):
    def build():
        log = project.run(require("ninja"), "-C", "build", YALLA_VERBOSE="1").stdout
        return log, project.run("build/program").stdout

    project.hold_lock()
    assert build()[1] == "old 64 1"
    assert "main.cpp: substituted: " in project.run("yalla", "substitute", "main.cpp").stdout
    project.edit("old", "new")
    log, output = build()
    assert (output, PATCH in log) == ("new 64 1", True), log
    project.edit("= 1", "= 2", "options.hpp")
    assert build()[1] == "new 64 2"
    assert "no work to do" in build()[0]


def configure_with_cmake(project):
    settings = [f"CXX_COMPILER={project.compiler}", "CXX_COMPILER_LAUNCHER=yalla-cc"]
    settings += ["EXPORT_COMPILE_COMMANDS=ON", "BUILD_TYPE=Debug"]
    project.run(require("cmake"), "-GNinja", "-Bbuild", *(f"-DCMAKE_{s}" for s in settings))


@pytest.mark.newest
def test_cmakes_precompiled_header(project):
    write_with_precompiled_header(project)
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(pages CXX)\n"
        "add_executable(program main.cpp)\n"
        "target_precompile_headers(program PRIVATE pch/all.hpp)\n",
    )
    configure_with_cmake(project)
    rebuild_after_edits(project)


def test_mesons_precompiled_header(project):
    write_with_precompiled_header(project)
    project.write(
        "meson.build",
        "project('pages', 'cpp')\nexecutable('program', 'main.cpp', cpp_pch: 'pch/all.hpp')\n",
    )
    project.run(require("meson"), "setup", "build", CXX=f"yalla-cc {project.compiler}")
    rebuild_after_edits(project)


@pytest.mark.newest
def test_cmakes_scan_for_modules(project):
    """From 3.28, it adds the flags for modules to every C++20 file, if the compiler has them."""
    write_with_precompiled_header(project)
    project.edit("#ifdef", '#include "options.hpp"\n#ifdef')
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16...3.28)\nproject(pages CXX)\n"
        "set(CMAKE_CXX_STANDARD 20)\nadd_executable(program main.cpp)\n",
    )
    configure_with_cmake(project)
    rebuild_after_edits(project)


def test_qt(gcc_project):
    """Its headers put a version tag into each object, with assembly of their own."""
    machine = gcc_project.run("g++", "-print-multiarch").stdout.strip()
    gcc_project.flags = ["-g", "-fPIC", "-isystem", require(f"/usr/include/{machine}/qt5")]
    gcc_project.link_flags = ["-lQt5Core"]
    main = "int main() { return QByteArray(\"a,b\").split(',').size(); }\n"
    gcc_project.write("main.cpp", f"#include <QtCore/QByteArray>\n#include <QtCore/QList>\n{main}")
    gcc_project.substitute("QtCore/QList")
    gcc_project.edit("a,b", "a,b,c")
    assert gcc_project.check(PATCH).status == 3
    assert b".qtversion" in (gcc_project.root / "main.o").read_bytes()


def test_ranges_with_constraints_in_their_names(project):
    main = """\
#include <algorithm>
int main(int count, char**) {
  int sizes[] = {4, count, 9};
  return *std::ranges::max_element(sizes, [](int a, int b) { return a < b; });
}
"""
    project.flags.append("-std=c++20")
    project.write("main.cpp", main)
    project.substitute("algorithm")
    project.edit("a < b", "a % 9 < b % 9")
    assert project.check(PATCH).status == 4


def test_cxx20_with_a_real_library(project):
    require("/usr/include/fmt/format.h")
    project.flags, project.link_flags = ["-std=c++20", "-g"], ["-lfmt"]
    project.write("main.cpp", '#include <fmt/format.h>\nint main() { fmt::print("{:>3}", 7); }\n')
    project.substitute("fmt/format.h")
    project.edit('{:>3}", 7', '{:.1f}", 7.0')
    assert project.check(PATCH).output == "7.0"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    "build", ["aarch64-linux-gnu-g++", "clang++-19 --target=aarch64-linux-gnu"]
)
def test_aarch64(tmp_path, start, build, level):
    main = """\
static int calls;
__attribute__((noinline)) int price(int n) { if (++calls > 1) throw n; return doubled(n) + 10; }
int line() { return __LINE__; }
int main() {
  try { printf("%d ", price(1)); price(5); } catch (int n) { printf("%d %d", n, line()); }
}
"""
    compiler, *flags = build.split()
    require("aarch64-linux-gnu-g++")
    with Project(tmp_path, require(compiler), [*flags, level, "-g"]) as project:
        project.runner = [require("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu"]
        start(project, main).edit("+ 10; }", "+ 20; }\n")
        assert project.check(PATCH).output == "22 5 5"
