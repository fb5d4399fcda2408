"""A compiler command line, taken apart.

The launcher imports this on every compile, so it uses no module that is slow to load.
"""

from __future__ import annotations

import os

from yalla_lsp.errors import YallaError

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C", ".cp", ".CPP")

_LAUNCHERS = frozenset({"ccache", "sccache", "distcc", "icecc", "buildcache", "yalla-cc"})
_TAKES_VALUE = frozenset(
    "-o -x -I -D -U -B -F -L -l -MF -MT -MQ -MJ -include -imacros -isystem -iquote -idirafter "
    "-isysroot -iprefix -iwithprefix -iwithprefixbefore -include-pch -ivfsoverlay -target -arch "
    "--sysroot --param -mllvm -Xclang -Xassembler -Xpreprocessor -Xlinker -wrapper -specs "
    "-dumpbase -dumpdir -dumpbase-ext -aux-info --serialize-diagnostics".split()
)
_JOINED = ("-MF", "-MT", "-MQ", "-I", "-D", "-U", "-x", "-isystem", "-iquote", "-idirafter", "-o")
_DEPENDENCY_FLAGS = frozenset({"-MD", "-MMD", "-MP", "-MF", "-MT", "-MQ"})
_MAX_RESPONSE_FILES = 64

Option = tuple[str, ...]
"""A flag and, where it takes one, its value: `("-I", "include")`, `("-O2",)`."""


class CompileCommand:
    """One source file compiled to one object."""

    def __init__(self, arguments: list[str], directory: str) -> None:
        while len(arguments) > 1 and os.path.basename(arguments[0]) in _LAUNCHERS:
            arguments = arguments[1:]
        if not arguments:
            raise YallaError("the compile command is empty")
        self.directory = directory
        self.compiler = arguments[0]
        self.options: list[Option] = []
        self.dependency_options: list[Option] = []
        self.inputs: list[str] = []
        self.compiles_only = False
        self._output = ""
        self._given = _expand_response_files(arguments[1:], directory)
        for option in _options(_without_pch(self._given)):
            if option[0] == "-o":
                self._output = option[-1]
            elif option[0] == "-c":
                self.compiles_only = True
            elif option[0] in _DEPENDENCY_FLAGS:
                self.dependency_options.append(option)
            elif option[0].startswith("-") and option[0] != "-":
                self.options.append(option)
            else:
                self.inputs.append(option[0])

    @property
    def source(self) -> str:
        """The source as the command spells it, which is what `__FILE__` gives."""
        return self.inputs[0]

    @property
    def source_path(self) -> str:
        return self.resolve(self.source)

    @property
    def output(self) -> str:
        return self._output or os.path.splitext(os.path.basename(self.source))[0] + ".o"

    @property
    def optimizes(self) -> bool:
        levels = [option[0] for option in self.options if option[0].startswith("-O")]
        return bool(levels) and levels[-1] != "-O0"

    def resolve(self, path: str) -> str:
        return os.path.join(self.directory, path)

    def values(self, *flags: str) -> list[str]:
        return [option[-1] for option in self.options if option[0] in flags]

    def has(self, *prefixes: str) -> bool:
        return any(option[0].startswith(prefixes) for option in self.options)

    def flags(self, without: tuple[str, ...] = ()) -> list[str]:
        """The options as arguments, less those that start with one of `without`."""
        return [word for o in self.options if not o[0].startswith(without) for word in o]

    def original_flags(self) -> list[str]:
        """As `flags`, but with the build's precompiled header as it was given."""
        options = _options(self._given)
        skipped = {"-o", "-c", *_DEPENDENCY_FLAGS}
        return [w for o in options if o[0].startswith("-") and o[0] not in skipped for w in o]

    def original_arguments(self) -> list[str]:
        return [self.compiler, *self._given]

    def arguments(self) -> list[str]:
        dependencies = [word for option in self.dependency_options for word in option]
        return [self.compiler, *self.flags(), *dependencies, "-c", *self.inputs, "-o", self.output]

    def extended(self, *arguments: str) -> CompileCommand:
        return CompileCommand([*self.arguments(), *arguments], self.directory)

    def compiler_path(self) -> str | None:
        if os.sep in self.compiler:
            candidates = [self.resolve(self.compiler)]
        else:
            folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
            candidates = [self.resolve(os.path.join(folder, self.compiler)) for folder in folders]
        return next((c for c in candidates if os.path.isfile(c) and os.access(c, os.X_OK)), None)


def _options(arguments: list[str]) -> list[Option]:
    options: list[Option] = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument in _TAKES_VALUE:
            options.append((argument, next(remaining, "")))
        elif argument.startswith(_JOINED):
            flag = next(flag for flag in _JOINED if argument.startswith(flag))
            options.append((flag, argument[len(flag) :]))
        elif argument != "--":
            options.append((argument,))
    return options


def _without_pch(arguments: list[str]) -> list[str]:
    """CMake gives clang a precompiled header and then its text. The text alone means the same."""
    if "-include-pch" in arguments:
        start = arguments.index("-include-pch") - 1
        match arguments[start : start + 8]:
            case ["-Xclang", _, "-Xclang", compiled, "-Xclang", "-include", "-Xclang", header]:
                if compiled == f"{header}.pch":
                    return [*arguments[:start], "-include", header, *arguments[start + 8 :]]
    return arguments


def _expand_response_files(arguments: list[str], directory: str) -> list[str]:
    expanded: list[str] = []
    pending = arguments[::-1]
    opened = 0
    while pending:
        argument = pending.pop()
        if not argument.startswith("@"):
            expanded.append(argument)
            continue
        opened += 1
        if opened > _MAX_RESPONSE_FILES:
            raise YallaError(f"more than {_MAX_RESPONSE_FILES} response files, at {argument}")
        pending += _read_response_file(os.path.join(directory, argument[1:]))[::-1]
    return expanded


def _read_response_file(path: str) -> list[str]:
    import shlex

    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device may never end
        raise YallaError(f"the response file {path} is not a regular file")
    try:
        with open(path, "rb") as file:
            return shlex.split(os.fsdecode(file.read()))
    except FileNotFoundError:
        if path.endswith(".modmap"):  # CMake writes these only once the build runs
            return []
        raise YallaError(f"the response file {path} does not exist") from None
    except ValueError as error:
        raise YallaError(f"cannot read the response file {path}: {error}") from None
