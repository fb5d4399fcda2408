"""Notice any change to what a compile reads."""

from __future__ import annotations

import os

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.compiler.flags import COLOURS
from yalla_lsp.substitute.errors import Miss

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    Stamp = tuple[int, int, int] | None

    class Stamps(TypedDict):
        environment: list[str | None]
        description: str | None  # the driver's answer, if it has to be asked each time
        files: dict[str, Stamp]
        generated: dict[str, Stamp]
        editable: dict[str, tuple[str, Stamp]]  # by name in line markers: path and stamp
        texts: dict[str, str]  # of the project's other files, which may be saved unchanged
        folders: dict[str, tuple[Stamp, set[str]]]  # with the names in it that matter
        names: set[str]


_VARIABLES = (
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "GCC_EXEC_PREFIX",
    "COMPILER_PATH",
    "CCC_OVERRIDE_OPTIONS",
    "CLANG_NO_DEFAULT_CONFIG",
    "SDKROOT",
)
_MESSAGE_VARIABLES = ("LC_ALL", "LC_CTYPE", "LC_MESSAGES", "LANG", "LANGUAGE", "GCC_COLORS")


def edited_files(driver: Driver, stamps: Stamps, texts: dict[str, str]) -> dict[str, str]:
    """The new text of each editable file that changed. Raises `Miss` if anything else did."""
    asking = driver.describe() if stamps["description"] is not None else None
    try:
        check(driver.command, stamps)
    finally:
        answer = asking.wait().messages if asking else None
    if answer is not None and described(answer) != stamps["description"]:
        raise Miss("the compiler's configuration changed")
    edited: dict[str, str] = {}
    for file, (path, recorded) in stamps["editable"].items():
        if (current := stamp(path)) != recorded:
            if not current:
                raise Miss(f"{path} is gone")
            if (text := read_text(path)) != texts[file]:
                edited[file] = text
    return edited


def described(answer: str) -> str:
    """The commands in the driver's answer, less the names of its temporary files."""
    import re

    commands = "\n".join(line for line in answer.splitlines() if line.startswith(" "))
    return re.sub(r"\S*/(?:cc\w{6}|\w+-[\da-f]{6})\.\w+\"?", "", commands)


def environment(command: CompileCommand) -> list[str | None]:
    return [command.compiler_path(), *map(os.environ.get, _VARIABLES)]


def locale(command: CompileCommand) -> list[str | None]:
    """What the wording and the colours of messages depend on."""
    colours = (flag for flag, *_ in command.options if flag.startswith(COLOURS))
    return [*map(os.environ.get, _MESSAGE_VARIABLES), *colours]


def stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def listing(folder: str, names: set[str]) -> set[str]:
    return names.intersection(os.listdir(folder)) if os.path.isdir(folder) else set()


def check(command: CompileCommand, stamps: Stamps) -> None:
    """Raise `Miss` if a file that is not editable changed. This runs no program."""
    if stamps["environment"] != environment(command):
        raise Miss("the compiler or its environment changed")
    for path, recorded in stamps["files"].items():
        if (current := stamp(path)) != recorded and not (current and _has_text(path, stamps)):
            raise Miss(f"{path} changed")
    for path, recorded in stamps["generated"].items():
        if stamp(path) != recorded:
            raise Miss("a file in the cache is damaged or gone")
    for folder, (recorded, names) in stamps["folders"].items():
        if stamp(folder) != recorded and listing(folder, stamps["names"]) != names:
            raise Miss(f"a header appeared in or left {folder}")


def _has_text(path: str, stamps: Stamps) -> bool:
    from yalla_lsp.substitute.marks import without_marks

    return path in stamps["texts"] and stamps["texts"][path] == without_marks(read_text(path))
