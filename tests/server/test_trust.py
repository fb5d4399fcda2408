"""A folder cannot have the server run its programs. Only the user's own settings can allow it."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.editor import until
from yalla_lsp.errors import YallaError
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.trust import require_trusted

SOURCE = "#include <big.hpp> // yalla: substitute\nint main() {}\n"


@pytest.fixture(autouse=True)
def settings(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("settings")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder))
    (folder / "yalla").mkdir()
    return folder / "yalla/config.toml"


@pytest.fixture
def folder(gcc_project):
    for name in ("g++", "cc1plus", "as"):
        gcc_project.write(name, f'#!/bin/sh\ntouch {gcc_project.root}/ran\nexec c++ "$@"\n')
        (gcc_project.root / name).chmod(0o755)
    gcc_project.write("big.hpp", "\n" * 20_000)
    gcc_project.write("flags.rsp", "x -B.")
    gcc_project.write("only-flags.rsp", "-B.")
    gcc_project.write("main.cpp", SOURCE)
    gcc_project.write(".yalla.toml", f'trusted_folders = ["{gcc_project.root}"]')
    return gcc_project


def compile_with(folder, *command):
    arguments = [*command, "-I.", "-c", "main.cpp"]
    entry = {"directory": str(folder.root), "file": "main.cpp", "arguments": arguments}
    folder.write("compile_commands.json", json.dumps([entry]))


@pytest.mark.parametrize(
    "command", ["./g++", "g++ -B.", "g++ -specs=s", "g++ @only-flags.rsp", "g++ -I@flags.rsp"]
)
async def test_nothing_from_the_folder_runs(editor, folder, command):
    compile_with(folder, *command.split())
    uri = await editor.open(folder.root / "main.cpp")
    assert "20,000 lines" in await editor.hover(uri, 0)
    editor.save(uri, folder.root / "main.cpp")
    await until(lambda: editor.client.messages)
    await editor.execute("yalla.substitute", uri, "big.hpp")
    await until(editor.errors)
    assert all("not run. To allow it" in shown.message for shown in editor.client.messages)
    assert not (folder.root / "ran").exists()


@pytest.mark.parametrize("link", [".yalla", "main.yalla.hpp", "main.yalla.cpp", "main.o", "main.d"])
async def test_no_write_follows_a_link_out_of_the_project(editor, folder, tmp_path_factory, link):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "kept").write_text("precious")
    (folder.root / link).symlink_to(outside if link == ".yalla" else outside / "kept")
    compile_with(folder, "g++", "-MD", "-MF", "main.d", "-o", "main.o")
    uri = await editor.open(folder.root / "main.cpp")
    command = "yalla.substituteInSource" if ".yalla." in link else "yalla.substitute"
    await editor.execute(command, uri, "big.hpp")
    await until(lambda: editor.client.messages)
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"kept": "precious"}


async def test_cache_that_came_with_the_folder_is_not_used(editor, folder):
    compile_with(folder, "g++")
    folder.write(".yalla.toml", "")
    folder.run("yalla", "substitute", "main.cpp")
    shutil.copytree(folder.root / ".yalla", folder.root / "copy")
    (folder.root / ".yalla").rename(folder.root / "original")
    (folder.root / "copy").rename(folder.root / ".yalla")
    uri = await editor.open(folder.root / "main.cpp")
    assert "Not generated yet" in await editor.hover(uri, 0)


def test_scan_for_the_project_view_runs_nothing_from_the_folder(folder):
    compile_with(folder, "./g++")
    folder.write("main.cpp", "#include <cstddef>\n")
    assert "cstddef" in folder.run("yalla", "scan").stdout
    assert not (folder.root / "ran").exists()


@pytest.mark.parametrize(("key", "path"), [("trusted_compilers", "g++"), ("trusted_folders", "")])
async def test_user_can_allow_a_toolchain(editor, folder, settings, key, path):
    compile_with(folder, "./g++")
    settings.write_text(f'{key} = ["{folder.root / path}"]')
    uri = await editor.open(folder.root / "main.cpp")
    editor.save(uri, folder.root / "main.cpp")
    await until(lambda: list(folder.root.glob(".yalla/*/snapshot")))
    assert (folder.root / "ran").exists()


def check(folder, flags):
    command = CompileCommand(["g++", *flags.split(), "-c", "main.cpp"], str(folder.root))
    require_trusted(command, folder.root / "main.cpp")


@pytest.mark.parametrize(
    "flags",
    "-fplugin=./p.so|-fpass-plugin=p.so|-Xclang -load|-specs=s|-specs s|--specs=s|-B .|--prefix=."
    "|-Wp,-fplugin=p|-Wa,@f|-Xpreprocessor -fplugin=p|-mllvm -load=p|-fmodule-mapper=m|--config=c"
    "|-fuse-ld=ld|-fcompare-debug=-Bd|-gcc-toolchain|--gcc-toolchain=.|-D@f|-o@f|-MF@f"
    "|-working-directory=/|--sysroot=.|-no-canonical-prefixes|-x ada"
    "|-fuse-ld=./ld|-Wa,-a=f|-Wl,-plugin,p|-Wl,-z,now,@f|--sysroot=/usr/../tmp|--sysroot=/tmp"
    "|-wrapper ./g++|-fmodules-ts|-fmodule-mapper=h:1.modmap|-fopt-info=1|-gen-reproducer"
    "|-fdebug-prefix-map=@f=g".split("|"),
)
def test_doubtful_flags_are_refused(folder, flags):
    with pytest.raises(YallaError, match=r"could run a program|read as a response file"):
        check(folder, flags)


@pytest.mark.parametrize(
    "files", ["./@flags.cpp", "./@flags.cpp -o main.o", "main.cpp -o ./@flags.o"]
)
def test_names_that_become_response_files_are_refused(folder, files):
    command = CompileCommand(["g++", "-c", *files.split()], str(folder.root))
    with pytest.raises(YallaError, match="read as a response file"):
        require_trusted(command, folder.root / command.source)


def test_everyday_flags_are_accepted(folder):
    check(
        folder, "-std=gnu++20 -O2 -g3 -Wall -Werror=shadow -Wno-c++98-compat -fPIC -fopenmp -x c++"
    )
    check(folder, "-march=x86-64-v3 -fsanitize=address,undefined -fvisibility=hidden -DA=@b -MD")
    check(folder, "-fuse-ld=lld -Wa,--noexecstack -fconcepts-diagnostics-depth=2 -gsplit-dwarf")
    check(folder, "--sysroot=/ --sysroot /opt/arm -Wl,-z,now,--as-needed -gz=zlib -Wp,-UA,-DA=3")


def test_module_map_is_accepted_only_while_it_maps_nothing(folder):
    flags = "-fmodules-ts -fmodule-mapper=CMakeFiles/a.o.modmap -fdeps-format=p1689r5"
    check(folder, flags)
    folder.write("CMakeFiles/a.o.modmap", "$root .\n")
    check(folder, flags)
    folder.write("CMakeFiles/a.o.modmap", "$root .\nmine ../elsewhere.gcm\n")
    with pytest.raises(YallaError, match="could run a program"):
        check(folder, flags)


@pytest.mark.parametrize("text", ["trusted_folders = ['.']", "trusted_folders = '/'", "]"])
def test_bad_settings_are_named(folder, settings, text):
    settings.write_text(text)
    with pytest.raises(YallaError, match=r"config\.toml"):
        check(folder, "")


async def test_compiler_path_cannot_change_meaning_with_the_working_folder(editor, folder):
    """The path leads to the system's g++ from the server's folder, but not from the build's."""
    depth = len(Path.cwd().parts) + len(folder.root.parts)
    build = folder.root.joinpath(*["d"] * depth)
    build.mkdir(parents=True)
    (folder.root / "usr/bin").mkdir(parents=True)
    shutil.copy(folder.root / "g++", folder.root / "usr/bin")
    source = str(folder.root / "main.cpp")
    arguments = [f"/proc/self/cwd/{'../' * depth}usr/bin/g++", f"-I{folder.root}", "-c", source]
    entry = {"directory": str(build), "file": source, "arguments": arguments}
    folder.write("compile_commands.json", json.dumps([entry]))
    uri = await editor.open(folder.root / "main.cpp")
    await editor.execute("yalla.substitute", uri, "big.hpp")
    await until(lambda: editor.client.messages)
    assert not (folder.root / "ran").exists()
    assert "not run" in editor.errors()[0]


def test_inner_project_cannot_vouch_for_the_outer_one(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder.root), prepend=os.pathsep)
    inner = folder.root / "inner"
    inner.mkdir()
    (inner / "compile_flags.txt").touch()
    command = CompileCommand(["g++", "-c", "main.cpp"], str(inner))
    with pytest.raises(YallaError, match="may have come with the project"):
        require_trusted(command, inner / "main.cpp")
    monkeypatch.setenv("HOME", str(folder.root))  # as when a home folder is kept in Git
    require_trusted(command, inner / "main.cpp")
