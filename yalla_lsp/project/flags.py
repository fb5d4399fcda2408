"""A command's options, each in the one spelling that the analyses look for."""

from __future__ import annotations

from collections.abc import Iterator

from yalla_lsp.project.command import CompileCommand, Option

LONG_SPELLINGS = {
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--include-directory": "-I",
    "--include-directory-after": "-idirafter",
    "--include": "-include",
    "--imacros": "-imacros",
    "--std": "-std=",
    "--stdlib": "-stdlib=",
    "--target": "--target=",
    "--sysroot": "--sysroot=",
}
"""Each takes its value after `=`, or as the next word."""

_SYNONYMS = LONG_SPELLINGS | {"-target": "--target=", "-isysroot": "--sysroot="}
_JOINED = ("-include", "-imacros", "-isysroot")
_ANSI = ("-std=c++98",)


def canonical_options(command: CompileCommand) -> list[Option]:
    """Those that the driver only hands on come last, as they do for the compiler."""
    handed_on = []
    for flag, *value in command.options:
        if flag in ("-Xclang", "-Xpreprocessor"):
            handed_on += value
        elif flag.startswith("-Wp,"):
            handed_on += flag.split(",")[1:]
    # A word that starts with @ would be taken for a response file, which it is not here.
    inner = CompileCommand(["cc", *(w for w in handed_on if w[:1] != "@")], command.directory)
    return list(_respelled([*command.options, *inner.options]))


def _respelled(options: list[Option]) -> Iterator[Option]:
    for option in options:
        flag, *value = option
        if flag.startswith("--") and "=" in flag:
            flag, *value = flag.split("=", 1)
        elif not value and flag.startswith(_JOINED):
            name = next(name for name in _JOINED if flag.startswith(name))
            flag, value = name, [flag.removeprefix(name)]
        if flag in ("-ansi", "--ansi"):
            yield _ANSI
        elif value and (flag in _SYNONYMS or flag in _JOINED):
            flag = _SYNONYMS.get(flag, flag)
            yield (flag + value[0],) if flag.endswith("=") else (flag, *value)
        else:
            yield option
