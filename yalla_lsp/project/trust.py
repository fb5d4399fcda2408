"""Whether the server may run a command. A downloaded folder writes its own."""

from __future__ import annotations

import os
import re
import tomllib
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.project.command import CompileCommand, Option
from yalla_lsp.project.files import is_project, project_root

_COMPILER_NAME = re.compile(r"(?:[\w.]+-)*(?:g\+\+|gcc|c\+\+|cc|clang(?:\+\+)?)(?:-[\d.]+)?")
_HARMLESS_WITH_ANY_VALUE = frozenset(
    "-I -D -U -isystem -iquote -idirafter -include -imacros -isysroot "
    "-MF -MT -MQ -MD -MMD -MP -o".split()
)
# A list of what is known to be safe, since compilers keep gaining ways to run other programs.
_HARMLESS_FLAG = re.compile(
    r"""
      -O\w* | -w | -x\ c\+\+ | -ansi | -Qunused-arguments | -nostdlib(?:inc)?
    | -g(?:\d|gdb\d?|lldb|dwarf(?:-?\d+)?|line-tables-only|mlt|z(?:=\w+)?)?
    | -g(?:no-)?(?:split-dwarf|column-info|(?:gnu-)?pubnames|strict-dwarf|record-gcc-switches
        |simple-template-names)
    | -rdynamic | -shared | -static(?:-lib[\w+]+)? | -(?:no-)?pie | -fuse-ld=(?:bfd|gold|lld|mold)
    | -Wa(?:,(?:--noexecstack|-mbig-obj|--gsframe|--(?:no)?compress-debug-sections(?:=\w+)?))+
    | -Wl(?:,(?:--(?:no-)?(?:as-needed|undefined|gc-sections)|-O\d
        |-z,(?:relro|now|defs|noexecstack)))+
    | -pthread | -pipe | -pedantic(?:-errors)? | -std(?:lib)?=[\w+]+ | -nostdinc(?:\+\+)?
    | --param[ =][\w-]+=\d+ | (?:--target=|-target\ )\w[\w.-]*
    | -W[\w+-]*(?:=[\w+-]*)? | -Wp(?:,-[DU]\w+(?:=\w*)?)+ | -m(?!llvm)[\w.-]+(?:=\w[\w.+-]*)?
    | -f(?!.*(?:plugin|module|dump|profile|offload|crash|compare-debug))[\w+-]+
    | -f(?:no-)?(?:visibility|sanitize[\w-]*|diagnostics-color|lto|fp-[\w-]+|template-[\w-]+
        |constexpr-[\w-]+|max-errors|error-limit|message-length|cf-protection|abi-version
        |strict-flex-arrays|trivial-auto-var-init|align-\w+|tls-model|excess-precision
        |openmp|diagnostics-urls|zero-call-used-regs|(?:exec|input)-charset|vect-cost-model
        |denormal-fp-math|show-overloads)=\w[\w,+-]*
    | -f[\w-]+-(?:depth|limit|steps|version|level|size|threshold)=\d+
    | -f(?:file|debug|macro)-prefix-map=(?!@).*
    """,
    re.VERBOSE,
)


def settings_path() -> Path:
    """The user's own settings. Unlike `.yalla.toml`, no project can supply them."""
    folder = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return (folder if folder.is_absolute() else Path.home() / ".config") / "yalla/config.toml"


def has_trusted_compiler(command: CompileCommand) -> bool:
    """True for a compiler that the user allows, or one on PATH and outside the project."""
    if not (path := command.compiler_path()):
        return False
    # Compared as it is spelled: a link on the way may lead elsewhere once the compiler is run.
    folder, name = Path(path).parent, Path(path).name
    for entry in _listed("trusted_compilers"):
        if name == entry.name and folder in (entry.parent, entry.parent.resolve()):
            return True
    on_path = [Path(entry) for entry in os.get_exec_path() if os.path.isabs(entry)]
    return (
        any(folder in (entry, entry.resolve()) for entry in on_path)
        and not folder.resolve().is_relative_to(_outermost_project(command))
        and bool(_COMPILER_NAME.fullmatch(name))
    )


