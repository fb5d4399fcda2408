"""Write the depfile that the plain compile would: it names the real headers."""

from __future__ import annotations

import os

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import replace_file


def write_depfile(command: CompileCommand, headers: list[tuple[str, bool]]) -> None:
    options = command.dependency_options
    given = {option[0]: option[-1] for option in options}
    if "-MD" not in given and "-MMD" not in given:
        return
    targets = [o[1] if o[0] == "-MT" else _quote(o[1]) for o in options if o[0] in ("-MT", "-MQ")]
    listed = [_quote(path) for path, is_system in headers if "-MMD" not in given or not is_system]
    rule = " ".join(targets or [_quote(command.output)]) + ": "
    text = rule + " \\\n ".join([_quote(command.source), *listed]) + "\n"
    if "-MP" in given:
        text += "".join(f"{header}:\n" for header in listed)
    path = given.get("-MF") or os.path.splitext(command.output)[0] + ".d"
    replace_file(path, os.fsencode(text))


def _quote(path: str) -> str:
    return path.removeprefix("./").replace("$", "$$").replace("#", "\\#").replace(" ", "\\ ")
