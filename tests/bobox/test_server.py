"""Bobox diagnostics and fixes, through the real server."""

import json

from lsprotocol import types

from tests.bobox.boxes import STAND_IN, box, compiles
from tests.editor import Editor, until

LONG_LOOPS = """
for (int i = 0; i < 45; ++i) work();
middle();
for (int i = 0; i < 45; ++i) work();
"""


def write(folder, name, text):
    (folder / "compile_flags.txt").write_text(f"-std=c++17\n-I{STAND_IN}\n")
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def line_of(text, fragment):
    return text.count("\n", 0, text.index(fragment))


def marked(editor, location):
    start, end = location.range.start, location.range.end
    return editor.texts[location.uri].splitlines()[start.line][start.character : end.character]


async def findings(editor, uri):
    return [found for found in await editor.diagnostics(uri) if found.code.startswith("bobox-")]


async def test_quick_fixes_apply_once(editor, tmp_path):
    text = box("/* é */ pop(left);" + LONG_LOOPS)
    uri = await editor.open(write(tmp_path, "box.cpp", text))
    prefetch, split = await findings(editor, uri)

    assert (prefetch.code, split.code) == ("bobox-prefetch", "bobox-yield")
    related = [marked(editor, note.location) for note in prefetch.related_information]
    assert related == ["subject", "left", "pop_envelope(inputs::left())"]
    assert "without the yield" in split.related_information[0].message

    await editor.choose(uri, prefetch.range.start.line, "Insert prefetch for left")
    [split] = await findings(editor, uri)
    await editor.choose(uri, split.range.start.line, "Add yield here")
    assert await findings(editor, uri) == []
    assert compiles(editor.texts[uri])


async def test_fix_all_leaves_what_is_only_likely(editor, tmp_path):
    text = box("pop(left); pop(middle);\nif (flag()) return;\npop(right);" + LONG_LOOPS)
    uri = await editor.open(write(tmp_path, "box.cpp", text))
    await editor.choose(uri, line_of(text, "pop_envelope"), "Fix all certain Bobox findings")

    [left_over] = await findings(editor, uri)
    assert left_over.severity == types.DiagnosticSeverity.Information
    assert "assumes that the box does not return first" in left_over.message
    assert editor.texts[uri].count("void init_impl") == 1

    await editor.choose(uri, left_over.range.start.line, "Silence bobox-prefetch for right here")
    assert await findings(editor, uri) == []


async def test_yield_at_the_cursor_where_it_is_safe(editor, tmp_path):
    text = box("first();\n{\n    std::lock_guard<std::mutex> held(mutex);\n    work();\n}\nlast();")
    uri = await editor.open(write(tmp_path, "box.cpp", text))

    assert "Add yield here" not in await editor.actions(uri, line_of(text, "    work();"))
    assert "Add yield here" not in await editor.actions(uri, line_of(text, "class subject"))
    await editor.choose(uri, line_of(text, "    last();"), "Add yield here")
    assert "        yield();\n        last();" in editor.texts[uri]
    assert "Add yield here" not in await editor.actions(uri, line_of(text, "    last();") + 1)


async def test_stateless_box_can_repeat_its_prefetches(editor, tmp_path):
    text = box("pop(left);\nwork();", state="STATELESS")
    uri = await editor.open(write(tmp_path, "box.cpp", text))
    title, line = "Repeat the prefetches at the end of the body", line_of(text, "sync_body")
    await editor.choose(uri, line, title)

    assert "work();\n        prefetch_envelope(inputs::left());\n    }" in editor.texts[uri]
    assert title not in await editor.actions(uri, line)


async def test_edit_lands_in_a_closed_header(editor, tmp_path):
    declared = box("").replace("override {\n\n    }", "override; /* ü */ ").replace("\n};", "};")
    header = write(tmp_path, "box.hpp", b"\xef\xbb\xbf" + declared.replace("\n", "\r\n").encode())
    body = '#include "box.hpp"\nvoid subject::sync_body() { pop_envelope(inputs::left()); }\n'
    uri = await editor.open(write(tmp_path, "box.cpp", body))
    action = (await editor.actions(uri, 1))["Insert prefetch for left"]

    editor.texts[header.as_uri()] = header.read_bytes().decode("utf-8-sig")
    editor.change = editor.texts.__setitem__
    editor.apply_workspace_edit(action.edit)
    edited = editor.texts[header.as_uri()]
    assert "/* ü */ \r\nprotected:\r\n" in edited
    header.write_bytes(edited.encode())
    await until(lambda: not any(d.code == "bobox-prefetch" for d in editor.client.diagnostics[uri]))


async def test_header_borrows_a_command(editor, tmp_path):
    entry = {
        "directory": str(tmp_path),
        "file": "a.cpp",
        "arguments": ["g++", f"-I{STAND_IN}", "a.cpp"],
    }
    (tmp_path / "compile_commands.json").write_text(json.dumps([entry]))
    (tmp_path / "box.hpp").write_text("#pragma once\n" + box("pop(left);"))
    uri = await editor.open(tmp_path / "box.hpp")
    assert [found.code for found in await findings(editor, uri)] == ["bobox-prefetch"]


async def test_settings_are_followed_and_their_errors_shown(editor, tmp_path):
    uri = await editor.open(write(tmp_path, "box.cpp", box(LONG_LOOPS)))
    assert await findings(editor, uri)
    (tmp_path / ".yalla.toml").write_text("[yield_complex]\nthreshold = 9000\n")
    await until(lambda: not any(d.code == "bobox-yield" for d in editor.client.diagnostics[uri]))
    (tmp_path / ".yalla.toml").write_text("[yield_complex]\ntreshold = 1\n")
    await until(
        lambda: any(".yalla.toml:2: unknown key" in m.message for m in editor.client.messages)
    )


async def test_edit_to_an_open_header_names_its_version(client, tmp_path):
    editor = Editor(client)
    edits = types.WorkspaceEditClientCapabilities(document_changes=True)
    workspace = types.WorkspaceClientCapabilities(workspace_edit=edits)
    await editor.start(types.ClientCapabilities(workspace=workspace))
    declared = box("").replace("override {\n\n    }", "override;")
    header = await editor.open(write(tmp_path, "box.hpp", declared))
    editor.change(header, "// unsaved\n" + declared)
    body = '#include "box.hpp"\nvoid subject::sync_body() { pop_envelope(inputs::left()); }\n'
    uri = await editor.open(write(tmp_path, "box.cpp", body))

    [change] = (await editor.actions(uri, 1))["Insert prefetch for left"].edit.document_changes
    assert (change.text_document.uri, change.text_document.version) == (header, editor.version)
