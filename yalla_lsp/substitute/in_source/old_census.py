"""Which functions a file really uses: every instantiation, its callees and its definition.

The user's compiler is asked, by an unoptimized compile in which each definition claims
to be a file of its own. So the answer holds for that compiler, whatever the library.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from yalla_lsp.graphs import reachable
from yalla_lsp.objects.assembly import read_graph
from yalla_lsp.objects.names import demangle
from yalla_lsp.project.toolchain import ToolError, run
from yalla_lsp.substitute import flags
from yalla_lsp.substitute.unit import Unit
from yalla_lsp.syntax.declarations import Declaration
from yalla_lsp.syntax.preprocessed import LINE_MARKER

_INITIALIZERS = ("_GLOBAL__", "_Z41__static_init", "__cxx_global_var_init", "__tls_init")
_LOCAL_ENTITY = re.compile(r"\)(?: const| volatile| &&?)*::|\bmain::|\{(?:lambda|unnamed)|\$_\d")
_NUMBERED = re.compile(r"(?<!\)::)(?<!const::)(?<!main::)\$_\d|\._anon_\d")
# GCC cannot compile some intrinsics unoptimized once they were preprocessed for optimization.
_LEAST_OPTIMIZATION = (
    "-Og -fno-inline -fno-ipa-pure-const -fno-ipa-modref -fno-optimize-sibling-calls".split()
)


class Census:
    def __init__(self, unit: Unit, scratch: Path) -> None:
        self.nodes = read_graph(_assemble(unit, scratch))
        self.spelling = demangle(self.nodes)
        self.definition: dict[str, Declaration] = {}
        self.instances: dict[Declaration, list[str]] = {}
        self.referrers: dict[str, set[str]] = {}
        for name, node in self.nodes.items():
            number = node.file.rpartition("definition-")[2]
            if number.isdigit() and not name.startswith(_INITIALIZERS):
                definition = self.definition[name] = unit.definitions[int(number)]
                self.instances.setdefault(definition, []).append(name)
            for target in node.references:
                self.referrers.setdefault(target, set()).add(name)

    @property
    def initializers(self) -> set[str]:
        """The functions that run static initialization."""
        return {name for name in self.nodes if name.startswith(_INITIALIZERS)}

    @property
    def initialized_on_use(self) -> set[str]:
        """Variables whose initializer runs at start-up only if the file mentions them."""
        guarded = (name.removeprefix("_ZGV") for name in self.nodes if re.match("_ZGV[^Z]", name))
        touched = {target for name in self.initializers for target in self.nodes[name].addresses}
        internal = {  # these need no guard
            name
            for name in touched & self.nodes.keys()
            if self.nodes[name].is_local
            and self.nodes[name].is_writable
            and "<" in self.spelling[name]
        }
        return internal | {f"_Z{name}" for name in guarded} & self.nodes.keys()

    @property
    def numbered_state(self) -> set[str]:
        """Variables, and functions used by address, over an unnamed type outside any function."""
        addressed = {name for node in self.nodes.values() for name in node.addresses}
        return {
            name
            for name, node in self.nodes.items()
            if name.startswith("_Z")
            and (not node.is_function or name in addressed)
            and _NUMBERED.search(self.spelling[name])
        }

    def is_external(self, name: str) -> bool:
        return name in self.referrers and name not in self.nodes

    def is_nameable_elsewhere(self, name: str) -> bool:
        """Whether a compiler lets the function be defined in another translation unit."""
        spelled = self.spelling[name]
        is_unreadable = spelled == name and name.startswith("_Z")
        return not (self.nodes[name].is_local or is_unreadable or _LOCAL_ENTITY.search(spelled))

    def reach(self, roots: Iterable[str]) -> set[str]:
        """`roots` and all that they refer to."""
        return reachable(roots, lambda n: self.nodes[n].references if n in self.nodes else ())


def _assemble(unit: Unit, scratch: Path) -> str:
    pieces = []
    copied = 0
    for number, definition in enumerate(unit.definitions):
        pieces += ['\n# 1 "between" 3\n', LINE_MARKER.sub("", unit.text[copied : definition.start])]
        pieces.append(f'\n# 1 "definition-{number}" 3\n')
        pieces.append(LINE_MARKER.sub("", unit.text[definition.start : definition.end]))
        copied = definition.end
    pieces += ['\n# 1 "between" 3\n', LINE_MARKER.sub("", unit.text[copied:])]
    source = scratch / "census.ii"
    source.write_bytes("".join(pieces).encode("latin-1"))

    command = unit.command
    arguments = [command.compiler, *flags.for_preprocessed(command)]
    arguments += flags.for_splicing(command.extended("-O0"), unit.toolchain.is_clang)
    arguments += ["-g1", "-fno-sanitize=all", "-fno-verbose-asm", "-S", str(source), "-o", "-"]
    try:
        done = run([*arguments, "-O0"], command.directory)
    except ToolError:
        if unit.toolchain.is_clang or not command.optimizes:
            raise
        done = run([*arguments, *_LEAST_OPTIMIZATION], command.directory)
    finally:
        source.unlink()
    return done.stdout.decode("latin-1")
