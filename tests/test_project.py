"""Whole projects, and builds as they really are."""

import json
import os
import re
import socket
import subprocess

import pytest

from tests.harness import FIXTURES, NO_FUNCTION, PATCH, PLAIN, connect, require
from tests.substitute.test_launcher import substitute


def test_cmake_project(project):
    require("/usr/include/boost/any.hpp")
    project.copy(FIXTURES / "team")
    generator = ["-G", "Ninja", f"-DCMAKE_CXX_COMPILER={project.compiler}"]
    project.run(require("cmake"), "-B", "build", *generator)
    project.run(require("ninja"), "-C", "build")

    (heaviest, *_) = json.loads(project.run("yalla", "scan", "--format", "json").stdout)["includes"]
    assert (heaviest["header"], len(heaviest["files"])) == ("boost/any.hpp", 3)
    assert "boost/any.hpp" in project.run("yalla", "scan").stdout
    assert project.run("yalla", "substitute", "--all").stdout.count(": substituted: ") == 3
    assert project.read("src/shared.hpp").count("yalla: substitute") == 1

    diagnosis = project.run("yalla", "doctor", check=False)
    assert diagnosis.returncode == 1
    project.run("sh", "-c", diagnosis.stdout.splitlines()[-1])
    assert "All is well" in project.run("yalla", "doctor").stdout

    project.edit("old words", "new words", "src/words.cpp")
    project.edit("100", "200", "src/digits.cpp")
    project.edit("%s: ", "%s> ", "src/main.cpp")
    log = project.run("ninja", "-C", "build", YALLA_VERBOSE="1").stdout
    assert log.count("yalla-cc: substituted: patch, 1 function") == 3, log
    assert project.run("build/program").stdout == "team> new words, 200, 1\n"
    assert "no work to do" in project.run("ninja", "-C", "build").stdout

    assert "Freed" in project.run("yalla", "clean").stdout
    assert not (project.root / ".yalla").exists()


def test_debug_and_release_side_by_side(gcc_project):
    project = substitute(gcc_project)
    release = list(project.flags)
    project.flags = [*release, "-O0", "-DLOUD"]
    project.settle()
    project.edit("show(LEVEL)", "show(LEVEL + 4)")
    for flags, expected in ((project.flags, "v6 v6 "), (release, "v5 v5 ")):
        project.flags = flags
        assert project.launched().output == expected
        assert project.route.startswith("substituted")


def test_header_is_substituted_in_the_files_that_include_it(gcc_project):
    gcc_project.write("own.hpp", "#include <cstdio>\n")
    gcc_project.write("main.cpp", '#include "own.hpp"\nint main() { std::puts("a"); }\n')
    gcc_project.write_database()
    done = gcc_project.run("yalla", "substitute", "own.hpp", "--header", "cstdio")
    assert "main.cpp: substituted: " in done.stdout


