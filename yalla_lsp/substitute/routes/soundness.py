"""Choose the atoms of the output, and prove that they make the whole program."""

from __future__ import annotations

import re

from yalla_lsp.objects import names
from yalla_lsp.objects.atoms import Atoms
from yalla_lsp.objects.selection import ConflictError, Selection, StartupConflictError
from yalla_lsp.substitute.analysis.staleness import Node
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.routes import file_warnings
from yalla_lsp.substitute.routes.demands import Demands, RetryError
from yalla_lsp.substitute.routes.edit import Edit
from yalla_lsp.substitute.routes.work import Work


def select(edit: Edit, demands: Demands, work: Work, fresh: Atoms) -> Selection:
    """Raises `RetryError` if a greater compile may do, and `Miss` if none can."""
    stale = {atom for node in work.stale.nodes for atom in edit.census["atoms"][node]}
    try:
        selection = Selection(edit.base, fresh, stale, work.stale.restarts, edit.is_optimized)
        _check_internal_state(edit, demands, work, selection)
        selection.check_single_state()
        selection.check_startup(lambda name: _is_never_started(edit, work, name))
    except StartupConflictError as conflict:
        if work.stale.restarts:
            raise demands.of_bodies(str(conflict)) from None
        demands.restarts = True
        raise RetryError from None
    except ConflictError as conflict:
        raise demands.of_whole_file(str(conflict)) from None
    defined = [symbol.name for symbol in fresh.file.symbols if symbol.section]
    if edit.is_optimized and not demands.whole_file and any(map(names.is_closed_class, defined)):
        raise demands.of_whole_file(
            "the edit reaches a class whose subclasses the optimizer counts"
        )
    _check_kept_code(edit, demands, selection)
    _check_fresh_code(edit, demands, selection)
    _check_definitions(edit, work, stale - selection.replaced.keys())
    _check_instances(edit, work, selection)
    if not work.stale.restarts and _starts_new_instance(edit, fresh):
        demands.restarts = True
        raise RetryError
    if not demands.all_bodies and not all(
        any(name in s for s in defined) for name in edit.unproven
    ):
        raise demands.of_bodies(
            "only the templates' bodies can show an error in an unused function"
        )
    if not demands.whole_file and (
        unused := file_warnings.newly_unused(edit, work.written, selection)
    ):
        demands.blocks |= unused
        raise demands.of_whole_file("the edit leaves a function or a variable unused")
    return selection


def _is_never_started(edit: Edit, work: Work, name: str) -> bool:
    """Whether the census has the variable, which is as it was, and no start-up code for it."""
    census = edit.census
    if name not in census["names"]:
        return False
    node = census["names"].index(name)
    return node not in work.stale.nodes and not census["flags"][node] & Node.STARTED


def _check_internal_state(edit: Edit, demands: Demands, work: Work, selection: Selection) -> None:
    """Fresh code may reach a variable by a way that no name shows, as through a base class."""
    fresh, census = selection.fresh, edit.census
    kept = {
        census["names"][node]: node for node, _ in census["state"] if node not in work.stale.nodes
    }
    live = (atom - selection.offset for atom in selection.live if atom > selection.offset)
    targets = {target for atom in (live if kept else ()) for target in fresh.targets(atom)}
    used = {s.name for atom in targets if fresh.is_writable(atom) for s in fresh.named(atom)}
    if shared := used & kept.keys():
        demands.nodes.update(kept[name] for name in shared)
        raise RetryError


def _check_kept_code(edit: Edit, demands: Demands, selection: Selection) -> None:
    """The user that was compiled for a stale function's sake may no longer use it."""
    if not selection.missing:
        return
    targets, node_of = edit.base["targets"], edit.census["node_of_atom"]
    users = {a for a in selection.live if not selection.missing.isdisjoint(targets.get(a, ()))}
    nodes = {node_of[atom] for atom in users & node_of.keys()}
    if not users <= node_of.keys() or nodes <= demands.nodes:
        raise demands.of_whole_file("code that was kept needs a function that was not")
    demands.nodes |= nodes
    raise RetryError


def _check_fresh_code(edit: Edit, demands: Demands, selection: Selection) -> None:
    """A symbol may be left undefined only if the plain compile would leave it so."""
    undefined = selection.undefined
    if names.STUB in undefined:
        raise demands.of_whole_file("the edit uses a function that has no code yet")
    if undefined and not demands.all_bodies:
        _, of_runtime = edit.part("definitions")
        if any(
            _may_be_dropped(name, edit.remaining_definitions) and f"\n{name}\n" not in of_runtime
            for name in undefined
        ):
            raise demands.of_bodies("the edit is the first to use a library's function")
    if any(name.startswith(("_ZL", "_ZZ")) or "_GLOBAL__N_" in name for name in undefined):
        raise demands.of_bodies("the edit uses an internal function that has no code yet")


def _may_be_dropped(symbol: str, definitions: dict[tuple[str, str], int]) -> bool:
    """Whether the file could define a symbol, in a function body that was left out."""
    if symbol.startswith("_ZT") and symbol[3] in "VITS":
        path = names.path(f"_Z{symbol[4:]}")
        return path is None or (bool(path) and definitions.get((path[-1], "virtual"), 0) > 0)
    if (key := names.overload_key(re.sub(r"^_ZT(?:hn?\d+_|v(?:n?\d+_){2})", "_Z", symbol))) is None:
        return True
    return definitions.get(key, 0) + definitions.get(("", key[1]), 0) > 0


def _check_definitions(edit: Edit, work: Work, dropped: set[int]) -> None:
    """What other files may use can go only with its text, or by a compile of that text."""
    census = edit.census
    for node in (census["node_of_atom"][atom] for atom in dropped & edit.base["roots"]):
        homes = edit.now(census["homes"][node]) if census["flags"][node] & Node.STRONG else ()
        if homes and not any(number in work.written for number, _ in homes):
            raise Miss("a definition went missing from the compile")


def _starts_new_instance(edit: Edit, fresh: Atoms) -> bool:
    """Whether the fresh start-up code, which is dropped, is the only one to initialize some."""
    started = (
        symbol.name for atom in fresh.started(fresh.startup()) for symbol in fresh.named(atom)
    )
    instances = {n for n in started if names.path(n) is None and not n.startswith(("_ZZ", "_ZGVZ"))}
    return bool(instances) and not instances <= set(edit.census["names"])


def _check_instances(edit: Edit, work: Work, selection: Selection) -> None:
    """A template's variable is initialized only while the file still mentions it."""
    census = edit.census

    def is_kept(node: int) -> bool:
        atoms = census["atoms"][node]
        return node not in work.stale.nodes and not (atoms and selection.live.isdisjoint(atoms))

    def is_gone(node: int) -> bool:
        is_renewed = not selection.replaced.keys().isdisjoint(census["atoms"][node])
        return not (is_kept(node) or is_renewed or (edit.is_optimized and node in work.stale.nodes))

    fresh = set(selection.freshly_started)
    if work.stale.restarts:  # an optimizer may have found that it takes no code
        fresh.update(symbol.name for symbol in selection.fresh.file.symbols if symbol.section)
    for node, users, candidates, words in census["instances"]:
        if census["names"][node].split()[0] in fresh:
            continue
        if users:
            is_mentioned = any(map(is_kept, users))
        else:
            is_mentioned = words.isdisjoint(edit.lost_words) and not any(map(is_gone, candidates))
        if work.stale.restarts or not is_mentioned:
            raise Miss("the edit may change which of a template's variables are initialized")
