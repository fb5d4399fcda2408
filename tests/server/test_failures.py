"""The server outlives its parser, and keeps answering while that is stuck."""

import asyncio
import contextlib
import json
import os
import random
import re
import signal
import threading
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled

from tests.editor import eventually, until
from tests.harness import REPOSITORY
from yalla_lsp.frontend.cancellation import AbandonedError, abandoned
from yalla_lsp.frontend.worker import ParserError, Worker
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.server.watching import POLL_SECONDS

# Overflows the parser's stack, which libclang cannot recover from.
FATAL = "int x = " + "!" * 300_000 + "1;\n"
SOAK_EDITS = int(os.environ.get("YALLA_SOAK_EDITS", "1500"))


@pytest.fixture
def library(gcc_project):
    gcc_project.write("compile_flags.txt", "-I.\n")
    gcc_project.write("big.hpp", "int big();" + "\n" * 20_000)
    gcc_project.write("main.cpp", '#include "big.hpp"\n')
    return gcc_project


def spelling(unit):
    return unit.spelling


def crash(unit):
    with open(f"{unit.spelling}.attempts", "a") as attempts:
        attempts.write("x")
    os.kill(os.getpid(), signal.SIGKILL)


def hang(_):
    threading.Event().wait()


@pytest.fixture
def command(library):
    return CompileCommand(["g++", "-c", "main.cpp"], str(library.root))


def test_fatal_text_is_not_tried_again(library, command):
    with contextlib.closing(Worker()) as worker:
        for _ in range(3):
            with pytest.raises(ParserError, match="crashed"):
                worker.analyze(crash, command, "")
        assert library.read("main.cpp.attempts") == "xx"
        assert worker.analyze(spelling, command, "int edited;") == command.source_path


def test_hang_is_cut_short(command):
    worker = Worker(patience_seconds=1)
    with contextlib.closing(worker), pytest.raises(ParserError, match="took over 1 s"):
        worker.analyze(hang, command, "")


def test_abandoned_work_never_starts(library, command):
    token = abandoned.set(given_up := threading.Event())
    given_up.set()
    with contextlib.closing(Worker()) as worker, pytest.raises(AbandonedError):
        worker.analyze(crash, command, "")
    abandoned.reset(token)
    assert not (library.root / "main.cpp.attempts").exists()


async def test_crash_is_shown_once(editor, library):
    library.write("fatal.hpp", FATAL)
    library.write("main.cpp", '#include "fatal.hpp"\n')
    uri = await editor.open(library.root / "main.cpp")
    editor.change(uri, editor.texts[uri] + "int edited;\n")
    assert await editor.diagnostics(uri) == []
    editor.change(uri, '#include "big.hpp"\n')
    assert len(await editor.diagnostics(uri)) == 1
    (shown,) = editor.client.messages
    assert "libclang crashed" in shown.message


async def test_requests_are_answered_while_the_parser_is_stuck(editor, library):
    editor.configure(includeHints=True)
    uri = await editor.open(library.root / "main.cpp")
    (worker,) = editor.parser_processes()
    os.kill(worker, signal.SIGSTOP)
    editor.change(uri, editor.texts[uri] + "#include <stddef.h>\n")
    for _ in range(5):
        await asyncio.sleep(0.05)
        async with asyncio.timeout(30):
            assert "20,000 lines" in await editor.hover(uri, 0)
            assert "Substitute this header" in await editor.actions(uri, 0)
            assert await editor.hints(uri)
    assert uri not in editor.client.diagnostics
    os.kill(worker, signal.SIGCONT)
    assert len(await editor.diagnostics(uri)) == 1


