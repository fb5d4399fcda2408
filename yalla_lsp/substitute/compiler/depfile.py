"""Read the compiler's list of the files that it read, and write the one that the build wants."""

from __future__ import annotations

import os

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.store.snapshot import Dependencies


def prerequisites(depfile: str) -> list[str]:
    """Those of its first rule, less the source."""
    import re

    with open(depfile, "rb") as file:
        rule = os.fsdecode(file.read()).replace("\\\n", " ").partition("\n")[0]
    words = re.findall(r"(?:\\[ #]|\S)+", rule.partition(": ")[2])
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words[1:]]


def read_dependencies(command: CompileCommand, depfile: str, read: dict[str, bool]) -> Dependencies:
    """`read` says of each file that was entered whether it is a system's. The depfile is removed.

    Clang also lists those that were only tested for, which are told by their place.
    """
    paths, known = prerequisites(depfile), {os.path.normpath(p): s for p, s in read.items()}
    os.unlink(depfile)
    root = project_root(os.path.dirname(command.source_path)) + os.sep
    return [
        (path, known.get(os.path.normpath(path), os.path.isabs(path) and not path.startswith(root)))
        for path in paths
    ]


def requested_path(command: CompileCommand) -> str | None:
    given = {option[0]: option[-1] for option in command.dependency_options}
    if "-MD" not in given and "-MMD" not in given:
        return None
    return given.get("-MF") or os.path.splitext(command.output)[0] + ".d"


def listed(command: CompileCommand, headers: Dependencies) -> list[str]:
    wants_system = ("-MMD",) not in command.dependency_options
    return [path for path, is_system in headers if wants_system or not is_system]


def write_depfile(command: CompileCommand, headers: Dependencies) -> None:
    if not (path := requested_path(command)):
        return
    options = command.dependency_options
    targets = [o[1] if o[0] == "-MT" else _quote(o[1]) for o in options if o[0] in ("-MT", "-MQ")]
    names = [_quote(name) for name in listed(command, headers)]
    rule = " ".join(targets or [_quote(command.output)]) + ": "
    text = rule + " \\\n ".join([_quote(command.source), *names]) + "\n"
    if ("-MP",) in options:
        text += "".join(f"{name}:\n" for name in names)
    # Written through, as the compiler does: the target may be a link or a device.
    with open(1 if path == "-" else path, "wb", closefd=path != "-") as file:
        file.write(os.fsencode(text))


def _quote(path: str) -> str:
    return path.removeprefix("./").replace("$", "$$").replace("#", "\\#").replace(" ", "\\ ")