def test_only_the_projects_own_files_are_marked(gcc_project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("package") / "a.cpp"
    gcc_project.write("vendor/.git", "")
    gcc_project.write("build/CMakeCache.txt", "")
    names = ["src/a.cpp", "vendor/src/a.cpp", "build/a.cpp", str(outside)]
    for name in names:
        gcc_project.write(name, "#include <cstddef>\nint main() {}\n")
    entries = [{"directory": ".", "file": name, "command": f"g++ -c {name}"} for name in names]
    gcc_project.write("compile_commands.json", json.dumps(entries))
    gcc_project.run("yalla", "substitute", "--all", "--header", "cstddef")
    assert [name for name in names if "yalla" in gcc_project.read(name)] == ["src/a.cpp"]


def test_doctor_gives_the_line_for_make(gcc_project):
    gcc_project.write("Makefile", "main.o: main.cpp\n\t$(CXX) $(FLAGS) -c main.cpp -o main.o\n")
    substitute(gcc_project)
    assert "make CXX='yalla-cc g++'" in gcc_project.run("yalla", "doctor", check=False).stdout


SPED_UP = [
    "-std=c++11",
    "-std=c++14 -fno-rtti -fno-exceptions",
    "-std=c++20 -fPIC -fvisibility=hidden -fvisibility-inlines-hidden",
    "-std=c++2b -Os -fstack-protector-all -D_FORTIFY_SOURCE=2 -gdwarf-4",
    "-O0 -g3",
    "-gsplit-dwarf",
    "-include forced.hpp @flags.rsp -fsanitize=thread",
]


@pytest.mark.parametrize("flags", SPED_UP)
def test_flags_that_are_sped_up(project, flags):
    project.write("forced.hpp", "#define LOUD\n")
    project.write("flags.rsp", '-DWORD="a b"')
    project.flags += flags.split()
    substitute(project).edit("show(LEVEL)", "show(LEVEL * 3)")
    behaviour = project.launched()
    assert project.route.startswith("substituted")
    assert behaviour.linked
    if "thread" not in flags:  # its runtime does not start under every kernel
        assert behaviour == project.plain()


def test_flags_that_only_gcc_knows(gcc_project):
    gcc_project.flags += ["-fconserve-stack", "-fno-gnu-unique"]
    substitute(gcc_project).edit("show(LEVEL)", "show(8)")
    assert gcc_project.launched().output == "v8 v8 "
    assert gcc_project.route.startswith("substituted")


@pytest.mark.parametrize("flag", ["-flto", "--coverage"])
def test_flags_that_pass_through(gcc_project, flag):
    substitute(gcc_project).flags.append(flag)
    gcc_project.write_database()
    assert gcc_project.launched() == gcc_project.plain()
    assert f"plain compile: {flag} " in gcc_project.run("yalla", "status").stdout


@pytest.mark.parametrize("order", ["yalla-cc ccache", "ccache", "ccache yalla-cc"])
def test_with_ccache(gcc_project, order):
    require("ccache")
    substitute(gcc_project).edit("show(LEVEL)", "show(9)")
    environment = {"CCACHE_DIR": str(gcc_project.root / "ccache"), "YALLA_VERBOSE": "1"}
    environment |= {"CCACHE_PREFIX": "yalla-cc"} if order == "ccache" else {}
    done = gcc_project.run(*order.split(), *gcc_project.compile_command(), **environment)
    assert "yalla-cc: substituted" in done.stderr
    gcc_project.link()
    assert gcc_project.run("./program").stdout == "v9 v9 "


def test_with_sccache(gcc_project):
    """It passes a compile that is not substituted to its server, which is private to this test."""
    project = substitute(gcc_project)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    project.environment = {
        "SCCACHE_DIR": str(project.root / "cache"),
        "SCCACHE_SERVER_PORT": str(port),
    }
    subprocess.run(
        [require("sccache"), "--start-server"],
        env=os.environ | project.environment,
        check=True,
        stdout=subprocess.DEVNULL,
    )
    try:
        build_behind(project, "sccache")
        assert re.search(r"Compile requests +1\n", project.run("sccache", "--show-stats").stdout)
    finally:
        project.run("sccache", "--stop-server")


def test_with_distcc(gcc_project):
    project = substitute(gcc_project)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    project.environment = {"DISTCC_HOSTS": f"127.0.0.1:{port}", "DISTCC_FALLBACK": "0"}
    project.environment["DISTCC_DIR"] = str(project.root)
    options = (
        f"--no-detach --daemon --listen 127.0.0.1 --allow 127.0.0.1 --port {port} --log-stderr"
    )
    with subprocess.Popen([require("distccd"), *options.split()], stderr=subprocess.PIPE) as server:
        try:
            connect(port).close()
            build_behind(project, "distcc")
        finally:
            server.terminate()
        assert server.stderr.read().count(b"COMPILE_OK") == 1


def build_behind(project, launcher):
    """A substituted edit, and then one that goes on to the other launcher."""
    project.hold_lock()
    edits = [("show(LEVEL)", "show(9)", "main.cpp"), ('"v%d "', '"w%d "', "second/lib.hpp")]
    for edit, route, output in zip(edits, (PATCH, PLAIN), ("v9 v9 ", "w9 w9 "), strict=True):
        project.edit(*edit)
        done = project.run("yalla-cc", launcher, *project.compile_command(), YALLA_VERBOSE="1")
        assert route in done.stderr
        project.link()
        assert project.run("./program").stdout == output


DEBUGGED = """\
#include <string>
#include <lib.hpp>
struct Point { int x, y; };
void inspect(int depth) {
  std::string name = "before";
  Point point{depth, 2};
  show(point.x + name.size());
}
int main() {
  inspect(5);
}
"""


@pytest.mark.parametrize("option", ["-g", "-g3", "-gsplit-dwarf"])
def test_debugger(project, option):
    project.flags = ["-O0", "-g", option, *["-fstandalone-debug"] * ("clang" in project.compiler)]
    substitute(project, DEBUGGED).edit(
        '  std::string name = "before";', '\nstd::string name = "after";'
    )
    project.launched()
    assert project.route.startswith("substituted")
    steps = [
        "break main.cpp:8",
        "run",
        "backtrace",
        "print point",
        "print name",
        "info breakpoints",
    ]
    arguments = [word for step in steps for word in ("-ex", step)]
    printed = project.run(require("gdb"), "-batch", "-nx", *arguments, "./program").stdout
    assert "inspect (depth=5) at main.cpp:8" in printed
    assert "main () at main.cpp:11" in printed
    assert "{x = 5, y = 2}" in printed
    assert '"after"' in printed


MOVED = """\
#include <lib.hpp>
#define AT_HERE __LINE__
#define AT(what) AT_##what
void first() {
}
void silent() { show(7); }
void positioned() { show(AT(HERE)); }
int main() { first(); silent(); positioned(); }
"""


def test_without_debug_information_code_that_knows_its_line_still_moves(project):
    project.flags = ["-O0"]
    substitute(project, MOVED).edit("first() {", "first() {\n")
    assert project.launched().output == "v7 v7 v8 v8 "
    assert project.route.startswith(NO_FUNCTION)