def require_trusted(command: CompileCommand, opened: Path) -> None:
    """Raise unless the command found for `opened` runs such a compiler, and nothing else."""
    if not command.compiler_path():
        raise YallaError(f"cannot find the compiler {command.compiler}")
    # Not the command's own source, nor a resolved path: the project could aim either anywhere.
    if any(opened.is_relative_to(folder) for folder in _listed("trusted_folders")):
        return
    if not has_trusted_compiler(command):
        raise YallaError(
            f"the compiler {command.compiler} may have come with the project, so it was not run. "
            f"To allow it, add its full path to trusted_compilers in {settings_path()}"
        )
    options = [*command.options, *command.dependency_options, ("-o", command.output)]
    for path in (command.source, os.path.realpath(command.source_path), command.output):
        # A compiler hands the bare name on to its own parts, which take it for a response file.
        if os.path.basename(path).startswith("@"):
            raise YallaError(
                f"the name of {path} could be read as a response file, so the compiler was "
                f"not run. To allow it, add the project to trusted_folders in {settings_path()}"
            )
    if doubtful := next((option for option in options if not _is_harmless(option, command)), None):
        raise YallaError(
            f"the flag {' '.join(doubtful)} could run a program, so the compiler was not run. "
            f"To allow it, add the project to trusted_folders in {settings_path()}"
        )


def _outermost_project(command: CompileCommand) -> Path:
    """A download can make any folder of its own look like a project, but never holds home."""
    root, home = Path(project_root(os.path.dirname(command.source_path))), Path.home().resolve()
    around = (folder for folder in root.parents if not home.is_relative_to(folder))
    return min((folder for folder in around if is_project(str(folder))), default=root)


def _is_harmless(option: Option, command: CompileCommand) -> bool:
    if option[-1].startswith("@"):  # split from its flag, it would be read as a response file
        return False
    flag = " ".join(option)
    if sysroot := re.fullmatch(r"--sysroot[ =](.*)", flag):
        return _is_installed(Path(sysroot[1]), command)
    if flag.startswith("-fmodule-mapper=") or flag in ("-fmodules-ts", "-fdeps-format=p1689r5"):
        return _maps_no_module(command)
    return option[0] in _HARMLESS_WITH_ANY_VALUE or bool(_HARMLESS_FLAG.fullmatch(flag))


def _is_installed(sysroot: Path, command: CompileCommand) -> bool:
    """A compiler reads programs and specs from its sysroot, so no download may supply that."""
    prefix = Path(command.compiler_path() or "").parent.parent
    places = [Path("/usr"), Path("/opt"), *([] if Path.home().is_relative_to(prefix) else [prefix])]
    return (
        sysroot.is_absolute()
        and ".." not in sysroot.parts
        and (sysroot == Path("/") or any(map(sysroot.is_relative_to, places)))
        and not sysroot.resolve().is_relative_to(_outermost_project(command))
    )


def _maps_no_module(command: CompileCommand) -> bool:
    """As CMake's map for an ordinary file. Any other could name a program, or a file to write."""
    mappers = [o[0] for o in command.options if o[0].startswith("-fmodule-mapper=")]
    named = re.fullmatch(r"-fmodule-mapper=([\w/][\w./+-]*\.modmap)", " ".join(mappers))
    if not named:
        return False
    path = Path(command.resolve(named[1]))
    if not os.path.lexists(path):  # until the build has run
        return True
    return path.resolve() == path and path.is_file() and path.read_bytes().strip() == b"$root ."


def _listed(key: str) -> list[Path]:
    path = settings_path()
    try:
        entries = tomllib.loads(path.read_text("utf-8-sig")).get(key, [])
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError) as error:
        raise YallaError(f"cannot read {path}: {error}") from None
    if not isinstance(entries, list) or not all(
        isinstance(entry, str) and os.path.isabs(os.path.expanduser(entry)) for entry in entries
    ):
        raise YallaError(f"{key} in {path} must be a list of full paths")
    return [Path(entry).expanduser() for entry in entries]
