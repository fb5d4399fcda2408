"""A file as the user wrote it, line by line, less what cannot matter to a compiler."""

from __future__ import annotations

import bisect
import functools
import re

BYTE_ORDER_MARK = "\xef\xbb\xbf"
_CONTINUES = "\x01"  # ends a line that is inside a literal or a comment

_COMMENT_OR_LITERAL = re.compile(
    r"""/(?:/(?:[^\n\\]+|\\\n?)*+|\*(?s:.*?)\*/)"""
    r"""|"(?:(?<=R")([^\s()\\]{0,16})\((?s:.*?)\)\1"|(?:[^"\\\n]|\\\n|\\.)*+")"""
    r"""|'(?:(?<!\w')|(?<=\b[LuU]')|(?<=\bu8'))(?:[^'\\\n]|\\.)+'"""
)
# Those that compilers read, or may warn of.
_MEANINGFUL_COMMENT = r"(?i:fall.{0,5}thr)|(?s:.)/\*|\\[ \t]*\n|\?\?/|\xe2[\x80\x81][\xa6-\xae]"
_DIRECTIVE = r"\s*#\s*(\w*)"
_CONDITIONALS = ("if", "el", "endif")
INCLUDES = ("include", "include_next", "import")


class Written:
    """`lines[n]` is line n, with its comments blanked. Columns are as they were."""

    def __init__(self, text: str) -> None:
        self._text = text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n")
        blanked = _COMMENT_OR_LITERAL.sub(self._blank, self._text)
        self._raw = self._text.split("\n")
        self.lines = ["", *(line.rstrip(" \t") for line in blanked.split("\n"))]
        self.directives: list[tuple[int, int, str]] = []
        """The first line, the last line and the keyword of each."""
        last = 0
        for number in [n for n, line in enumerate(self.lines) if "#" in line]:
            found = re.match(_DIRECTIVE, self.lines[number])
            if found and number > last and not self.is_continued(number - 1):
                last = number
                while self.is_continued(last) and last + 1 < len(self.lines):
                    last += 1
                self.directives.append((number, last, found[1]))

    def is_continued(self, number: int) -> bool:
        return self.lines[number].endswith(("\\", _CONTINUES))

    @functools.cached_property
    def acting(self) -> list[tuple[int, int, str]]:
        """The directives that can act beyond their lines: all but conditionals around mere code."""
        acting: list[tuple[int, int, str]] = []
        opened: list[int] = []
        for directive in self.directives:
            opened += [len(acting)] if directive[2].startswith("if") else []
            acting.append(directive)
            if directive[2] == "endif" and opened:
                start = opened.pop()
                if all(keyword.startswith(_CONDITIONALS) for _, _, keyword in acting[start:]):
                    del acting[start:]
        return acting

    def acting_texts(self) -> list[str]:
        return [self._spelling(first, last) for first, last, _ in self.acting]

    def mere_conditionals(self, first: int, last: int) -> list[str]:
        """The other directives among those lines."""
        found = (d for d in self.directives_in(first, last) if d[2].startswith(_CONDITIONALS))
        return [self._spelling(*d[:2]) for d in found if d not in self.acting]

    def conditions(self, line: int) -> tuple[int | str, ...]:
        """What decides whether a line is read, and with which macros, given the acting texts."""
        return self._conditions[self.directives_before(line)]

    @functools.cached_property
    def _conditions(self) -> list[tuple[int | str, ...]]:
        """After each directive: how many that act came before, and the other open conditionals."""
        acting, count, opened = set(self.acting), 0, list[str]()
        found: list[tuple[int | str, ...]] = [(0,)]
        for first, last, keyword in self.directives:
            if (first, last, keyword) in acting:
                count += 1
            elif keyword == "endif":
                opened.pop()
            else:
                branches = "" if keyword.startswith("if") else opened.pop()
                opened.append(f"{branches}\n{self._spelling(first, last)}")
            found.append((count, *opened))
        return found

    def _spelling(self, first: int, last: int) -> str:
        """Of a directive. Outside a literal, the amount of space means nothing."""
        text = "\n".join(self.lines[first : last + 1])
        return text if re.search("[\"'<]", text) else re.sub(r"[ \t]+", " ", text)

    def directives_before(self, line: int) -> int:
        return bisect.bisect_left(self.directives, (line,))

    def directives_in(self, first: int, last: int) -> list[tuple[int, int, str]]:
        return self.directives[self.directives_before(first) : self.directives_before(last + 1)]

    def significant(self, first: int, last: int) -> list[int]:
        """The numbers of those of the lines that are not empty."""
        return [n for n, line in enumerate(self.lines[first : last + 1], first) if line]

    def code_lines(self, first: int, last: int) -> list[int]:
        """As `significant`, less directives."""
        found = self.directives_in(first, last)
        directives = {line for start, end, _ in found for line in range(start, end + 1)}
        return [line for line in self.significant(first, last) if line not in directives]

    def text(self, first: int, last: int) -> str:
        return "\n".join(self.lines[first : last + 1]).replace(_CONTINUES, "")

    def code(self, first: int, last: int) -> str:
        """The lines, less directives and the insides of literals."""
        lines = self.lines[first : last + 1]
        for start, end, _ in self.directives_in(first, last):
            lines[start - first : end + 1 - first] = [""] * (end + 1 - start)
        return _COMMENT_OR_LITERAL.sub(_emptied, "\n".join(lines))

    def closes_its_parentheses(self, first: int, last: int) -> bool:
        """If not, the lines may be part of a macro's arguments."""
        code = self.code(first, last)
        return code.count("(") == code.count(")")

    def standalone(self, first: int, last: int) -> tuple[int, str, int]:
        """The lines as they can be compiled apart from the file, given that the first is not
        skipped and that no include among them is read.

        Also returns how many conditionals to open before them, and to close after them.
        """
        lines = self._raw[first - 1 : last]
        if Written("\n".join(lines)).lines[1:] != self.lines[first : last + 1]:
            lines = self.lines[first : last + 1]  # it starts or ends inside a comment
        opened = depth = 0
        for start, end, keyword in self.directives_in(first, last):
            if keyword in INCLUDES or (keyword == "pragma" and self.lines[start].endswith("once")):
                lines[start - first : end + 1 - first] = [""] * (end + 1 - start)
            elif keyword.startswith("if"):
                depth += 1
            elif keyword.startswith(("el", "endif")):
                opened, depth = (opened, depth) if depth else (opened + 1, 1)
                depth -= keyword == "endif"
        return opened, "\n".join(lines).replace(_CONTINUES, ""), depth

    def _blank(self, found: re.Match[str]) -> str:
        text = found[0]
        if text[0] != "/" or re.search(_MEANINGFUL_COMMENT, text):
            is_spliced = text[0] == '"' and found[1] is None
            return text if is_spliced else text.replace("\n", _CONTINUES + "\n")
        if "\n" not in text:
            return " " * len(text)
        before = self._text[self._text.rfind("\n", 0, found.start() - 1) + 1 : found.start()]
        is_in_macro = self._text.endswith("\\\n" + before, 0, found.start())
        if "#" in before or is_in_macro:  # the directive goes on past the comment's line ends
            return text.replace("\n", _CONTINUES + "\n")
        return "\n" * text.count("\n") + " " * (len(text) - text.rfind("\n") - 1)


def _emptied(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " " if found[0][0] == "/" else "0", found[0])
