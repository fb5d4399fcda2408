"""Compile the source itself against its real headers, precompiled."""

from __future__ import annotations

import os

from yalla_lsp.project.files import path_to_text
from yalla_lsp.substitute.compiler import messages
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.marks import without_marks
from yalla_lsp.substitute.store import stamps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.store.snapshot import Snapshot


def header_if_current(snapshot: Snapshot, edited: dict[str, str]) -> str | None:
    """It is if only the source changed, and only below the lines that the header stands for."""
    main = snapshot["main"]
    if not snapshot["real_header"] or not edited.keys() <= {main}:
        return None
    is_current = main not in edited or without_marks(edited[main]).startswith(snapshot["preamble"])
    return snapshot["real_header"][0] if is_current else None


def is_available(driver: Driver, snapshot: Snapshot, edited: dict[str, str]) -> bool:
    """With other directives, the source may read files that the depfile would not name."""
    from yalla_lsp.syntax.written import Written

    main = snapshot["main"]
    old, new = snapshot["texts"][main], edited.get(main, snapshot["texts"][main])
    earlier = snapshot["real_header"][1] if snapshot["real_header"] else ""
    if earlier and snapshot["locale"] != stamps.locale(driver.command):
        return False
    if driver.warns_of_unused_fields and _may_leave_field_unused(snapshot, old, new):
        return False
    is_current = header_if_current(snapshot, edited) is not None
    return is_current and Written(old).acting_texts() == Written(new).acting_texts()


def _may_leave_field_unused(snapshot: Snapshot, old: str, new: str) -> bool:
    import re

    from yalla_lsp.syntax.written import Written

    before, after = (set(re.findall(r"\w+", "\n".join(Written(text).lines))) for text in (old, new))
    headers = [
        *snapshot["stamps"]["texts"].values(),
        *(t for t in snapshot["texts"].values() if t is not old),
    ]
    fields = {name for text in headers for name in re.findall(r"([A-Za-z_]\w*)\s*[;=,{\[]", text)}
    return "unused-private-field" in snapshot["messages"] or not fields.isdisjoint(before - after)


def compile_source(driver: Driver, snapshot: Snapshot, output: str) -> tuple[int, str]:
    """The exit status and the messages."""
    assert snapshot["real_header"]
    header, earlier = snapshot["real_header"]
    job = driver.compile_with_real(header, output).wait()
    said = messages.without(job.messages, snapshot["silenced"])
    silenced = {f"[-Werror={o[2:]}" for options in snapshot["silenced"].values() for o in options}
    if any(option in said for option in silenced):
        raise Miss("the precompiled header forgets that a warning is off")
    if job.status and (
        job.status < 0 or "error" not in said or "PCH" in said or "precompiled" in said
    ):
        raise Miss("the compiler refused the precompiled header")
    said = _joined(earlier, said) if earlier else said
    return job.status or 0, _as_plain(said, header, driver, snapshot) if said else ""


def _joined(of_header: str, of_source: str) -> str:
    """As one compile would give them. Clang ends with a count."""
    import re

    if not (first := re.search(r"(?m)^(\d+) warnings? generated\.\n", of_header)):
        return of_header + of_source
    second = re.search(
        r"(?m)^(?:(\d+) warnings?(?: and )?)?(\d+ errors?)? generated\.\n", of_source
    )
    count = messages.count_line(int(first[1]) + int((second and second[1]) or 0))
    if second and second[2]:
        count = count.replace(" generated", f" and {second[2]} generated")
    return of_header[: first.start()] + of_source[: second.start() if second else None] + count


def _as_plain(said: str, header: str, driver: Driver, snapshot: Snapshot) -> str:
    """The header's lines are the source's. Clang also makes its paths absolute."""
    import re

    command = driver.command
    header, source = re.escape(path_to_text(header)), path_to_text(command.source)
    opening = "In file included from"
    said = re.sub(
        rf"(?m)^{opening} (?:<built-in>|{re.escape(source)}):\d+:\n(?={opening} {header})", "", said
    )
    said = re.sub(r",\n +from (?:\x1b\[[\d;]*[mK])*<command-line>(?:\x1b\[[\d;]*[mK])*:", ":", said)
    said = re.sub(header, lambda _: source, said)
    if driver.keeps_paths_in_precompiled_header and not os.path.dirname(command.source):
        # The header found those beside the source through the folder ".".
        said = re.sub(rf"(?m)(^|from )({messages.COLOUR}*)\./", r"\1\2", said)
    elif not driver.keeps_paths_in_precompiled_header:
        for path in (path for path, _ in snapshot["dependencies"] if not os.path.isabs(path)):
            plain = path if os.sep in path else f"./{path}"
            said = said.replace(
                path_to_text(os.path.normpath(command.resolve(path))) + ":",
                path_to_text(plain) + ":",
            )
    return said
