"""The code actions on an include, and the table of the commands behind them.

An action carries only a command. Not every editor can create files in a workspace edit,
so the command writes the generated files itself, then asks for the edit to the include.
"""

from __future__ import annotations

import asyncio
import functools
import os

from lsprotocol import types

from yalla_lsp.errors import YallaError
from yalla_lsp.project.command import SOURCE_SUFFIXES
from yalla_lsp.server.diagnostics import Diagnostics
from yalla_lsp.server.includes.notes import COST, STATE, Notes
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session
from yalla_lsp.server.substitution import names, status_bar
from yalla_lsp.server.substitution.project import ProjectCommands
from yalla_lsp.server.substitution.substituting import Substituter
from yalla_lsp.substitute import marking


def register(session: Session, diagnostics: Diagnostics, notes: Notes) -> None:
    def show_changes() -> None:
        notes.views.outdate()
        diagnostics.check_all()

    substituter = Substituter(session, notes.views, show_changes)
    project = ProjectCommands(session, notes.views, show_changes)
    session.action_providers.append(functools.partial(_offered, notes))
    session.save_handlers.append(substituter.follow_save)
    status_bar.register(session, notes)

    @session.command(names.SUBSTITUTE)
    def substitute(uri: str, header: str) -> None:
        session.in_background(substituter.substitute(uri, header, session.buffer(uri)))

    @session.command(names.SUBSTITUTE_IN_SOURCE)
    def substitute_in_source(uri: str, header: str) -> None:
        session.in_background(substituter.substitute_in_source(uri, header, session.buffer(uri)))

    @session.command(names.RESTORE)
    def restore(uri: str, header: str) -> None:
        session.in_background(substituter.restore(uri, header))

    @session.command(names.SHOW_GENERATED)
    def show_generated(uri: str, name: str) -> None:
        session.in_background(_show_generated(session, notes, uri, name))

    @session.command(names.SET_UP)
    def set_up(uri: str) -> None:
        session.in_background(project.set_up(uri))

    @session.command(names.UNDO_SETUP)
    def undo_setup(uri: str) -> None:
        session.in_background(project.undo_setup(uri))

    @session.command(names.LIST_MARKS)
    async def list_marks(folder: str, paths: list[str]) -> object:
        return await asyncio.to_thread(project.list_marks, folder, paths)


def _offered(
    notes: Notes, buffer: Buffer, parameters: types.CodeActionParams
) -> list[types.CodeAction]:
    uri = parameters.text_document.uri
    lines = range(parameters.range.start.line, parameters.range.end.line + 1)
    include = next((i for i in buffer.includes if buffer.line(i.start) in lines), None)
    if include is None:
        return []
    header = dict(notes.substituted(buffer, uri)).get(include)
    offered = [names.RESTORE] if header else [names.SUBSTITUTE]
    if not header and uri.endswith(SOURCE_SUFFIXES):
        offered.append(names.SUBSTITUTE_IN_SOURCE)
    arguments = [uri, header or marking.real_header(buffer.text, include)]
    commands = [
        types.Command(title=names.TITLES[name], command=name, arguments=arguments)
        for name in offered
    ]
    if view := notes.views.get(uri):
        fixes = [it for it in notes.commands(uri, view) if it.command == names.SET_UP]
        commands = fixes if fixes and not view.state else fixes + commands
    fixed = [found for found in parameters.context.diagnostics if found.code in (COST, STATE)]
    kind = types.CodeActionKind.QuickFix if fixed else types.CodeActionKind.RefactorRewrite
    return [
        types.CodeAction(title=command.title, kind=kind, diagnostics=fixed or None, command=command)
        for command in commands
    ]


async def _show_generated(session: Session, notes: Notes, uri: str, name: str) -> None:
    view = notes.views.get(uri)
    if not view or not os.path.isfile(view.files.get(name, "")):
        raise YallaError(f"{session.path(uri).name} has no {name} yet")
    if not await session.show(view.files[name].as_uri()):
        session.tell(f"find the {name} in {view.files[name]}")
