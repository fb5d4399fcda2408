"""The editor says how each build went, as `yalla status` does, and what to do next."""

import json

import pytest
from lsprotocol import types

from tests.editor import Editor, until
from tests.harness import require
from yalla_lsp.substitute.store import journal

LIBRARY = "template <class T> T twice(T value) { return value + value; }" + "\n" * 20_000
MAIN = '#include "big.hpp"\nint main() { return twice(0); }\n'
MARKED = MAIN.replace('"\n', '" // yalla: substitute\n')
CMAKE_LISTS = "cmake_minimum_required(VERSION 3.17)\nproject(a CXX)\nadd_executable(a main.cpp)\n"


@pytest.fixture
def small(gcc_project):
    gcc_project.write("big.hpp", LIBRARY)
    gcc_project.write("main.cpp", MAIN)
    gcc_project.write_database()
    return gcc_project


@pytest.fixture
async def editor(client):
    started = Editor(client)
    await started.start(extensions=["status", "save", "build"])
    return started


async def test_fast_slow_and_failed_builds_are_told_apart(editor, small):
    uri = await editor.open(small.root / "main.cpp")
    assert (await editor.status(uri, "costly"))["label"] == "1 costly include"
    await editor.choose(uri, 0, "Substitute this header")
    assert "Use: yalla-cc g++" in (await editor.status(uri, "not_in_build"))["detail"]
    assert small.read("main.cpp") == MARKED

    small.edit("twice(0)", "twice(1)")
    small.launch()
    fast = await editor.status(uri, "fast")
    assert fast["detail"][1:] in small.run("yalla", "status").stdout

    small.flags.append("-DOTHER")
    small.launch()
    slow = await editor.status(uri, "slow")
    assert " (plain), as " in slow["detail"]
    assert [found.message for found in await editor.diagnostics(uri)] == [slow["detail"]]

    small.edit("twice(1)", "oops")
    small.launch()
    await editor.status(uri, "failed")


async def test_build_that_bypassed_the_launcher_is_not_called_fast(editor, small, monkeypatch):
    small.write("main.cpp", MARKED)
    with monkeypatch.context() as earlier:
        earlier.setattr("time.time", lambda: 1e9)
        journal.record(f"{small.root}/.yalla", f"{small.root}/main.cpp", "patch", 0.1, "")
    uri = await editor.open(small.root / "main.cpp")
    await editor.status(uri, "fast")
    small.run(*small.compile_command())
    await editor.status(uri, "not_in_build")


async def test_unsupported_flag_is_the_reason_given(editor, small):
    small.write("main.cpp", MARKED)
    small.flags.append("-flto")
    small.write_database()
    uri = await editor.open(small.root / "main.cpp")
    assert "-flto leaves code" in (await editor.status(uri, "always_plain"))["detail"]
    await editor.execute("yalla.substitute", uri, "big.hpp")
    await until(editor.errors)
    assert "stays plain: -flto" in editor.errors()[0]


async def test_project_with_no_database_is_set_up_by_an_action(editor, small):
    (small.root / "compile_commands.json").unlink()
    small.write("CMakeLists.txt", CMAKE_LISTS)
    small.run(require("cmake"), "-B", "build")
    uri = await editor.open(small.root / "main.cpp")
    assert "-p" not in (await editor.status(uri, "not_set_up"))["detail"]
    assert not (small.root / ".yalla.toml").exists()
    (action,) = (await editor.actions(uri, 0)).values()
    assert action.title == "Set the project up (runs CMake)"
    await editor.run(action)
    build, *_ = (await editor.status(uri, "not_built"))["commands"]
    assert build["arguments"] == ["cmake", "--build", str(small.root / "build")]
    await editor.execute("yalla.undoSetup", uri)
    await editor.status(uri, "not_set_up")


