"""`yalla setup` and `--undo`, on real builds."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import require
from yalla_lsp.builds import opt_in
from yalla_lsp.errors import YallaError
from yalla_lsp.project.settings import load_settings


def compile_line(project, folder="build"):
    """Builds afresh, and returns the command that compiled the source."""
    log = project.run("cmake", "--build", folder, "--clean-first", "--verbose").stdout
    (line,) = (line for line in log.splitlines() if " -c " in line)
    return line


def top_level(project):
    return sorted(path.name for path in project.root.iterdir())


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_cmake_is_set_up_and_undone(cmake_project, generator):
    project = cmake_project
    project.run(require("cmake"), "-B", "build", "-G", generator)
    before = top_level(project), compile_line(project)
    for _ in range(2):
        subprocess.run(["yalla", "setup"], cwd=project.root / "src", check=True)
    assert load_settings(project.root).substitute.all
    assert compile_line(project).count("yalla-cc") == 1
    assert "src/main.cpp: the last build was " in project.run("yalla", "status").stdout

    project.run("yalla", "setup", "--undo")
    assert (top_level(project), compile_line(project)) == before
    assert "yalla" not in project.read("build/CMakeCache.txt")
    assert not (project.root / "build/compile_commands.json").exists()
    assert "nothing to undo" in project.run("yalla", "setup", "--undo").stdout


@pytest.mark.parametrize("chosen_by", ["user", "project"])
def test_ccache_is_kept(cmake_project, chosen_by):
    project, variable = cmake_project, "CMAKE_CXX_COMPILER_LAUNCHER"
    if chosen_by == "project":
        project.edit("add_sub", f"set({variable} ccache)\nadd_sub", "CMakeLists.txt")
    options = [f"-D{variable}={require('ccache')}"] * (chosen_by == "user")
    project.run(require("cmake"), "-B", "build", "-GNinja", *options)
    before = compile_line(project)
    project.run("yalla", "setup")
    assert re.search(r'yalla-cc"? ccache /', compile_line(project))
    project.run("yalla", "setup", "--undo")
    assert compile_line(project) == before


def test_preset_is_configured_and_its_own_launcher_does_not_displace_ours(cmake_project):
    project = cmake_project
    base = {"name": "base", "hidden": True, "generator": "Ninja"}
    base["binaryDir"] = "${sourceDir}/out/build/${presetName}"
    base["cacheVariables"] = {"CMAKE_CXX_COMPILER_LAUNCHER": require("ccache")}
    presets = [base, {"name": "debug", "inherits": "base"}, {"name": "fast", "inherits": "base"}]
    project.write("CMakePresets.json", json.dumps({"version": 3, "configurePresets": presets}))
    assert "out/build/debug/" in project.run("yalla", "setup").stdout
    assert "out/build/fast/" in project.run("yalla", "setup", "--preset", "fast").stdout
    project.run("cmake", "--preset", "debug")
    assert re.search(r'yalla-cc"? ccache /', compile_line(project, "out/build/debug"))
    assert "All is well" in project.run("yalla", "doctor").stdout

    assert project.run("yalla", "setup", "--undo").stdout.count("is as it was") == 2
    assert "compile_commands.json" not in top_level(project)


def test_build_outlives_the_installation(cmake_project):
    project, installed = cmake_project, cmake_project.root.parent / "bin"
    installed.mkdir()
    for name in ("yalla", "yalla-cc"):
        shutil.copy(Path(sys.executable).with_name(name), installed)
    project.run(installed / "yalla", "setup")
    shutil.rmtree(installed)
    compile_line(project)
    project.run("build/src/program")
    assert "yalla setup" in project.run("yalla", "doctor", check=False).stdout


def test_meson_keeps_its_options_and_its_ccache(cmake_project):
    project = cmake_project
    (project.root / "CMakeLists.txt").unlink()
    project.write("meson.build", "project('example', 'cpp')\nexecutable('a', 'src/main.cpp')\n")
    compiler = f"{require('ccache')} g++"
    project.run(require("meson"), "setup", "b", "-Dcpp_std=c++14", CXX=compiler, CXXFLAGS="-DKEPT")

    def commands():
        return project.run("ninja", "-C", "b", "-t", "commands", "a").stdout

    before = commands()
    project.run("yalla", "setup")
    assert re.search(r"yalla-cc ccache g\+\+ .*-std=c\+\+14.* -DKEPT", commands())
    project.run("ninja", "-C", "b")
    assert "the last build was " in project.run("yalla", "status").stdout
    project.run("yalla", "setup", "--undo")
    assert commands() == before


def test_make_gets_its_line(cmake_project):
    project = cmake_project
    (project.root / "CMakeLists.txt").unlink()
    project.write("Makefile", "main.o: src/main.cpp\n\t$(CXX) -c src/main.cpp -o main.o\n")
    line = re.search(r"Build with: (.*)", project.run("yalla", "setup").stdout)[1]
    project.run("sh", "-c", line)
    assert project.run("yalla", "stats").stdout.startswith("1 compile since")


@pytest.mark.parametrize(
    ("lists", "complaint"), [(None, "found no CMakeLists.txt"), ("project(a NONE)\noops()", "oops")]
)
def test_failure_is_explained_and_opts_nothing_in(gcc_project, lists, complaint):
    if lists:
        gcc_project.write("CMakeLists.txt", lists)
    done = gcc_project.run("yalla", "setup", check=False)
    assert (done.returncode, complaint in done.stderr) == (1, True), done.stderr
    assert ".yalla.toml" not in top_level(gcc_project)


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"\xef\xbb\xbf# caf\xe9\r\n[prefetch]\r\ncall_after_execution = true",
        b"[substitute] # mine\nmax_cache_megabytes = 5\n[inline]\n",
        b"substitute = { all = false }\n",
    ],
)
def test_settings_get_every_byte_back(tmp_path, text):
    (path := tmp_path / ".yalla.toml").write_bytes(text)
    assert opt_in.switch_on(tmp_path)
    assert load_settings(tmp_path).substitute.all
    assert opt_in.switch_off(tmp_path)
    assert path.read_bytes() == text


def test_settings_that_cannot_be_edited_are_left_alone(tmp_path):
    (path := tmp_path / ".yalla.toml").write_text(text := "substitute = {}\n")
    with pytest.raises(YallaError, match=r"set substitute\.all to true"):
        opt_in.switch_on(tmp_path)
    assert path.read_text() == text


def test_new_settings_hide_none_from_further_up(cmake_project):
    (cmake_project.root.parent / ".yalla.toml").write_text("[inline]\nrounds = 3\n")
    opt_in.switch_on(cmake_project.root)
    assert load_settings(cmake_project.root).inline.rounds == 3
    opt_in.switch_off(cmake_project.root)
    assert ".yalla.toml" not in top_level(cmake_project)
