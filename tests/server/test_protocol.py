"""The server sends a client only what that has said it takes."""

from lsprotocol import types

from tests.editor import Editor, until
from tests.harness import REPOSITORY


async def test_bare_client_gets_commands_and_plain_text(client, gcc_project):
    gcc_project.copy(REPOSITORY / "examples/bobox")
    gcc_project.write("a`*_.hpp", "\n" * 20_000)
    gcc_project.write("mixer.cpp", f'#include "a`*_.hpp"\n{gcc_project.read("mixer.cpp")}')
    editor = Editor(client)
    await client.initialize_session(types.InitializeParams(capabilities=types.ClientCapabilities()))
    uri = await editor.open(gcc_project.root / "mixer.cpp")
    hover = await editor.hover(uri, 0)
    assert hover.startswith("a`*_.hpp takes ")
    assert "\n\nSubstituting it should" in hover

    (line,) = (d.range.start.line for d in await editor.diagnostics(uri) if "prefetch" in d.code)
    command = (await editor.actions(uri, line))["Insert prefetch for right"]
    await editor.execute(command.command, *command.arguments)
    await until(lambda: "prefetch_envelope(inputs::right" in editor.texts[uri])