async def test_two_build_folders_keep_their_own_times(editor, small):
    small.write("main.cpp", MARKED)
    (small.root / "compile_commands.json").unlink()
    root, entry = small.root, {"directory": ".", "file": "../main.cpp"}
    for folder, plain, fast in (("build", 2, 0.5), ("release", 9, 0.9)):
        entries = [{**entry, "command": "g++ -c ../main.cpp"}]
        small.write(f"{folder}/compile_commands.json", json.dumps(entries))
        for route, seconds in (("plain", plain), ("patch", fast)):
            journal.record(f"{root}/.yalla", f"{root}/main.cpp", route, seconds, "", root / folder)
    uri = await editor.open(root / "main.cpp")
    detail = (await editor.status(uri, "fast"))["detail"]
    assert "build in release/ was fast: 900 ms (patch), against 9.0 s before (10.0x)" in detail
    editor.configure(buildDirectory="build")
    await until(lambda: "500 ms (patch), against 2.0 s" in editor.statuses[uri]["detail"])


async def test_two_workspace_folders_keep_their_own_states(client, gcc_project):
    editor, root, names = Editor(client), gcc_project.root, ("c# one", "two")
    for name in names:
        gcc_project.write(f"{name}/src/main.cpp", MAIN)
        gcc_project.write(f"{name}/out/big.hpp", LIBRARY)
        gcc_project.write(f"{name}/out/compile_flags.txt", "-I.\n")
    gcc_project.write("two/.yalla.toml", "[substitute]\nall = true\n")
    await editor.start(
        extensions=["status"],
        workspace_folders=[types.WorkspaceFolder(uri=(root / n).as_uri(), name=n) for n in names],
        initialization_options={"buildDirectory": "out"},
    )
    for name, kind in zip(names, ("costly", "not_in_build"), strict=True):
        await editor.status(await editor.open(root / name / "src/main.cpp"), kind)


async def test_header_has_costs_actions_and_its_includers_state(editor, small):
    small.write("own.hpp", '#pragma once\n#include "big.hpp"\n')
    small.edit("big.hpp", "own.hpp")
    source, header = [await editor.open(small.root / name) for name in ("main.cpp", "own.hpp")]
    (cost,) = await editor.diagnostics(header)
    assert "20,000 lines" in cost.message
    assert list(await editor.actions(header, 1)) == ["Substitute this header"]
    await editor.choose(header, 1, "Substitute this header")
    assert (await editor.status(header, "not_in_build"))["label"].startswith("main.cpp: ")
    await editor.status(source, "not_in_build")
    path = str(small.root / "own.hpp")
    listed = await editor.execute("yalla.listMarks", str(small.root), [path])
    assert listed == {"isAllOptedIn": False, "marks": {path: {"big.hpp": "marked"}}}

    await editor.run((await editor.actions(source, 0))["Restore this header"])
    await editor.status(source, "costly")
    assert "yalla" not in small.read("own.hpp")


async def test_unsaved_text_is_saved_before_it_is_timed(editor, small):
    small.write("main.cpp", "int main() {}\n")
    uri = await editor.open(small.root / "main.cpp")
    editor.change(uri, MAIN)
    await editor.execute("yalla.substitute", uri, "big.hpp")
    await editor.status(uri, "not_in_build")
    small.launch()
    assert small.route.startswith("substituted")


async def test_in_source_files_are_followed_to_their_removal(editor, small):
    uri = await editor.open(small.root / "main.cpp")
    await editor.choose(uri, 0, "Substitute this header in the source")
    assert "add main.yalla.cpp" in (await editor.status(uri, "in_source_unlinked"))["detail"]
    await until(lambda: editor.client.messages)
    assert editor.client.messages[0].message == "yalla: Add main.yalla.cpp to the build."

    small.write("big.hpp", f"int added();{LIBRARY}")
    regenerate, *_ = (await editor.status(uri, "in_source_stale"))["commands"]
    await editor.execute(regenerate["command"], *regenerate["arguments"])
    await editor.status(uri, "in_source_unlinked")

    await editor.choose(uri, 0, "Restore this header")
    await until(lambda: not list(small.root.glob("*.yalla.*")))
    assert small.read("main.cpp") == MAIN
