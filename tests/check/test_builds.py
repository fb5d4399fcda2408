"""The analyses read a file as its build does."""

import json

import pytest

from tests.check.running import TINY_BOBOX, TINY_BOX, check, list_sources
from tests.harness import require

BUILDS = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(p CXX)\n"
    "add_executable(app main.cpp)\ntarget_precompile_headers(app PRIVATE pch/all.hpp)\n",
    "meson.build": "project('p', 'cpp')\nexecutable('app', 'main.cpp', cpp_pch: 'pch/all.hpp')\n",
}


@pytest.mark.parametrize("build", BUILDS)
def test_a_build_with_its_own_precompiled_header(project, build):
    project.write(build, BUILDS[build])
    project.write("pch/bobox.hpp", TINY_BOBOX)
    project.write("pch/sink.hpp", TINY_BOX + "inline int square(int n) { return n * n; }\n")
    project.write("pch/all.hpp", '#define INDEX 3\n#include "bobox.hpp"\n#include "sink.hpp"\n')
    project.write("main.cpp", "int main(int count, char**) { return square(count); }\n")
    cmake = ["cmake", "-GNinja", "-Bbuild", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    tool, *arguments = ["meson", "setup", "build"] if build == "meson.build" else cmake
    project.run(require(tool), *arguments, CXX=project.compiler)
    assert "sink reads input 3" in check(project, "main.cpp").stdout
    project.run(require("ninja"), "-C", "build")
    done = check(project)
    assert (done.returncode, "sink reads input 3" in done.stdout) == (1, True), done.stderr
    assert "square" in project.run("yalla", "inline", "--format", "json").stdout


def test_a_header_is_read_as_the_source_that_includes_it_does(folder):
    folder.write("bobox.hpp", TINY_BOBOX)
    folder.write("parts/sink.hpp", TINY_BOX)
    folder.write("parts/sink.cpp", "int namesake;\n")
    folder.write("all.hpp", '#include "bobox.hpp"\n#include "parts/sink.hpp"\n')
    folder.write("main.cpp", '#include "all.hpp"\n' + TINY_BOX.replace("sink", "other"))
    list_sources(folder, **{"parts/sink": ["-DINDEX=1"], "main": ["-DINDEX=2"]})
    for flags, index in (([], 2), (["--", "-DINDEX=5"], 5)):
        done = check(folder, "--format", "json", "parts/sink.hpp", *flags)
        [finding] = json.loads(done.stdout)["findings"]
        assert finding["message"].startswith(f"sink reads input {index}")
        assert done.returncode == 1


def test_inlining_gives_a_header_the_flags_of_its_includer(folder):
    folder.write("math.hpp", "inline int one() { return ONE; }\ninline int f() { return one(); }\n")
    folder.write("math.cpp", "int namesake;\n")
    folder.write("main.cpp", '#include "math.hpp"\n')
    list_sources(folder, math=["-DONE=2"], main=["-DONE=1"])
    assert "one" in folder.run("yalla", "inline", "math.hpp", "--format", "json").stdout
    list_sources(folder, math=["-DONE=2"], main=[])
    assert "'ONE'" in folder.run("yalla", "inline", "math.hpp", check=False).stderr


def test_a_header_that_its_includer_leaves_out_is_read_alone(folder):
    folder.write("sink.hpp", TINY_BOBOX + TINY_BOX)
    folder.write("main.cpp", '#if 0\n#include "sink.hpp"\n#endif\n')
    list_sources(folder, main=["-DINDEX=2"])
    assert "sink reads input 2" in check(folder, "sink.hpp").stdout


@pytest.mark.parametrize(
    ("fault", "flags", "complaint"),
    [
        ('#include "support.hpp"', [], "'support.hpp' file not found"),
        ("#error no platform", [], "no platform"),
        ("unknown_type value;", [], "unknown type name"),
        ("", ["-include", "forced.hpp"], "'forced.hpp' file not found"),
    ],
)
def test_an_error_outside_the_project_is_not_clean(folder, fault, flags, complaint):
    folder.write("system/bobox.hpp", f"{TINY_BOBOX}{fault}\n")
    folder.write("main.cpp", "#include <bobox.hpp>\nstruct idle : bobox::basic_box {};\n")
    done = check(folder, "main.cpp", "--", "-isystem", "system", *flags)
    assert (done.returncode, complaint in done.stderr) == (2, True)


def test_the_compilers_own_headers_may_use_its_builtins(folder):
    folder.write("main.cpp", f"#include <omp.h>\n#include <quadmath.h>\n{TINY_BOBOX}")
    assert check(folder, "main.cpp", "--", "g++", "-fopenmp").returncode == 0
