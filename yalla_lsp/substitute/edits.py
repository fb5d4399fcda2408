"""Compare a file with its snapshot, and write the text that recompiles only what changed."""

from __future__ import annotations

import re

from yalla_lsp.graphs import reachable
from yalla_lsp.substitute.marks import without_marks
from yalla_lsp.substitute.snapshot import Miss
from yalla_lsp.syntax import lexer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from yalla_lsp.substitute.snapshot import Function, Snapshot, Substitution


def split_off_body(snapshot: Snapshot, source: str) -> str:
    """The text below the preamble, provided that it can be compiled apart from it."""
    *preamble, body = source.split("\n", snapshot["preamble"].count("\n"))
    if without_marks("".join(f"{line}\n" for line in preamble)) != snapshot["preamble"]:
        raise Miss("the includes, or the lines above them, changed")
    if body == snapshot["body"]:
        return body
    if "#" in body and re.search(r"#\s*(?:/\*|include|import|line\b|\d|pragma\s+\w+_macro)", body):
        old, new = (re.findall(r"#(?:\\\r?\n|.)*", text) for text in (snapshot["body"], body))
        if old != new:
            raise Miss("there is a new #include or #line, or one may now be read differently")
    if body.count("\r") != body.count("\r\n"):
        raise Miss("a line ends in a bare CR")
    for name in snapshot["whole_file_macros"]:
        if name in body and name in lexer.words(body):
            raise Miss(f"{name} depends on the whole file")
    return body


def revise(snapshot: Snapshot, body: str) -> Revision:
    """Raises `Miss` if an edit has an effect outside its function that no compiler reports."""
    substitution = snapshot["substitution"]
    assert substitution is not None
    revision = Revision(snapshot, substitution["functions"], body)
    if any(line not in body for line in substitution["lines_behind_warnings"]):
        raise Miss("a line changed that made a library warn")
    for number in revision.changed:
        old, new = revision.texts(number)
        if has_lasting_directive(new):
            name = revision.functions[number]["name"]
            raise Miss(f"{name} has a directive that reaches beyond it")
        _check_words(snapshot, substitution, body, old, new)
    return revision


def _check_words(
    snapshot: Snapshot, substitution: Substitution, body: str, old: str, new: str
) -> None:
    before, now = lexer.words(old), lexer.words(new)
    added = set(now).difference(before)
    counts = snapshot["counter_macros"].__contains__
    if sorted(filter(counts, before)) != sorted(filter(counts, now)):
        raise Miss("the uses of __COUNTER__ changed")

    # Only here can a missing declaration change the meaning without being an error.
    if probing := substitution["probing_words"].intersection(now):
        new_macros = added & probing - {"requires", "decltype"}
        if lacking := new_macros | added.intersection(substitution["left_out"].split()):
            raise Miss(f"the lightweight header may lack what {min(lacking)} stands for")

    for name in substitution["warned_if_unused"].keys() & {*before, *now}:
        declares = rf"\b(?!return|else|do\b)\w+\s+{re.escape(name)}\s*[=;{{]"
        is_recounted = now.count(name) != before.count(name)
        if is_recounted and re.search(declares, new) and not re.search(declares, old):
            raise Miss(f"a local variable may hide {name}")
        if (name in before) != (name in now):
            fewer = snapshot["body"] if name in added else body
            if lexer.words(fewer).count(name) <= substitution["warned_if_unused"][name]:
                raise Miss(f"{name} became used or unused")


def has_lasting_directive(text: str) -> bool:
    """Whether a function's body holds a directive that reaches past it, or alters its braces."""
    if "#" not in text and "_Pragma" not in text:
        return False
    depth = 0
    since_directive = 0
    for token in lexer.TOKEN.finditer(text):
        if directive := token["directive"]:
            keyword = directive[1:].lstrip()
            depth += keyword.startswith("if") - keyword.startswith("endif")
            if depth < 0 or not re.match(_LOCAL_DIRECTIVE, keyword):
                return True
            if since_directive and keyword.startswith(("el", "endif")):
                return True
            since_directive = 0 if keyword.startswith(("if", "el")) else since_directive
        since_directive += (token["symbol"] == "{") - (token["symbol"] == "}")
    return depth != 0 or bool(re.search(r'_Pragma\s*\(\s*"(?!omp)', text))


_LOCAL_DIRECTIVE = r"if|el|endif|pragma\s+(?:omp|unroll|GCC\s+(?:unroll|ivdep)|clang\s+loop)"


