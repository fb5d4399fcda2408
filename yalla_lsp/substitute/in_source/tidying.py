"""Drop the namespaces and pragmas that a slice leaves with nothing in them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from yalla_lsp.substitute.header import cpp, pragmas
from yalla_lsp.syntax.markers import MARKER

_OPENING = re.compile(r'(?:(?:inline )?namespace\b[^{};=]*|extern "C(?:\+\+)?" ?)\{')
_MAX_INDENT = re.compile(r"\A {41,}")


def tidied(code: Iterable[cpp.Item]) -> list[cpp.Item]:
    kept: list[cpp.Item] = []
    scopes: list[tuple[str, cpp.Item | None]] = []  # with the opening, if it can be dropped
    declared: set[tuple[str, ...]] = set()
    closed: tuple[cpp.Item, str] | None = None
    for item in code:
        text = _text(item)
        if _OPENING.fullmatch(text):
            path = (*(opening for opening, _ in scopes), text)
            scopes.append((text, item if path in declared else None))  # the first declares it
            declared.add(path)
            if closed and closed[0] is kept[-1] and closed[1] == text:  # so it can stay open
                kept.pop()
                scopes[-1], closed = (text, None), None
                continue
        elif text == "}" and scopes:
            opening, droppable = scopes.pop()
            if kept[-1] is droppable:
                kept.pop()
                continue
            closed = item, opening
        elif isinstance(item, cpp.Excerpt):
            item.text = _MAX_INDENT.sub("    ", item.text)
        kept.append(item)
        if text.startswith("#pragma ") and text.endswith(("pop", "pop_options", "pop)")):
            _drop_idle_pragmas(kept)
    return kept


def _drop_idle_pragmas(kept: list[cpp.Item]) -> None:
    """The last item is a pop. It goes if no code stands between it and its push."""
    found: list[str] = []
    for item in reversed(kept):
        if not (lasting := pragmas.lasting(_text(item))) or not _text(item).startswith("#"):
            return
        found[:0] = lasting
        if "push" in lasting[0]:
            if len({pragma.split("(")[0][:8] for pragma in found}) == 1:  # of one family
                del kept[-len(found) :]
            return


def _text(item: cpp.Item) -> str:
    if isinstance(item, cpp.Pragma):
        return f"#pragma {item.text}"
    return " ".join(MARKER.sub("", item.text).split()) if isinstance(item, cpp.Excerpt) else ""
