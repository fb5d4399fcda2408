"""Whether a file's build goes through `yalla-cc`, and the line to add when it does not."""

from __future__ import annotations

import shlex
from pathlib import Path

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import project_root, read_text
from yalla_lsp.substitute import snapshot as snapshots

_LAUNCHER = "yalla-cc"


def advice(command: CompileCommand) -> str | None:
    """None if the launcher is known to be in use."""
    if _was_launched(command):
        return None
    directory = Path(command.directory)
    for folder in (directory, *directory.parents):
        if (folder / "CMakeCache.txt").is_file():
            rules = (folder / "CMakeCache.txt", folder / "build.ninja")
            if _any_names_launcher(*rules, *directory.glob("CMakeFiles/*.dir/build.make")):
                return None
            return f"cmake -DCMAKE_CXX_COMPILER_LAUNCHER={_LAUNCHER} {_quoted(folder)}"
        if (folder / "meson-info").is_dir():
            if _any_names_launcher(folder / "build.ninja"):
                return None
            return f"CXX='{_LAUNCHER} {command.compiler}' meson setup --wipe {_quoted(folder)}"
        if (folder / "Makefile").is_file() and not (folder / "CMakeFiles").is_dir():
            if _any_names_launcher(folder / "Makefile"):
                return None
            return f"make CXX='{_LAUNCHER} {command.compiler}'"
        if str(folder) == project_root(command.directory) and not (folder / "CMakeFiles").is_dir():
            break
    return f"{_LAUNCHER} {command.compiler} ... -c {_quoted(command.source)}"


def _was_launched(command: CompileCommand) -> bool:
    """The launcher leaves a mark after each compile, so a newer object is not its work."""
    mark = Path(snapshots.entry_directory(command), snapshots.LAUNCHED)
    built = Path(command.resolve(command.output))
    return mark.exists() and not (built.exists() and built.stat().st_mtime > mark.stat().st_mtime)


def _any_names_launcher(*paths: Path) -> bool:
    return any(path.is_file() and _LAUNCHER in read_text(path) for path in paths)


def _quoted(path: object) -> str:
    return shlex.quote(str(path))
