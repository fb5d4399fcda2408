"""Check documents again when settings, the compile database or headers change.

The disk is polled, since Neovim and some others do not watch files for a server.
"""

from __future__ import annotations

import asyncio
import itertools
import os
from concurrent.futures import ThreadPoolExecutor

from lsprotocol import types

from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.memory import release_freed_memory
from yalla_lsp.project import trust
from yalla_lsp.project.files import project_root
from yalla_lsp.server import settings
from yalla_lsp.server.diagnostics import Diagnostics
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session
from yalla_lsp.server.stamps import take_stamps

POLL_SECONDS = 1.0
# Threads that wait their turn for the parser must leave some for the quick requests.
_THREADS = 512


def register(session: Session, diagnostics: Diagnostics) -> None:
    checked_with: dict[str, object] = {}

    def remember(_: Buffer, uri: str) -> list[types.Diagnostic]:
        checked_with[uri] = _configuration(session, uri)
        return []

    def is_reconfigured(uri: str) -> bool:
        return uri in checked_with and checked_with[uri] != _configuration(session, uri)

    def configure(sent: object) -> None:
        try:
            parsed = settings.parse(sent)
        except YallaError as error:
            session.warn_once(str(error))
            return
        if parsed and parsed != session.settings:
            session.settings = parsed
            session.has_news.set()
            diagnostics.check_all()

    session.checks.insert(0, remember)
    session.staleness_tests.append(is_reconfigured)
    session.close_handlers.append(lambda uri: checked_with.pop(uri, None))

    @session.feature(types.INITIALIZE)
    def initialize(parameters: types.InitializeParams) -> None:
        configure({"yalla": parameters.initialization_options})
        session.in_background(_poll(session, diagnostics))

    @session.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def did_change_configuration(parameters: types.DidChangeConfigurationParams) -> None:
        configure(parameters.settings)


async def _poll(session: Session, diagnostics: Diagnostics) -> None:
    while True:
        # A new pool lets the last one's idle threads end. Each pins memory that it has freed.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        release_freed_memory()
        await asyncio.sleep(POLL_SECONDS)
        for uri, is_stale in itertools.product(diagnostics.documents, session.staleness_tests):
            with session.containing_failures():
                if await asyncio.to_thread(is_stale, uri) and session.is_open(uri):
                    session.has_news.set()
                    diagnostics.check(uri)


def _configuration(session: Session, uri: str) -> object:
    try:
        command = session.compile_command(uri)
    except (YallaError, OSError) as error:
        return str(error)
    project = os.path.join(project_root(os.path.dirname(command.source_path)), ".yalla.toml")
    stamps = take_stamps([project, str(trust.settings_path())])
    return command.arguments(), command.directory, stamps
