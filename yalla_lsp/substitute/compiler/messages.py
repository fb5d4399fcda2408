"""Take a compiler's messages apart."""

from __future__ import annotations

import re

COLOUR = r"(?:\x1b\[[\d;]*[mK]|\x1b\]8;;.*?(?:\x07|\x1b\\))"
_LOCATED = r"(?!In file included )(\S.*?):(\d+):(?:\d+:)? (.*)"
_INCLUDED = r"(?:In file included| +) from "
_CONTEXT = r"(?:\S.*: )?(?:In|At) \w| +inlined from "
_RESET = "\x1b[0m"  # clang ends an excerpt with this, after the line break
_COUNT = r"\d+ warnings? generated\.$"


class Remark:
    """One located line, with the lines before it that say where it is, and the excerpt after it."""

    def __init__(self, includes: str, context: str, line: str, located: re.Match[str]) -> None:
        self.includes, self.context, self.body = includes, context, line
        self.path, self.line, self.says = located[1], int(located[2]), located[3]

    @property
    def is_instantiation(self) -> bool:
        return self.says.startswith(" ") or " instantiation of " in self.says

    @property
    def is_note(self) -> bool:
        return self.says.startswith("note: ") and not self.says.startswith("note: '#pragma")


class Messages:
    """`groups` has each warning with its notes. `unplaced` has the lines that belong to none."""

    def __init__(self, text: str) -> None:
        self.groups: list[list[Remark]] = []
        self.unplaced: list[str] = []
        self.is_counted = False
        includes = context = ""
        is_complete = True
        for line in text.splitlines(keepends=True):
            if self.groups and line.startswith(_RESET):
                self.groups[-1][-1].body += _RESET
                line = line.removeprefix(_RESET)
            plain = uncoloured(line)
            if located := re.match(_LOCATED, plain):
                remark = Remark(includes, context, line, located)
                if not self.groups or (is_complete and not remark.is_note):
                    self.groups.append([])
                self.groups[-1].append(remark)
                includes, context, is_complete = "", "", not remark.says.startswith(" ")
            elif re.match(_INCLUDED, plain):
                includes += line
            elif re.match(_CONTEXT, plain):
                context += line
            elif re.match(_COUNT, plain):
                self.is_counted = True
            elif self.groups and not re.match(r"\S+: ", plain):
                self.groups[-1][-1].body += line
            else:
                self.unplaced.append(line)


def count_line(count: int) -> str:
    return f"{count} warning{'' if count == 1 else 's'} generated.\n" if count else ""


def uncoloured(messages: str) -> str:
    return re.sub(COLOUR, "", messages) if "\x1b" in messages else messages


def first_error(messages: str) -> str:
    lines = uncoloured(messages).encode("latin-1").decode(errors="replace").splitlines()
    return next((line for line in lines if "error: " in line.lower()), lines[-1] if lines else "")


def without(said: str, silenced: dict[str, set[str]]) -> str:
    """Less the warnings whose options are `silenced` in their files."""
    if not (silenced and said):
        return said

    def is_silenced(remark: Remark) -> bool:
        option = re.search(r"^warning: .*\[(-W[^]=]+)=?\]$", remark.says)
        return bool(option and option[1] in silenced.get(remark.path, ()))

    parsed = Messages(said)
    kept = [group for group in parsed.groups if not any(map(is_silenced, group))]
    if len(kept) == len(parsed.groups):
        return said
    texts = (remark.includes + remark.context + remark.body for group in kept for remark in group)
    return "".join([*texts, *parsed.unplaced])
