"""What the server says of each include, and that it follows every kind of change."""

import asyncio
import json

import pytest
from lsprotocol import types

from tests.editor import Editor, eventually

SOURCE = """\
#include <big.hpp>
#include "small.hpp"
int main() { return big::Box{}.area() + twice(LIMIT) + undeclared; }
"""


def padded(lines, text=""):
    return text + "\n" * (lines - text.count("\n"))


def lay_out(project, folder="."):
    box = '#include "deep.hpp"\n#include "../small.hpp"\n#define LIMIT 3\n'
    box += "namespace big { struct Box { int area(); int unused(); }; }\n"
    project.write(f"{folder}/lib/big.hpp", padded(100, box))
    declarations = "".join(
        f"struct Deep{n} {{ int get() {{ return {n}; }} }};\n" for n in range(999)
    )
    project.write(f"{folder}/lib/deep.hpp", padded(12_000, declarations))
    project.write(
        f"{folder}/small.hpp", padded(5, "#ifndef S\n#define S\nint twice(int);\n#endif\n")
    )
    project.write(f"{folder}/main.cpp", SOURCE)


@pytest.fixture
def library(gcc_project):
    lay_out(gcc_project)
    gcc_project.write("compile_flags.txt", "-Ilib\n")
    return gcc_project


async def comes_to_cost(editor, uri, lines):
    def is_right(found):
        return len(found) == 1 and f" {lines:,} lines" in found[0].message

    await eventually(lambda: editor.diagnostics(uri), is_right)


async def test_cost_is_shown_once_and_only_where_it_matters(editor, library):
    uri = await editor.open(library.root / "main.cpp")
    await comes_to_cost(editor, uri, 12_105)
    assert not await editor.lenses(uri) and not await editor.hints(uri)
    editor.configure(includeLenses=True, includeDiagnostics=False)
    await eventually(lambda: editor.diagnostics(uri), lambda found: not found)
    cost, button = await editor.lenses(uri)
    assert ("12,105 lines" in cost, button) == (True, "Substitute")


async def test_scan_counts_as_the_editor_does(editor, library):
    library.write("main.cpp", "#include <cstdio>\n#include <vector>\nint main() {}\n")
    uri = await editor.open(library.root / "main.cpp")
    scanned = json.loads(library.run("yalla", "scan", "--format", "json").stdout)["includes"]
    for line, include in zip((1, 0), scanned, strict=True):
        counts = f"{include['headers']} headers · {include['lines']:,} lines"
        assert counts in await editor.hover(uri, line)


async def test_lens_hint_and_hover_but_no_compile_error(editor, library):
    library.edit(" + undeclared;", ";} int f() { return undeclared;")
    uri = await editor.open(library.root / "main.cpp")
    await comes_to_cost(editor, uri, 12_105)

    editor.configure(includeLenses=True, includeHints=True, showAllCosts=True)
    hover = await eventually(lambda: editor.hover(uri, 0), lambda text: "symbols" in text)
    assert "**3 symbols used** `LIMIT`, `big::Box`, `big::Box::area`" in hover
    assert "should save about" in hover
    assert await editor.hover(uri, 2) == ""
    big, small = await editor.hints(uri)
    assert big.label.endswith("s · 3 headers · 12k lines · 3 used")
    assert big.position == types.Position(line=0, character=len("#include <big.hpp>"))
    assert small.label == "already included · 1 symbol used"
    first, *others = await editor.lenses(uri)
    assert first.endswith("s · 3 headers · 12,105 lines · 3 symbols used")
    assert others == ["Substitute", small.label]


async def test_heaviest_header_is_named_as_text(editor, library):
    library.write("lib/a`[x](y)`.hpp", library.read("lib/deep.hpp"))
    library.edit("deep.hpp", "a`[x](y)`.hpp", "lib/big.hpp")
    uri = await editor.open(library.root / "main.cpp")
    assert "headers**\n\n- `` a`[x](y)`.hpp `` " in await editor.hover(uri, 0)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 25), ("utf-16", 21), ("utf-32", 20)])
async def test_positions(client, library, encoding, column, line_end):
    editor = Editor(client)
    general = types.GeneralClientCapabilities(position_encodings=[encoding])
    started = await editor.start(types.ClientCapabilities(general=general))
    editor.configure(includeHints=True)
    assert started.capabilities.position_encoding == encoding
    text = f"\f// \u2028{line_end}/* \U0001f600\u20ac */\f  #include <big.hpp>{line_end}"
    library.write("main.cpp", text)
    uri = await editor.open(library.root / "main.cpp")
    (found,) = await editor.diagnostics(uri)
    assert found.range.start == types.Position(line=1, character=column)
    (hint,) = await editor.hints(uri)
    assert hint.position == types.Position(line=1, character=column + len("<big.hpp>"))


async def test_unsaved_header_counts_until_it_is_closed(editor, library):
    uri = await editor.open(library.root / "main.cpp")
    header = await editor.open(library.root / "small.hpp")
    editor.change(header, padded(1_005, "#pragma once\nint twice(int), undeclared;\n"))
    await comes_to_cost(editor, uri, 13_105)
    await eventually(lambda: editor.hover(uri, 1), lambda text: "`undeclared`" in text)
    editor.close(header)
    await comes_to_cost(editor, uri, 12_105)


async def test_changes_on_disk_are_noticed(editor, library):
    library.edit("#define", '#include "generated.hpp"\n#define', "lib/big.hpp")
    uri = await editor.open(library.root / "main.cpp")
    library.write("lib/deep.hpp", padded(20_000))
    await comes_to_cost(editor, uri, 20_106)
    library.write("lib/generated.hpp", padded(4))
    await comes_to_cost(editor, uri, 20_110)
    library.write("other/big.hpp", padded(30_000))
    library.flags += ["-Iother"]
    library.write_database()
    await comes_to_cost(editor, uri, 30_000)


async def test_settings_apply_to_each_workspace_folder(client, gcc_project):
    editor, root = Editor(client), gcc_project.root
    for name, lines in (("one", 11_000), ("two", 22_000)):
        gcc_project.write(f"{name}/src/main.cpp", "#include <big.hpp>\n")
        gcc_project.write(f"{name}/out/compile_flags.txt", "-I.\n")
        gcc_project.write(f"{name}/out/big.hpp", padded(lines))
    one, two = (types.WorkspaceFolder(uri=(root / n).as_uri(), name=n) for n in ("one", "two"))
    await editor.start(workspace_folders=[one])
    event = types.WorkspaceFoldersChangeEvent(added=[two], removed=[])
    client.workspace_did_change_workspace_folders(
        types.DidChangeWorkspaceFoldersParams(event=event)
    )
    first, second = [await editor.open(root / name / "src/main.cpp") for name in ("one", "two")]
    assert await editor.diagnostics(first) == []

    editor.configure(buildDirectory="out", includeLenses=True)
    await comes_to_cost(editor, first, 11_000)
    await comes_to_cost(editor, second, 22_000)
    assert await editor.lenses(first)
    assert not await editor.hints(first)
    editor.configure(buildDirectory=3)
    await asyncio.wait_for(client.wait_for_notification(types.WINDOW_SHOW_MESSAGE), 60)
    assert "buildDirectory must be a path" in client.messages[-1].message
