"""Whatever a compile reads or writes besides its source and its object."""

import os
import shutil
import stat

import pytest

from tests.harness import PATCH, PLAIN, REAL_HEADERS, Project, require

PRINTS_MODE = 'int main() { printf("mode %d", MODE); }\n'


def test_header_that_is_probed_for_through_a_macro(project, start):
    library = """\
#define SITE_SETTINGS <site.h>
#if __has_include(SITE_SETTINGS)
#define MODE 2
#else
#define MODE 1
#endif
"""
    start(project, PRINTS_MODE, "-I.", library=library).write("site.h", "")
    assert project.check(PLAIN).output == "mode 2"


def test_file_that_the_assembler_includes(project, start):
    project.write("motto.txt", "first\0")
    main = """\
asm(".pushsection .rodata\\nmotto: .incbin \\"motto.txt\\"\\n.popsection");
extern "C" char motto[];
int main() { printf("%s", motto); }
"""
    start(project, main).write("motto.txt", "second\0")
    assert project.check(REAL_HEADERS).output == "second"


def test_embedded_file(tmp_path, start):
    with Project(tmp_path, require("clang++-19"), ["-w"]) as project:
        project.write("byte.bin", "\1")
        start(project, 'int main() {\n  return\n#embed "byte.bin"\n  ;\n}\n').write(
            "byte.bin", "\2"
        )
        assert project.check(PLAIN).status == 2


def test_specs_file(gcc_project, start):
    gcc_project.write("site.specs", "*cc1plus:\n+ -DMODE=1\n\n*cpp:\n+ -DMODE=1\n\n")
    start(gcc_project, PRINTS_MODE, "-specs=site.specs")
    gcc_project.write("site.specs", gcc_project.read("site.specs").replace("=1", "=2"))
    assert gcc_project.check(PLAIN).output == "mode 2"


def test_configuration_file(tmp_path, start):
    with Project(tmp_path, require("clang++-19"), ["--config=./site.cfg"]) as project:
        project.write("site.cfg", "-DMODE=1\n")
        start(project, PRINTS_MODE).write("site.cfg", "-DMODE=2\n")
        assert project.check(PLAIN).output == "mode 2"


def test_search_path_from_the_environment(project, start):
    for mode in "12":
        project.write(f"{mode}/mode.h", f"#define MODE {mode}\n")
    project.environment["CPATH"] = "1"
    start(project, PRINTS_MODE, library="#include <mode.h>\n")
    project.environment["CPATH"] = "2"
    assert project.check(PLAIN).output == "mode 2"


def wrap_compiler(project, script):
    project.write("tools/c++", f"#!/bin/sh\n{script.replace('CXX', shutil.which('g++'))}\n")
    (project.root / "tools/c++").chmod(0o755)
    project.compiler = str(project.root / "tools/c++")


def test_wrapper_that_takes_flags_from_its_own_variable(gcc_project, start):
    wrap_compiler(gcc_project, 'exec CXX $SITE_OPTIONS "$@"')
    gcc_project.environment["SITE_OPTIONS"] = "-DMODE=1"
    start(gcc_project, PRINTS_MODE).edit("mode", "Mode")
    assert gcc_project.check(PATCH).output == "Mode 1"
    gcc_project.environment["SITE_OPTIONS"] = "-DMODE=2"
    assert gcc_project.check(PLAIN).output == "Mode 2"


@pytest.mark.parametrize("step", ["-E", "-S", "-c"])
def test_header_that_is_saved_while_the_snapshot_is_made(gcc_project, start, step):
    """The wrapper saves it just after the first compile of that kind has read it."""
    save = "rm armed; echo '#define MODE 2' >mode.h"
    script = (
        f'CXX "$@" || exit\ncase " $* " in *" {step} "*) [ ! -e armed ] || {{ {save}; }};; esac'
    )
    wrap_compiler(gcc_project, script)
    gcc_project.write("mode.h", "#define MODE 1\n")
    gcc_project.write("main.cpp", f'#include <stdio.h>\n#include "mode.h"\n{PRINTS_MODE}')
    gcc_project.write("armed", "")
    gcc_project.write_database()
    gcc_project.run("yalla", "substitute", "main.cpp", "--header", "stdio.h", check=False)
    assert not (gcc_project.root / "armed").exists()
    assert gcc_project.launched().output == "mode 2"


