"""The edits that substitute an include, and those that restore it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import path_to_text, text_to_path
from yalla_lsp.rewrite.model import Edit, FileChange
from yalla_lsp.substitute.marks import MARK, MARK_PATTERN, REPLACEMENT_NOTE, own_headers
from yalla_lsp.syntax.directives import Directive, includes

_NOTE = re.compile(rf'[ \t]*{re.escape(REPLACEMENT_NOTE)}(<[^>\n]*>|"[^"\n]*") \*/')


def is_substituted(text: str, include: Directive) -> bool:
    return bool(_mark(text, include) or _note(text, include))


def is_replaced(text: str, include: Directive) -> bool:
    """Whether the include names an in-source header, in place of the real one."""
    return bool(_note(text, include))


def real_operand(text: str, include: Directive) -> str:
    note = _note(text, include)
    return note[1] if note else include.operand


def real_header(text: str, include: Directive) -> str:
    """The name between the brackets or quotes, as the user would type it."""
    return text_to_path(real_operand(text, include)[1:-1])


def real_headers(text: str) -> list[str]:
    return [real_header(text, include) for include in includes(text)]


def mark(text: str, include: Directive) -> list[Edit]:
    return [] if is_substituted(text, include) else [Edit(include.end, include.end, f" {MARK}")]


def replace(text: str, include: Directive, generated: Path) -> list[Edit]:
    if is_replaced(text, include):
        return []
    name = path_to_text(generated.name)
    replacement = f'"{name}" {REPLACEMENT_NOTE}{include.operand} */'
    return [Edit(include.operand_start, include.operand_end, replacement), *restore(text, include)]


def restore(text: str, include: Directive) -> list[Edit]:
    edits = []
    if note := _note(text, include):
        edits.append(Edit(include.operand_start, note.end(), note[1]))
    if found := _mark(text, include):
        edits.append(Edit(found.start(), found.end(), ""))
    return edits


def mark_headers(command: CompileCommand, text: str, headers: Iterable[str]) -> list[FileChange]:
    """Mark each header where the source includes it, or else where the user's headers do."""
    texts = {Path(command.source_path): text}
    texts |= {Path(path): header for path, header in own_headers(command, text)}
    edits: dict[Path, list[Edit]] = {}
    for header in dict.fromkeys(headers):
        places = (
            (p, i) for p, t in texts.items() for i in includes(t) if real_header(t, i) == header
        )
        path, include = next(places, (None, None))
        if path is None or include is None:
            raise not_included(command, header)
        edits.setdefault(path, []).extend(mark(texts[path], include))
    return [FileChange(path, texts[path], tuple(found)) for path, found in edits.items() if found]


def restore_all(path: Path, text: str) -> FileChange:
    return FileChange(path, text, tuple(e for i in includes(text) for e in restore(text, i)))


def not_included(command: CompileCommand, header: str) -> YallaError:
    return YallaError(f"{command.source} does not include {header}; spell it as its #include does")


def _mark(text: str, include: Directive) -> re.Match[str] | None:
    return re.compile(MARK_PATTERN).search(text, include.operand_end, include.end)


def _note(text: str, include: Directive) -> re.Match[str] | None:
    return _NOTE.match(text, include.operand_end, include.end)
