"""Give a partial recompile the warnings of a whole one.

Text that was compiled again speaks for itself. For the rest, which has not changed, the
warnings of the snapshot's plain compile are repeated.
"""

from __future__ import annotations

import re

_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]|\x1b\]8;;.*?(?:\x07|\x1b\\)")
_WARNING = re.compile(r"(?:(\S.*?):(\d+):(?:\d+:)?|\S+:) warning: ")
_CONTEXT = re.compile(r"In |\S.*?: (?:In |At global scope|  (?:recursively )?required |  in )")
_TOTAL = re.compile(r"\d+ warnings? generated\.")


class Warning:
    """One warning, with the lines that lead up to it and its notes."""

    def __init__(self) -> None:
        self.text = ""
        self.headline = ""
        self.line = 0  # 0 unless it is in the source file
        self.mentioned_lines: set[int] = set()


def parse(output: str, source: str) -> list[Warning]:
    warnings = [Warning()]
    mention = re.compile(rf"(?:^|from | at ){re.escape(source)}:(\d+)")
    leading: list[str] = []  # context, whose owner depends on what follows it
    for coloured in output.splitlines(keepends=True):
        line = _COLOUR.sub("", coloured)
        if _TOTAL.match(line):
            continue
        found = _WARNING.match(line)
        is_continued = bool(leading) and line.lstrip().startswith(("from ", "inlined from"))
        leading.append(coloured)
        if not found and (_CONTEXT.match(line) or is_continued):
            continue
        if found:
            warnings += [Warning()] if warnings[-1].headline else []
            warnings[-1].headline = line
            warnings[-1].line = int(found[2]) if found[1] == source else 0
        warnings[-1].text += "".join(leading)
        for part in leading if found else ():
            if "ncluded from" not in part:
                warnings[-1].mentioned_lines.update(
                    map(int, mention.findall(_COLOUR.sub("", part)))
                )
        leading = []
    return [warning for warning in warnings if warning.text]


def merge(
    stored: str, fresh: str, source: str, old_lines: list[range], new_lines: list[range]
) -> str:
    """`old_lines` and `new_lines` cover the recompiled text, in the snapshot and now."""
    new = [w for w in parse(fresh, source) if _touches(w, new_lines) and not _is_our_doing(w)]
    repeated = {warning.headline for warning in new}
    kept = [
        warning
        for warning in parse(stored, source)
        if not any(warning.line in lines for lines in old_lines)
        and warning.headline not in repeated
    ]
    merged = sorted(kept + new, key=lambda warning: max(warning.mentioned_lines, default=0))
    text = "".join(warning.text for warning in merged)
    if merged and _TOTAL.search(stored + fresh):
        text += f"{len(merged)} warning{'s' * (len(merged) > 1)} generated.\n"
    return text


def has_news(now: str, before: str) -> bool:
    return not {w.headline for w in parse(now, "")} <= {w.headline for w in parse(before, "")}


def _touches(warning: Warning, ranges: list[range]) -> bool:
    return any(line in lines for line in warning.mentioned_lines for lines in ranges)


def _is_our_doing(warning: Warning) -> bool:
    return "never defined" in warning.headline or "-Wnon-template-friend" in warning.headline
