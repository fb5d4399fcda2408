"""Write a call that instantiates a function, from its demangled name."""

from __future__ import annotations

import re

from yalla_lsp.objects.demangling import opening_bracket, without_return_type
from yalla_lsp.substitute.header import cpp
from yalla_lsp.substitute.reading.model import Entity, Trait
from yalla_lsp.syntax.lexer import split_arguments

_SIGNATURE = re.compile(r"(?P<call>.*\))(?P<qualifiers>(?: const| volatile)*)(?P<reference> &&?)?")


def use_of(spelled: str, definition: Entity, is_method: bool) -> cpp.Use | None:
    """None if the name is of a form that cannot be called."""
    signature = _SIGNATURE.fullmatch(re.sub(r"\[abi:\w+\]", "", without_return_type(spelled)))
    if not signature:
        return None
    opening = opening_bracket(signature["call"], "()")
    head, listed = signature["call"][:opening], signature["call"][opening + 1 : -1]
    parameters = [p.strip() for p in split_arguments(listed) if p.strip() not in ("", "...")]

    name = definition.names[0]
    arguments = ""
    if definition.traits & Trait.TEMPLATE and head.endswith(">") and not head.endswith(name):
        arguments_start = opening_bracket(head, "<>")
        head, arguments = head[:arguments_start].rstrip(), head[arguments_start:]
    position = head.rfind("operator ") if name.startswith("operator ") else len(head) - len(name)
    if position < 0 or not head.startswith(name[:8], position):
        return None
    scope = head[:position].removesuffix("::")
    member = f"{head[position:]} {arguments}".rstrip()

    if definition.traits & Trait.FRIEND:
        return cpp.Use(member, parameters)  # only argument-dependent lookup finds it
    if not is_method:
        return cpp.Use(f"{scope}::{member}", parameters)
    if name == definition.owner:
        return cpp.Use(scope, parameters, constructs=True)
    receiver = scope + signature["qualifiers"] + (signature["reference"] or "&")
    return cpp.Use(member, parameters, receiver)
