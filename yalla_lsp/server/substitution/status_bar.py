"""Send each file's state to the clients that have the `status` extension."""

from __future__ import annotations

from yalla_lsp.quantities import count
from yalla_lsp.server.includes import text
from yalla_lsp.server.includes.notes import COST, Notes
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session
from yalla_lsp.server.substitution.views import View
from yalla_lsp.substitute.status import Kind


def register(session: Session, notes: Notes) -> None:
    sent: dict[str, object] = {}

    def publish(buffer: Buffer, uri: str) -> None:
        if session.has_extension("status") and (view := notes.views.get(uri)):
            status = _status(notes, buffer, uri, view)
            if status != sent.get(uri):
                sent[uri] = status
                session.protocol.notify("yalla/status", status)

    session.after_checks.append(publish)
    session.close_handlers.append(lambda uri: sent.pop(uri, None))


def _status(notes: Notes, buffer: Buffer, uri: str, view: View) -> dict[str, object]:
    kind, label, lines = view.kind.name.lower(), view.label, text.sentences(view)
    state = notes.about_state(buffer, uri)
    commands = state.commands if state else list(notes.commands(uri, view))
    if view.kind is Kind.OFF:
        costly = [note for note in notes.all(buffer, uri) if note.code == COST and not note.is_mild]
        if costly:
            kind, label = "costly", count(len(costly), "costly include")
            lines = ["Substituting a costly include makes recompiles of this file faster"]
        elif buffer.includes and not any(notes.costs.facts(buffer, uri)):
            lines = ["The includes of this file could not be measured; the log may say why"]
        else:
            kind, label, lines = "cheap", "no costly include", ["No include of this file is costly"]
    return {
        "uri": uri,
        "kind": kind,
        "label": label,
        "detail": "\n".join(lines),
        "commands": [
            {"title": it.title, "command": it.command, "arguments": it.arguments} for it in commands
        ],
    }
