"""Remove a file's own function along with its last call, as it would otherwise draw a warning."""

from __future__ import annotations

import re

from clang.cindex import Cursor, CursorKind, LinkageKind

from yalla_lsp.flow import kinds
from yalla_lsp.inline import declarations
from yalla_lsp.inline.model import NotInlinableError
from yalla_lsp.inline.rewriting.call import Call, enclosing_definition
from yalla_lsp.inline.rewriting.configurations.variance import Variance
from yalla_lsp.inline.rewriting.tokens import Token, as_written, tokens
from yalla_lsp.project.command import SOURCE_SUFFIXES
from yalla_lsp.rewrite.layout import Layout
from yalla_lsp.rewrite.model import Edit
from yalla_lsp.syntax.lexer import words

_LINE_END = re.compile(r"[ \t]*(?://[^\n\\]*)?\r?\n")
_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)*")
_AFTER_BLANK_LINE = re.compile(r"(?:\A|\n[ \t]*\r?\n)\Z")
_HEADING = re.compile(r"(?m)^(?:[ \t]*(?://[^\n]*|/\*(?:[^*]|\*(?!/))*\*/[ \t\r]*)\n)+\Z")


def removal(call: Call, variance: Variance) -> list[Edit]:
    """None if the callee stays in use. Raises if it would not, and cannot be removed."""
    callee, source = call.callee, call.caller.source
    assert callee.tree and callee.definition
    if not _warns_if_unused(call):
        return []
    name, written = as_written(callee.name), tokens(source.text)
    declared = []
    mentions = [token for token in written if token.text == name]
    for token in mentions:
        found = _cursor_at(call, token.start)
        if not found or found.referenced is None or found.referenced.canonical != callee.cursor:
            continue
        if found.kind.value in kinds.FUNCTIONS:
            declared.append(found)
        elif _is_lasting_use(call, token.start, variance):
            return []
    count = sum(words(file.text).count(name) for file in variance.files.values())
    is_removable = (
        count == len(declared) + 1
        and callee.tree.source.path == source.path
        and source.path.endswith(SOURCE_SUFFIXES)
        and callee.cursor.kind == CursorKind.FUNCTION_DECL
        and not callee.is_from_template
    )
    edits = [_deletion(source.text, written, each) for each in declared] if is_removable else [None]
    if not all(edits):
        raise NotInlinableError(f"{callee.name} may be left unused, which draws a warning")
    return [edit for edit in edits if edit]


def _warns_if_unused(call: Call) -> bool:
    callee = call.callee
    assert callee.tree
    is_shared = callee.tree.source.path != call.caller.source.path
    is_exempt = callee.is_inline and (is_shared or callee.cursor.kind != CursorKind.FUNCTION_DECL)
    is_marked = declarations.attributes(callee) & {"unused", "maybe_unused", "used"}
    is_local = callee.cursor.linkage != LinkageKind.EXTERNAL
    return is_local and not (is_exempt or is_marked or callee.is_from_template)


def _cursor_at(call: Call, offset: int) -> Cursor | None:
    unit = call.callee.program.unit
    found: Cursor | None = Cursor.from_location(unit, unit.get_location(unit.spelling, offset))
    return found


def _is_lasting_use(call: Call, offset: int, variance: Variance) -> bool:
    """Whether it is there after the edit, in every configuration."""
    name = declarations.callee_name(call.node)
    if name and name.cursor.location.offset == offset:
        return False
    try:
        user = enclosing_definition(call.callee.program, offset)
    except NotInlinableError:
        return False
    is_doubtful = any(code.start <= offset < code.end for code in variance.doubtful_code(user))
    return variance.is_always_defined(user) and not is_doubtful


def _deletion(text: str, written: list[Token], declaration: Cursor) -> Edit | None:
    """With its lines, and the comment that heads it. None unless it stands by itself."""
    start, end = declaration.extent.start.offset, declaration.extent.end.offset
    before = next((token for token in reversed(written) if token.end <= start), None)
    after = next((token for token in written if token.start >= end), None)
    if before and before.kind != "directive" and before.text not in (";", "{", "}"):
        return None
    if after and after.text == ";":
        end = after.end
    elif not declaration.is_definition():
        return None
    layout = Layout(text, start, end)
    if not (layout.starts_line(start) and (rest := _LINE_END.match(text, end))):
        return Edit(start, end, "")
    start, end = layout.line_start(start), rest.end()
    # A comment at the very top is about the file.
    if before and (heading := _HEADING.search(text, before.end, start)):
        start = heading.start()
    if _AFTER_BLANK_LINE.search(text[:start][-200:]) and (blank := _BLANK_LINES.match(text, end)):
        end = blank.end()
    return Edit(start, end, "")
