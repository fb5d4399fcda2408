import json
import os
import signal
from pathlib import Path

import pytest

from tests.editor import until
from tests.harness import FIXTURES

INCLUDE = "/* \U0001f600 */ #include <shapes.hpp>"


@pytest.fixture
def shapes(gcc_project):
    gcc_project.copy(FIXTURES / "shapes")
    gcc_project.edit("#include <shapes.hpp>", INCLUDE)
    gcc_project.flags += ["-isystem", "lib"]
    gcc_project.write_database()
    return gcc_project


async def test_substitute_save_and_restore(editor, shapes):
    path = shapes.root / "main.cpp"
    uri = await editor.open(path)
    original = editor.texts[uri]
    (diagnostic,) = await editor.diagnostics(uri)
    assert (diagnostic.code, diagnostic.range.start.character) == ("expensive-include", 18)
    assert not await editor.actions(uri, 6)

    await editor.choose(uri, 0, "Substitute this header")
    assert editor.texts[uri] == original.replace(INCLUDE, f"{INCLUDE} // yalla: substitute")
    assert await editor.diagnostics(uri) == []
    (steps,) = editor.client.progress_reports.values()
    assert [steps[0].kind, steps[-1].kind] == ["begin", "end"]

    editor.change(uri, editor.texts[uri].replace("value = 3.5;", "value = 3; value.shout();"))
    (snapshot,) = shapes.root.glob(".yalla/*/snapshot")
    before = snapshot.read_bytes()
    editor.save(uri, path)
    await until(lambda: snapshot.read_bytes() != before)
    assert "int 3" in shapes.launched("other.cpp").output
    assert shapes.route.startswith("substituted")

    assert list(await editor.actions(uri, 0)) == ["Restore this header"]
    await editor.choose(uri, 0, "Restore this header")
    assert editor.texts[uri].startswith(f"{INCLUDE}\n")


async def test_in_source_files_follow_each_save(editor, shapes):
    path = shapes.root / "main.cpp"
    uri = await editor.open(path)
    await editor.choose(uri, 0, "Substitute this header in the source")
    assert '#include "main.yalla.hpp"' in editor.texts[uri]
    assert "shout" not in shapes.read("main.yalla.hpp")
    editor.change(uri, editor.texts[uri].replace("value.text()", "value.shout()"))
    editor.save(uri, path)
    await until(lambda: "shout" in shapes.read("main.yalla.hpp"))
    assert "3.500000!" in shapes.plain("other.cpp", "main.yalla.cpp").output


async def test_broken_file_gets_a_message_and_no_edit(editor, shapes):
    shapes.edit("return 0;", "return oops;")
    uri = await editor.open(shapes.root / "main.cpp")
    await editor.choose(uri, 0, "Substitute this header")
    (error,) = editor.errors()
    assert "does not compile" in error
    assert editor.texts[uri] == shapes.read("main.cpp")


async def test_worker_is_restarted(editor, shapes):
    uri = await editor.open(shapes.root / "main.cpp")
    threads = Path(f"/proc/{editor.client._server.pid}/task")
    children = [
        pid for listing in threads.glob("*/children") for pid in listing.read_text().split()
    ]
    (worker,) = (pid for pid in children if "libclang" in Path(f"/proc/{pid}/maps").read_text())
    os.kill(int(worker), signal.SIGKILL)
    editor.change(uri, "\n" + editor.texts[uri])
    found = await editor.diagnostics(uri)
    assert [diagnostic.range.start.line for diagnostic in found] == [1], editor.client.log_messages


@pytest.mark.parametrize("command", [["./g++"], ["g++", "-B."], ["g++", "-wrapper", "./g++"]])
async def test_opening_and_saving_run_nothing_from_the_folder(editor, shapes, command):
    for name in ("g++", "cc1plus"):
        shapes.write(name, f"#!/bin/sh\ntouch {shapes.root}/ran\n")
        (shapes.root / name).chmod(0o755)
    arguments = [*command, "-Ilib", "-c", "main.cpp"]
    entry = {"directory": str(shapes.root), "file": "main.cpp", "arguments": arguments}
    shapes.write("compile_commands.json", json.dumps([entry]))
    shapes.edit(INCLUDE, f"{INCLUDE} // yalla: substitute")
    uri = await editor.open(shapes.root / "main.cpp")
    editor.save(uri, shapes.root / "main.cpp")
    editor.change(uri, editor.texts[uri].replace(" // yalla: substitute", ""))
    assert len(await editor.diagnostics(uri)) == 1
    assert not (shapes.root / "ran").exists()
