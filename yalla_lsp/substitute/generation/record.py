"""Tie the census to the base's atoms, as the plain data that the launcher reads."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from yalla_lsp.graphs import reachable
from yalla_lsp.objects import names, unmerged
from yalla_lsp.objects.atoms import Atoms
from yalla_lsp.substitute.analysis.staleness import Node
from yalla_lsp.substitute.generation import facts
from yalla_lsp.substitute.generation.census import Census
from yalla_lsp.substitute.generation.inlined import read_clones
from yalla_lsp.substitute.generation.line_fields import spelling_lines
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.syntax.kinds import Kind

if TYPE_CHECKING:
    from yalla_lsp.substitute.store.snapshot import CensusRecord

FileOf = Callable[[str], str | None]
"""Gives an editable file's name in line markers, for its path in an object."""


def make_record(
    reading: Reading, census: Census, base: Atoms, clones: str, file_of: FileOf
) -> CensusRecord:
    """`clones` is the optimizer's account of the base, if it gave one."""
    pairs = _atoms_and_nodes(census, base)
    node_of_atom = dict(pairs)
    atoms: list[list[int]] = [[] for _ in census.flags]
    unknown = _of_the_project(reading, base, base.group_of.keys() - node_of_atom.keys())
    for atom, node in pairs:  # what only the optimizer came to need is stale with its users
        atoms[node] += reachable([atom], lambda a: base.targets(a) & unknown) if unknown else [atom]
    if base is not census.graph:
        _add_new_calls(census, base, pairs)
    importers = census.importers()
    inlined = _add_inlining(reading, census, clones, file_of, importers)
    return {
        "names": [" ".join(symbol.name for symbol in found) for found in census.symbols],
        "flags": census.flags,
        "references": [tuple(found) for found in census.references],
        "referrers": [tuple(found) for found in census.referrers],
        "importers": importers,
        "inlined": inlined,
        "depths": census.depths(),
        "homes": [tuple(found) for found in census.homes],
        "atoms": [tuple(found) for found in atoms],
        "node_of_atom": node_of_atom,
        "by_block": census.by_block,
        "started": sorted(census.started),
        "instances": facts.started_instances(census),
        "pools": {
            node: unmerged.without_strings(census.graph, node).decode("latin-1")
            for node, flags in enumerate(census.flags)
            if flags & Node.UNNAMED and len(census.referrers[node]) > 1
        },
        "state": facts.unmerged_literals(reading, census),
        "fields": {},
        "pinned": [],
        "spelling_lines": spelling_lines(census.graph, file_of),
    }


def nodes_behind(atoms: set[int], base: Atoms, record: CensusRecord) -> set[int]:
    """An atom that is no node, like a table or start-up code, answers through its users."""
    node_of = record["node_of_atom"]
    starters = [node for node, flags in enumerate(record["flags"]) if flags & Node.STARTUP]
    nodes, seen = set[int](), set[int]()
    while atoms:
        seen |= atoms
        nodes.update(node_of[atom] for atom in atoms & node_of.keys())
        unknown = atoms - node_of.keys()
        nodes.update(starters if unknown & base.startup() else ())
        atoms = {a for a in base.references if unknown and base.targets(a) & unknown} - seen
    return nodes


def _of_the_project(reading: Reading, base: Atoms, atoms: set[int]) -> set[int]:
    """Those whose symbols involve one of its classes or functions."""
    declared = (e for n in reading.editable_blocks() for e in reading.blocks[n].entities)
    own = {name for e in declared if e.kind != Kind.NAMESPACE for name in (*e.names, e.owner)}
    mentions = [names.mention(name) for name in own if name]
    symbols = ((atom, s.name) for atom in atoms & base.references.keys() for s in base.named(atom))
    return {atom for atom, name in symbols if any(mention in name for mention in mentions)}


def _atoms_and_nodes(census: Census, base: Atoms) -> list[tuple[int, int]]:
    if base is census.graph:
        return [(atom, atom) for atom in base.references]
    stems = ((atom, names.stem(s.name)) for atom in base.references for s in base.named(atom))
    return [(atom, census.node_of[stem]) for atom, stem in stems if stem in census.node_of]


def _add_new_calls(census: Census, base: Atoms, pairs: list[tuple[int, int]]) -> None:
    """Those that an optimizer made, as when it devirtualizes."""
    node_of_atom = dict(pairs)
    for atom, node in pairs:
        for callee in {node_of_atom[a] for a in base.targets(atom) & node_of_atom.keys()} - {node}:
            census.referrers[callee].update([node] if census.flags[callee] & Node.FUNCTION else [])


def _add_inlining(
    reading: Reading, census: Census, clones: str, file_of: FileOf, importers: dict[str, list[int]]
) -> dict[int, list[tuple[int, int]]]:
    """Returns, by block, the lines of functions that are no node, and nodes that hold a copy."""
    by_block: dict[int, list[tuple[int, int]]] = {}
    for symbol, path, line, into in read_clones(clones, census.node_of):
        holders = {census.node_of[name] for name in into if name != symbol}
        if symbol in census.node_of:
            census.referrers[census.node_of[symbol]] |= holders
            continue
        importers.setdefault(symbol, []).extend(holders)
        for number in reading.blocks_of(file) if (file := file_of(path)) else ():
            block = reading.blocks[number]
            if block.line <= line <= block.last_line:
                by_block.setdefault(number, []).extend((line - block.line, n) for n in holders)
    return by_block
