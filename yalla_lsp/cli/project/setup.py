"""`yalla setup`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from yalla_lsp.builds.setup import set_up, undo
from yalla_lsp.cli.printing import show_progress


def setup(options: Namespace) -> None:
    if options.undo:
        sentences = undo(Path.cwd(), options.build, show_progress)
    else:
        sentences = set_up(Path.cwd(), options.build, show_progress, options.preset)
    has_changed = False
    for sentence in sentences:
        print(sentence, flush=True)
        has_changed = True
    if not has_changed:
        print("There was nothing to undo.")
