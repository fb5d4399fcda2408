"""Write the user's text into Markdown, and take the markup out for clients that show none."""

from __future__ import annotations

import re

_MARKUP = re.compile(
    r"""\\(?P<escaped>[^\w\s]|_)
    | (?P<fence>`+)(?P<pad>\ ?)(?P<code>.+?)(?P=pad)(?P=fence)(?!`)
    | \[(?P<label>[^]\n]*)\]\((?P<target>[^)\s]*)\)
    | \*\*""",
    re.VERBOSE,
)


def code(text: str) -> str:
    """A code span, with a fence longer than any run of backticks in `text`."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def escaped(text: str) -> str:
    return re.sub(r"[][\\`*_<>#!&|~]", r"\\\g<0>", text)


def as_plain_text(markdown: str) -> str:
    """Knows only the markup that this server writes."""

    def unmarked(found: re.Match[str]) -> str:
        link = found["target"] and f"{found['label']}: {found['target']}"
        return found["escaped"] or found["code"] or link or ""

    return _MARKUP.sub(unmarked, markdown)
