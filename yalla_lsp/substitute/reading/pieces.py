"""Cut the preprocessor's output where it enters and leaves files."""

from __future__ import annotations

import hashlib
import re

from yalla_lsp.errors import YallaError
from yalla_lsp.project.files import path_to_text
from yalla_lsp.substitute.reading.outline import macros_of
from yalla_lsp.syntax.markers import marker, path_of

MAX_BYTES = 200_000_000

_DIAGNOSTIC = re.compile(r'#pragma GCC diagnostic (\w+)(?: +"([^"=]+))?')
_SWITCH = re.compile(r"""\n# (\d+) "((?:[^"\\\n]|\\.)*)" ([12])([ \d]*)(?=\n)""")


class Inclusion:
    """One reading of a file. `line` is that of its `#include`."""

    def __init__(self, file: str, is_system: bool, parent: Inclusion | None) -> None:
        self.file, self.is_system, self.parent = file, is_system, parent
        self.line = 0

    def chain(self) -> tuple[tuple[str, int], ...]:
        return (*self.parent.chain(), (self.parent.file, self.line)) if self.parent else ()


class Piece:
    """`text` starts with a marker. `resumes` is the line at which its file goes on, if it does."""

    def __init__(self, inclusion: Inclusion, line: int, body: str) -> None:
        self.inclusion, self.line, self.resumes = inclusion, line, 0
        self.text = marker(line, inclusion.file, " 3" if inclusion.is_system else "") + body + "\n"
        self.digest = hashlib.sha1(self.text.encode("latin-1"), usedforsecurity=False).digest()


def cut(output: str) -> tuple[str, list[Piece]]:
    """The directives that define the compiler's own macros, and the pieces of real files."""
    if len(output) > MAX_BYTES:
        raise YallaError(f"the file is over {MAX_BYTES:,} bytes with its headers")
    main = re.match(r'# \d+ "(.*)"\n', output)
    if not main:
        raise YallaError("the compiler's preprocessor writes no line markers")
    # Unlike clang, GCC does not say that it enters and leaves its own definitions.
    if not output.startswith('# 1 "<built-in>" 1', main.end()):
        start = output.find(f'\n# 1 "{main[1]}"\n', output.find('"<command-line>"'))
        own, rest = output[main.end() : start], output[start + 1 :].partition("\n")[2]
        output = f'{main[0]}# 1 "<command-line>" 1\n{own}\n# 1 "{main[1]}" 2\n{rest}'
    pieces: list[Piece] = []
    inclusion, line, start = Inclusion(main[1], False, None), 1, main.end()
    latest: dict[Inclusion, Piece] = {}
    for switch in _SWITCH.finditer(output, main.end() - 1):
        pieces.append(Piece(inclusion, line, output[start : switch.start()]))
        latest[inclusion] = pieces[-1]
        line, start = int(switch[1]), switch.end() + 1
        if switch[3] == "1":
            inclusion = Inclusion(switch[2], "3" in switch[4], inclusion)
        elif inclusion.parent:
            inclusion.line, inclusion = line - 1, inclusion.parent
            latest[inclusion].resumes = line
    pieces = [*pieces[1:], Piece(inclusion, line, output[start:])]
    predefined = "".join(macros_of(p.text) for p in pieces if p.inclusion.file.startswith("<"))
    return predefined, [piece for piece in pieces if not piece.inclusion.file.startswith("<")]


def silenced_warnings(pieces: list[Piece]) -> dict[str, set[str]]:
    """By their names in messages: the files that pragmas around them keep some warnings from."""
    stack: list[set[str]] = [set()]
    found: dict[str, set[str]] = {}
    for piece in pieces:
        throughout = set(stack[-1])
        for action, option in _DIAGNOSTIC.findall(piece.text) if "#pragma" in piece.text else ():
            if action in ("push", "pop"):
                stack = [*stack, set(stack[-1])] if action == "push" else stack[:-1] or [set()]
            else:
                (stack[-1].add if action == "ignored" else stack[-1].discard)(option)
            throughout &= stack[-1]
        if not piece.inclusion.is_system:
            path = path_to_text(path_of(piece.inclusion.file))
            found[path] = found.get(path, throughout) & throughout
    return {path: options for path, options in found.items() if options}