class Revision:
    """The body of a file as it is now, lined up with the snapshot's functions."""

    def __init__(self, snapshot: Snapshot, functions: list[Function], body: str) -> None:
        self.functions = functions
        self.body = body
        self.first_line = snapshot["preamble"].count("\n") + 1
        self.shifts: list[int] = []  # how far each function's start has moved
        self.ends: list[int] = []
        self.changed: set[int] = set()
        self.dirty: set[int] = set()  # changed, moved, or holding a copy of one that is
        self._old = snapshot["body"]
        self._line_up()
        self.recompile(())

    @property
    def stale(self) -> set[str]:
        """The symbols of the wrappers that the patch outdates."""
        return {name for number in self.dirty for name in self.functions[number]["owned"]}

    def recompile(self, numbers: Iterable[int]) -> None:
        self.dirty = reachable([*self.dirty, *numbers], lambda n: self.functions[n]["inliners"])

    def dirty_lines(self, in_snapshot: bool = False) -> list[range]:
        text = self._old if in_snapshot else self.body
        lines = lexer.LineIndex(text, self.first_line)
        extents = (
            (f["start"], f["end"]) if in_snapshot else (f["start"] + self.shifts[n], self.ends[n])
            for n, f in enumerate(self.functions)
            if n in self.dirty
        )
        return [range(lines.line(start), lines.line(end) + 1) for start, end in extents]

    def text(self) -> str:
        """The body, with a prototype in place of each function that need not be compiled."""
        pieces = []
        copied = 0
        line = self.first_line
        for number, function in enumerate(self.functions):
            if number in self.dirty:
                # Nothing here may call an inline function, yet the wrappers may.
                start = resume = function["specifiers"] + self.shifts[number]
                insertion = " __attribute__((used))"
                if function["specifiers"] < 0 or not function["entries"]:
                    continue
            elif function["stays_inline"]:
                continue
            else:
                start, resume = function["start"] + self.shifts[number], self.ends[number]
                insertion = function["prototype"]
            line += self.body.count("\n", copied, resume)
            column = resume - self.body.rfind("\n", 0, resume) - 1
            pieces += [self.body[copied:start], insertion, f"\n#line {line}\n", " " * column]
            copied = resume
        return "".join(pieces) + self.body[copied:]

    def _line_up(self) -> None:
        old, new = self._old, self.body
        matched = shift = line_shift = 0
        has_moved = False
        for number, function in enumerate(self.functions):
            self._expect(matched, function["body"], shift)
            self.shifts.append(shift)
            has_moved = line_shift != 0 or (
                has_moved and "\n" not in old[matched : function["start"]]
            )
            if has_moved and function["is_replaceable"] and function["knows_its_lines"]:
                self.dirty.add(number)
            old_text = old[function["body"] : function["end"]]
            if not new.startswith(old_text, function["body"] + shift):
                new_text = self._edited_text(function, function["body"] + shift)
                shift += len(new_text) - len(old_text)
                line_shift += new_text.count("\n") - old_text.count("\n")
                has_moved = True
                self.changed.add(number)
                self.dirty.add(number)
            shares_line = (
                has_moved and "(" in old[function["end"] : old.find("\n", function["end"])]
            )
            if (line_shift or shares_line) and function["precedes_pinned_code"]:
                raise Miss(f"code below {function['name']} that records its line numbers moved")
            matched = function["end"]
            self.ends.append(matched + shift)
        self._expect(matched, len(old), shift)
        if new[len(old) + shift :].strip():
            raise Miss("there is new text at the end of the file")

    def _expect(self, start: int, end: int, shift: int) -> None:
        expected = self._old[start:end]
        if not self.body.startswith(expected, start + shift):
            pairs = enumerate(zip(expected, self.body[start + shift :], strict=False))
            same = next((offset for offset, (old, new) in pairs if old != new), 0)
            line = self.first_line + self.body.count("\n", 0, start + shift + same)
            raise Miss(f"line {line} changed, and is not in the body of a plain function")

    def _edited_text(self, function: Function, start: int) -> str:
        if not function["is_replaceable"]:
            raise Miss(f"{function['name']} changed, and the wrappers depend on what it does")
        try:
            if not self.body.startswith("{", start):
                raise Miss(f"the signature of {function['name']} changed")
            return self.body[start : lexer.group_end(self.body, start)]
        except lexer.UnbalancedError:
            raise Miss(f"the braces of {function['name']} do not pair up") from None

    def texts(self, number: int) -> tuple[str, str]:
        """A function's body in the snapshot, and now."""
        function = self.functions[number]
        now = self.body[function["body"] + self.shifts[number] : self.ends[number]]
        return self._old[function["body"] : function["end"]], now
