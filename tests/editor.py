"""A scripted editor, speaking to the real server over stdio."""

import ast
import asyncio
import contextlib
import re
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path


class Editor:
    def __init__(self, client):
        self.client = client
        self.texts = {}
        self.statuses = {}
        self.version = 0

        @client.feature(types.WORKSPACE_APPLY_EDIT)
        def apply_edit(parameters):
            self.apply_workspace_edit(parameters.edit)
            return types.ApplyWorkspaceEditResult(applied=True)

        @client.feature("yalla/status")
        def status(parameters):
            self.statuses[parameters.uri] = as_plain_data(parameters)

        @client.feature("yalla/save")
        def save(parameters):
            self.save(parameters.uri, Path(to_fs_path(parameters.uri)))
            return True

    async def start(self, capabilities=None, extensions=(), **fields):
        """Whatever else it is given, this editor takes Markdown and whole code actions."""
        window = types.WindowClientCapabilities(work_done_progress=True)
        capabilities = capabilities or types.ClientCapabilities(window=window)
        capabilities.experimental = {"yalla": list(extensions)}
        documents = capabilities.text_document or types.TextDocumentClientCapabilities()
        documents.hover = types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown])
        documents.code_action = documents.code_action or types.CodeActionClientCapabilities()
        documents.code_action.code_action_literal_support = types.ClientCodeActionLiteralOptions(
            code_action_kind=types.ClientCodeActionKindOptions(value_set=[])
        )
        capabilities.text_document = documents
        parameters = types.InitializeParams(capabilities=capabilities, **fields)
        return await self.client.initialize_session(parameters)

    def configure(self, **settings):
        parameters = types.DidChangeConfigurationParams(settings={"yalla": settings})
        self.client.workspace_did_change_configuration(parameters)

    async def status(self, uri, kind):
        """Wait for the status bar to show a state of this kind."""

        async def shown():
            return self.statuses.get(uri, {})

        return await eventually(shown, lambda status: status.get("kind") == kind)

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
        return await self.client.workspace_execute_command_async(
            types.ExecuteCommandParams(command=command, arguments=list(arguments))
        )

    async def choose(self, uri, line, title, character=0):
        """Run an action, and wait for its edit or its error."""
        action = (await self.actions(uri, line, character))[title]
        if edit := getattr(action, "edit", None):
            self.apply_workspace_edit(edit)
            return
        before = self.texts[uri]
        await self.run(action)
        await until(lambda: self.texts[uri] != before or self.errors())

    async def run(self, action):
        # lsprotocol's client reads every action that has a command as a bare command.
        command = ast.literal_eval(action.command)
        await self.execute(command["command"], *command["arguments"])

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


def as_plain_data(value):
    """pygls turns the objects of a message that it does not know into named tuples."""
    if hasattr(value, "_asdict"):
        return {key: as_plain_data(part) for key, part in value._asdict().items()}
    return list(map(as_plain_data, value)) if isinstance(value, list) else value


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
