"""The plain compiler's own object, for inputs that were seen before."""

from __future__ import annotations

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import replace_file
from yalla_lsp.substitute.marks import without_marks
from yalla_lsp.substitute.store import stamps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.store.snapshot import Snapshot, Stored


def digest(texts: dict[str, str]) -> bytes:
    import hashlib

    joined = "\0".join(without_marks(text) for _, text in sorted(texts.items()))
    return hashlib.sha256(joined.encode("latin-1")).digest()


def checksum(text: str) -> bytes:
    """As clang records it for each file, in the debug information."""
    import hashlib

    return hashlib.md5(text.encode("latin-1"), usedforsecurity=False).digest()


def size(texts: dict[str, str]) -> int:
    """Rules most edits out before they are hashed."""
    return sum(len(without_marks(text)) for text in texts.values())


def describe(path: str, messages: str, texts: dict[str, str]) -> Stored:
    checksums = {file: checksum(text) for file, text in texts.items()}
    return {
        "path": path,
        "size": size(texts),
        "messages": messages,
        "checksums": checksums,
    }


def deliver(
    command: CompileCommand, snapshot: Snapshot, edited: dict[str, str], output: str
) -> str | None:
    """Its messages, if there is one."""
    texts = snapshot["texts"] | edited
    if edited and size(texts) not in {found["size"] for found in snapshot["stored"].values()}:
        return None
    found = snapshot["stored"].get(digest(texts) if edited else snapshot["digest"])
    if not found or (found["messages"] and snapshot["locale"] != stamps.locale(command)):
        return None
    with open(found["path"], "rb") as file:
        contents = file.read()
    for name in edited if snapshot["is_clang"] else ():  # a mark may have come or gone
        contents = contents.replace(found["checksums"][name], checksum(texts[name]))
    replace_file(output, contents)
    return found["messages"]
