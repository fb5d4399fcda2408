"""Answer a request for code actions with those of every feature."""

from __future__ import annotations

from lsprotocol import types

from yalla_lsp.server.session import Session

_KINDS = [
    types.CodeActionKind.QuickFix,
    types.CodeActionKind.RefactorRewrite,
    types.CodeActionKind.RefactorInline,
    types.CodeActionKind.SourceFixAll,
]


def register(session: Session) -> None:
    options = types.CodeActionOptions(code_action_kinds=_KINDS)

    @session.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)
    async def code_actions(parameters: types.CodeActionParams) -> list[types.CodeAction]:
        uri, only = parameters.text_document.uri, parameters.context.only
        buffer = session.buffer(uri)
        offered = await session.gather_all(session.action_providers, buffer, parameters)
        if session.is_outdated(uri, buffer):
            return []
        for action in offered:
            if action.edit and action.edit.changes and action.edit.changes.keys() == {uri}:
                action.edit = session.workspace_edit(uri, buffer, action.edit.changes[uri])
        return [a for a in offered if not only or any((a.kind or "").startswith(k) for k in only)]
