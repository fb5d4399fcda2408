"""What `yalla status`, `stats`, `doctor` and `scan` say of a project."""

import json
import re

import pytest

from tests.harness import require
from yalla_lsp import __version__
from yalla_lsp.substitute.store import journal


def record(project, name, route, seconds, reason="", build="build"):
    root = project.root
    journal.record(f"{root}/.yalla", f"{root}/{name}", route, seconds, reason, f"{root}/{build}")


def list_files(project, flags_by_name):
    project.write(".yalla.toml", "[substitute]\nall = true\n")
    entries = []
    for name, flags in flags_by_name.items():
        project.write(name, "int main() {}\n")
        command = f"g++ {flags} -c ../{name}"
        entries.append({"directory": ".", "file": f"../{name}", "command": command})
    project.write("build/compile_commands.json", json.dumps(entries))


def test_version(gcc_project):
    assert gcc_project.run("yalla", "--version").stdout == f"yalla {__version__}\n"


def test_stats_compare_each_compile_with_the_plain_one_before_it(gcc_project):
    project = gcc_project
    assert "No compile has gone" in project.run("yalla", "stats").stdout
    record(project, "a.cpp", "plain", 4, journal.TIMING)
    record(project, "a.cpp", "patch", 0.5)
    record(project, "a.cpp", "plain", 6, f"{project.root}/a.hpp changed")
    record(project, "a.cpp", "real headers", 3, f"{project.root}/a.hpp changed")
    record(project, "a.cpp", "failed", 1)
    record(project, "a.cpp", "patch", 0.3, build="release")
    journal.record_background(f"{project.root}/.yalla", 7)
    printed = re.sub(" +", " ", project.run("yalla", "stats").stdout)
    assert printed.startswith("5 compiles since")
    assert "\n patch 2 40% 400 ms each\n" in printed
    assert "\n 2 a.hpp changed\n" in printed
    assert "Time saved: 6.5 s, leaving out 1 compile with no plain time" in printed
    assert "Background work: 11.0 s" in printed
    assert "Disk: 0 of 2,000 MB" in printed


def test_files_that_stay_plain_are_counted_with_their_cure(gcc_project):
    flags = ["-flto"] * 22 + ["--coverage", "-O2"]
    list_files(gcc_project, {f"f{n}.cpp": flag for n, flag in enumerate(flags)})
    record(gcc_project, "f23.cpp", "plain", 2)
    record(gcc_project, "f23.cpp", "patch", 0.25)
    status = gcc_project.run("yalla", "status").stdout
    assert status.startswith("f23.cpp: the last build was fast: 250 ms (patch), against 2.0 s")
    assert re.search(r"Of 24 files in all:\n +23  always plain\n +1  fast build", status)
    doctor = gcc_project.run("yalla", "doctor", check=False)
    assert doctor.returncode == 1
    for printed in (status, doctor.stdout):
        assert re.search(r"22 files stay plain: -flto .*\n.*OPTIMIZATION=OFF", printed)
        assert re.search(r"1 file stays plain: --coverage .*\n  Keep coverage", printed)


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_doctor_says_when_the_link_is_the_wait(cmake_project, generator):
    project = cmake_project
    project.write("slow", '#!/bin/sh\nsleep 0.4\nexec "$@"\n')
    (project.root / "slow").chmod(0o755)
    slow = f"-DCMAKE_CXX_LINKER_LAUNCHER={project.root}/slow"
    project.run(require("cmake"), "-B", "build", "-G", generator, slow)
    project.run("yalla", "setup")
    project.run("cmake", "--build", "build")
    record(project, "src/main.cpp", "patch", 3600)
    assert "link" not in project.run("yalla", "doctor").stdout.replace(str(project.root), "")
    record(project, "src/main.cpp", "patch", 0.01)
    *_, finding, line = project.run("yalla", "doctor").stdout.splitlines()
    assert re.match(r"The link is most of the wait: .* for src/program, against 10 ms", finding)
    assert re.search(r"cmake -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=(mold|lld) ", line)


def test_scan_names_what_it_cannot_count_and_needs_no_database(gcc_project):
    project = gcc_project
    project.write("compile_flags.txt", "-std=c++17\n")
    project.write("own.hpp", "#include <cstddef>\n")
    project.write("a.cpp", '#include "own.hpp"\n')
    project.write("b.cpp", '#include "generated.hpp"\n#include <cstddef>\n')
    done = project.run("yalla", "scan", "--format", "json")
    assert "b.cpp: cannot find generated.hpp" in done.stderr
    ((include,), (problem,)) = json.loads(done.stdout).values()
    assert include["places"] == [str(project.root / name) for name in ("b.cpp", "own.hpp")]
    assert (len(include["files"]), problem["file"]) == (2, str(project.root / "b.cpp"))
