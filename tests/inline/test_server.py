"""The hover, the hints and the action, through the real server."""

import pytest
from lsprotocol import types

from tests.editor import Editor, eventually, until

TITLE = "Inline this call"
SOURCE = """\
#include "lib.hpp"
int square(int v) { return v * v; }
int count() { static int n; return ++n; }
int sum(int n) {
    int total = elsewhere(0);
    for (int i = 0; i < n; i++) {
        /* é😀 */ total += square(i);
        total += elsewhere(i);
    }
    total += count();
    return square(square(total));
}
const char* name() { return accented(); }
class P { int a; public: int get() { return a; } };
int hidden(P& p) { return p.get(); }
"""


@pytest.fixture
def source(gcc_project, standard):
    gcc_project.write("main.cpp", SOURCE)
    header = b'int elsewhere(int);\ninline const char* accented() { return "\xe9"; }\n'
    allowed = b'#pragma clang diagnostic ignored "-Winvalid-source-encoding"\n'
    gcc_project.write("lib.hpp", allowed + header)
    gcc_project.write("compile_flags.txt", f"-O3\n{standard}\n")
    return gcc_project.root / "main.cpp"


async def planned(editor, source):
    uri = await editor.open(source)
    await eventually(lambda: editor.hover(uri, 4, 17), bool)
    return uri


async def test_a_hover_gives_the_decision_and_follows_edits(editor, source):
    uri = await planned(editor, source)
    assert "**Inlined** at -O3: `square`, as the body is no larger" in await editor.hover(
        uri, 6, 28
    )
    assert "not in this translation unit" in await editor.hover(uri, 7, 18)
    assert await editor.hover(uri, 7, 9) == ""

    editor.change(uri, SOURCE.replace("int square", "\n\n[[gnu::noinline]] int square"))
    assert "`elsewhere`" in await editor.hover(uri, 9, 18)
    await eventually(lambda: editor.hover(uri, 8, 28), lambda text: "marked noinline" in text)


async def test_hints_are_optional_and_mark_calls_in_loops(editor, source):
    async def hints():
        found = await editor.hints(uri)
        return [(h.position.line, h.position.character, h.label) for h in found if h.position.line]

    uri = await planned(editor, source)
    assert await hints() == []
    source.with_name(".yalla.toml").write_text("[inline]\nhints = true\n")
    editor.change(uri, SOURCE + "\n")
    assert await eventually(hints, bool) == [(7, 29, "not inlined: body in another file")]


async def test_the_action_works_before_any_plan_is_ready(editor, source):
    uri = await editor.open(source)
    assert TITLE not in await editor.actions(uri, 1)
    await editor.choose(uri, 6, TITLE)
    assert editor.texts[uri] == SOURCE.replace("square(i)", "i * i")


async def test_the_cursor_picks_the_call(editor, source):
    uri = await planned(editor, source)
    inner, outer = (SOURCE.encode().index(text) for text in (b"square(total", b"square(square"))
    for character, offset in [(0, outer), (12, outer), (20, inner), (27, inner), (31, outer)]:
        assert f"{offset}]" in str((await editor.actions(uri, 10, character))[TITLE].command)


REFUSED = {9: "static variable n", 12: "not UTF-8", 14: "private member"}


async def test_only_what_can_be_applied_is_offered(editor, source):
    uri = await planned(editor, source)
    for line in REFUSED:
        assert TITLE not in await editor.actions(uri, line)
    assert TITLE in await editor.actions(uri, 6)
    assert TITLE not in await editor.actions(uri, 6, trigger=types.CodeActionTriggerKind.Automatic)


async def test_an_editor_that_can_show_the_reason_gets_it(client, source):
    editor = Editor(client)
    actions = types.CodeActionClientCapabilities(disabled_support=True)
    documents = types.TextDocumentClientCapabilities(code_action=actions)
    await editor.start(types.ClientCapabilities(text_document=documents))
    uri = await planned(editor, source)
    for line, reason in REFUSED.items():
        assert reason in (await editor.actions(uri, line))[TITLE].disabled.reason


async def test_an_action_for_an_older_text_changes_nothing(editor, source):
    uri = await editor.open(source)
    editor.change(uri, " " + SOURCE)
    await editor.execute("yalla.inlineCall", uri, 0, SOURCE.encode().index(b"square(i)"))
    await until(editor.errors)
    assert editor.texts[uri] == " " + SOURCE
