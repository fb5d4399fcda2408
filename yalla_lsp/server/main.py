"""Start the language server on stdio."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from yalla_lsp import __version__

if TYPE_CHECKING:
    from yalla_lsp.server.session import Session


def main() -> None:
    parser = argparse.ArgumentParser(prog="yalla-lsp", description="The language server, on stdio.")
    parser.add_argument("-p", dest="build", type=Path, metavar="DIR", help="the build folder")
    parser.add_argument("--stdio", action="store_true", help="the default; some editors pass it")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    build_directory = parser.parse_args().build

    # What is imported lives for good, so collecting it would only delay the start and requests.
    gc.disable()
    session = _create_session(build_directory)
    gc.freeze()
    gc.enable()

    # A relative entry would have the compiler look for its assembler in the project.
    os.environ["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    sys.setswitchinterval(0.001)  # keeps requests from waiting on a busy thread
    try:
        session.start_io()
    finally:
        session.worker.close()


def _create_session(build_directory: Path | None) -> Session:
    from yalla_lsp.server import code_actions, documents, overlays, watching
    from yalla_lsp.server.bobox import feature as bobox
    from yalla_lsp.server.diagnostics import Diagnostics
    from yalla_lsp.server.includes import feature as includes
    from yalla_lsp.server.includes.facts import IncludeFactsCache
    from yalla_lsp.server.includes.notes import Notes
    from yalla_lsp.server.inlining import feature as inlining
    from yalla_lsp.server.session import Session
    from yalla_lsp.server.substitution import feature as substitution
    from yalla_lsp.server.substitution.views import Views

    session = Session()
    session.build_directory = build_directory
    diagnostics = Diagnostics(session)
    documents.register(session, diagnostics)
    watching.register(session, diagnostics)
    notes = Notes(session, IncludeFactsCache(session), Views(session))
    includes.register(session, notes)
    substitution.register(session, diagnostics, notes)
    for feature in (code_actions, overlays, bobox, inlining):
        feature.register(session)
    return session
