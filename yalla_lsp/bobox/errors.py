"""What kept a unit from parsing whole, and which boxes that touches."""

from __future__ import annotations

import os
from collections.abc import Iterable

from clang.cindex import Diagnostic

from yalla_lsp.bobox.reading.boxes import Box, contains, extent
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.frontend.arguments import is_compilers_own
from yalla_lsp.rewrite.model import Note, Span
from yalla_lsp.syntax.lexer import TOKEN

_PREPROCESSOR = "Lexical or Preprocessor Issue"


class Errors:
    """libclang drops what it cannot parse, which may be the very lock or prefetch that matters."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.notes: list[Note] = []
        diagnostics = program.unit.diagnostics
        for diagnostic in (diagnostics[index] for index in range(len(diagnostics))):
            if diagnostic.severity >= Diagnostic.Error and not _is_about_builtins(diagnostic):
                place = diagnostic.location
                # One in a flag, such as a forced include, is shown at the top of the source.
                path = program.source(place.file.name if place.file else program.unit.spelling).path
                offset = place.offset if place.file else 0
                self.notes.append(Note(Span(path, offset, offset), diagnostic.spelling))
        paths = {note.span.path for note in self.notes}
        self._unbalanced = {path for path in paths if not _is_balanced(program.source(path).text)}

    def touch(self, box: Box, functions: Iterable[Function]) -> bool:
        if not self.notes:
            return False
        spans = [member.span for member in box.lineage]
        spans += [extent(self._program, f.definition) for f in functions if f.definition]
        return any(span.path in self._unbalanced for span in spans) or any(
            contains(span, error.path, error.start) for span in spans for error, _ in self.notes
        )


def _is_about_builtins(diagnostic: Diagnostic) -> bool:
    place = diagnostic.location
    if not place.is_in_system_header or diagnostic.category_name == _PREPROCESSOR:
        return False
    return is_compilers_own(os.path.dirname(place.file.name))


def _is_balanced(text: str) -> bool:
    """If not, a class or a function may end elsewhere than the user means it to."""
    symbols = [token["symbol"] for token in TOKEN.finditer(text)]
    return symbols.count("{") == symbols.count("}")
