"""The names that a file takes from its headers. Runs in the worker process."""

from __future__ import annotations

import ctypes
import functools
import os
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clang.cindex import Cursor, Token, TranslationUnit

_DEFINE = re.compile(rb"#[ \t]*define[ \t]+(\w+)")


def names_by_header(
    headers: Sequence[str], size: int, unit: TranslationUnit
) -> dict[str, set[str]]:
    """For each of `headers`, the names from it in the first `size` bytes of the main file."""
    from clang.cindex import CursorKind

    used: dict[str, set[str]] = {}
    unexplained = set()
    for token, cursor in _identifiers(unit, size):
        target = cursor.referenced
        if target is not None and target.kind == CursorKind.OVERLOADED_DECL_REF:
            target = _first_overload(target)
        if target is None or target.spelling != token.spelling:
            unexplained.add(token.spelling)
        elif target.kind != CursorKind.NAMESPACE and (file := target.location.file):
            used.setdefault(os.path.normpath(file.name), set()).add(_qualified(target))
    # The unit keeps no record of macros, which would slow every parse.
    for header in filter(os.path.isfile, headers):
        if macros := unexplained.intersection(_macros(header, os.stat(header).st_mtime_ns).split()):
            used.setdefault(header, set()).update(macros)
            unexplained -= macros
    return used


def _identifiers(unit: TranslationUnit, size: int) -> Iterator[tuple[Token, Cursor]]:
    """Going by tokens avoids listing the headers' declarations, which is slow."""
    from clang.cindex import Cursor, Token, TokenKind, conf

    tokens = list(unit.get_tokens(extent=unit.get_extent(unit.spelling, (0, size))))
    cursors = (Cursor * len(tokens))()
    conf.lib.clang_annotateTokens(unit, (Token * len(tokens))(*tokens), len(tokens), cursors)
    for token, cursor in zip(tokens, cursors, strict=True):
        is_name = token.kind == TokenKind.IDENTIFIER and not cursor.is_null()
        if is_name and not cursor.kind.is_preprocessing():
            cursor._tu = unit
            yield token, cursor


def _first_overload(overloads: Cursor) -> Cursor | None:
    from clang.cindex import Cursor, conf

    first = conf.lib.clang_getOverloadedDecl(overloads, ctypes.c_uint(0))
    return Cursor.from_cursor_result(first, overloads)


def _qualified(declaration: Cursor) -> str:
    names = [declaration.spelling]
    scope = declaration.semantic_parent
    while scope is not None and scope.kind.is_declaration():
        if scope.spelling.isidentifier() and not scope.spelling.startswith("__"):
            names.append(scope.spelling)
        scope = scope.semantic_parent
    return "::".join(reversed(names))


@functools.lru_cache(maxsize=8192)
def _macros(header: str, _modified: int) -> str:
    """Space-separated, which takes a fraction of a set's memory."""
    with open(header, "rb") as file:
        return b" ".join(_DEFINE.findall(file.read())).decode()
