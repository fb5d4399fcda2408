"""Substitute and restore a header through the server."""

import pytest
from lsprotocol import types

from tests.editor import Editor, eventually, until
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
    substituted, advice = await editor.diagnostics(uri)
    assert " ms before, " in substituted.message
    assert "Use: yalla-cc g++" in advice.message
    (steps,) = editor.client.progress_reports.values()
    assert [steps[0].kind, steps[-1].kind] == ["begin", "end"]

    editor.change(uri, editor.texts[uri].replace("value = 3.5;", "value = 3; value.shout();"))
    (snapshot,) = shapes.root.glob(".yalla/*/snapshot")
    before = snapshot.read_bytes()
    editor.save(uri, path)
    await until(lambda: snapshot.read_bytes() != before)
    assert "int 3" in shapes.launched("other.cpp").output
    assert shapes.route.startswith("substituted")
    await eventually(lambda: editor.diagnostics(uri), lambda found: len(found) == 1)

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


@pytest.mark.parametrize(("title", "can_show"), [("Lightweight header", True), ("Wrappers", False)])
async def test_lens_leads_to_what_was_generated(client, shapes, title, can_show):
    editor = Editor(client)
    shown = types.ShowDocumentClientCapabilities(support=can_show)
    window = types.WindowClientCapabilities(show_document=shown)
    await editor.start(types.ClientCapabilities(window=window))
    shapes.substitute("shapes.hpp")
    uri = await editor.open(shapes.root / "main.cpp")
    lens = (await editor.lenses(uri))[title]
    await editor.execute(lens.command, *lens.arguments)
    await until(lambda: client.shown_documents or client.messages)
    (answer,) = client.shown_documents if can_show else client.messages
    _, cache, name = (answer.uri if can_show else answer.message).partition(".yalla/")
    assert "shapes::" in shapes.read(cache + name)


async def test_typing_during_a_substitution_is_kept(editor, shapes):
    uri = await editor.open(shapes.root / "main.cpp")
    await editor.execute("yalla.substitute", uri, "shapes.hpp")
    editor.change(uri, typed := f"// typed meanwhile\n{editor.texts[uri]}")
    await until(lambda: editor.texts[uri] != typed)
    assert editor.texts[uri] == typed.replace(INCLUDE, f"{INCLUDE} // yalla: substitute")


async def test_edit_names_the_version_it_is_for(client, shapes):
    editor, edits = Editor(client), []
    editor.apply_workspace_edit = edits.append
    versioned = types.WorkspaceEditClientCapabilities(document_changes=True)
    workspace = types.WorkspaceClientCapabilities(workspace_edit=versioned)
    await editor.start(types.ClientCapabilities(workspace=workspace))
    uri = await editor.open(shapes.root / "main.cpp")
    editor.change(uri, editor.texts[uri].replace(INCLUDE, f"{INCLUDE} // yalla: substitute"))
    await editor.execute("yalla.restore", uri, "shapes.hpp")
    await until(lambda: edits)
    assert edits[0].document_changes[0].text_document.version == editor.version


async def test_include_in_the_users_header_is_marked_there(editor, shapes):
    shapes.write("own.hpp", "#pragma once\n#include <shapes.hpp>\n")
    shapes.edit(INCLUDE, '#include "own.hpp"')
    header = await editor.open(shapes.root / "own.hpp")
    uri = await editor.open(shapes.root / "main.cpp")
    await editor.execute("yalla.substitute", uri, "shapes.hpp")
    await until(lambda: editor.client.messages)
    assert editor.texts[header].endswith("<shapes.hpp> // yalla: substitute\n")
    assert editor.texts[uri] == shapes.read("main.cpp")
