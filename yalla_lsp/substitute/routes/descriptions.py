"""Leave it to the base's debug information to describe the classes of headers, where it can.

A debugger finds a class that one unit only names in any other unit that describes it.
"""

from __future__ import annotations

from yalla_lsp.substitute.routes.demands import Demands
from yalla_lsp.substitute.routes.edit import Edit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.objects.selection import Selection


def are_all_needed(edit: Edit, demands: Demands) -> bool:
    if not edit.driver.describes_every_class or demands.all_classes or demands.all_bodies:
        return True
    return not edit.reach.outdated_types <= _classes_of_main_file(edit)


def names_unknown_class(edit: Edit, selection: Selection) -> bool:
    """Whether the edit names a class of a header that the base has never heard of."""
    fresh = selection.fresh.file
    if not (classes := edit.gained_words & edit.part("vocabulary")["classes"]):
        return False
    classes -= _classes_of_main_file(edit)
    section = selection.section(edit.base["special"].get(".debug_str", 0))
    known = b"\0" + edit.image[section.offset : section.offset + section.size]
    return any(
        name.partition(b"<")[0].decode("latin-1") in classes and b"\0%s\0" % name not in known
        for name in fresh.contents(fresh.find(".debug_str")).split(b"\0")
    )


def _classes_of_main_file(edit: Edit) -> set[str]:
    """Those that changed. Any compile describes them."""
    changed = (found for outer in edit.changes.added for found in outer.walk())
    return {
        name
        for found in changed
        if found.block.file == edit.new.main and found.entity.defines_type
        for name in found.entity.names
    }
