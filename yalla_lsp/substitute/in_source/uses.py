"""Write a call that instantiates a function, from its demangled name."""

from __future__ import annotations

import re

from yalla_lsp.substitute import cpp
from yalla_lsp.syntax.declarations import Declaration
from yalla_lsp.syntax.lexer import split_arguments

_SIGNATURE = re.compile(r"(?P<call>.*\))(?P<qualifiers>(?: const| volatile)*)(?P<reference> &&?)?")


def use_of(spelled: str, definition: Declaration, is_method: bool) -> cpp.Use | None:
    """None if the name is of a form that cannot be called."""
    signature = _SIGNATURE.fullmatch(re.sub(r"\[abi:\w+\]", "", spelled))
    if not signature:
        return None
    opening = _opening(signature["call"], "()")
    head, listed = signature["call"][:opening], signature["call"][opening + 1 : -1]
    parameters = [p.strip() for p in split_arguments(listed) if p.strip() not in ("", "...")]

    name = definition.names[0]
    arguments = ""
    if definition.is_template and head.endswith(">") and not head.endswith(name):
        arguments_start = _opening(head, "<>")
        head, arguments = head[:arguments_start].rstrip(), head[arguments_start:]
    position = head.rfind("operator ") if name.startswith("operator ") else len(head) - len(name)
    if position < 0 or not head.startswith(name[:8], position):
        return None
    scope = _last_name(head[:position].removesuffix("::")) if head[:position].endswith("::") else ""
    member = head[position:] + " " * bool(arguments) + arguments

    if "friend" in definition.keywords:
        return cpp.Use(member, parameters)  # only argument-dependent lookup finds it
    if not is_method:
        return cpp.Use(f"{scope}::{member}", parameters)
    class_name = definition.qualifiers[-1:] or (
        definition.parent.names if definition.parent else ()
    )
    if (name,) == class_name[:1]:
        return cpp.Use(scope, parameters, constructs=True)
    receiver = scope + signature["qualifiers"] + (signature["reference"] or "&")
    return cpp.Use(member, parameters, receiver)


def _opening(text: str, brackets: str) -> int:
    """Where the bracket that `text` ends with was opened."""
    depth = 0
    for position in reversed(range(len(text))):
        depth += (text[position] == brackets[1]) - (text[position] == brackets[0])
        if depth == 0:
            return position
    return 0


def _last_name(text: str) -> str:
    """Drop the return type that a template's demangled name starts with."""
    depth = 0
    for position in reversed(range(len(text))):
        depth += (text[position] in ">)") - (text[position] in "<(")
        if depth == 0 and text[position] == " ":
            return text[position + 1 :]
    return text