async def test_only_a_user_who_asks_waits_for_a_parse_and_can_cancel(editor, gcc_project):
    gcc_project.copy(REPOSITORY / "examples/bobox")
    uri = await editor.open(gcc_project.root / "mixer.cpp")
    (line,) = (d.range.start.line for d in await editor.diagnostics(uri) if "prefetch" in d.code)
    (worker,) = editor.parser_processes()
    os.kill(worker, signal.SIGSTOP)
    editor.change(uri, editor.texts[uri] + "int edited;\n")
    async with asyncio.timeout(60):
        unasked = await editor.actions(uri, line, trigger=types.CodeActionTriggerKind.Automatic)
        assert not any("prefetch" in title for title in unasked)

        at = types.Position(line=line, character=0)
        parameters = types.CodeActionParams(
            text_document=types.TextDocumentIdentifier(uri=uri),
            range=types.Range(start=at, end=at),
            context=types.CodeActionContext(diagnostics=[]),
        )
        send = editor.client.protocol.send_request_async
        cancelled = asyncio.ensure_future(send(types.TEXT_DOCUMENT_CODE_ACTION, parameters, "slow"))
        await editor.hover(uri, 0)  # by now, the request has been sent
        editor.client.cancel_request(types.CancelParams(id="slow"))
        with pytest.raises(JsonRpcRequestCancelled):
            await cancelled

        asked = asyncio.ensure_future(editor.actions(uri, line))
        os.kill(worker, signal.SIGCONT)
        assert "Insert prefetch for right" in await asked


@pytest.mark.parametrize("flag", [17, None, "-I\0", "@pipe"])
async def test_server_recovers_from_a_broken_database(editor, library, flag):
    def compile_with(flag):
        entry = {"directory": ".", "file": "main.cpp", "arguments": ["g++", flag, "main.cpp"]}
        library.write("compile_commands.json", json.dumps([entry]))

    os.mkfifo(library.root / "pipe")
    compile_with("-I.")
    uri = await editor.open(library.root / "main.cpp")
    compile_with(flag)
    await until(lambda: not editor.client.diagnostics[uri])
    compile_with("-I.")
    await until(lambda: editor.client.diagnostics[uri])
    assert any(str(library.root) in logged.message for logged in editor.client.log_messages)
    assert not editor.errors()


def resident_megabytes(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


async def test_many_edits_with_workers_killed(editor, library):
    chance = random.Random(6)
    uris = []
    for number in range(50):
        library.write(f"file{number}.cpp", '#include "big.hpp"\n')
        uris.append(await editor.open(library.root / f"file{number}.cpp"))
    include_lines, memory, kills = {}, [], 0
    for step in range(SOAK_EDITS):
        uri = chance.choice(uris)
        above = chance.choices(
            ["", "\f", "// \U0001f600\u2028", "#define A"], k=chance.randrange(4)
        )
        lines = [*above, '#include "big.hpp"', f"int f{step}() {{ return big(); }}", ""]
        editor.change(uri, chance.choice(["\n", "\r\n"]).join(lines))
        include_lines[uri] = len(above)
        if step % 10 == 0:
            async with asyncio.timeout(60):
                offered, *_ = await asyncio.gather(
                    editor.actions(uri, len(above)), editor.hover(uri, 0), editor.hints(uri)
                )
            assert "Substitute this header" in offered
        if step < 0.9 * SOAK_EDITS and chance.random() < 50 / SOAK_EDITS:
            for worker in editor.parser_processes():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(worker, signal.SIGKILL)
                    kills += 1
        if step in (SOAK_EDITS // 3, SOAK_EDITS - 1):
            await asyncio.sleep(2 * POLL_SECONDS)  # for the server to give back what it has freed
            memory.append(resident_megabytes(editor.client._server.pid))

    async def after_an_edit(uri):
        editor.change(uri, editor.texts[uri] + " ")
        return await editor.diagnostics(uri)

    for uri, line in include_lines.items():
        expected = [types.Position(line=line, character=len("#include "))]
        await eventually(
            lambda uri=uri: after_an_edit(uri),
            lambda found, expected=expected: [d.range.start for d in found] == expected,
        )
    await until(lambda: len(editor.parser_processes()) == 1)
    print(f"{kills} workers killed; server at {memory[0]:.1f} MB, then {memory[1]:.1f} MB")
    assert kills >= 10
    assert memory[1] - memory[0] < 6
    assert not editor.errors()
