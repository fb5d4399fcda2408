"""The comment that opts an include, and with it the file, into substitution.

Every compile of a build is checked for it, and loading `re` would take longer than the check.
"""

from __future__ import annotations

import os

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text, text_to_path

MARK = "// yalla: substitute"
REPLACEMENT_NOTE = "/* yalla: replaces "
# With the one space that marking adds: any other is the user's.
MARK_PATTERN = r" ?//[ \t]*yalla:[ \t]*substitute\b"


MARKED, WHOLE_PROJECT = "marked", "in a project that is opted in"


def opt_in(command: CompileCommand, source: str) -> str | None:
    """How the file is opted in, if it is."""
    if has_mark(source) or REPLACEMENT_NOTE in source:
        return MARKED
    if _is_project_opted_in(os.path.dirname(os.path.abspath(command.source_path))):
        return WHOLE_PROJECT
    return MARKED if is_marked(command, source) else None


def _is_project_opted_in(folder: str) -> bool:
    """Loading a TOML reader would double the launcher's cost, so the usual spelling skips it."""
    while not os.path.isfile(path := os.path.join(folder, ".yalla.toml")):
        if folder == (folder := os.path.dirname(folder)):
            return False
    text = read_text(path)
    if "\n[substitute]\nall = true\n" in f"\n{text}" or "all" not in text:
        return "all" in text
    from pathlib import Path

    from yalla_lsp.project.settings import load_settings

    return load_settings(Path(path)).substitute.all


def has_mark(text: str) -> bool:
    return f"{MARK}\n" in text or without_marks(text) != text


def without_marks(text: str) -> str:
    if "yalla:" not in text:
        return text
    import re

    return re.sub(MARK_PATTERN, "", text)


def is_marked(command: CompileCommand, source: str) -> bool:
    """Whether `source`, or a header of the user's that it includes, has a mark."""
    if has_mark(source) or REPLACEMENT_NOTE in source:
        return True
    return any(has_mark(text) for _, text in own_headers(command, source))


def own_headers(command: CompileCommand, source: str, within: str = "") -> list[tuple[str, str]]:
    """The path and text of each header in the project, or `within`, that `source` may include."""
    from yalla_lsp.project.files import project_root

    root = within or project_root(os.path.dirname(command.source_path)) + os.sep
    folders = [command.resolve(folder) for folder in command.values("-iquote", "-I")]
    found: dict[str, str] = {}
    pending = [(command.source_path, source)]
    while pending:
        includer, text = pending.pop()
        for opener, name in _includes(text):
            beside = [os.path.dirname(includer)] if opener == '"' else []
            spelled = text_to_path(name)
            paths = (os.path.join(folder, spelled) for folder in beside + folders)
            path = next((os.path.realpath(path) for path in paths if os.path.isfile(path)), "")
            if path.startswith(root) and path not in found:
                found[path] = read_text(path)
                pending.append((path, found[path]))
    return list(found.items())


def _includes(text: str) -> list[tuple[str, str]]:
    """The opening quote or bracket of each, and its name."""
    directives = (part.partition("\n")[0].lstrip(" \t") for part in text.split("#")[1:])
    operands = (line[7:].lstrip(" \t") for line in directives if line.startswith("include"))
    closers = {"<": ">", '"': '"'}
    return [(o[0], o[1:].partition(closers[o[0]])[0]) for o in operands if o[:1] in closers]
