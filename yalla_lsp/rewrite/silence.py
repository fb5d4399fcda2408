"""The comment that silences one finding: `// yalla: ignore CODE` or `CODE(SUBJECT)`.

It stands at the end of the finding's line, or among the comment lines just above it.
"""

from __future__ import annotations

import re

from yalla_lsp.rewrite.layout import Layout
from yalla_lsp.rewrite.model import Edit, Finding, Fix, encoded

_COMMENT = re.compile(r"(?://|/\*)[ \t]*yalla:[ \t]*ignore[ \t]+([\w-]+)(?:\( *([^ )]+) *\))?")
_RAW_STRING_END = re.compile(r'\)\w*"')


def is_silenced(text: str, offset: int, code: str, subject: str = "") -> bool:
    start = text.rfind("\n", 0, offset) + 1
    end = text.find("\n", offset) + 1 or len(text)
    while start:
        above = text.rfind("\n", 0, start - 1) + 1
        if not text[above:start].lstrip().startswith(("//", "/*")):
            break
        start = above
    return any(
        found[1] == code and (not subject or found[2] in (None, encoded(subject)))
        for found in _COMMENT.finditer(text, start, end)
    )


def silencing(text: str, finding: Finding) -> Fix:
    layout = Layout(text, 0, len(text))
    line = layout.line_start(finding.start)
    words = encoded(f"yalla: ignore {finding.code}" + (finding.subject and f"({finding.subject})"))
    edit = Edit(line, line, f"{layout.indent_at(finding.start)}// {words}{layout.newline}")
    if _RAW_STRING_END.search(text, line, finding.start):  # the line starts inside that string
        edit = Edit(finding.start, finding.start, f"/* {words} */ ")
    about = f" for {finding.subject}" if finding.subject else ""
    return Fix(f"Silence {finding.code}{about} here", finding.path, (edit,))
