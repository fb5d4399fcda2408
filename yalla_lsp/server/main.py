"""Start the language server on stdio."""

from __future__ import annotations

import argparse
from pathlib import Path

from yalla_lsp.server import bobox, code_actions, diagnostics, inlining, overlays, substitution
from yalla_lsp.server.session import Session


def main() -> None:
    parser = argparse.ArgumentParser(prog="yalla-lsp", description="The language server, on stdio.")
    parser.add_argument("-p", dest="build", type=Path, metavar="DIR", help="the build folder")
    parser.add_argument("--stdio", action="store_true", help="the default; some editors pass it")
    session = Session()
    session.build_directory = parser.parse_args().build
    for feature in (diagnostics, code_actions, overlays, substitution, bobox, inlining):
        feature.register(session)
    try:
        session.start_io()
    finally:
        session.worker.close()
