"""Compare a spliced object with a compile of the whole file.

Unoptimized, each function must be the same code with the same lines. The exception is what a
compiler does for a callee that it cannot see: it may load its address another way, and prepare
for it to throw. Optimized code cannot be compared, so there only symbols and data are.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from yalla_lsp.graphs import reachable
from yalla_lsp.objects import atoms, contents, elf, names, unmerged
from yalla_lsp.objects.atoms import Atoms
from yalla_lsp.objects.demangling import demangle
from yalla_lsp.objects.dwarf.lines import LineTable
from yalla_lsp.objects.elf import ObjectFile

_UNWINDING = ("_Unwind_", "__cxa_", "__gxx_", "DW.ref.", "_ZSt9terminate", "__clang_call_terminate")
_INCIDENTAL = (
    "_GLOBAL_OFFSET_TABLE_",
    "__dso_handle",
    "__stack_chk",
    "mem",
    "__tls_get",
    *_UNWINDING,
)


def unreachable_functions(graph: Atoms) -> set[str]:
    """Shared ones that were emitted though nothing calls them, as for a call that was folded."""
    shared = {atom for atom in graph.group_of if graph.roles[atom] == atoms.CODE}
    live = reachable(graph.references.keys() - graph.group_of.keys(), graph.targets)
    return {symbol.name for atom in shared - live for symbol in graph.named(atom)}


def symbol_differences(
    ours: ObjectFile, whole: ObjectFile, is_optimized: bool, optional: Iterable[str] = ()
) -> Iterator[str]:
    def symbols(file: ObjectFile, is_defined: bool, *bindings: int) -> set[str]:
        found = (s for s in file.symbols if s.is_defined == is_defined and s.binding in bindings)
        return {symbol.name for symbol in found if not symbol.name.startswith(_INCIDENTAL)}

    strong, weak = [elf.STB_GLOBAL], [elf.STB_WEAK, elf.STB_GNU_UNIQUE]
    defined = symbols(whole, True, *strong, *weak)
    checks = [
        (
            "is defined in only one object",
            symbols(ours, True, *strong) ^ symbols(whole, True, *strong),
        ),
        ("is used but not defined", symbols(ours, False, *strong) & defined),
    ]
    if not is_optimized:
        needed = symbols(whole, False, *strong, *weak)
        extra = symbols(ours, False, *strong) - needed - defined
        checks += [
            (
                "is needed by only one object",
                needed - symbols(ours, False, *strong, *weak) - symbols(ours, True, *weak),
            ),
            ("is needed by only one object", {name for name in extra if not _may_be_cleanup(name)}),
            ("is missing", symbols(whole, True, *weak) - {*symbols(ours, True, *weak), *optional}),
        ]
    for problem, found in checks:
        yield from (f"{spelled} {problem}" for spelled in demangle(sorted(found)[:3]).values())


def content_differences(ours: Atoms, whole: Atoms, is_optimized: bool) -> Iterator[str]:
    mine, theirs = _by_name(ours), _by_name(whole)
    my_lines, their_lines = (_lines(graph.file) for graph in (ours, whole))
    differing = []
    is_unmerged = any(map(unmerged.string_users, (ours, whole)))
    for name in sorted(mine.keys() & theirs.keys()):
        atom, twin = mine[name], theirs[name]
        is_code = ours.roles[atom] == atoms.CODE
        if is_optimized and (
            is_code or whole.named(twin)[0].binding == elf.STB_LOCAL or whole.is_writable(twin)
        ):
            continue
        own, other = _references(ours, atom, is_unmerged), _references(whole, twin, is_unmerged)
        is_same = ours.file.contents(atom) == whole.file.contents(twin)
        if not is_same or _targets(own) != _targets(other):
            unwinds_otherwise = _handlers(ours, atom) != _handlers(whole, twin)
            if not (is_code and _is_explained(own, other, unwinds_otherwise)):
                differing.append((name, "differs"))
        elif my_lines and their_lines and my_lines.get(atom) != their_lines.get(twin):
            differing.append((name, "has other lines"))
    spelled = demangle(name for name, _ in differing[:3])
    yield from (f"{spelled[name]} {problem}" for name, problem in differing[:3])
    if not is_optimized:
        for graph, side, other_side in ((ours, "left over", whole), (whole, "missing", ours)):
            unmerged_text = other_side.file.contents(other_side.file.find(".rodata"))
            extra = {s for s in _literals(graph) - _literals(other_side) if s not in unmerged_text}
            yield from [f"the literal {min(extra)!r} is {side}"] if extra else []
        started = [
            {s.name for a in g.started(g.startup()) for s in g.named(a) if names.is_stable(s)}
            for g in (ours, whole)
        ]
        lone = (started[0] ^ started[1]) & mine.keys() & theirs.keys()
        yield from (
            f"{name} is initialized in only one object"
            for name in demangle(sorted(lone)[:3]).values()
        )


def _references(graph: Atoms, atom: int, is_unmerged: bool) -> list[contents.Reference]:
    """If one object does not merge its literals, they cannot be told apart."""
    return [
        (offset, kind, "pool" if is_unmerged and isinstance(target, bytes) else target, addend)
        for offset, kind, target, addend in contents.references(graph, atom)
    ]


def _handlers(graph: Atoms, atom: int) -> list[bytes]:
    """The tables that say where a function may throw."""
    sections = graph.file.sections
    tables = (n for n in graph.targets(atom) if sections[n].name.startswith(".gcc_except"))
    return [graph.file.contents(table) for table in tables]


def _is_explained(
    own: list[contents.Reference], other: list[contents.Reference], unwinds_otherwise: bool
) -> bool:
    """Whether two versions of a function differ as they would if one could not see its callees."""
    targets, wanted = (set(map(repr, _targets(side))) for side in (own, other))
    if not wanted <= targets | {repr(t) for t in _targets(other) if str(t).startswith(_UNWINDING)}:
        return False
    extra = [target for target in _targets(own) if repr(target) not in wanted]
    is_cleanup = all(
        str(target).startswith(_UNWINDING) or _may_be_cleanup(str(target)) for target in extra
    )
    loads_otherwise = [kind for _, kind, _, _ in own] != [kind for _, kind, _, _ in other]
    return is_cleanup and (loads_otherwise or unwinds_otherwise)


def _may_be_cleanup(name: str) -> bool:
    return "D1E" in name or "D2E" in name or name.startswith(("_Zdl", "_Zda"))


def _targets(references: list[contents.Reference]) -> list[object]:
    """A complete object's constructor or destructor may be called by its twin's name."""
    return [
        target.replace("C1E", "C2E").replace("D1E", "D2E").replace("C1I", "C2I")
        if isinstance(target, str)
        else target
        for _, _, target, _ in references
    ]


def _by_name(graph: Atoms) -> dict[str, int]:
    return {
        s.name: atom
        for atom in graph.references
        for s in graph.named(atom)
        if atom and names.is_stable(s) and s.name != "__tls_init"
    }


def _literals(graph: Atoms) -> set[bytes]:
    file = graph.file
    pools = (
        n
        for n, role in enumerate(graph.roles)
        if role == atoms.POOL and file.sections[n].flags & elf.SHF_STRINGS
    )
    return {literal for pool in pools for literal in file.contents(pool).split(b"\0")} - {b""}


def _lines(file: ObjectFile) -> dict[int, set[tuple[str, int]]]:
    found: dict[int, set[tuple[str, int]]] = {}
    for section in (n for n, s in enumerate(file.sections) if s.name == ".debug_line"):
        table = LineTable(file, section)
        for _, atom, number, line in table.rows:
            found.setdefault(atom, set()).add((table.paths[number].rpartition("/")[2], line))
    return found
