"""Substitute and restore a header through the server."""

import pytest
from lsprotocol import types

from tests.editor import Editor, eventually, until
from tests.harness import FIXTURES
from yalla_lsp.substitute.store import cache

INCLUDE = "/* \U0001f600 */ #include <shapes.hpp>"


@pytest.fixture
def shapes(gcc_project):
    gcc_project.copy(FIXTURES / "shapes")
    gcc_project.edit("#include <shapes.hpp>", INCLUDE)
    gcc_project.flags += ["-isystem", "lib"]
    gcc_project.write_database()
    return gcc_project


async def comes_to_say(editor, uri, text):
    def is_right(found):
        return len(found) == 1 and text in found[0].message

    await eventually(lambda: editor.diagnostics(uri), is_right)


async def test_substitute_save_and_restore(editor, shapes):
    path = shapes.root / "main.cpp"
    uri = await editor.open(path)
    original = editor.texts[uri]
    (diagnostic,) = await editor.diagnostics(uri)
    assert (diagnostic.code, diagnostic.range.start.character) == ("expensive-include", 18)
    assert not await editor.actions(uri, 6)

    await editor.choose(uri, 0, "Substitute this header")
    assert editor.texts[uri] == original.replace(INCLUDE, f"{INCLUDE} // yalla: substitute")
    await until(lambda: editor.client.messages)
    assert editor.client.messages[0].message == "yalla: Save main.cpp. shapes.hpp is substituted."
    await comes_to_say(editor, uri, "Save main.cpp, as builds read")
    (steps,) = editor.client.progress_reports.values()
    assert [steps[0].kind, steps[-1].kind] == ["begin", "end"]

    editor.change(uri, editor.texts[uri].replace("value = 3.5;", "value = 3; value.shout();"))
    shapes.edit("area ", "surface ", "lib/shapes.hpp")  # so that the save has work to do
    editor.save(uri, path)
    reports = editor.client.progress_reports.values()
    await until(lambda: [steps[-1].kind for steps in reports if steps] == ["end", "end"])
    assert "int 3" in shapes.launched("other.cpp").output
    assert shapes.route.startswith("substituted")
    await comes_to_say(editor, uri, "The last build was fast")

    assert list(await editor.actions(uri, 0)) == ["Restore this header"]
    await editor.choose(uri, 0, "Restore this header")
    assert editor.texts[uri].startswith(f"{INCLUDE}\n")
    editor.save(uri, path)
    await until(lambda: not cache.entries(str(shapes.root / ".yalla")))


async def test_cancelled_substitution_leaves_no_mark_and_can_be_started_again(editor, shapes):
    uri = await editor.open(shapes.root / "main.cpp")
    reports = editor.client.progress_reports
    for _ in range(2):  # a double click
        await editor.execute("yalla.substitute", uri, "shapes.hpp")
    await until(lambda: any(reports.values()))
    ((token, steps),) = reports.items()
    editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token=token))
    await until(lambda: steps[-1].kind == "end")
    await comes_to_say(editor, uri, "This include costs")
    assert (len(reports), editor.client.messages) == (1, [])
    assert editor.texts[uri] == shapes.read("main.cpp")
    await editor.choose(uri, 0, "Substitute this header")
    assert "yalla: substitute" in editor.texts[uri]


async def test_work_with_no_steps_makes_no_progress_token(editor, shapes):
    shapes.substitute("shapes.hpp")
    uri = await editor.open(shapes.root / "main.cpp")
    await editor.execute("yalla.substitute", uri, "shapes.hpp")
    await until(lambda: editor.client.messages)
    assert not editor.client.progress_reports


async def test_unsaved_text_is_not_timed(editor, shapes):
    uri = await editor.open(shapes.root / "main.cpp")
    editor.change(uri, f"{editor.texts[uri]}#include <regex>\n")
    await editor.choose(uri, 0, "Substitute this header")
    assert editor.errors() == ["yalla: save main.cpp first"]


async def test_in_source_files_follow_each_save(editor, shapes):
    path = shapes.root / "main.cpp"
    uri = await editor.open(path)
    await editor.choose(uri, 0, "Substitute this header in the source")
    assert '#include "main.yalla.hpp"' in editor.texts[uri]
    assert "#define shout(" in shapes.read("main.yalla.hpp")
    editor.change(uri, editor.texts[uri].replace("value.text()", "value.shout()"))
    editor.save(uri, path)
    await until(lambda: "#define shout(" not in shapes.read("main.yalla.hpp"))
    assert "3.500000!" in shapes.plain("other.cpp", "main.yalla.cpp").output


async def test_broken_file_gets_a_message_and_no_edit(editor, shapes):
    shapes.edit("return 0;", "return oops;")
    uri = await editor.open(shapes.root / "main.cpp")
    await editor.choose(uri, 0, "Substitute this header")
    (error,) = editor.errors()
    assert "does not compile" in error
    assert editor.texts[uri] == shapes.read("main.cpp")


@pytest.mark.parametrize("can_show", [True, False])
async def test_lens_leads_to_what_was_generated(client, shapes, can_show):
    editor = Editor(client)
    shown = types.ShowDocumentClientCapabilities(support=can_show)
    window = types.WindowClientCapabilities(show_document=shown)
    await editor.start(types.ClientCapabilities(window=window))
    shapes.substitute("shapes.hpp")
    uri = await editor.open(shapes.root / "main.cpp")
    editor.configure(includeLenses=True)
    assert ".o)" not in await editor.hover(uri, 0)
    lens = (await editor.lenses(uri))["Lightweight header"]
    await editor.execute(lens.command, *lens.arguments)
    await until(lambda: client.shown_documents or client.messages)
    (answer,) = client.shown_documents if can_show else client.messages
    _, folder, name = (answer.uri if can_show else answer.message).partition(".yalla/")
    assert "shapes::" in shapes.read(folder + name)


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
    assert editor.client.messages[0].message.startswith("yalla: Save own.hpp.")
    await comes_to_say(editor, uri, "Save own.hpp")
    assert editor.texts[uri] == shapes.read("main.cpp")
