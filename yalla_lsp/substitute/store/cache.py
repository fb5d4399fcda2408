"""The entries of `.yalla/` as a whole: listing them, and keeping them within a size."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.project import database
from yalla_lsp.project.command import SOURCE_SUFFIXES, CompileCommand
from yalla_lsp.project.files import cache_directory
from yalla_lsp.project.settings import load_settings
from yalla_lsp.project.sources import cpp_files
from yalla_lsp.substitute.compiler import flags
from yalla_lsp.substitute.store import snapshot as snapshots


def entries(cache: str) -> list[Path]:
    return sorted(path.parent for path in Path(cache).glob("*/lock"))


def known_commands(directory: Path, build_directory: Path | None) -> list[CompileCommand]:
    """Those of the compilation database, and any other that has a snapshot."""
    commands = database.all_commands(directory, build_directory)
    if not commands:  # `compile_flags.txt` lists no files
        for path in cpp_files(str(directory)):
            with contextlib.suppress(YallaError):
                if path.endswith(SOURCE_SUFFIXES):
                    commands.append(database.find_command(Path(path), build_directory))
    for entry in entries(cache_directory(str(directory))):
        if snapshot := snapshots.load(str(entry)):
            folder, compiler, source, *options = snapshot["identity"]
            if f"-D {flags.REAL_HEADERS}" not in " ".join(options):
                commands.append(CompileCommand([compiler, *options, "-c", source], folder))
    distinct = {(c.directory, c.source, *c.flags()): c for c in reversed(commands)}
    return [c for c in reversed(distinct.values()) if os.path.isfile(c.source_path)]


def forget(source: Path) -> None:
    for entry in entries(cache_directory(str(source.absolute().parent))):
        snapshot = snapshots.load(str(entry))
        if (
            snapshot
            and Path(snapshot["identity"][0], snapshot["identity"][2]).resolve() == source.resolve()
        ):
            shutil.rmtree(entry)


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def trim(cache: str) -> None:
    """Remove the entries that were compiled from longest ago, until the rest fit the setting."""
    total, limit = 0, load_settings(Path(cache)).substitute.max_cache_megabytes << 20
    for number, entry in enumerate(sorted(entries(cache), key=_last_use, reverse=True)):
        total += size(entry)
        if total > limit and number > 0:
            shutil.rmtree(entry, ignore_errors=True)


def _last_use(entry: Path) -> float:
    """Each compile makes and removes scratch files in one of the entry's folders."""
    return max(path.stat().st_mtime for path in entry.iterdir())
