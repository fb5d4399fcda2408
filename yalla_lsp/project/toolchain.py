"""What the user's compiler is, and running it."""

from __future__ import annotations

import functools
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from yalla_lsp.errors import YallaError

_DIAGNOSTIC = re.compile(r"(?m)^.*\b(?:error|Error)\b.*")


class ToolError(YallaError):
    """A compiler or another tool exited with an error."""

    def __init__(self, tool: str, output: str) -> None:
        first_error = _DIAGNOSTIC.search(output)
        super().__init__(first_error[0] if first_error else f"{tool} failed: {output.strip()}")
        self.output = output


@dataclass(frozen=True)
class Toolchain:
    is_clang: bool
    major_version: int
    target: str
    system_includes: tuple[str, ...]


def run(
    arguments: Sequence[str], directory: str | None = None, stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """Run a tool to its end, with its messages in English so that they can be read."""
    try:
        done = subprocess.run(
            arguments,
            cwd=directory,
            input=stdin,
            capture_output=True,
            env={**os.environ, "LANGUAGE": "en"},
            check=False,
        )
    except OSError as error:
        raise YallaError(f"cannot run {arguments[0]}: {error.strerror}") from None
    if done.returncode:
        raise ToolError(arguments[0], done.stderr.decode(errors="replace"))
    return done


@functools.cache
def identify(compiler: str) -> Toolchain:
    """Ask `compiler` about itself. It gets none of the project's flags."""
    unknown = YallaError(f"{compiler} is not a compiler that yalla knows: use g++ or clang++")
    try:
        done = run([compiler, "-x", "c++", "-E", "-dM", "-v", "-"])
    except ToolError:
        raise unknown from None
    macros, log = os.fsdecode(done.stdout), os.fsdecode(done.stderr)
    clang = re.search(r"__clang_major__ (\d+)", macros)
    version = clang or re.search(r"__GNUC__ (\d+)", macros)
    target = re.search(r"(?m)^Target: (\S+)", log)
    if not version or not target:
        raise unknown
    return Toolchain(bool(clang), int(version[1]), target[1], tuple(search_path(log)))


def search_path(verbose_output: str) -> list[str]:
    """The include folders in the output of `-v`, in order."""
    listing = re.search(r'(?s)#include "\.\.\." search starts here:(.*?)End of', verbose_output)
    return re.findall(r"(?m)^ (.+)$", listing[1]) if listing else []
