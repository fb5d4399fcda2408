"""A scripted editor, speaking to the real server over stdio."""

import ast
import asyncio
import contextlib
import re
from pathlib import Path

from lsprotocol import types


class Editor:
    def __init__(self, client):
        self.client = client
        self.texts = {}
        self.version = 0

        @client.feature(types.WORKSPACE_APPLY_EDIT)
        def apply_edit(parameters):
            self.apply_workspace_edit(parameters.edit)
            return types.ApplyWorkspaceEditResult(applied=True)

    async def start(self, capabilities=None, **fields):
        window = types.WindowClientCapabilities(work_done_progress=True)
        capabilities = capabilities or types.ClientCapabilities(window=window)
        parameters = types.InitializeParams(capabilities=capabilities, **fields)
        return await self.client.initialize_session(parameters)

    async def open(self, path):
        uri = path.as_uri()
        self.texts[uri] = path.read_bytes().decode()
        item = types.TextDocumentItem(uri=uri, language_id="cpp", version=0, text=self.texts[uri])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(text_document=item))
        await until(lambda: uri in self.client.diagnostics)
        return uri

    def change(self, uri, text):
        self.texts[uri] = text
        self.version += 1
        self.client.diagnostics.pop(uri, None)
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                text_document=types.VersionedTextDocumentIdentifier(uri=uri, version=self.version),
                content_changes=[types.TextDocumentContentChangeWholeDocument(text=text)],
            )
        )

    def apply_workspace_edit(self, edit):
        for uri, edits in (edit.changes or {}).items():
            self.apply(uri, edits)
        for change in edit.document_changes or ():
            self.apply(change.text_document.uri, change.edits)

    def apply(self, uri, edits):
        lines = re.split(r"(?<=\n)", self.texts[uri])
        units = self.texts[uri].encode("utf-16-le")

        def offset(position):
            return len("".join(lines[: position.line]).encode("utf-16-le")) + 2 * position.character

        for edit in sorted(edits, key=lambda edit: offset(edit.range.start))[::-1]:
            start, end = offset(edit.range.start), offset(edit.range.end)
            units = units[:start] + edit.new_text.encode("utf-16-le") + units[end:]
        self.change(uri, units.decode("utf-16-le"))

    def save(self, uri, path):
        path.write_bytes(self.texts[uri].encode())
        identifier = types.TextDocumentIdentifier(uri=uri)
        self.client.text_document_did_save(
            types.DidSaveTextDocumentParams(text_document=identifier)
        )

    def close(self, uri):
        identifier = types.TextDocumentIdentifier(uri=uri)
        self.client.text_document_did_close(
            types.DidCloseTextDocumentParams(text_document=identifier)
        )

    async def diagnostics(self, uri):
        await until(lambda: uri in self.client.diagnostics)
        return list(self.client.diagnostics[uri])

    async def actions(self, uri, line, character=0, trigger=None):
        position = types.Position(line=line, character=character)
        found = await self.client.text_document_code_action_async(
            types.CodeActionParams(
                text_document=types.TextDocumentIdentifier(uri=uri),
                range=types.Range(start=position, end=position),
                context=types.CodeActionContext(diagnostics=[], trigger_kind=trigger),
            )
        )
        return {action.title: action for action in found}

    async def hover(self, uri, line, character=0):
        """The text of the hover, or an empty one."""
        found = await self.client.text_document_hover_async(
            types.HoverParams(
                text_document=types.TextDocumentIdentifier(uri=uri),
                position=types.Position(line=line, character=character),
            )
        )
        return found.contents.value if found else ""

    async def hints(self, uri):
        start = types.Position(line=0, character=0)
        end = types.Position(line=self.texts[uri].count("\n") + 1, character=0)
        found = await self.client.text_document_inlay_hint_async(
            types.InlayHintParams(
                text_document=types.TextDocumentIdentifier(uri=uri),
                range=types.Range(start=start, end=end),
            )
        )
        return list(found)

    async def lenses(self, uri):
        found = await self.client.text_document_code_lens_async(
            types.CodeLensParams(text_document=types.TextDocumentIdentifier(uri=uri))
        )
        return {lens.command.title: lens.command for lens in found}

    async def execute(self, command, *arguments):
        await self.client.workspace_execute_command_async(
            types.ExecuteCommandParams(command=command, arguments=list(arguments))
        )

    async def choose(self, uri, line, title):
        """Run an action, and wait for its edit or its error."""
        action = (await self.actions(uri, line))[title]
        if edit := getattr(action, "edit", None):
            self.apply_workspace_edit(edit)
            return
        # lsprotocol's client reads every action that has a command as a bare command.
        command = ast.literal_eval(action.command)
        before = self.texts[uri]
        await self.execute(command["command"], *command["arguments"])
        await until(lambda: self.texts[uri] != before or self.errors())

    def errors(self):
        return [m.message for m in self.client.messages if m.type == types.MessageType.Error]

    def parser_processes(self):
        found = []
        for listing in Path(f"/proc/{self.client._server.pid}/task").glob("*/children"):
            with contextlib.suppress(OSError):  # threads and processes come and go
                for pid in listing.read_text().split():
                    if b"frontend.child" in Path(f"/proc/{pid}/cmdline").read_bytes():
                        found.append(int(pid))
        return found


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def eventually(ask, is_right):
    """Ask until the answer is right, and return it."""
    answer = None
    try:
        async with asyncio.timeout(60):
            while not is_right(answer := await ask()):
                await asyncio.sleep(0.05)
    except TimeoutError:
        raise AssertionError(f"the last answer was {answer!r}") from None
    return answer
