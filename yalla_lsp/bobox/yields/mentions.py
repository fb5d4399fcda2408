"""Where the text of a project may refer to a function."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from yalla_lsp.bobox.reading.boxes import cursor_at
from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Source
from yalla_lsp.project.command import SOURCE_SUFFIXES
from yalla_lsp.project.files import read_text
from yalla_lsp.project.sources import index_project
from yalla_lsp.rewrite.model import encoded
from yalla_lsp.syntax.lexer import TOKEN

_UNKNOWN = ""


class Uses(NamedTuple):
    places: list[tuple[str, int]]  # in this unit, by path and offset
    unseen: list[str]  # the files outside it that have the name


class Mentions:
    """`callee_at` knows some calls, by name, path and offset. Asking libclang is much slower."""

    def __init__(
        self, program: Program, callee_at: Callable[[str, str, int], Function | None]
    ) -> None:
        self._callee_at = callee_at
        self._program = program
        self._referents: dict[tuple[str, str], dict[str, list[int]]] = {}
        self._code: dict[str, set[int]] = {}

    def uses(self, function: Function) -> Uses:
        """Those of its overloads too, and of any name that libclang cannot explain."""
        program, name = self._program, function.name
        declaring = program.source_of(function.cursor)
        sources = [declaring, program.source_of(function.definition or function.cursor)]
        sources.append(program.source(program.unit.spelling))
        unseen = []
        if not declaring.path.endswith(SOURCE_SUFFIXES):
            pattern = re.compile(rf"\b({re.escape(encoded(name))})\b")
            for path in sorted(index_project(declaring.path, pattern).get(name, ())):
                if os.path.realpath(path) in program.files:
                    sources.append(program.source(path))
                else:
                    unseen.append(path)
        places = []
        for source in {os.path.realpath(s.path): s for s in reversed(sources)}.values():
            found = self._by_referent(source, name)
            is_any = function.cursor.is_virtual_method()  # a call may name another class's
            for referent in found if is_any else (function.qualified_name, _UNKNOWN):
                places += [(source.path, offset) for offset in found.get(referent, ())]
        owner = function.cursor.semantic_parent
        if native.raw(owner).kind in kinds.CLASSES:
            unseen = [path for path in unseen if encoded(owner.spelling) in read_text(path)]
        return Uses(places, unseen)

    def _by_referent(self, source: Source, name: str) -> dict[str, list[int]]:
        if (source.path, name) not in self._referents:
            found = self._referents[source.path, name] = {}
            for offset in _offsets(source.text, encoded(name)):
                if callee := self._callee_at(name, source.path, offset):
                    found.setdefault(callee.qualified_name, []).append(offset)
                    continue
                cursor = cursor_at(source, offset)
                target = cursor and cursor.referenced
                is_known = target and target.spelling == name
                if not (target and is_known and native.raw(target).kind in kinds.DECLARATIONS):
                    if self._is_code(source, offset):
                        found.setdefault(_UNKNOWN, []).append(offset)
                elif cursor != target:
                    found.setdefault(self._program.name_of(native.raw(target)), []).append(offset)
        return self._referents[source.path, name]

    def _is_code(self, source: Source, offset: int) -> bool:
        """Not a comment or a literal. A macro's definition is code."""
        if source.path not in self._code:
            starts = self._code[source.path] = set()
            for token in TOKEN.finditer(source.text):
                if token["directive"]:
                    starts.update(range(*token.span("directive")))
                elif token.lastgroup:
                    starts.add(token.start(token.lastgroup))
        return offset in self._code[source.path]


def _offsets(text: str, name: str) -> Iterator[int]:
    """A pattern that starts with the name itself is found much faster than one with `\\b`."""
    for found in re.finditer(rf"{re.escape(name)}\b", text):
        before = text[found.start() - 1 : found.start()]
        if not (before.isalnum() or before == "_"):
            yield found.start()
