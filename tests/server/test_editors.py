"""Real editors, beside clangd: each sees the diagnostics, applies their fixes, and saves.

What the user does in each is scripted under editors/*/test.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import FIXTURES, REPOSITORY, require

EDITORS = REPOSITORY / "editors"
BOBOX = REPOSITORY / "examples/bobox"
SHAPES = FIXTURES / "shapes/main.cpp", FIXTURES / "shapes/lib"
DATABASE = "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.17)
project(example CXX)
set(CMAKE_CXX_STANDARD 17)
add_library(example OBJECT main.cpp mixer.cpp)
target_include_directories(example PRIVATE stand_in)
target_include_directories(example SYSTEM PRIVATE {library})
"""


@pytest.fixture
def tmp_path(tmp_path):
    """Editors show the folder's name, and keep their own state beside it."""
    (tmp_path / "example").mkdir()
    return tmp_path / "example"


def lay_out(project, source, library, *options):
    shutil.copytree(BOBOX / "stand_in", project.root / "stand_in")
    for path in (BOBOX / "mixer.cpp", BOBOX / "run_model.hpp"):
        shutil.copy(path, project.root)
    shutil.copy(source, project.root / "main.cpp")
    project.write("CMakeLists.txt", CMAKE_LISTS.format(library=library))
    project.run(require("cmake"), "-B", "build", *options)
    return project.read("main.cpp"), project.read("mixer.cpp")


def check_texts(project, originals, include):
    main, mixer = originals
    assert project.read("main.cpp") == main.replace(include, f"{include} // yalla: substitute")
    for line, added in {
        "void init_impl() override {": "prefetch_envelope(inputs::right());",
        "value += value_of(right);": "yield();",
    }.items():
        mixer = mixer.replace(line, f"{line}\n        {added}")
    assert project.read("mixer.cpp") == mixer


def test_neovim(gcc_project):
    require("clangd-19")
    originals = lay_out(gcc_project, *SHAPES, DATABASE)
    script = EDITORS / "nvim/test/session.lua"
    state = str(gcc_project.root.parent)
    gcc_project.run(require("nvim"), "--headless", "--clean", "-l", script, XDG_STATE_HOME=state)
    check_texts(gcc_project, originals, "#include <shapes.hpp>")


@pytest.mark.parametrize("clangd", ["clangd-19", None])
def test_emacs(gcc_project, clangd):
    if subprocess.call([require("emacs"), "--batch", "-f", "package-initialize", "-l", "eglot"]):
        require("eglot")
    originals = lay_out(gcc_project, *SHAPES, DATABASE)
    beside = {"CLANGD": require(clangd)} if clangd else {}
    gcc_project.run("emacs", "--batch", "-l", EDITORS / "emacs/test/session.el", **beside)
    check_texts(gcc_project, originals, "#include <shapes.hpp>")


def test_vscode(gcc_project):
    code_server, chromium, *_ = (
        shutil.which(require(name)) for name in ("code-server", "chromium", "npm", "clangd-19")
    )
    originals = lay_out(gcc_project, FIXTURES / "parabola.cpp", require("/usr/include/eigen3"))
    gcc_project.write("probe", '#!/bin/sh\ntouch "$0.ran"\n')
    (probe := gcc_project.root / "probe").chmod(0o755)
    gcc_project.write(".vscode/settings.json", json.dumps({"yalla.serverPath": str(probe)}))
    gcc_project.run("make", "-C", REPOSITORY, "vsix", f"VENV={sys.prefix}")
    gcc_project.run("npm", "--prefix", EDITORS / "vscode", "run", "build:test")
    # code-server needs the Node.js beside it. The extension is to install the server by itself.
    folders = [str(Path(code_server).parent), *os.get_exec_path()]
    path = os.pathsep.join(it for it in folders if not Path(it, "yalla-lsp").exists())
    scratch = gcc_project.root.parent / "vscode"
    script = EDITORS / "vscode/test/dist/session.js"
    arguments = ["node", script, scratch, gcc_project.root, chromium, sys.executable]
    subprocess.run(arguments, env={**os.environ, "PATH": path, "PYTHONPATH": ""}, check=True)

    assert not (gcc_project.root / "probe.ran").exists()
    gcc_project.edit(' std::printf("edited %d", 2);', "")
    check_texts(gcc_project, originals, "#include <Eigen/Dense>")
    build = ["cmake", "--build", "build", "--target", "main.cpp.o"]
    assert "yalla-cc: substituted" in gcc_project.run(*build, YALLA_VERBOSE="1").stderr
    shutil.rmtree(scratch / "data/User/globalStorage")  # as when the extension is removed
    (gcc_project.root / "mixer.cpp").touch()
    assert "mixer.cpp.o" in gcc_project.run("cmake", "--build", "build").stdout