def test_ccache_serves_nothing_that_an_edit_removed(gcc_project, start):
    start(gcc_project).edit("old", "retired")
    gcc_project.hold_lock()
    ccache = {"CCACHE_DIR": str(gcc_project.root / "ccache"), "CCACHE_PREFIX": "yalla-cc"}
    command = [require("ccache"), *gcc_project.compile_command()]
    gcc_project.run(*command, **ccache)  # it adds a flag, which takes a snapshot of its own
    gcc_project.settle()
    gcc_project.edit("retired", "current")
    gcc_project.hold_lock()
    assert PATCH in gcc_project.run(*command, YALLA_VERBOSE="1", **ccache).stderr
    gcc_project.run(*command, YALLA_DISABLE="1", **ccache)
    contents = (gcc_project.root / "main.o").read_bytes()
    assert b"current" in contents
    assert b"retired" not in contents


def words(depfile):
    return depfile.replace("\\\n", " ").split()


class TestDepfile:
    @pytest.fixture
    def edited(self, gcc_project, start):
        start(gcc_project).edit("old", "new")
        return gcc_project

    def test_is_written_through_a_link(self, edited):
        (edited.root / "link.d").symlink_to("target.d")
        edited.launch("-MMD", "-MF", "link.d")
        assert edited.route.startswith(PATCH)
        assert (edited.root / "link.d").is_symlink()
        assert words(edited.read("target.d")) == ["main.o:", "main.cpp", "lib.hpp"]

    def test_is_written_into_a_pipe(self, edited):
        os.mkfifo(pipe := edited.root / "pipe.d")
        with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            edited.launch("-MMD", "-MF", "pipe.d")
            assert b"lib.hpp" in reader.read()
        assert stat.S_ISFIFO(pipe.stat().st_mode)

    def test_goes_to_standard_output(self, edited):
        assert words(edited.launch("-MMD", "-MF", "-").stdout) == [
            "main.o:",
            "main.cpp",
            "lib.hpp",
        ]

    def test_is_asked_for_by_a_variable(self, edited):
        edited.launch(DEPENDENCIES_OUTPUT="asked.d goal")
        assert edited.route.startswith(PLAIN)
        assert "lib.hpp" in edited.read("asked.d")

    def test_follows_a_new_include_with_an_odd_name(self, edited):
        edited.write("cost $ #1.hpp", "")
        edited.edit("int main", '#include "cost $ #1.hpp"\nint main')
        edited.launch("-MMD")
        assert edited.route.startswith(PATCH)
        assert r"cost\ $$\ \#1.hpp" in edited.read("main.d")


def opt_in(project, text):
    """For commands that `yalla substitute` refuses."""
    project.write("main.cpp", b"#include <stdio.h> // yalla: substitute\n" + text)
    project.settle()


@pytest.mark.parametrize("flag", ["-save-temps", "-fstack-usage", "--coverage"])
def test_flag_with_a_second_output(project, flag):
    def outputs(build):
        for path in set(project.root.glob("main.*")) - {project.root / "main.cpp"}:
            path.unlink()
        build()
        return sorted(path.name for path in project.root.glob("main.*"))

    project.flags.append(flag)
    opt_in(project, b"int main() {}\n")
    plain = outputs(lambda: project.run(*project.compile_command()))
    assert outputs(project.launch) == plain != ["main.cpp", "main.o"]
    assert project.route.startswith(f"{PLAIN}: {flag}")


def test_source_in_another_encoding(gcc_project):
    gcc_project.flags.append("-finput-charset=ISO-8859-15")
    opt_in(gcc_project, b'int main() { printf("old \xa4"); }\n')
    gcc_project.write(
        "main.cpp", (gcc_project.root / "main.cpp").read_bytes().replace(b"old", b"9")
    )
    assert gcc_project.check(PLAIN).output == "9 \N{EURO SIGN}"


def test_relocations_of_an_unknown_format(tmp_path):
    flags = ["-Wa,--crel,--allow-experimental-crel"]
    with Project(tmp_path, require("clang++-19"), flags) as project:
        project.link_flags = [f"--ld-path={require('/usr/bin/ld.lld-19')}"]
        opt_in(project, b'int main() { printf("old"); }\n')
        project.edit("old", "new")
        assert project.check(PLAIN).output == "new"


@pytest.mark.parametrize(
    "build",
    [
        "g++ -lm -Wl,-z,now",
        "clang++-19 -Wl,-z,now -Qunused-arguments",
        "g++ -Wa,--gsframe",
        "g++ -std=c++20 -fmodules-ts",
        "g++ -gdwarf-4 -fno-exceptions -fno-rtti -fvisibility=hidden",
        "clang++-19 -fstack-protector-all -ffunction-sections -fno-pie -no-pie -Qunused-arguments",
    ],
)
def test_everyday_flags_stay_fast(tmp_path, start, build):
    compiler, *flags = build.split()
    with Project(tmp_path, require(compiler), ["-O1", "-g", *flags]) as project:
        start(project).edit("old", "new")
        assert project.check(PATCH).output == "new 4"
